"""Plain text handling that needs no model. Every function takes time linear in its input."""

from veche_pipeline.text.language import estimate_tokens, is_english
from veche_pipeline.text.lexicon import terms, words
from veche_pipeline.text.splitting import sentences

__all__ = ["estimate_tokens", "is_english", "sentences", "terms", "words"]
