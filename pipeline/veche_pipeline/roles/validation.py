"""What makes a task well-formed, and the limits on its size."""

from veche_pipeline.core.names import check_name, require_names
from veche_pipeline.text.splitting import has_more_sentences
from veche_schemas.errors import Invalid
from veche_schemas.v1.memory_pb2 import Source
from veche_schemas.v1.task_pb2 import ROUTE_RULES, Route, Task

LONGEST_QUESTION = 100_000
LARGEST_TASK_BYTES = 32 * 2**20
MOST_SENTENCES = 1_000_000  # A search keeps several hundred bytes for each, however short it is.
MOST = {"documents": 10_000, "facts": 100_000, "ask": 1000, "after": 1000}

_OPTIONAL_NAMES = ("user", "project", "session", "type", "follows", "team", "reply_topic")
_ROUTES = frozenset(Route.values())
_LATEST_SECOND = 253_402_300_799  # The end of the year 9999.


def validate(task: Task) -> None:
    """Raises Invalid, naming the field."""
    require_names(task, "tenant", "id")
    for field in _OPTIONAL_NAMES:
        if name := getattr(task, field):
            check_name(name, field)
    if task.follows == task.id:
        raise Invalid("is the task's own id. A follower needs an id that differs from its case's.", field="follows")
    if not (task.question.strip() or task.ask or task.facts or task.follows):
        raise Invalid("a task needs a question, an ask or facts", field="question")
    if task.route not in _ROUTES:
        raise Invalid("is not one of rules, single, team", field="route")
    if task.route == ROUTE_RULES and not (task.ask or task.facts or task.follows):
        raise Invalid("the rules route needs an ask or facts", field="ask")
    if task.HasField("deadline") and not (
        0 <= task.deadline.seconds <= _LATEST_SECOND and 0 <= task.deadline.nanos < 10**9
    ):
        raise Invalid("is not a time between the years 1970 and 9999", field="deadline")
    _check_size(task)
    for n, name in enumerate(task.after):
        check_name(name, f"after[{n}]", required=True)
    if task.documents:
        _check_documents(task)


def document_ids(task: Task) -> list[str]:
    return [document.id or f"d{n}" for n, document in enumerate(task.documents, 1)]


def _check_size(task: Task) -> None:
    if len(task.question) > LONGEST_QUESTION:
        raise Invalid(f"is longer than {LONGEST_QUESTION:,} characters; send long text as a document", field="question")
    for field, most in MOST.items():
        if len(getattr(task, field)) > most:
            raise Invalid(f"a task holds at most {most:,}", field=field)
    if (size := task.ByteSize()) > LARGEST_TASK_BYTES:
        raise Invalid(f"the task is larger than {LARGEST_TASK_BYTES // 2**20} MiB")
    if size > MOST_SENTENCES and has_more_sentences((document.text for document in task.documents), MOST_SENTENCES):
        raise Invalid(f"a task holds at most {MOST_SENTENCES:,} sentences and lines", field="documents")


def _check_documents(task: Task) -> None:
    seen = set()
    for n, (document, name) in enumerate(zip(task.documents, document_ids(task), strict=True)):
        check_name(name, f"documents[{n}].id")
        if name in seen:
            raise Invalid(f"another document is also called {name!r}", field=f"documents[{n}].id")
        if document.source not in Source.values():
            raise Invalid("is not a known source", field=f"documents[{n}].source")
        seen.add(name)
