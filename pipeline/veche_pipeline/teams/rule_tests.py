"""Rule tests as data: given some facts, what the rules must say of each ask."""

from dataclasses import dataclass
from typing import Literal, Self

from pydantic import RootModel, model_validator

from veche_ontology import Ontology
from veche_ontology.language import values
from veche_ontology.language.rules import Triple
from veche_pipeline.teams.contract import Section
from veche_pipeline.teams.team import RULE_TESTS_FILE, Team
from veche_pipeline.teams.yaml_file import YamlFile
from veche_pipeline.tools.definition import link, value
from veche_schemas.enums import short_name
from veche_schemas.errors import Failure, Invalid
from veche_schemas.v1.error_pb2 import ERROR_CODE_INCONSISTENT
from veche_schemas.v1.rules_pb2 import TRUTH_TRUE, Conclusion, Fact


class RuleTest(Section):
    given: str = ""
    """Facts in the syntax of rules, joined by ^."""
    expect: dict[str, bool | Literal["unknown"]] | Literal["inconsistent"]
    """The truth of each ask, or that the facts must clash."""

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not self.expect:
            raise ValueError("the test expects nothing.")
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
            verdict = knowledge.decide(_facts(test.given, team.ontology), [*expected], trace=True)
        except Failure as failure:
            if expected or failure.error.code != ERROR_CODE_INCONSISTENT:
                asks = {f"ask[{at}]": ask for at, ask in enumerate(expected)}
                place = ("expect", asks[failure.error.field]) if failure.error.field in asks else ("given",)
                run.failures.append(source.fault((name, *place), failure.error.message))
            continue
        run.fired.update(verdict.fired)
        if not expected:
            run.failures.append(source.fault((name, "expect"), "the facts are consistent."))
        for (ask, wanted), conclusion in zip(expected.items(), verdict.conclusions, strict=True):
            if short_name(conclusion, "truth") != str(wanted).lower():
                message = f"expected {str(wanted).lower()}, but it is {_describe(conclusion)}."
                run.failures.append(source.fault((name, "expect", ask), message))
    return run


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
