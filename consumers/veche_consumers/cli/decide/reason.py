"""`veche reason`."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from rich.text import Text

from veche_consumers.cli.output import AsJson, describe, err, out, plain, print_json
from veche_ontology.assessment import OntologyFiles
from veche_ontology.language.files import ONTOLOGY_SUFFIXES, RULE_SUFFIX, decoded
from veche_ontology.proofs import as_sentences, as_tree
from veche_schemas.enums import short_name
from veche_schemas.errors import CannotStart, Failure
from veche_schemas.files import files_under, read_bytes
from veche_schemas.v1.rules_pb2 import Assessment, Conclusion, ProofStep

_COLOURS = {"true": "green", "false": "red", "unknown": "yellow"}
_SHOWN_ANSWERS = 10
_SHOWN_PROOFS = 3
_SHOWN_AXIOMS = 5


def reason(
    *files: Path,
    ask: Annotated[Path | None, Parameter(allow_leading_hyphen=True)] = None,
    entails: Path | None = None,
    sentences: bool = False,
    json: AsJson = False,
) -> int:
    """Ask questions of ontologies and rules. Without an option, say whether they are consistent.

    Parameters
    ----------
    files
        Ontologies (.ttl, .owl, .rdf, .nt), rules (.swrl), or folders of them such as a team's.
    ask
        A file with one ask on each line, or `-` for standard input.
    entails
        An ontology file. Say whether all that it states follows.
    sentences
        Show proofs as sentences instead of trees.
    """
    if not files:
        raise CannotStart("Name at least one ontology file, rule file or folder.")
    if ask and entails:
        raise CannotStart("Give --ask or --entails, not both.")
    asks = _asks(ask) if ask else None
    goal = _read([entails], ONTOLOGY_SUFFIXES) if entails else None
    contents = _read(files, (*ONTOLOGY_SUFFIXES, RULE_SUFFIX))
    with err.status("Reasoning"):
        loaded = OntologyFiles(contents)
    _note_outside_profile(loaded.ontology.outside_profile)
    if asks is None:
        assessment = loaded.assess(goal)
        if json:
            print_json(assessment)
        else:
            _show_assessment(assessment, sentences)
        return 0
    failed = False
    for line, text in asks:
        conclusion = _conclude(loaded, line, text)
        failed |= conclusion.HasField("error")
        if json:
            print_json(conclusion)
        else:
            out.print(Text("\n").join(_conclusion_lines(conclusion, sentences)), end="\n\n", soft_wrap=True)
    return int(failed)


def _read(paths: Iterable[Path], suffixes: tuple[str, ...]) -> dict[str, bytes]:
    contents: dict[str, bytes] = {}
    for path in paths:
        found = [each for each in (files_under(path) if path.is_dir() else [path]) if each.suffix.lower() in suffixes]
        if not found and path.exists():
            raise CannotStart(f"{path}: expected a file, or a folder with files, ending in {', '.join(suffixes)}.")
        contents |= {str(each): read_bytes(each) for each in found or [path]}
    return contents


def _asks(path: Path) -> list[tuple[int, str]]:
    lines = enumerate(decoded(str(path), read_bytes(path)).split("\n"), 1)
    return [(number, line.strip()) for number, line in lines if line.strip()[:1] not in ("", "#")]


def _conclude(files: OntologyFiles, line: int, text: str) -> Conclusion:
    try:
        return files.conclude(text)
    except Failure as failure:
        failure.error.line, failure.error.field = line, ""
        return Conclusion(ask=text, error=failure.error)


def _note_outside_profile(axioms: Sequence[str]) -> None:
    if axioms:
        err.print(f"Outside OWL 2 RL, so used only in part or not at all ({len(axioms):,}):", style="yellow")
        for line in _first(axioms, _SHOWN_AXIOMS, "which --json without --ask prints"):
            err.print(plain(f"  {line}", "dim"), soft_wrap=True)


def _show_assessment(assessment: Assessment, sentences: bool) -> None:
    if assessment.consistent:
        out.print("consistent", style="bold green")
    else:
        out.print("inconsistent", style="bold red")
        out.print(_proof(assessment.clash, sentences), soft_wrap=True)
    if assessment.entailed:
        reason = "" if assessment.consistent else ", as everything is by a contradiction"
        out.print(f"entailed{reason}", style="bold green")
    elif assessment.unproven:
        out.print("not shown to be entailed:", style="bold yellow")
        for line in _first(assessment.unproven, _SHOWN_ANSWERS, "which --json prints"):
            out.print(plain(f"  {line}"))


def _conclusion_lines(conclusion: Conclusion, sentences: bool) -> Iterator[Text]:
    truth = "error" if conclusion.HasField("error") else short_name(conclusion, "truth")
    yield Text.assemble(plain(conclusion.ask, "bold"), "  ", (truth, f"bold {_COLOURS.get(truth, 'red')}"))
    if truth == "error":
        yield plain(f"  {describe(conclusion.error)}", "red")
    for n, answer in enumerate(conclusion.answers[:_SHOWN_ANSWERS]):
        if values := ", ".join(f"?{name} = {value}" for name, value in sorted(answer.bindings.items())):
            yield plain(f"  {'counter-example: ' if truth == 'false' else ''}{values}", "cyan")
        if n < _SHOWN_PROOFS:
            yield _proof(answer.proof, sentences)
    if len(conclusion.answers) > _SHOWN_ANSWERS:
        yield Text(f"  and {len(conclusion.answers) - _SHOWN_ANSWERS:,} more, which --json prints", "dim")
    if conclusion.refutation:
        yield _proof(conclusion.refutation, sentences)
    for n, gap in enumerate(conclusion.gaps):
        yield plain(f"  {'or' if n else 'missing'}: {' ^ '.join(gap.facts)}")


def _proof(proof: Sequence[ProofStep], sentences: bool) -> Text:
    text = plain(textwrap.indent("\n".join(as_sentences(proof)) if sentences else as_tree(proof), "    "))
    text.highlight_regex(r"(?m)  \[.*\]$|^[│├└─ ]+", "dim")
    return text


def _first(lines: Sequence[str], count: int, where: str) -> Iterator[str]:
    yield from lines[:count]
    if len(lines) > count:
        yield f"and {len(lines) - count:,} more, {where}"
