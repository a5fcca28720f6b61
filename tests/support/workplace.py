"""A server for the console's tests. Its default team is `support`, and its `expenses` team has a stricter shadow."""

from dataclasses import dataclass
from pathlib import Path

from asyncpg import Pool

from tests.support.server import Tenant, ok
from veche_pipeline.database.migrate import migrate
from veche_pipeline.database.pool import connect
from veche_pipeline.ledger.shadows import Shadows
from veche_pipeline.ledger.team_versions import TeamVersions
from veche_pipeline.teams import bundled
from veche_pipeline.teams.team import Team
from veche_schemas.enums import short_name
from veche_schemas.v1.envelope_pb2 import Brief
from veche_schemas.v1.memory_pb2 import Memory
from veche_schemas.v1.result_pb2 import Result


def expenses(limit):
    folder = Path(bundled.__file__).with_name("expenses")
    names = ("team.yaml", "expenses.ttl", "expenses.swrl")
    files = {name: (folder / name).read_bytes().replace(b"500", str(limit).encode()) for name in names}
    return Team.from_files("expenses", files).serving("expenses")


async def add_expenses(dsn):
    async with connect(dsn, connections=2) as pool:
        await migrate(pool)
        teams = TeamVersions(pool, expenses(900), pinned=False)
        await teams.activate(expenses(900), actor="Ines")
        await teams.activate(expenses(500), actor="Omar")
        await teams.store(stricter := expenses(400))
        await Shadows(pool).start(stricter, actor="Kari")


def triple(subject, predicate, given):
    return {"subject": subject, "predicate": predicate, "object" if isinstance(given, str) else "value": given}


def refund(id, days, **fields):
    facts = [triple(id, "a", "RefundRequest"), triple(id, "amount", 120), triple(id, "daysSinceDelivery", days)]
    return {"id": id, "facts": facts} | fields


def expense(id, amount, **fields):
    line = f"{id}-hotel"
    facts = [triple(id, "filedBy", "ines"), triple(id, "line", line), triple(line, "amount", amount)]
    facts.append({"subject": line, "predicate": "receipt", "value": f"R-{id}"})
    return {"id": id, "team": "expenses", "facts": facts} | fields


@dataclass
class Office:
    """One tenant: what other services send it, and what the database holds of it."""

    tenant: Tenant
    pool: Pool

    async def send(self, route, *bodies, **grants):
        client = await self.tenant.operator(**{"name": "shop"} | grants)
        return [ok(await client.post(f"/v1/{route}", json=body)) for body in bodies]

    async def rows(self, table, columns="*"):
        return await self.pool.fetch(f"SELECT {columns} FROM {table} WHERE tenant = $1", self.tenant.name)

    async def tasks(self):
        """The brief and the result of each, by id, oldest first."""
        rows = sorted(await self.rows("tasks"), key=lambda row: row["accepted_at"])
        return {row["id"]: (Brief.FromString(row["brief"] or b""), Result.FromString(row["result"])) for row in rows}

    async def memories(self):
        """By their text, without the erased and the summaries of tasks."""
        rows = await self.rows("memories", "body, task_episode")
        found = (Memory.FromString(row["body"]) for row in rows if row["body"] and not row["task_episode"])
        return {memory.text: memory for memory in found}

    async def statuses(self):
        return {text: short_name(memory, "status") for text, memory in (await self.memories()).items()}
