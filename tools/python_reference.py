"""Writes docs/reference/python.md from the docstrings of what users import."""

from collections.abc import Iterator
from pathlib import Path

import griffe

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "reference" / "python.md"
PUBLIC = {
    "veche_schemas.client": ["Client"],
    "veche_schemas.errors": ["Failure", "Invalid", "Unavailable", "CannotStart"],
    "veche_pipeline.tools": ["tool", "inspector", "Observation", "link", "value"],
    "veche_ontology.proofs": ["as_tree", "as_sentences"],
}
_INTRODUCTION = """# Python reference

These are the names that your own code can import. Tasks, results and memories are the Protobuf messages in
`veche_schemas.v1`, which the [`.proto` files](../../schemas/proto/veche/v1) describe.
`make reference` writes this page from the docstrings."""


def page() -> str:
    folders = [ROOT / name for name in ("schemas", "ontology", "pipeline")]
    paragraphs = [_INTRODUCTION]
    for name, members in PUBLIC.items():
        module = griffe.load(name, search_paths=folders)
        paragraphs += [f"## {name}", _docstring(module)]
        for member in members:
            paragraphs += _describe(module[member], "###")
    return "\n\n".join(paragraphs) + "\n"


def _describe(thing: griffe.Alias | griffe.Class | griffe.Function, heading: str) -> Iterator[str]:
    keyword = "class" if thing.is_class else "async def" if "async" in thing.labels else "def"
    signature = getattr(thing, "final_target", thing).signature(return_type=not thing.is_class) or thing.name
    yield from (f"{heading} {thing.name}", f"```python\n{keyword} {signature}\n```", _docstring(thing))
    for member in thing.members.values():
        if member.is_function and not member.is_private and not member.is_special:
            yield from _describe(member, heading + "#")


def _docstring(thing: griffe.Alias | griffe.Object) -> str:
    if thing.docstring is None:
        raise SystemExit(f"{thing.path} is public, so it needs a docstring.")
    return thing.docstring.value


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
