"""The tasks, the team, and simulated agents whose skills the pipeline cannot see."""

import random
import re
from dataclasses import dataclass
from typing import Any

from veche_pipeline.teams.team import Team
from veche_schemas.json_form import from_dict
from veche_schemas.v1.task_pb2 import Task

TENANT = "shop"
AGENTS = ("ada", "bo", "cy", "di")
SKILLED, UNSKILLED = 0.97, 0.5
# By type: the question, and the sentence that answers it.
TYPES = {
    "delivery": ("Which depot delivered order {order}?", "Depot {value} delivered order {order}."),
    "billing": ("Which invoice covers order {order}?", "Invoice {value} covers order {order}."),
    "packing": ("Which crate holds order {order}?", "Crate {value} holds order {order}."),
    "returns": ("Which voucher refunds order {order}?", "Voucher {value} refunds order {order}."),
}

_ONTOLOGY = b"""
@prefix : <https://veche.example/shop#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
:amount a owl:DatatypeProperty .
:decision a owl:DatatypeProperty .
"""
_RULES = """
approve: amount(?t, ?a) ^ swrlb:lessThanOrEqual(?a, {limit}) -> decision(?t, "approve")
refer: amount(?t, ?a) ^ swrlb:greaterThan(?a, {limit}) -> decision(?t, "refer")
"""


def team(*, limit: int, learning: bool) -> Team:
    """Nothing in it tells the specialists apart."""
    files = {"shop.ttl": _ONTOLOGY, "shop.swrl": _RULES.format(limit=limit).encode()}
    config = {
        "route": "team",
        "learning": learning,
        "agents": {name: {"objective": "Look up the order."} for name in AGENTS},
        "output": {"decision": {"choices": ["approve", "refer"], "ask": "decision(?task, ?value)"}},
    }
    return Team.from_files("shop", files).with_config(config)


@dataclass(frozen=True)
class Case:
    task: Task
    truth: str
    amount: int


def case(number: int, seed: int) -> Case:
    """The types take turns. A second document is about another order, and misleads the careless."""
    chance, type_ = random.Random(f"{seed} case {number}"), [*TYPES][number % len(TYPES)]
    (question, sentence), order, amount = TYPES[type_], 10_000 + number, chance.randint(10, 800)
    values = chance.sample(range(100, 1000), 2)
    truth, decoy = sentence.format(order=order, value=values[0]), sentence.format(order=order + 50_000, value=values[1])
    fields = {
        "id": f"s{seed}-{number}",
        "tenant": TENANT,
        "user": f"u{chance.randrange(200)}",
        "type": type_,
        "question": question.format(order=order),
        "documents": [{"id": "own", "text": truth}, {"id": "other", "text": decoy}],
        "facts": [{"subject": f"s{seed}-{number}", "predicate": "amount", "value": amount}],
    }
    return Case(from_dict(fields, Task), truth, amount)


@dataclass
class Agents:
    """A script for the scripted model. Each specialist is skilled at one type, and `shift` moves that on."""

    seed: int
    shift: int = 0

    def __call__(self, call: Any) -> object:
        question = call.data["question"]
        if call.role == "planner":
            agent = random.Random(f"{self.seed} plan {question}").choice(AGENTS)
            return {"parts": [{"question": question, "agent": agent}]}
        if call.role != "specialist":
            return None
        (agent,) = re.findall(r"the specialist '(\w+)'", call.messages[0]["content"])
        type_ = next(n for n, (asked, _) in enumerate(TYPES.values()) if question.startswith(asked.partition("{")[0]))
        skill = SKILLED if AGENTS[(type_ + self.shift) % len(AGENTS)] == agent else UNSKILLED
        chance = random.Random(f"{self.seed} work {agent} {question}")
        own, other = call.data["documents"]
        if chance.random() < skill:
            return _quoting(own)
        # Half of the mistakes are plain to the critic. The others quote a true sentence, and only feedback tells.
        return {"claims": []} if chance.random() < 0.5 else _quoting(other)


def _quoting(document: dict[str, str]) -> object:
    return {"claims": [{"text": document["text"], "evidence": [{"ref": document["ref"], "quote": document["text"]}]}]}
