"""Finds tools by name: the built-in ones, and those in a team's tools.py."""

import sys
import traceback
from types import ModuleType

from veche_pipeline.teams.bundled.review_inspectors.inspectors import INSPECTORS
from veche_pipeline.teams.settings import TeamSettings
from veche_pipeline.tools.definition import Inspector, Tool
from veche_schemas.errors import CannotStart

TOOLS_FILE = "tools.py"
# The llm engine carries these out, since they read the step.
BUILT_IN_NAMES = ("search_memory", "search_documents", "ask_rules")
STANDARD: dict[str, Tool | Inspector] = {each.name: each for each in INSPECTORS}


def load_tools(source: bytes, version: str) -> dict[str, Tool | Inspector]:
    """Runs `source` with all the rights of this process. Raises CannotStart with the line at fault."""
    if not TeamSettings().team_code:
        raise CannotStart(f"The team uses its own {TOOLS_FILE}, and VECHE_TEAM_CODE forbids running it.")
    module = ModuleType(f"veche_team_{version}")
    sys.modules[module.__name__] = module  # dataclasses and pydantic look annotations up there.
    try:
        exec(compile(source, TOOLS_FILE, "exec"), vars(module))
    except SyntaxError as error:
        raise CannotStart(f"{TOOLS_FILE}:{error.lineno}:{error.offset}: {error.msg}") from error
    except (Exception, SystemExit) as error:
        raise CannotStart(describe_fault(error)) from error
    own = {each.name: each for each in vars(module).values() if isinstance(each, Tool | Inspector)}
    if taken := [name for name in own if name in BUILT_IN_NAMES or STANDARD.get(name, own[name]) is not own[name]]:
        raise CannotStart(f"{TOOLS_FILE}: {taken[0]} is the name of a built-in tool. Choose another.")
    return own


def describe_fault(error: BaseException) -> str:
    """Such as `tools.py:12: KeyError: 'sku'`."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == TOOLS_FILE]
    return (f"{TOOLS_FILE}:{lines[-1]}: " if lines else "") + f"{type(error).__name__}: {str(error)[:300]}"
