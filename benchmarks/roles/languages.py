"""How often the first quote holds the answer in other languages, and how often an unrelated question is refused.

`python -m benchmarks.roles.languages FILE` reads lines of JSON with `language`, `question`, `answers` and `documents`.
"""

import asyncio
import sys
import time
from pathlib import Path

from benchmarks.roles.records import read_lines
from veche_pipeline.engines.extractive.answering import answer
from veche_pipeline.evidence.sources import SourceText
from veche_pipeline.models.small.models import SmallModels
from veche_schemas.v1.envelope_pb2 import Assignment

_UNRELATED_EVERY = 5  # An unrelated question is the dearest kind, since the model reads every sentence for it.


async def _first_quote(question: str, documents: list[str], models: SmallModels) -> str:
    sources = [SourceText(str(number), "", text) for number, text in enumerate(documents)]
    found = await answer(Assignment(question=question), sources, models)
    return found.index.text(found.rows[0]) if found.rows else ""


async def main(path: Path) -> None:
    items = read_lines(path)
    texts = [[document["text"] for document in item["documents"]] for item in items]
    async with SmallModels() as models:
        await models.multilingual()
        started, hits = time.process_time(), 0
        for item, own in zip(items, texts, strict=True):
            quote = await _first_quote(item["question"], own, models)
            hits += any(right in quote for right in item["answers"])
        each = 1000 * (time.process_time() - started) / len(items)
        print(f"The first quote holds the answer: {hits} of {len(items)}, at {each:.0f} CPU-ms each")
        started, refused = time.process_time(), []
        for at in range(0, len(items), _UNRELATED_EVERY):
            later = (n % len(items) for n in range(at + len(items) // 10, at + len(items)))
            alike = (n for n in later if items[n]["language"] == items[at]["language"])
            other = next(texts[n] for n in alike if set(texts[n]).isdisjoint(texts[at]))
            refused.append(not await _first_quote(items[at]["question"], other, models))
        each = 1000 * (time.process_time() - started) / len(refused)
        print(
            f"Abstained with another question's documents: {sum(refused)} of {len(refused)}, at {each:.0f} CPU-ms each"
        )


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
