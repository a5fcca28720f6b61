"""Random writes, corrections, erasures and reads by two processes, checked against a model of what may be seen.

A process follows the log only when it reads, so its index and caches lag behind whatever the other has done.
"""

import asyncio
import itertools
import random
from dataclasses import dataclass

import pytest

from tests.pipeline.memory.world import dump, fact, open_world

TENANTS, USERS, KEYS = ("acme", "acme2"), ("", "ana", "bo"), ("", "", "quota", "hours")
STEPS = 150


@dataclass
class Known:
    tenant: str
    user: str
    key: str
    status: str
    secret: bool
    # The first version of what it corrects, or itself.
    family: str
    parent: str | None = None


class Machine:
    def __init__(self, processes, seed):
        self.processes, self.random = processes, random.Random(seed)
        self.known: dict[str, Known] = {}
        self.erased: set[str] = set()
        self.seen = 0

    @property
    def process(self):
        return self.random.choice(self.processes)

    def some(self, *statuses):
        ids = [id_ for id_, known in self.known.items() if known.status in statuses]
        return self.random.choice(ids) if ids else None

    def fresh(self):
        id_ = f"m{len(self.known) + len(self.erased)}"
        return id_, {"text": f"Crate of word{id_}x.", "facts": [fact(f"{id_} a Vip")]}

    def retire(self, id_):
        self.known[id_].status = "retired"
        for child, known in self.known.items():
            if known.parent == id_ and known.status != "retired":
                self.retire(child)

    def activate(self, id_):
        new = self.known[id_]
        for other, old in self.known.items():
            if (
                old.status == "active"
                and new.key
                and (old.tenant, old.user, old.key) == (new.tenant, new.user, new.key)
            ):
                self.retire(other)
        new.status = "active"

    async def write(self):
        (id_, content), pick = self.fresh(), self.random.choice
        known = Known(pick(TENANTS), pick(USERS), pick(KEYS), "pending", self.random.random() < 0.15, id_)
        doubtful = not known.key and self.random.random() < 0.3
        fields = {"sensitivity": "restricted" if known.secret else "internal", "certainty": 0.1 if doubtful else 1}
        await self.process.add(id_, tenant=known.tenant, user=known.user, key=known.key, **content, **fields)
        self.known[id_] = known
        if not doubtful:
            self.activate(id_)

    async def derive(self):
        if parent_id := self.some("active"):
            (id_, content), parent = self.fresh(), self.known[parent_id]
            await self.process.add(id_, tenant=parent.tenant, derived_from=[parent_id], **content)
            self.known[id_] = Known(parent.tenant, parent.user, "", "active", parent.secret, id_, parent_id)

    async def approve(self):
        if id_ := self.some("pending"):
            await self.process.do(tenant=self.known[id_].tenant, approve={"id": id_})
            self.activate(id_)

    async def retract(self):
        if id_ := self.some("active", "pending"):
            await self.process.do(tenant=self.known[id_].tenant, retract={"id": id_, "outdated": True})
            self.retire(id_)

    async def correct(self):
        if old_id := self.some("active"):
            (id_, content), old = self.fresh(), self.known[old_id]
            await self.process.do(tenant=old.tenant, correct={"id": old_id, "replacement": {"id": id_, **content}})
            self.retire(old_id)
            self.known[id_] = Known(old.tenant, old.user, old.key, "active", old.secret, old.family)

    async def erase(self):
        if not (id_ := self.some("active", "pending", "retired")):
            return
        chosen = self.known[id_]
        if chosen.user and self.random.random() < 0.3:
            target = {"user": chosen.user}
            gone = {other for other, k in self.known.items() if (k.tenant, k.user) == (chosen.tenant, chosen.user)}
        else:
            target, families = {"memory_id": id_}, {chosen.family}
            slot = chosen.tenant, chosen.user, chosen.key
            earlier = itertools.takewhile(lambda known: known is not chosen, self.known.values())
            families |= {k.family for k in earlier if k.key and (k.tenant, k.user, k.key) == slot}
            for known in self.known.values():
                if known.parent and self.known[known.parent].family in families:
                    families.add(known.family)
            gone = {other for other, known in self.known.items() if known.family in families}
        assert (await self.process.do(tenant=chosen.tenant, erase=target)).erasure.memories == len(gone)
        self.erased |= gone
        self.known = {other: known for other, known in self.known.items() if other not in gone}

    async def read(self):
        tenant, user, process = self.random.choice(TENANTS), self.random.choice(USERS), self.process
        in_scope = {id_: k for id_, k in self.known.items() if k.tenant == tenant and k.user in ("", user)}
        visible = {id_ for id_, known in in_scope.items() if known.status == "active" and not known.secret}
        probe = self.random.choice([*self.known, *sorted(self.erased), "nobody"])
        context, truth = await asyncio.gather(
            process.context("Which crate?", tenant=tenant, user=user, options={"limit": 200}),
            process.truth(f"Vip({probe})", tenant=tenant, user=user),
        )
        assert {candidate.id for candidate in context.included} == visible
        assert {candidate.id for candidate in context.excluded} <= in_scope.keys()
        assert (truth == "true") == (probe in visible)
        self.seen += len(visible)


@pytest.mark.parametrize("seed", range(4))
async def test_a_reader_sees_exactly_what_it_may(world, tmp_path, seed):
    async with open_world(world.pool, tmp_path, clock=world.clock) as other:
        machine = Machine([world, other], seed)
        odds = {"write": 8, "derive": 2, "approve": 1, "retract": 1, "correct": 2, "erase": 1.5, "read": 8}
        for step in machine.random.choices(list(odds), list(odds.values()), k=STEPS):
            await getattr(machine, step)()
    stored = await dump(world.pool)
    assert machine.seen
    assert machine.erased
    assert {
        id_ for id_ in (*machine.known, *machine.erased) if f"word{id_}x".encode() in stored
    } == machine.known.keys()
