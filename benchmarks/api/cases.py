"""Requests to every route and MCP tool. They run in order, and later ones read what earlier ones stored."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from tests.support.events import claim
from tests.support.server import DISPUTE

Json = dict[str, Any]

USERS = 100


@dataclass(frozen=True)
class Case:
    """`name` and `body` give the nth request's part of the path and its body. `input` says what it carries."""

    route: str
    input: str = ""
    name: Callable[[int], str] = str
    body: Callable[[int], Json | str | None] = lambda _: None
    query: str = ""
    times: int = 100
    at_once: int = 1
    # Gets each reply, for a later case that needs something out of it.
    replies: list[str] | None = None


def ticket(number: int, outages: int = 1) -> Json:
    facts = [
        {"subject": f"t{number + n}", "predicate": predicate, "object": object_}
        for n in range(outages)
        for predicate, object_ in (("a", "Outage"), ("raisedBy", "c7"))
    ]
    return {"user": f"u{number % USERS}", "facts": facts, "ask": [f"priority(t{number}, ?p)"]}


def order(number: int, source: str = "operator") -> Json:
    text = f"Order {number} was delivered on day {number % 365}."
    return {"user": f"u{number % USERS}", "kind": "fact", "source": source, "text": text}


def _question(number: int) -> Json:
    return {"user": f"u{number % USERS}", "question": f"When was order {number} delivered?"}


def _rpc(method: str, **parameters: object) -> Json:
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}


def _tool(name: str, arguments: Callable[[int], Json], times: int = 100) -> Case:
    return Case(
        "POST /mcp", f"`{name}`", body=lambda n: _rpc("tools/call", name=name, arguments=arguments(n)), times=times
    )


def cases(size: int) -> Iterator[Case]:
    """For a store with `size` tickets and as many orders. Ids and numbers differ from those of any other size."""
    new, tenth = 100 * size, size // 10
    documents = [{"text": f"Depot {n} opens at {n % 12 + 1}. " * 40} for n in range(size)]

    def named(kind: str) -> Callable[[int], str]:
        return lambda n: f"{kind}-{size}-{n}"

    def orders(n: int) -> Json:
        return {"add": {"memories": [order(3 * new + n * tenth + each) for each in range(tenth)]}}

    def hired(n: int) -> Json:
        return {"op": "c", "after": {"no": f"e{new + n}", "grade": 3}}

    def paragraphs(n: int) -> str:
        return "\n\n".join(f"Shelf {new + n * tenth + each} holds spare parts." for each in range(tenth))

    ruled, asked, disputed, rumour, guest = map(named, ("ruled", "asked", "disputed", "rumour", "guest"))
    notes = named("notes")
    receipts: list[str] = []

    for route in ("/", "/console/main.js", "/healthz", "/openapi.json", "/v1/me", "/v1/teams"):
        yield Case(f"GET {route}")
    for part in ("", "/history", "/differences"):
        yield Case(f"GET /v1/teams/{{name}}{part}", name=lambda _: "default", times=20)

    yield Case("POST /v1/tasks", "rules route", body=lambda n: ticket(n) | {"id": ruled(n)}, times=200)
    yield Case("POST /v1/tasks", "rules route, 32 at once", body=ticket, times=640, at_once=32)
    yield Case("POST /v1/tasks", "N/5 facts", body=lambda n: ticket(n, tenth), times=5)
    yield Case("POST /v1/tasks", "N documents of 1 kB", body=lambda n: ticket(n) | {"documents": documents}, times=2)
    yield Case("POST /v1/tasks", "a question to memory", body=lambda n: _question(n) | {"id": asked(n)}, times=20)
    yield Case("POST /v1/tasks", "a team that escalates", body=lambda n: DISPUTE | {"id": disputed(n)}, times=10)
    events = partial(Case, "POST /v1/inputs/{name}/events", name=lambda _: "claims", query="team=claims")
    yield events("2 lines", body=lambda n: claim(f"small-{size}-{n}", 20, 350))
    yield events("N/10 lines", body=lambda n: claim(f"large-{size}-{n}", *range(tenth)), times=5)
    yield Case("POST /v1/inputs/{name}/changes", name=lambda _: "staff", body=hired, query="team=claims")
    yield Case("GET /v1/usage", times=20)
    yield Case("GET /v1/limits", times=20)
    yield Case("PUT /v1/limits", "lifting them", body=lambda _: {}, times=20)
    yield Case("GET /v1/tasks", "a page", times=20)
    yield Case("GET /v1/tasks", "a page of one user's", query="user=u50", times=20)
    yield Case("GET /v1/tasks", "a search", query="q=outage+t50", times=20)
    yield Case("GET /v1/teams/{name}/rule-counts", name=lambda _: "default", times=20)
    for route in ("GET /v1/tasks/{id}", "GET /v1/tasks/{id}/events", "POST /v1/tasks/{id}/cancel"):
        yield Case(route, name=ruled)
    yield Case("GET /v1/tasks/{id}/trace", name=asked, times=20)
    yield Case("POST /v1/tasks/{id}/feedback", name=asked, body=lambda _: {"correct": True}, times=20)
    yield Case("GET /v1/audit", "one user's, as CSV", query="user=u50&format=csv", times=3)
    yield Case("GET /v1/escalations")
    ruling = {"text": "The Skarra Bridge is 1,210 metres long."}
    yield Case("POST /v1/escalations/{id}/ruling", name=disputed, body=lambda _: ruling, times=10)

    yield Case(
        "POST /v1/memories", body=lambda n: order(new + n, "web") | {"id": rumour(n), "user": guest(n)}, times=50
    )
    yield Case("POST /v1/memory-commands", "N/10 memories", body=orders, times=1)
    yield Case("PUT /v1/documents/{name}", "N/10 paragraphs", name=lambda n: f"{notes(n)}.md", body=paragraphs, times=1)
    yield Case("GET /v1/memories", "a page", times=20)
    yield Case("GET /v1/memories", "a page of one user's", query="user=u50", times=20)
    yield Case("GET /v1/memories", "a search", query="q=order+50", times=20)
    yield Case("GET /v1/memories/{id}", name=rumour, times=50)
    yield Case("GET /v1/review", times=20)
    yield Case("POST /v1/recall", body=lambda n: _question(n + 30), times=20)
    yield Case("POST /v1/check", body=ticket)
    yield Case("POST /v1/check", "N/5 facts", body=lambda n: ticket(n, tenth), times=5)

    yield Case("POST /mcp", "the list of tools", body=lambda _: _rpc("tools/list"))
    yield _tool("ask", lambda n: _question(n + 60), times=20)
    yield _tool("get_result", lambda n: {"task_id": ruled(n)})
    yield _tool("recall", lambda n: _question(n + 130), times=20)
    yield _tool("remember", lambda n: order(2 * new + n), times=20)
    yield _tool("check_rules", ticket)

    yield Case("GET /v1/erasure-preview", "with N/100 memories and tasks", query="user=u50", times=5)
    yield Case("DELETE /v1/memories/{id}", name=rumour, times=10, replies=receipts)
    yield Case("GET /v1/erasures", times=20)
    yield Case("GET /v1/erasures/{revision}", name=lambda n: str(json.loads(receipts[n])["revision"]), times=10)
    yield Case("DELETE /v1/users/{user}", "with one memory", name=lambda n: guest(n + 20), times=10)
    yield Case("DELETE /v1/users/{user}", "with N/100 memories and tasks", name=lambda n: f"u{USERS - 1 - n}", times=3)
