"""Finds the other statements that answer a question, given one that does."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from veche_pipeline.engines.extractive.question_kinds import fits, for_the_reader
from veche_pipeline.engines.timeline.statements import DatedStatement, is_dated
from veche_pipeline.engines.timeline.wording import Pair, possible_pairs
from veche_pipeline.models.small.models import SmallModels
from veche_pipeline.models.small.pairs import CONTRADICTION, Nli
from veche_pipeline.models.small.reader import Reader
from veche_pipeline.text import is_english, terms
from veche_pipeline.text.changes import has_verb_that_changes, without_the_change

# `python -m benchmarks.roles.fit_updates` prints these. The score is in log odds.
WEIGHTS = {
    "bias": -1.34,
    "read after the other": 0.8,
    "read alone": 0.56,
    "contradicts": 1.07,
    "neither tells of change nor has all terms": -1.05,
    "replaces the value by name": 0.71,
    "both readings find it": 0.43,
    "has a verb that changes it": 1.45,
    "coverage": 0.48,
    "value of the same kind": 1.15,
    "is an event": -0.8,
}
_SURE = 2.0
_MOST_READ = 3
_LOGITS, _NO_ANSWER = 10, -20.0
_HOPELESS, _FOUND = -17.0, -2.0
_TYPICAL_CONTRADICTION = 0.7  # Stands in when NLI is off.
_SENT_TOGETHER = timedelta(seconds=1)


@dataclass(frozen=True)
class Answering:
    statement: DatedStatement
    is_sure: bool


async def other_answers(
    question: str,
    known: DatedStatement,
    statements: Sequence[DatedStatement],
    models: SmallModels,
    *,
    earlier_too: bool,
) -> list[Answering]:
    """Words settle the plain cases. The models read a few of the rest, and only later ones unless `earlier_too`."""
    others = (each for each in statements if each is not known and is_dated(each.memory))
    others = (each for each in others if each.source is not known.source or each.text == known.text)
    # Finding a statement's place in time costs more than ruling it out.
    pairs = [pair for pair in possible_pairs(question, known, others) if pair.other.order != known.order]
    if not (pairs and models.reader and is_english(question) and is_english(known.text)):
        return [Answering(pair.other, _is_plain(pair)) for pair in pairs if pair.is_linked or pair.answers_by_words]
    plain = [pair.other for pair in pairs if _is_plain(pair)]
    latest = max(each.order for each in (known, *plain))
    unclear = [
        pair
        for pair in pairs
        if pair.other not in plain and (earlier_too or pair.other.order > latest) and _is_worth_reading(pair)
    ]
    unclear.sort(key=lambda pair: (pair.answers_by_words, pair.other.tells_of_change, pair.other.order), reverse=True)
    found = [Answering(each, is_sure=True) for each in plain]
    for pair in unclear[:_MOST_READ]:
        features = await features_of(pair, models.reader, models.nli)
        if (score := sum(WEIGHTS[name] * value for name, value in features.items())) > 0:
            found.append(Answering(pair.other, score > _SURE))
    # What went before only stands behind the answer, so words are enough for it.
    unread = (pair for pair in pairs if pair.other not in plain and pair not in unclear[:_MOST_READ])
    return found + [Answering(p.other, False) for p in unread if p.other.order < known.order and p.answers_by_words]


def _is_plain(pair: Pair) -> bool:
    """One frame is enough only if it holds most of the question. A ticket can be both open and urgent."""
    has_most = len(pair.asked - pair.topic) < len(pair.topic)
    return pair.is_linked or (has_most and (pair.has_same_frame or pair.calls_it_off))


def _is_worth_reading(pair: Pair) -> bool:
    """Of what was loaded in one go, nothing is news to the rest unless it says so."""
    is_apart = abs(pair.other.as_of - pair.known.as_of) >= _SENT_TOGETHER
    return is_english(pair.other.text) and (pair.other.tells_of_change or (is_apart and bool(pair.other.terms)))


async def features_of(pair: Pair, reader: Reader, nli: Nli | None) -> dict[str, float]:
    """A value for each of WEIGHTS. Empty when the reader finds nothing, which spares the other models."""
    known, other = pair.known, pair.other
    after = await _read_after(pair.question, known, other, reader)
    margin = max(after.values(), default=_NO_ANSWER)
    if margin < _HOPELESS and not other.tells_of_change and pair.coverage < 1:
        return {}
    alone = await reader.read(pair.question, _as_read(other))
    margin_alone = max((span.margin for span in alone), default=_NO_ANSWER)
    contradiction = _TYPICAL_CONTRADICTION
    if nli:
        contradiction = (await nli.judge([(known.text, other.text), (other.text, known.text)]))[:, CONTRADICTION].min()
    return {
        "bias": 1,
        "read after the other": margin / _LOGITS,
        "read alone": margin_alone / _LOGITS,
        "contradicts": float(contradiction),
        "neither tells of change nor has all terms": not other.tells_of_change and pair.coverage < 1,
        "replaces the value by name": other.tells_of_change and pair.repeats_the_value,
        "both readings find it": min(margin, margin_alone) > _FOUND,
        "has a verb that changes it": has_verb_that_changes(other.text, known.text),
        "coverage": pair.coverage,
        "value of the same kind": pair.has_value_of_same_kind,
        "is an event": other.is_event and not known.is_event,
    }


async def short_answer_in(
    leader: DatedStatement, question: str, replaced: DatedStatement, old_answer: str, reader: Reader
) -> str:
    """The reader is drawn to the old value in "swapped the Fiat for a Volvo", so words that hold it are passed over."""
    if not (asked := for_the_reader(question)) or Pair(question, replaced, leader).calls_it_off:
        return ""
    text = _as_read(leader)
    margins = {text[s.start : s.end].strip(" .,;:"): s.margin for s in reversed(await reader.read(asked, text))}
    after = await _read_after(asked, replaced, leader, reader)
    said = replaced.terms | set(terms(asked))
    gone = set(terms(old_answer)) or said
    news = [
        span
        for span in margins
        if span in leader.text and set(terms(without_the_change(span))) - said
        if not gone <= set(terms(span)) and fits(asked, span)
    ]
    return max(news, key=lambda span: margins[span] + after.get(span, _NO_ANSWER), default="")


async def _read_after(question: str, first: DatedStatement, second: DatedStatement, reader: Reader) -> dict[str, float]:
    """The margins of the answers in the second. Asked plainly, the reader nearly always points at the first."""
    opening = f"{_as_read(first)} Later, "
    text = opening + _as_read(second)
    spans = await reader.read(f"{question.rstrip(' ?')} now?", text)
    return {text[s.start : s.end].strip(" .,;:"): s.margin for s in reversed(spans) if s.end > s.start >= len(opening)}


def _as_read(statement: DatedStatement) -> str:
    return f"{statement.memory.author}: {statement.text}" if statement.memory.author else statement.text
