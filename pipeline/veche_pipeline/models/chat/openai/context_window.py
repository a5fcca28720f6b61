"""Notices a server that drops part of a long prompt and answers as if it had read it all."""

from veche_pipeline.models.chat.request import ChatRequest
from veche_pipeline.text.language import estimate_tokens

_OLLAMA = "fp_ollama"
# Half of the smallest usual window. Other servers report fewer only when they count something else, such as the
# tokens that missed their cache.
_LEAST_KEPT = 1024


def was_cut(request: ChatRequest, tokens_read: int, fingerprint: str | None) -> bool:
    """Tokenizers differ by half, so a count below the estimate proves nothing by itself."""
    if tokens_read >= request.estimated_tokens:
        return False
    if fingerprint == _OLLAMA:
        # It keeps as many tokens as the window holds, or leaves out whole messages, however little remains.
        fills_a_window = tokens_read >= _LEAST_KEPT and tokens_read.bit_count() == 1
        return fills_a_window or tokens_read < _fewest_tokens(request)
    return tokens_read >= _LEAST_KEPT and tokens_read < _fewest_tokens(request)


def _fewest_tokens(request: ChatRequest) -> int:
    """A word is at least one token. For scripts without spaces, no tokenizer needs under a quarter of the estimate."""
    words = " ".join([request.instructions, *(message.text for message in request.messages)]).split()
    return max(len(words), estimate_tokens("".join(words)) // 4)
