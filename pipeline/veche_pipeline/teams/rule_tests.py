"""Rule tests as data: given some facts, what the rules must say of each ask, and the output that they must give."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Self

from google.protobuf.json_format import MessageToDict
from pydantic import Field, JsonValue, RootModel, model_validator

from veche_ontology import Ontology, Verdict
from veche_ontology.language import values
from veche_ontology.language.rules import Triple
from veche_pipeline.teams.contract import Section
from veche_pipeline.teams.output import bind_output, output_asks, output_proofs, value_in_words
from veche_pipeline.teams.team import RULE_TESTS_FILE, Team
from veche_pipeline.teams.yaml_file import YamlFile, nearest
from veche_pipeline.tools.definition import link, value
from veche_schemas.enums import short_name
from veche_schemas.errors import Failure, Invalid
from veche_schemas.v1.error_pb2 import ERROR_CODE_INCONSISTENT
from veche_schemas.v1.rules_pb2 import TRUTH_TRUE, Conclusion, Fact


class RuleTest(Section):
    given: str = ""
    """Facts in the syntax of rules, joined by ^."""
    expect: dict[str, bool | Literal["unknown"]] | Literal["inconsistent"] = Field(default_factory=dict)
    """The truth of each ask, or that the facts must clash."""
    output: dict[str, JsonValue] = Field(default_factory=dict)
    """The value of each of these output fields, as a result would hold it."""
    task: str = ""
    """The individual that the output is about. Without it, the subject of the first fact."""

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not (self.expect or self.output):
            raise ValueError("the test expects nothing.")
        if self.output and self.expect == "inconsistent":
            raise ValueError("inconsistent facts give no output.")
        return self


class _RuleTests(RootModel[dict[str, RuleTest]]):
    pass


@dataclass(frozen=True)
class RuleTestRun:
    count: int
    failures: list[str]
    fired: set[str]


def run_rule_tests(team: Team) -> RuleTestRun:
    """Raises CannotStart when the file is malformed."""
    source = YamlFile(RULE_TESTS_FILE, team.files.get(RULE_TESTS_FILE, b""))
    tests = source.parse(_RuleTests).root
    knowledge, run = team.ontology.knowledge(), RuleTestRun(len(tests), [], set())
    for name, test in tests.items():
        expected = test.expect if isinstance(test.expect, dict) else {}
        try:
            facts = _facts(test.given, team.ontology)
            probes = output_asks(team.config.output) if test.output else []
            about = test.task or (facts[0].subject if facts else "task")
            verdict = knowledge.decide(facts, [*expected], probes=probes, about=about, trace=True)
            mismatches = [*_output_mismatches(test, team, verdict)]
        except Failure as failure:
            if test.expect != "inconsistent" or failure.error.code != ERROR_CODE_INCONSISTENT:
                asks = {f"ask[{at}]": ask for at, ask in enumerate(expected)}
                place = ("expect", asks[failure.error.field]) if failure.error.field in asks else ("given",)
                run.failures.append(source.fault((name, *place), failure.error.message))
            continue
        run.fired.update(verdict.fired)
        run.failures.extend(source.fault((name, "output", field), message) for field, message in mismatches)
        if test.expect == "inconsistent":
            run.failures.append(source.fault((name, "expect"), "the facts are consistent."))
        for (ask, wanted), conclusion in zip(expected.items(), verdict.conclusions, strict=True):
            if short_name(conclusion, "truth") != str(wanted).lower():
                message = f"expected {str(wanted).lower()}, but it is {_describe(conclusion)}."
                run.failures.append(source.fault((name, "expect", ask), message))
    return run


def _output_mismatches(test: RuleTest, team: Team, verdict: Verdict) -> Iterator[tuple[str, str]]:
    """Raises Failure where a task would fail, as when the rules give a field two values."""
    if not test.output:
        return
    fields = team.config.output
    output, proofs = MessageToDict(bind_output(fields, verdict)), output_proofs(fields, verdict)
    for name, wanted in test.output.items():
        if name not in proofs:
            yield name, f"the rules fill no output field of this name.{nearest(name, [*proofs])}"
        elif _comparable(output[name]) != _comparable(wanted):
            found = f"{_shown(output[name])}: {fields[name].ask} is {_describe(proofs[name])}"
            yield name, f"expected {_shown(wanted)}, but it is {found}."


def _comparable(value: object) -> object:
    """YAML reads 7 as a number wherever it stands, and a list's order says nothing."""
    return sorted(map(_shown, value)) if isinstance(value, list) else _shown(value)


def _shown(value: object) -> str:
    return "null" if value is None else value_in_words(value)


def _describe(conclusion: Conclusion) -> str:
    truth = short_name(conclusion, "truth")
    gaps = (" ^ ".join(gap.facts) for gap in conclusion.gaps)
    if gap := next((gap for gap in gaps if gap.replace(" ", "") != conclusion.ask.replace(" ", "")), ""):
        return f"{truth}. It would follow from {gap}"
    proof = conclusion.answers[0].proof if conclusion.truth == TRUTH_TRUE and conclusion.answers else ()
    return f"{truth}, by {proof[-1].rule}" if proof and proof[-1].rule else truth


def _facts(given: str, ontology: Ontology) -> list[Fact]:
    if not given.strip():
        return []
    try:
        (sentence,) = ontology.read_asks([given])
    except Invalid as invalid:
        raise Invalid(invalid.error.message) from invalid
    body = sentence.body
    if sentence.head or body.absent or body.calls or body.variables():
        raise Invalid("give plain facts, without variables, built-ins, `not` or `->`.")
    return [*map(_fact, body.atoms)]


def _fact(atom: Triple) -> Fact:
    predicate, subject, other = atom
    if other is None:
        return link(values.written(subject), "a", predicate)
    if type(other) is str:
        return link(values.written(subject), predicate, values.written(other))
    fact = value(values.written(subject), predicate, values.plain(other))
    fact.datatype = other.kind if isinstance(other, values.Literal) else "decimal"
    return fact
