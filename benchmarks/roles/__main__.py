"""CPU time of the small models and of the extractive roles, in the sandbox: python -m benchmarks.roles"""

import asyncio
import statistics
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from tests.pipeline.roles.bench import Bench, words_only_bench
from tests.support.samples import two_hop
from veche_pipeline.models.small.models import SmallModels
from veche_pipeline.models.small.settings import SmallModelSettings
from veche_pipeline.roles.performing import ROLES

QUESTION = "When does the depot open?"
SENTENCE = "The depot behind the old harbour opens at six on weekdays and at nine on Sundays."
FILLER = "The weather on the coast was calm that week, and the sea was grey. "
GOODS = ["quinces", "lamps", "rope", "tea", "nails", "wool", "soap", "glass", "seed", "ink"]


async def cpu_ms(work: Callable[[], Awaitable[Any]]) -> float:
    start = time.process_time()
    await work()
    return 1000 * (time.process_time() - start)


async def time_models() -> None:
    async with SmallModels(SmallModelSettings(embedder="english", reranker=True, reader=True, nli=True)) as models:
        assert models.reader
        assert models.reranker
        assert models.nli
        await models.warm()
        calls = {
            "Embed a question": partial(models.embedder.embed, [QUESTION]),
            "Embed a sentence": partial(models.embedder.embed, [SENTENCE]),
            "Rerank a pair": partial(models.reranker.score, QUESTION, [SENTENCE]),
            "Read that sentence for the answer": partial(models.reader.read, QUESTION, SENTENCE),
            "Read 1,100 characters for the answer": partial(models.reader.read, QUESTION, FILLER * 15 + SENTENCE),
            "Judge a pair by NLI": partial(models.nli.judge, [(SENTENCE, "The depot opens at six.")]),
        }
        for name, call in calls.items():
            print(f"{name}: {statistics.median([await cpu_ms(call) for _ in range(50)]):.1f} ms")


async def time_roles(bench: Bench) -> None:
    spent: dict[str, list[float]] = defaultdict(list)

    async def timed(name: str, role: Callable[[Any], Awaitable[Any]], step: Any) -> Any:
        start = time.process_time()
        outcome = await role(step)
        spent[name].append(1000 * (time.process_time() - start))
        return outcome

    patch.dict(ROLES, {name: partial(timed, name, role) for name, role in ROLES.items()}).start()
    run = bench.run
    chained, _ = two_hop(1)
    documents = [{"title": document.title, "text": document.text} for document in chained.documents]
    cases = {
        "Ten memories": (200, partial(run, "Which shelf has tea?", memories=[f"A shelf has {x}." for x in GOODS])),
        "Six documents, two hops": (200, partial(run, chained.question, documents, route="team")),
        "1 MB": (3, partial(run, QUESTION, [FILLER * 15_000 + SENTENCE])),
        "4 MB": (3, partial(run, QUESTION, [FILLER * 60_000 + SENTENCE])),
    }
    for name, (repeats, case) in cases.items():
        spent.clear()
        for _ in range(repeats):
            assert (await case()).result.claims
        print(
            f"{name}, median step:", ", ".join(f"{role} {statistics.median(ms):.2f} ms" for role, ms in spent.items())
        )


async def main() -> None:
    await time_models()
    with TemporaryDirectory() as data:
        async with words_only_bench(data=data) as bench:
            await time_roles(bench)


if __name__ == "__main__":
    asyncio.run(main())
