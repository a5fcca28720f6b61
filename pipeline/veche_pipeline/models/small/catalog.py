"""The published models that Veche runs, each pinned to one revision and one hash of its weights."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Published:
    repository: str
    revision: str
    sha256: str
    architecture: Literal["bert-embedder", "bert-aligner", "bert-classifier", "deberta-classifier", "roberta-reader"]
    most_tokens: int
    graph_version: int = 3  # Raise it when graphs.py builds something else for this model.


ENGLISH = Published(
    repository="sentence-transformers/all-MiniLM-L6-v2",
    revision="1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    sha256="53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    architecture="bert-embedder",
    most_tokens=256,
)
MULTILINGUAL = Published(
    repository="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    sha256="eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    architecture="bert-aligner",
    most_tokens=128,
    graph_version=4,
)
RERANKER = Published(
    repository="cross-encoder/ms-marco-MiniLM-L6-v2",
    revision="233902d25c440f23af6f7d6e94d2946bac0bee0a",
    sha256="821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
    architecture="bert-classifier",
    most_tokens=320,
)
NLI = Published(
    repository="cross-encoder/nli-deberta-v3-xsmall",
    revision="a150876415327c80daeff35ca6f68f5ed8cf5c24",
    sha256="4e4fc4977f8d29d2a164255c8f69b9d6c158deeb309bb5e70445b94666ccd9e9",
    architecture="deberta-classifier",
    most_tokens=384,
)
READER = Published(  # By deepset, under CC BY 4.0.
    repository="deepset/tinyroberta-squad2",
    revision="12b287c9df677e28b07f0a023850dba68c997dbf",
    sha256="39955cbf5f636762a2ef642b718c8c6e172d153c94a13de40b37efd00822cd80",
    architecture="roberta-reader",
    most_tokens=512,
)
