"""A result, drawn for people."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass

from google.protobuf.json_format import MessageToDict
from google.protobuf.struct_pb2 import Struct
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.panel import Panel
from rich.segment import Segment
from rich.text import Text

from veche_consumers.cli.output import describe, plain
from veche_ontology.proofs import as_tree
from veche_pipeline.teams.output import value_in_words
from veche_schemas.enums import short_name
from veche_schemas.v1.result_pb2 import BASIS_COMPUTED, BASIS_INFERRED, STATUS_ANSWERED, Claim, Evidence, Result
from veche_schemas.v1.rules_pb2 import TRUTH_UNKNOWN, Conclusion, ProofStep
from veche_schemas.v1.task_pb2 import ROUTE_RULES

_COLOURS = {"answered": "green", "abstained": "yellow", "escalated": "magenta", "failed": "red", "invalid": "red"}
_SHOWN_PROOFS = 3


@dataclass(frozen=True)
class _Labelled:
    """Labels beside their contents, within margins. Rich's padded table costs more than a decision by the rules."""

    rows: list[tuple[str, RenderableType]]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        indent = max((len(f" {label}  ") for label, _ in self.rows), default=0)
        beside, dim = options.update(width=options.max_width - indent - 1, overflow="fold"), console.get_style("dim")
        for label, content in self.rows:
            for number, line in enumerate(Segment.split_lines(console.render(content, beside))):
                yield from (Segment(("" if number else f" {label}").ljust(indent), dim), *line, Segment.line())


def draw_result(result: Result, question: str = "") -> Panel:
    status = short_name(result, "status")
    colour = _COLOURS.get(status, "blue")
    rows = _Labelled([*_rows(result, question)])
    title = Text.assemble(plain(result.task_id or "task", "bold"), " · ", (status, f"bold {colour}"))
    if result.route:
        title.append(f" · {short_name(result, 'route')} route")
    return Panel(rows, title=title, title_align="left", border_style=colour, padding=0)


def draw_claims(claims: Sequence[Claim]) -> Group:
    return Group(*(line for claim in claims for line in _claim_lines(claim)))


def _claim_lines(claim: Claim, *, with_text: bool = True, shown: Container[str] = ()) -> Iterator[Text]:
    if with_text and claim.text != " ".join(evidence.quote for evidence in claim.evidence):
        yield plain(claim.text)
    if claim.working:
        yield plain(claim.working, "bold cyan")
    yield from (_quote(evidence) for evidence in claim.evidence if evidence.quote not in shown)


def _quote(evidence: Evidence) -> Text:
    source = f"{evidence.ref}: {evidence.location}" if evidence.location not in ("", evidence.ref) else evidence.ref
    return Text.assemble(plain(f"“{evidence.quote}” ", "italic"), plain(f"[{source}]", "cyan"))


def _answer(result: Result) -> Text:
    """The short answer leads, in bold. It has a line of its own unless the answer opens with it."""
    short, answer = result.short_answer, result.answer
    if not short:
        return plain(answer, "bold")
    if answer.startswith(short) and not answer[len(short) : len(short) + 1].isalnum():
        return Text.assemble(plain(short, "bold"), plain(answer[len(short) :]))
    return Text.assemble(plain(short, "bold"), "\n", plain(answer))


def _evidence(result: Result) -> Iterator[tuple[str, RenderableType]]:
    """Each claim under its basis. A quote is shown once, under the first claim that has it."""
    shown: set[str] = set()
    last = ""
    for claim in result.claims:
        if claim.text not in shown or claim.working:
            label = short_name(claim, "basis").capitalize() if claim.basis else "Evidence"
            is_new = label != last or claim.basis in (BASIS_COMPUTED, BASIS_INFERRED)
            yield label * is_new, Group(*_claim_lines(claim, with_text=claim.text != result.answer, shown=shown))
            shown.update(evidence.quote for evidence in claim.evidence)
            last = label
    if result.nearest:
        yield "Nearest", Group(Text("These come nearest, but do not answer it.", "dim"), *map(_quote, result.nearest))


