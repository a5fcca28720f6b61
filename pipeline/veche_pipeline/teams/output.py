"""A team's typed output. A field with an `ask` belongs to the rules, and no model is consulted about it."""

from typing import Literal

from veche_pipeline.teams.contract import Section


class OutputField(Section):
    type: Literal["string", "integer", "number", "boolean", "list"] = "string"
    """A list holds strings."""
    description: str = ""
    """What it means. A model that fills the field reads this."""
    choices: tuple[str, ...] = ()
    """The values that a string may take. When the rules prove several, the earliest here wins."""
    ask: str = ""
    """Gives the field to the rules. `?value` is its value and `?task` is the task's id. A boolean needs no `?value`."""
    default: str | int | float | bool | None = None
    """The value when the rules prove none, or no model gives one."""
