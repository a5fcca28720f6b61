"""Small and large tasks for the reader, stored documents, aggregates and `remember`, each with its right result."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.documents import handbook
from benchmarks.documents.writers import save
from tests.support.claims import claim
from veche_schemas.json_form import to_dict

Json = dict[str, Any]

CLAIMS_TEAM = "claims"
STORED_PAGES = 100, 1000


class Case(NamedTuple):
    name: str
    count: int
    task: Callable[[str, int], Json]  # From a mark that makes its run's tasks new, and its number.
    is_right: Callable[[list[Json]], bool]
    tenant: str = "acme"


def tenant_with(pages: int) -> str:
    return f"pages-{pages}"


def _reading(pages: int, count: int, folder: Path) -> Case:
    text = save(handbook.blocks(pages), folder / "attached.md").read_text()
    office = handbook.offices(pages)[-1]
    task = {"question": f"How long is the notice period at the {office.name} office?", "documents": [{"text": text}]}
    return Case(
        f"A question with {pages} pages attached",
        count,
        lambda *_: task,
        lambda results: all(f"{office.notice_weeks} weeks" in each["answer"] for each in results),
    )


def _stored(pages: int) -> Case:
    questions = handbook.questions(pages)
    return Case(
        f"A question to {pages:,} stored pages",
        len(questions),
        lambda _, n: {"question": questions[n].text},
        lambda results: all(map(handbook.is_right, questions, results)),
        tenant_with(pages),
    )


def _summing(charges: int, count: int) -> Case:
    def task(mark: str, n: int) -> Json:
        made = to_dict(claim(f"{mark}-{n}", centre="travel", cost=1)) | {"team": CLAIMS_TEAM}
        made["facts"].append({"subject": "travel", "predicate": "budget", "value": charges})
        for each in range(charges):
            made["facts"].append({"subject": f"trip{each}", "predicate": "chargedTo", "object": "travel"})
            made["facts"].append({"subject": f"trip{each}", "predicate": "charged", "value": 1})
        return made

    return Case(f"A sum over {charges:,} of its own charges", count, task, lambda results: _paid(results) == 0)


def _remembering(sharing: int, count: int) -> Case:
    return Case(
        f"`remember`, with {sharing:,} claims for each invoice",
        count,
        lambda mark, n: to_dict(claim(f"{mark}-{n}", f"{mark}-invoice-{n // sharing}")) | {"team": CLAIMS_TEAM},
        lambda results: _paid(results) == count // sharing,
    )


def _paid(results: list[Json]) -> int:
    return sum(each["output"]["verdict"] == "pay" for each in results)


def cases(folder: Path) -> Iterator[Case]:
    yield from (_reading(5, 40, folder), _reading(200, 10, folder))
    yield from map(_stored, STORED_PAGES)
    yield from (_summing(10, 1000), _summing(1000, 50))
    yield from (_remembering(2, 1000), _remembering(1000, 1000))
