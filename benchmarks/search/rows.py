"""A large store. A few hundred tasks and memories are real, and SQL copies them with their entries in the index."""

from pathlib import Path

from benchmarks.api.cases import order
from tests.support.server import ok, served
from tests.support.two_teams import value
from veche_consumers.settings import Settings
from veche_pipeline.access.search.index import SearchIndex
from veche_pipeline.access.search.terms import Kind, Terms
from veche_pipeline.database.pool import Pool, statements

SQL = statements(Path(__file__).with_suffix(".sql"))
SAMPLES = 500
USERS = 10_000


def _refund(n: int) -> dict[str, object]:
    """Half are late. The words "parcel" and "voucher" are each in half of them, and together in none."""
    facts = [{"subject": f"r{n}", "predicate": "a", "object": "RefundRequest"}, value(f"r{n}", "amount", 1000 + n)]
    note = f"The customer asks for money back for the {'parcel' if n % 2 else 'voucher'} of order {7000 + n}."
    facts.append(value(f"r{n}", "daysSinceDelivery", 45 if n % 2 else 3))
    return {"id": f"r{n}", "facts": facts, "documents": [{"text": note}]}


async def fill(settings: Settings, pool: Pool, *, tasks: int, memories: int) -> None:
    async with served(settings) as acme:
        client = await acme.operator()
        for n in range(SAMPLES):
            ok(await client.post("/v1/tasks", json=_refund(n)))
        orders = [order(7000 + n) | {"user": "sample"} for n in range(SAMPLES)]
        ok(await client.post("/v1/memory-commands", json={"add": {"memories": orders}}))
    await SearchIndex(pool).run()
    await pool.execute(SQL["set_aside"])
    await pool.execute(SQL["tasks"], 1, tasks, SAMPLES)
    await pool.execute(SQL["task_entries"], tasks, SAMPLES, _users("task"))
    await pool.execute(SQL["memories"], memories, SAMPLES)
    await pool.execute(SQL["memory_entries"], memories, SAMPLES, _users("memory"))
    await pool.execute(SQL["finish"])
    await pool.execute("VACUUM ANALYZE")
    await pool.execute("CHECKPOINT")


def _users(kind: Kind) -> list[str]:
    terms = Terms("acme", kind)
    terms.add("user", *(f"u{n}" for n in range(USERS)))
    return terms.as_vector().split()[1:]
