"""What the rules have decided, in the sentences of an answer."""

import re
from collections.abc import Iterable, Sequence

from google.protobuf.struct_pb2 import ListValue

from veche_pipeline.roles.rules.deciding import subject_of
from veche_pipeline.teams.output import WITHHELD, OutputField, value_in_words
from veche_pipeline.teams.team import Team
from veche_pipeline.text import terms
from veche_pipeline.text.questions import questions
from veche_schemas.v1.envelope_pb2 import Brief
from veche_schemas.v1.result_pb2 import STATUS_ANSWERED, STATUS_ESCALATED, Result
from veche_schemas.v1.rules_pb2 import TRUTH_FALSE, TRUTH_TRUE, TRUTH_UNKNOWN, Conclusion

_VALUES_IN_A_SHORT_ANSWER = 3
_INSIDE_A_NAME = re.compile(r"(?<=[a-z])(?=[A-Z])|_")
_ASKING_FOR_A_DECISION = frozenset(terms("get give decide decision should please", unigrams=True))


def answer_by_rules(result: Result, brief: Brief, team: Team) -> Result:
    """Gives the rules' share of a result its status and its words, for a task that nothing else answers."""
    task, wording = brief.task, team.ontology.wording
    if result.escalations:
        lines = [*map(wording.escalation, result.escalations)]
        lines += in_words(result, brief, team, _decided_fields(result, team))
        result.status, result.answer = STATUS_ESCALATED, "\n".join(lines)
        return result
    fields = [] if task.ask else [name for name in team.config.output if name in result.output_proofs]
    result.status, result.answer = STATUS_ANSWERED, "\n".join(in_words(result, brief, team, fields))
    if not task.question:
        is_one_ask = len(task.ask) == 1
        result.short_answer = _in_short(result.conclusions[0]) if is_one_ask else short_answer(result, team, fields)
    return result


def in_words(result: Result, brief: Brief, team: Team, fields: Sequence[str]) -> list[str]:
    """One line for each of these output fields, each ask and each violation."""
    wording, subject = team.ontology.wording, subject_of(brief, team) if fields else ""
    lines = [field_in_words(name, result.output_proofs[name], subject, team) for name in fields]
    return [
        *dict.fromkeys([*lines, *map(wording.conclusion, result.conclusions)]),
        *map(wording.violation, result.violations),
    ]


def field_in_words(name: str, proof: Conclusion, subject: str, team: Team) -> str:
    said, default = team.ontology.wording.conclusion(proof, about=subject), team.config.output[name].default
    if proof.truth == TRUTH_UNKNOWN and default is not None:
        return f"{said} So {name} has its default, {value_in_words(default)}."
    return said


def short_answer(result: Result, team: Team, fields: Sequence[str]) -> str:
    """The value of the one field that has any, or else of the one among them that is a choice."""
    held = ((name, result.output[name]) for name in fields)
    values = {name: [*value] if isinstance(value, ListValue) else value for name, value in held}
    filled = [name for name in fields if values[name] not in (None, [])]
    if len(filled) > 1:
        filled = [name for name in filled if team.config.output[name].choices]
    if len(filled) != 1 or _is_withheld(result.output_proofs[filled[0]]):
        return ""
    value = values[filled[0]]
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return _listed(value) if isinstance(value, list) else value_in_words(value)


def fields_asked_for(result: Result, brief: Brief, team: Team) -> tuple[list[str], bool]:
    """The decided fields that the question asks for, and whether it asks for nothing else.

    "Can this be refunded?" asks for the field refund. "How long does a refund take?" has words that the field lacks.
    """
    decided = _decided_fields(result, team)
    if not decided:
        return [], False
    subject, found = subject_of(brief, team), []
    case = _terms([subject, *(f.object for f in brief.task.facts if f.predicate == "a")]) | _ASKING_FOR_A_DECISION
    for question in questions(brief.task.question):
        asked = _terms([question])
        fields = ((name, team.config.output[name], result.output_proofs[name]) for name in decided)
        found.append([name for name, field, proof in fields if _is_asked(asked, name, field, proof, case)])
    return [name for name in decided if any(name in each for each in found)], bool(found) and all(found)


def _is_withheld(proof: Conclusion) -> bool:
    return any(answer.bindings.get("value") == WITHHELD for answer in proof.answers)


def _is_asked(asked: set[str], name: str, field: OutputField, proof: Conclusion, case: set[str]) -> bool:
    classes = (step.fact.partition("(")[0] for each in proof.answers for step in each.proof if "," not in step.fact)
    own = _terms([name, field.ask.partition("(")[0], *field.choices])
    return bool(asked & own - _ASKING_FOR_A_DECISION) and asked <= own | case | _terms(classes)


def _terms(names: Iterable[str]) -> set[str]:
    return set(terms(_INSIDE_A_NAME.sub(" ", "\n".join(names)), unigrams=True))


def _decided_fields(result: Result, team: Team) -> list[str]:
    proofs = result.output_proofs
    return [name for name in team.config.output if name in proofs and proofs[name].truth != TRUTH_UNKNOWN]


def _in_short(conclusion: Conclusion) -> str:
    if conclusion.truth != TRUTH_TRUE:
        return "No" if conclusion.truth == TRUTH_FALSE else ""
    bindings = [answer.bindings for answer in conclusion.answers]
    if not any(bindings):
        return "Yes"
    return _listed([value for each in bindings for value in each.values()]) if len(bindings[0]) == 1 else ""


def _listed(values: Sequence[str]) -> str:
    return ", ".join(values) if len(values) <= _VALUES_IN_A_SHORT_ANSWER else ""
