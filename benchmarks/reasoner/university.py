"""Generates standing facts and tasks. The same size always gives the same facts."""

import itertools
import random
from collections.abc import Iterator
from pathlib import Path

ONTOLOGY = Path(__file__).with_name("university.ttl").read_bytes()
NAMESPACE = "http://example.org/university#"
DATA_PROPERTIES = ("name", "email", "phone")

Row = tuple[str, str, str]
"""Subject, predicate and object. The predicate "a" is membership of a class."""


def standing(size: int) -> list[Row]:
    rng = random.Random(size)
    departments = (_department(n, rng) for n in itertools.count())
    return list(itertools.islice(itertools.chain.from_iterable(departments), size))


def task(n: int, size: int) -> tuple[str, list[Row]]:
    """Ten facts about a newcomer to one of the standing departments. That they are a Student has to be derived."""
    who, department = f"newcomer{n}", f"d{n % max(1, size // 8000)}"
    return who, [
        (who, "a", "Graduate"),
        *_contact(who),
        (who, "memberOf", department),
        (who, "firstDegreeFrom", "u0"),
        (who, "advisedBy", f"{department}f{n % 30}"),
        (who, "takes", f"{department}c{n % 70}"),
        (who, "takes", f"{department}c{(n + 1) % 70}"),
        (who, "assistsIn", f"{department}c{(n + 2) % 70}"),
    ]


def as_ntriples(rows: list[Row]) -> str:
    def line(subject: str, predicate: str, value: str) -> str:
        link = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type" if predicate == "a" else NAMESPACE + predicate
        target = f'"{value}"' if predicate in DATA_PROPERTIES else f"<{NAMESPACE}{value}>"
        return f"<{NAMESPACE}{subject}> <{link}> {target} .\n"

    return "".join(itertools.starmap(line, rows))


def _department(n: int, rng: random.Random) -> Iterator[Row]:
    name, university = f"d{n}", f"u{n // 15}"
    yield from [(university, "a", "University"), (name, "a", "Department"), (name, "partOf", university)]
    for group in (f"{name}g{k}" for k in range(15)):
        yield from [(group, "a", "ResearchGroup"), (group, "partOf", name)]
    faculty, courses = [f"{name}f{k}" for k in range(35)], [f"{name}c{k}" for k in range(105)]
    yield faculty[0], "heads", name
    for k, course in enumerate(courses):
        yield from [(course, "a", "GraduateCourse" if k % 2 else "Course"), (course, "name", f"Course {k}")]
        yield faculty[k % 35], "teaches", course
    for k, person in enumerate(faculty):
        yield person, "a", "Lecturer" if k >= 30 else rng.choice(("FullProfessor", "AssociateProfessor"))
        yield from [*_contact(person), (person, "worksFor", name)]
        yield from ((person, degree, f"u{rng.randrange(1000)}") for degree in ("firstDegreeFrom", "doctorateFrom"))
        for paper in (f"{person}p{j}" for j in range(rng.randint(5, 18))):
            yield from [(paper, "a", "Publication"), (paper, "name", f"On {paper}"), (paper, "writtenBy", person)]
    for k in range(520):
        yield from _student(f"{name}s{k}", k % 4 == 0, name, faculty, courses, rng)


def _student(
    who: str, graduate: bool, department: str, faculty: list[str], courses: list[str], rng: random.Random
) -> Iterator[Row]:
    yield from [(who, "a", "Graduate" if graduate else "Undergraduate"), *_contact(who), (who, "memberOf", department)]
    yield from ((who, "takes", course) for course in rng.sample(courses, rng.randint(2, 4)))
    if graduate or rng.random() < 0.2:
        yield who, "advisedBy", rng.choice(faculty[:30])
    if graduate:
        yield who, "firstDegreeFrom", f"u{rng.randrange(1000)}"
    if graduate and rng.random() < 0.25:
        yield who, "assistsIn", rng.choice(courses)


def _contact(who: str) -> list[Row]:
    return [(who, "name", who.title()), (who, "email", f"{who}@example.org"), (who, "phone", "555-0100")]
