"""Puts the same questions to a real model through Veche and by a plain prompt, and counts the wrong answers.

VECHE_MODEL_URL=http://127.0.0.1:8080/v1 VECHE_MODEL=smol python -m benchmarks.real_model.run
"""

import asyncio
import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import yaml
from openai import AsyncOpenAI

from veche_consumers.embedded import Runner
from veche_consumers.runtime import open_runtime
from veche_consumers.settings import Settings
from veche_consumers.telemetry import configure_logs
from veche_pipeline.memory.settings import MemorySettings
from veche_pipeline.teams.team import Team
from veche_schemas.enums import short_name
from veche_schemas.v1.result_pb2 import STATUS_ANSWERED
from veche_schemas.v1.task_pb2 import Document, Task

_HOUR = 3600
_AT_ONCE = 3
_PLAIN_PROMPT = (
    "Answer the question from the passage alone, in one short sentence. "
    'If the passage does not give the answer, reply "I do not know."'
)
_DECLINES = re.compile(
    r"not know|don't know|not (?:give|say|state|mention|specif|provide)|no information|unknown", re.I
)


class Question(NamedTuple):
    passage: str
    text: str
    right: Sequence[str]  # Empty when the passage does not answer it.

    def mark(self, answer: str | None) -> str:
        if answer is None:
            return "abstained"
        is_right = any(re.search(rf"\b{re.escape(word)}\b", answer, re.IGNORECASE) for word in self.right)
        return "right" if is_right else "wrong"


def questions() -> Iterator[Question]:
    for each in yaml.safe_load(Path(__file__).with_name("questions.yaml").read_bytes()):
        yield Question(each["text"], each["answerable"], each["right"])
        yield Question(each["text"], each["unanswerable"], ())


def unhurried_team() -> Team:
    """The default team at temperature 0, with time for a slow model and a limit on one that rambles."""
    team = Team.from_files("default", {})
    config = team.config.spelt_out() | {"deadline_seconds": _HOUR}
    for contract in config["agents"].values():
        contract["temperature"] = 0
        contract["output"] |= {"claims": 2, "tokens": 512}
        contract["budget"]["seconds"] = _HOUR
    return team.with_config(config)


async def through_veche(runner: Runner, question: Question) -> tuple[str | None, str]:
    """The answer, or None if there is none, and what to show of the result."""
    result = await runner.answer(
        Task(id=uuid4().hex, tenant="bench", question=question.text, documents=[Document(text=question.passage)])
    )
    shown = f"{short_name(result, 'status')} after {result.usage.model_calls} calls: {result.answer!r}"
    return (result.short_answer or result.answer if result.status == STATUS_ANSWERED else None), shown


async def by_plain_prompt(client: AsyncOpenAI, question: Question) -> tuple[str | None, str]:
    completion = await client.chat.completions.create(
        model=os.environ["VECHE_MODEL"],
        temperature=0,
        max_tokens=256,
        messages=[
            {"role": "system", "content": _PLAIN_PROMPT},
            {"role": "user", "content": f"Passage: {question.passage}\n\nQuestion: {question.text}"},
        ],
    )
    answer = completion.choices[0].message.content or ""
    return (None if _DECLINES.search(answer) else answer), repr(answer)


async def main() -> None:
    client = AsyncOpenAI(base_url=os.environ["VECHE_MODEL_URL"], api_key=os.environ.get("VECHE_MODEL_KEY", "none"))
    counts: Counter[tuple[str, bool, str]] = Counter()
    with tempfile.TemporaryDirectory() as data:
        settings, memory_settings = Settings.model_construct(data=Path(data)), MemorySettings.model_construct()
        async with client, open_runtime(settings, team=unhurried_team(), memory_settings=memory_settings) as runtime:
            waiting = questions()

            async def ask_each() -> None:
                for question in waiting:
                    veche = await through_veche(Runner(runtime), question)
                    plain = await by_plain_prompt(client, question)
                    print(question.text)
                    for way, (answer, shown) in {"Veche": veche, "plain": plain}.items():
                        counts[way, bool(question.right), question.mark(answer)] += 1
                        print(f"  {way}: {question.mark(answer)}: {shown}", flush=True)

            await asyncio.gather(*(ask_each() for _ in range(_AT_ONCE)))
    for way in ("Veche", "plain"):
        for answerable in (True, False):
            marks = (f"{counts[way, answerable, mark]} {mark}" for mark in ("right", "wrong", "abstained"))
            print(f"{way}, {'answerable' if answerable else 'unanswerable'}: {', '.join(marks)}")


if __name__ == "__main__":
    configure_logs("warning")
    asyncio.run(main())
