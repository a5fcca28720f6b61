"""The model that points at the words of a text that answer a question. It knows English only."""

import re
from dataclasses import dataclass
from functools import partial

import numpy as np

from veche_pipeline.models.small.network import LoadedModel, Network

_MOST_TOKENS_OF_AN_ANSWER = 30
_INSIDE_A_WORD = re.compile(r"(?<=[A-Za-zÀ-ž])[a-zß-ž]|(?<=\d)\d")
_MOST_SPANS = 30
_SEPARATOR = "</s>"


@dataclass(frozen=True)
class Span:
    """A possible answer, which is `text[start:end]`."""

    start: int
    end: int
    margin: float  # Its logit less that of "the text does not say": from about -20 to 20.


class Reader:
    def __init__(self, network: Network) -> None:
        self._network = network

    async def read(self, question: str, text: str) -> list[Span]:
        """The likeliest answers, best first. It reads about 350 words of the two together, and no more."""
        return await self._network.run(partial(_read, question, text))


def _read(question: str, text: str, model: LoadedModel) -> list[Span]:
    encoding = model.encode((question, text))
    tokens = [model.tokenizer.id_to_token(number) or "" for number in encoding.ids]
    starts, ends = model.infer(encoding).reshape(-1, 2).T
    own = slice(tokens.index(_SEPARATOR) + 2, -1)  # The input is: <s> question </s> </s> text </s>
    scores = starts[own, None] + ends[own]
    lengths = np.arange(len(scores)) - np.arange(len(scores))[:, None]
    scores[(lengths < 0) | (lengths >= _MOST_TOKENS_OF_AN_ANSWER)] = -np.inf
    best = np.argsort(-scores, axis=None, kind="stable")[:_MOST_SPANS]
    # The vocabulary spells each byte of UTF-8 as one character, so a token's length is its size in the text.
    offsets = np.cumsum([0, *map(len, tokens[own])])
    encoded = text.encode(errors="replace")

    def span(first: int, last: int) -> Span:
        start, end = (len(encoded[: offsets[at]].decode(errors="ignore")) for at in (first, last + 1))
        start = end - len(text[start:end].lstrip())
        # A token may be only a piece of a word, and "Turk" is not "Turku".
        while _INSIDE_A_WORD.match(text, start):
            start -= 1
        while _INSIDE_A_WORD.match(text, end):
            end += 1
        return Span(start, end, float(scores[first, last] - starts[0] - ends[0]))

    return [span(*divmod(at, len(scores))) for at in best.tolist() if np.isfinite(scores.flat[at])]
