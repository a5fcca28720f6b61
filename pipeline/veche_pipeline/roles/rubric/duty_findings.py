"""Whether the duties' findings answer the question. They are made for every task, whatever it asks."""

import re
from collections.abc import Iterable, Sequence

from veche_pipeline.roles.parts import Part
from veche_pipeline.steps.question import question_of
from veche_pipeline.steps.step import Step
from veche_pipeline.text import terms
from veche_schemas.v1.task_pb2 import Task

_POINTER = re.compile(
    r"(?P<subject>\b(?:is|are|was|does|do|did|can|could|will|would|should|must|may) )?\b(?:this|these|attached)\b"
    r"(?! (?:year|quarter|season|month|week|weekend|morning|afternoon|evening|days|spring|summer|autumn|winter)\b)"
    r"(?P<noun>(?: [\w-]+){0,2})",
    re.IGNORECASE,
)
_WORDS_FOR_A_CASE = "one case task request file document text change code patch diff commit PR script function module"
# A document says what it is in its first characters.
_OPENING = 1000
_ASKS_FOR_A_FACT = re.compile(r"\b(?:what|which|who|whom|whose|when|where|why|how)\b", re.IGNORECASE)
_INSIDE_A_NAME = re.compile(r"(?<=[a-z])(?=[A-Z])|_")


def duties_bear_on_question(step: Step, parts: Sequence[Part]) -> bool:
    """True when the question is about the case that the task brings, or mostly in the words of the duties.

    Words decide it, since an embedder puts "Safe to ship?" as far from a code review as "Who wrote Hamlet?".
    """
    task, question = step.brief.task, question_of(step.brief)
    duties = [part for part in parts if part.is_duty]
    asked = _terms([question])
    if not asked or asked & _terms(_names_of_the_case(step, duties)):
        return True
    if task.facts or task.documents:
        # A team that only has duties does one job, so "Any problems?" in any words asks for that.
        asks_for_the_job = len(duties) == len(parts) and not _ASKS_FOR_A_FACT.search(question)
        if asks_for_the_job or _points_at_the_case(question, task):
            return True
    found = (backed.claim.text for part in duties for backed in part.claims)
    return 2 * len(asked & _terms([*(part.question for part in duties), *found])) > len(asked)


def _points_at_the_case(question: str, task: Task) -> bool:
    """As in "Can this go today?" or "What is wrong with this patch?", but not "Which wine suits this risotto?"."""
    for pointer in _POINTER.finditer(question):
        if pointer["subject"] or not (noun := _terms([pointer["noun"]])):
            return True
        documents = (text for document in task.documents for text in (document.title, document.text[:_OPENING]))
        if noun & _terms([_WORDS_FOR_A_CASE, task.type, *documents]):
            return True
    return False


def _names_of_the_case(step: Step, duties: Sequence[Part]) -> set[str]:
    """The words in which the task is stated and decided."""
    task = step.brief.task
    facts = [*task.facts, *(fact for part in duties for work in part.tries for fact in work.finding.facts)]
    names = {fact.object if fact.predicate == "a" else fact.predicate for fact in facts}
    names.update(fact.subject for fact in task.facts)
    for name, field in step.team.config.output.items() if task.facts or task.documents else ():
        names.update((name, field.description, *field.choices))
    return {_INSIDE_A_NAME.sub(" ", name) for name in names}


def _terms(texts: Iterable[str]) -> set[str]:
    return set(terms("\n".join(texts), unigrams=True))
