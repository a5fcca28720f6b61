"""What a team may set about memory: the `memory` section of team.yaml."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat

from veche_schemas.v1.memory_pb2 import Sensitivity

KindName = Literal["preference", "constraint", "fact", "episode", "procedure"]
SourceName = Literal["operator", "user", "tool", "web", "model"]
SensitivityName = Literal["public", "internal", "personal", "restricted"]
Share = Annotated[float, Field(ge=0, le=1)]


class MemoryPolicy(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    limit: int = Field(default=10, ge=0, le=1000)
    """The most memories in a context. Constraints enter even beyond it."""
    tokens: int = Field(default=4000, gt=0)
    """The most tokens in a context. A task fails if its constraints alone need more."""
    clearance: SensitivityName = "internal"
    """The most sensitive memories that a context may hold."""
    min_similarity: float = Field(default=0.2, ge=-1, le=1)
    """The cosine below which a memory is irrelevant, unless its words or its thread speak for it."""

    tighten: dict[SourceName, dict[KindName, Literal["pending", "refused"]]] = {}
    """Stricter cells for the write policy, by source and kind. A looser one has no effect."""
    critical: tuple[str, ...] = ()
    """Words, keys, tags, classes or properties. A write that names one always waits for review."""
    user_predicates: tuple[str, ...] = ()
    """Properties and classes whose triples the rules also read from users."""
    former_namespaces: tuple[str, ...] = ()
    """Namespaces that the ontology has moved from. The team's own triples in these are read by their short names."""
    model_keys: bool = False
    """Whether the auditor asks the language model which earlier memories a write without a key replaces."""
    procedure_passes: int = Field(default=3, ge=2)
    """How many tasks must propose a procedure before it is active."""

    review_below: Share = 0.3
    """A memory needs review when its confidence is, or decays to, less than this."""
    half_life_days: dict[Literal["preference", "fact", "episode", "procedure"], PositiveFloat] = {
        "preference": 730,
        "fact": 730,
        "episode": 730,
        "procedure": 365,
    }
    """The time in which confidence halves without confirmation. A kind that is left out does not decay."""
    retention_days: dict[KindName, PositiveFloat] = {}
    """How long after its last change a memory that is no longer active is deleted. Left out means never."""
    task_episode_days: PositiveFloat = 90
    """How long the episodes that summarise tasks are kept."""

    @property
    def highest_sensitivity(self) -> Sensitivity.ValueType:
        return Sensitivity.Value(f"SENSITIVITY_{self.clearance.upper()}")
