"""The same work on LangGraph with Postgres checkpoints and mem0. The peer's own Python runs this.

The first line of standard input is the setup. Each further line is a list of questions, answered with their latencies.
"""

import asyncio
import json
import operator
import sys
import time
import uuid
from pathlib import Path
from typing import Annotated, Any, TypedDict

import uvloop
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Send
from mem0 import Memory
from openai import AsyncOpenAI, DefaultAioHttpClient
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool

from benchmarks.memory.peer import open_memory

Json = dict[str, Any]


class State(TypedDict, total=False):
    question: str
    memories: list[Json]
    parts: list[Json]
    claims: Annotated[list[Json], operator.add]
    objections: list[Json]
    answer: str


def build_graph(notes: Memory, pool: AsyncConnectionPool, llm: AsyncOpenAI) -> StateGraph:
    async def ask(role: str, **data: object) -> Json:
        messages = [
            {"role": "system", "content": f"You are the {role} of a team. Reply with one JSON object."},
            {"role": "user", "content": json.dumps(data)},
        ]
        reply = await llm.chat.completions.create(
            model="scripted", messages=messages, response_format={"type": "json_object"}
        )
        return json.loads(reply.choices[0].message.content)

    async def recall(state: State) -> State:
        found = notes.search(state["question"], filters={"user_id": "ana"}, top_k=10)
        return {"memories": [{"ref": each["id"], "text": each["memory"]} for each in found["results"]]}

    async def planner(state: State) -> State:
        return await ask("planner", question=state["question"], memories=state["memories"])

    def assign(state: State) -> list[Send]:
        return [
            Send("specialist", {"question": part["question"], "memories": state["memories"]}) for part in state["parts"]
        ]

    async def specialist(state: State) -> State:
        return await ask("specialist", assignment=state["question"], memories=state["memories"])

    async def critic(state: State) -> State:
        return await ask("critic", question=state["question"], claims=state["claims"])

    async def synthesis(state: State) -> State:
        return {"answer": (await ask("synthesis", question=state["question"], claims=state["claims"]))["answer"]}

    async def writeback(state: State) -> State:
        # A plain row, since Veche does not embed a task's episode either.
        episode = f"Asked: {state['question']} Answered: {state['answer']}"
        async with pool.connection() as connection:
            await connection.execute("INSERT INTO episodes (owner, text) VALUES (%s, %s)", ("ana", episode))
        return {}

    graph = StateGraph(State).add_sequence([recall, planner]).add_sequence([specialist, critic, synthesis, writeback])
    return graph.add_edge(START, "recall").add_conditional_edges("planner", assign).add_edge("writeback", END)


async def main() -> None:
    setup = json.loads(sys.stdin.readline())
    llm = AsyncOpenAI(base_url=setup["model_url"], api_key="unused", http_client=DefaultAioHttpClient())
    session = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
    async with llm, AsyncConnectionPool(setup["dsn"], kwargs=session, max_size=10) as pool:
        checkpoints = AsyncPostgresSaver(pool)
        await checkpoints.setup()
        async with pool.connection() as connection:
            await connection.execute("CREATE TABLE episodes (id bigserial PRIMARY KEY, owner text, text text)")
        notes = open_memory(setup["folder"], Path(setup["embedder"]), matrix=True)
        notes.add([{"role": "user", "content": text} for text in setup["notes"]], user_id="ana", infer=False)
        graph = build_graph(notes, pool, llm).compile(checkpointer=checkpoints)

        async def answer(question: str, turns: asyncio.Semaphore) -> tuple[float, str]:
            async with turns:
                started = time.perf_counter()
                state = await graph.ainvoke({"question": question}, {"configurable": {"thread_id": uuid.uuid4().hex}})
                return time.perf_counter() - started, state["answer"]

        while line := await asyncio.to_thread(sys.stdin.readline):
            job = json.loads(line)
            turns = asyncio.Semaphore(job["at_once"])
            print(json.dumps(await asyncio.gather(*(answer(each, turns) for each in job["questions"]))), flush=True)


if __name__ == "__main__":
    uvloop.run(main())
