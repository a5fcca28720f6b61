"""Tasks for the support team, and made-up questions that need two documents each."""

import random

from veche_schemas.json_form import from_dict
from veche_schemas.v1.task_pb2 import Task

_SYLLABLES = ["ka", "lo", "mir", "ven", "tor", "sa", "bel", "dun", "fi", "gor", "hal", "nes", "ru", "vik", "zan"]


def task(**fields):
    return from_dict({"id": "t1", "tenant": "acme"} | fields, Task)


def ticket(id="t1", **fields):
    """The rules give it the priority "high"."""
    facts = [
        {"subject": "t", "predicate": "a", "object": "Outage"},
        {"subject": "t", "predicate": "raisedBy", "object": "c7"},
    ]
    return task(**{"id": id, "facts": facts, "ask": ["priority(t, ?p)"]} | fields)


def question(id="t1", **fields):
    documents = [{"id": "hours", "text": "The depot opens at six. Parking is behind the hall."}]
    return task(**{"id": id, "question": "When does the depot open?", "documents": documents} | fields)


def two_hop(number, **fields):
    """A task, and the town that answers it."""
    chance = random.Random(number)
    names = iter(dict.fromkeys("".join(chance.choices(_SYLLABLES, k=3)).title() for _ in range(40)))
    trios = [(next(names), next(names), next(names)) for _ in range(3)]
    documents = []
    for ferry, yard, town in trios:
        built = f"The {ferry} is a car ferry. The {ferry} was built by {yard} Yard in {chance.randint(1950, 2020)}."
        documents.append({"title": ferry, "text": built})
        documents.append({"title": f"{yard} Yard", "text": f"{yard} Yard is a shipyard in the town of {town}."})
    chance.shuffle(documents)
    ferry, _, town = trios[0]
    asked = f"In which town is the shipyard that built the ferry {ferry}?"
    return task(**{"id": f"t{number}", "question": asked, "documents": documents, "route": "team"} | fields), town
