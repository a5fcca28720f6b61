"""Typed output depends only on the rules and the facts. Each case is checked against the rules worked out by hand."""

import random
from dataclasses import dataclass
from decimal import Decimal

import pytest
from google.protobuf.json_format import MessageToDict

from tests.support.office import open_office, team_of
from veche_pipeline.tools import link, value
from veche_schemas.v1.task_pb2 import ROUTE_RULES, ROUTE_SINGLE, ROUTE_TEAM, Task

WORDS = b"""@prefix : <http://example.org/hire#> . @prefix hire: <http://example.org/hire#> .
    @prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
    @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    :Rental a owl:Class . :Barred a owl:Class . :Trusted a owl:Class ; owl:disjointWith :Barred .
    :driver a owl:ObjectProperty, owl:FunctionalProperty . :offence a owl:DatatypeProperty .
    :licence a owl:DatatypeProperty ; rdfs:range xsd:integer . :rate a owl:DatatypeProperty ; rdfs:range xsd:decimal .
    :days a owl:DatatypeProperty . :price a owl:DatatypeProperty . :decision a owl:DatatypeProperty ."""
RULES = b"""driver(?r, ?d) ^ Barred(?d) -> decision(?r, "refuse")
    driver(?r, ?d) ^ not Barred(?d) -> decision(?r, "hire")
    driver(?r, ?d) ^ rate(?d, ?a) ^ days(?r, ?n) ^ swrlb:multiply(?p, ?a, ?n) -> price(?r, ?p)"""
TOOLS = b"""from veche_pipeline.tools import Observation, inspector, value
@inspector
def count_days(task):
    yield Observation(facts=[value(task.id, "days", int(task.documents[0].text.split()[0]))])
"""
OUTPUT = """output:
  decision: {choices: [refuse, hire], ask: "decision(?task, ?value)", default: hire}
  barred: {type: boolean, ask: "driver(?task, ?d) ^ Barred(?d)", default: false}
  trusted: {type: boolean, ask: "driver(?task, ?d) ^ Trusted(?d)"}
  licence: {type: integer, ask: "driver(?task, ?d) ^ licence(?d, ?value)", default: 0}
  offences: {type: list, ask: "driver(?task, ?d) ^ offence(?d, ?value)"}
  price: {type: number, ask: "price(?task, ?value)"}
"""
DUTY = "agents: {desk: {}, counter: {duty: 'How many days is the rental?', tools: [count_days]}}"
IDS = [
    *("r1", "0042", "1e3", "true", "Rental", "driver", "two words", "a/b#c", "x, (y)", 'say "hi"', "<r2>"),
    *("hire:r3", "other:r4", "urn:uuid:91c2", "https://example.org/r/5", "http://example.org/hire#r6"),
    *("Zoe\u0308", "予約-7", "ana@example.org"),
]
TEXTS = ["The driver's record.", "Write to kim@example.org about this driver.", "Fahrerakte, Tel. +49 30 901820."]
SENSITIVITIES = ["public", "internal", "personal", "restricted"]
ROUTES = [{}, *({"question": "Can this be hired?", "route": each} for each in (ROUTE_RULES, ROUTE_SINGLE, ROUTE_TEAM))]


@dataclass
class Case:
    standing: str
    licence: int
    rate: Decimal
    offences: list[str]
    days: int

    @classmethod
    def drawn(cls, chance):
        return cls(
            standing=chance.choice(["Barred", "Trusted", ""]),
            licence=chance.randrange(1, 10 ** chance.choice([6, 22])),
            rate=Decimal(chance.randrange(1, 9999)) / 100,
            offences=sorted(chance.sample(["parking", "speeding", "towing"], chance.randrange(3))),
            days=chance.randint(1, 30),
        )

    def facts(self, driver):
        facts = [value(driver, "licence", self.licence), value(driver, "rate", self.rate)]
        facts += [value(driver, "offence", offence) for offence in self.offences]
        return [*facts, link(driver, "a", self.standing)] if self.standing else facts

    @property
    def output(self):
        return {
            "decision": "refuse" if self.standing == "Barred" else "hire",
            "barred": self.standing == "Barred",
            "trusted": {"Trusted": True, "Barred": False}.get(self.standing),
            "licence": self.licence if self.licence <= 2**53 else str(self.licence),
            "offences": self.offences,
            "price": float(self.rate * self.days),
        }


async def remember(office, chance, name, facts):
    text, sensitivity = f"{chance.choice(TEXTS)} ({name})", chance.choice(SENSITIVITIES)
    await office.remember(name, text, sensitivity=sensitivity, facts=[*map(MessageToDict, facts)])


@pytest.mark.parametrize("seed", range(4))
async def test_output_is_the_same_for_any_id_route_memory_text_sensitivity_and_strangers(dsn, tmp_path, seed):
    chance, has_duty = random.Random(seed), seed % 2
    team = team_of(OUTPUT + DUTY * has_duty, **{"hire.ttl": WORDS, "hire.swrl": RULES, "tools.py": TOOLS})
    async with open_office(dsn, tmp_path, team, with_model=False) as office:
        for n, id_ in enumerate(chance.sample(IDS, len(IDS))):
            if n % 5 == 0:
                case = Case.drawn(chance)
            await remember(office, chance, f"own-{n}", case.facts(f"driver{n}"))
            if chance.random() < 0.5:
                stranger = [link(f"old{n}", "driver", f"stranger{n}"), value(f"old{n}", "days", 2)]
                await remember(office, chance, f"other-{n}", [*stranger, *Case.drawn(chance).facts(f"stranger{n}")])
            facts = [link(id_, "driver", f"driver{n}"), *([] if has_duty else [value(id_, "days", case.days)])]
            documents, route = [{"text": f"{case.days} days are booked."}], chance.choice(ROUTES)
            task = Task(id=id_, tenant="acme", facts=facts, documents=documents, ask=["Rental(none)"], **route)
            result = await office.answer(task)
            assert MessageToDict(result.output) == case.output, (id_, route, result.error)
        assert (await office.replay(id_)).identical