def _rows(result: Result, question: str) -> Iterator[tuple[str, RenderableType]]:
    if question:
        yield "Question", plain(question)
    if result.answer:
        yield "Answer", _answer(result)
    if result.HasField("error") and result.error.message != result.answer:
        yield "Error", plain(describe(result.error), "red")
    if output := output_in_words(result.output):
        yield "Output", plain(output, "cyan")
    yield from _evidence(result)
    yield from _reasoning(result)
    for conflict in result.conflicts:
        yield "Conflict", plain(conflict.detail, "yellow")
    for caveat in result.caveats:
        yield "Caveat", plain(caveat, "yellow")
    if notes := [*_notes(result)]:
        yield "Checks", plain(" · ".join(notes), "dim")


def _reasoning(result: Result) -> Iterator[tuple[str, RenderableType]]:
    for escalation in result.escalations:
        yield "Escalation", _proof(escalation.proof)
    for conclusion in result.conclusions:
        if result.route != ROUTE_RULES and result.status != STATUS_ANSWERED:
            yield "Rules", plain(f"{conclusion.ask} is {short_name(conclusion, 'truth')}.")
        yield from _grounds(conclusion)
    drawn = [answer.proof for conclusion in result.conclusions for answer in conclusion.answers[:_SHOWN_PROOFS]]
    drawn += [escalation.proof for escalation in result.escalations]
    for name, conclusion in sorted(result.output_proofs.items()):
        if conclusion.truth == TRUTH_UNKNOWN:
            yield from () if result.escalations else _missing(name, conclusion)
        elif not (conclusion.answers and all(_is_drawn(answer.proof, drawn) for answer in conclusion.answers)):
            yield from _grounds(conclusion)
            drawn += [answer.proof for answer in conclusion.answers[:_SHOWN_PROOFS]]
    for violation in result.violations:
        yield "Violation", Group(plain(f"{violation.subject}: {violation.reason}", "red"), _proof(violation.proof))


def _is_drawn(proof: Sequence[ProofStep], drawn: Sequence[Sequence[ProofStep]]) -> bool:
    """Whether a proof above has already shown its conclusion on the way."""
    return bool(proof) and any(step.fact == proof[-1].fact for steps in drawn for step in steps)


def _missing(name: str, conclusion: Conclusion) -> Iterator[tuple[str, RenderableType]]:
    if conclusion.gaps:
        yield "Missing", plain(f"for {name}: " + "\nor ".join(" ^ ".join(gap.facts) for gap in conclusion.gaps), "dim")


def _grounds(conclusion: Conclusion) -> Iterator[tuple[str, RenderableType]]:
    for answer in conclusion.answers[:_SHOWN_PROOFS]:
        yield "Proof", _proof(answer.proof)
    if len(conclusion.answers) > _SHOWN_PROOFS:
        yield "", Text(f"{len(conclusion.answers) - _SHOWN_PROOFS:,} more, which --json prints", "dim")
    if conclusion.refutation:
        yield "Refutation", _proof(conclusion.refutation)
    for gap in conclusion.gaps:
        yield "Missing", plain(" ^ ".join(gap.facts))


def _proof(steps: Sequence[ProofStep]) -> Text:
    tree = plain(as_tree(steps))
    tree.highlight_regex(r"(?m)  \[.*\]$|^[│├└─ ]+", "dim")
    return tree


def _notes(result: Result) -> Iterator[str]:
    if failed := [gate for gate in result.gates if not gate.passed]:
        yield from (f"{gate.name} failed ({gate.score:.2f} < {gate.threshold:.2f})" for gate in failed)
    elif result.gates:
        yield f"{len(result.gates)} gates passed"
    if result.context.included:
        yield f"memories read: {len(result.context.included)}"
    if (usage := result.usage).model_calls:
        yield f"model calls: {usage.model_calls} ({usage.input_tokens + usage.output_tokens:,} tokens)"
    if result.truncated:
        yield "cut to fit Kafka; `veche explain` has the rest"


def output_in_words(output: Struct) -> str:
    fields = sorted(MessageToDict(output).items())
    return "  ".join(f"{name} = {value_in_words(value)}" for name, value in fields if value is not None)
