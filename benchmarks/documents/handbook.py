"""An invented staff handbook. Every office has the same sections, with figures of its own, and fills five pages."""

import random
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

TITLE = "Staff handbook"
PAGES_FOR_AN_OFFICE = 5

_STARTS = ["Al", "Bren", "Cor", "Dun", "El", "Far", "Gal", "Hol", "Ist", "Jor", "Kel", "Lum", "Mar", "Nor", "Ost"]
_MIDDLES = ["a", "e", "i", "o", "u", "en", "ar", "il"]
_ENDS = ["vik", "mouth", "stad", "port", "berg", "ford", "dal", "holm"]
_CITIES = [
    "Aarhus",
    "Bilbao",
    "Cork",
    "Dresden",
    "Espoo",
    "Faro",
    "Graz",
    "Haarlem",
    "Izmir",
    "Kaunas",
    "Lille",
    "Malmo",
]
_BARRED = ["Spa treatments", "Speeding tickets", "Cinema tickets", "Hair cuts", "Golf fees", "Pet sitting"]
_TOPICS = ["Meetings", "Visitors", "Records", "Training", "Safety", "Purchasing", "Recycling", "Post", "Security"]
_TOPICS += ["Printing", "Complaints"]
_WHO = ["Team leads", "New colleagues", "The facilities desk", "Project owners", "Contractors", "The duty managers"]
_DO = ["should review", "must record", "may discuss", "will normally update", "should archive", "can request"]
_WHAT = ["the weekly plan", "each open request", "the shared calendar", "any unusual event", "the supplier list"]
_WHEN = ["before the month closes", "with their line manager", "as soon as it changes", "during the morning briefing"]


class Block(NamedTuple):
    kind: str  # h1, h2, h3, paragraph, list or table
    content: str | list[str] | list[list[str]]


class Question(NamedTuple):
    text: str
    expected: list[str]  # All are in the answer.
    section: str


class Office(NamedTuple):
    name: str
    days: int
    notice_weeks: int
    barred: list[str]
    hour: int
    hotels: list[list[str]]


def offices(pages: int) -> list[Office]:
    chance = random.Random(1)
    names = chance.sample(["".join(parts) for parts in product(_STARTS, _MIDDLES, _ENDS)], pages // PAGES_FOR_AN_OFFICE)
    return [
        Office(
            name,
            chance.randint(21, 39),
            chance.randint(2, 12),
            chance.sample(_BARRED, 3),
            chance.randint(7, 11),
            [[city, f"{chance.randint(100, 299)} euros", f"{chance.randint(10, 39)} euros"] for city in _CITIES],
        )
        for name in names
    ]


def blocks(pages: int) -> Iterator[Block]:
    chance = random.Random(2)

    def filler() -> Block:
        sentences = (" ".join(map(chance.choice, (_WHO, _DO, _WHAT, _WHEN))) + "." for _ in range(7))
        return Block("paragraph", " ".join(sentences))

    yield Block("h1", TITLE)
    for office in offices(pages):
        yield Block("h2", f"{office.name} office")
        yield Block("h3", "Holidays")
        yield Block("paragraph", f"Staff get {office.days} days of holiday a year. Unused days lapse in March.")
        yield Block("h3", "Leaving")
        yield Block("paragraph", f"The notice period is {office.notice_weeks} weeks. Keys go back to the front desk.")
        yield Block("h3", "Expenses")
        yield Block("paragraph", "These costs are never refunded:")
        yield Block("list", office.barred)
        yield Block("h3", "Taxis")
        yield Block("paragraph", "A taxi is allowed only in these cases:")
        yield Block("list", [f"the trip begins after {office.hour} pm", "no train or bus is running"])
        yield Block("h3", "Hotels")
        yield Block("table", [["City", "Room limit", "Dinner allowance"], *office.hotels])
        for topic in _TOPICS:
            yield Block("h3", topic)
            yield from (filler() for _ in range(3))


def questions(pages: int) -> list[Question]:
    """Twenty, of five kinds, about offices from all through the book."""
    found = []
    every = offices(pages)
    for number in range(20):
        office = every[number * len(every) // 20]
        name, (city, room, dinner) = f"{office.name} office", office.hotels[number * 5 % len(_CITIES)]
        column, cell = ("room limit", room) if number % 2 else ("dinner allowance", dinner)
        text, expected, section = [
            (f"How many days of holiday do staff get in the {name}?", [f"{office.days} days"], "Holidays"),
            (f"How long is the notice period at the {name}?", [f"{office.notice_weeks} weeks"], "Leaving"),
            (f"Does the {name} refund {office.barred[1].lower()}?", ["never", office.barred[1]], "Expenses"),
            (f"When is a taxi allowed at the {name}?", [f"{office.hour} pm", "no train"], "Taxis"),
            (f"What is the {name}'s {column} for a hotel in {city}?", [city, cell], "Hotels"),
        ][number % 5]
        found.append(Question(text, expected, f"{TITLE} › {name} › {section}"))
    return found


def is_right(question: Question, result: dict) -> bool:
    """Whether a result, in its JSON form, gives the answer and quotes the right section alone."""
    places = {evidence["location"].partition(" (")[0] for claim in result["claims"] for evidence in claim["evidence"]}
    return all(words in result["answer"] for words in question.expected) and places == {question.section}
