"""The limits that the manual states, and an input of any size for each."""

import json
import uuid
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

from benchmarks.limits.capped import Cap, Command
from benchmarks.throughput.work import Work

MIB = 2**20
QUESTION, ANSWER = "When does the harbour depot open?", "The harbour depot opens at six."
USUAL, LARGE = Cap(cpu_seconds=15, megabytes=700), Cap(cpu_seconds=40, megabytes=1500)

_NOTES = Work().notes
_PREFIXES = "@prefix : <https://example.org/t#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .\n"


@dataclass(frozen=True)
class Limit:
    name: str
    command: Callable[[Path, int], Command]  # Writes an input of that size into the folder.
    under: int
    accepted: str  # A pattern for the output under the limit,
    over: int
    refused: str  # and one for the output over it.
    cap: Cap = USUAL  # Under the limit. A refusal has a tighter one.


def prose(characters: int) -> str:
    """Notes that do not repeat, since every round through them has another year."""
    count = characters // min(map(len, _NOTES)) + 1
    return " ".join(f"{_NOTES[n % len(_NOTES)][:-1]} of {n // len(_NOTES)}." for n in range(count))[:characters]


def run(folder: Path, *options: str, **fields: object) -> Command:
    (folder / "task.json").write_text(json.dumps({"tenant": "acme"} | fields))
    return Command(["run", "task.json", "--json", *options])


def task_bytes(folder: Path, size: int) -> Command:
    return run(folder, question=QUESTION, documents=[{"text": f"{prose(size)}\n\n{ANSWER}"}], route="team")


def question_characters(folder: Path, size: int) -> Command:
    return run(folder, question=f"{prose(size - len(QUESTION) - 2)}\n\n{QUESTION}", documents=[{"text": ANSWER}])


def documents(folder: Path, size: int) -> Command:
    reports = [{"title": f"Report {n}", "text": " ".join(_NOTES[n % 990 : n % 990 + 10])} for n in range(size - 1)]
    return run(folder, question=QUESTION, documents=[*reports, {"text": ANSWER}], route="team")


def sentences(folder: Path, size: int) -> Command:
    """The costliest kind: very short ones, under a question with as many terms as a search takes."""
    story = " ".join(f"part{n}" for n in range(100))
    return run(folder, question=f"{story}.\n\nThanks.\n\n{QUESTION}", documents=[{"text": "Ok.\n" * size + ANSWER}])


def python_characters(folder: Path, size: int) -> Command:
    body = "(items):\n    total = sum(item.price for item in items)\n    return round(total * 1.2, 2)"
    code = "".join(f"def total_{n:05}{body}".ljust(124) + "\n" for n in range(size // 125))
    return run(folder, "--team", "review", question="Review this.", documents=[{"title": "a.py", "text": code}])


def facts(folder: Path, size: int) -> Command:
    stated = [{"subject": f"c{n}", "predicate": "a", "object": "Customer"} for n in range(size)]
    return run(folder, "--team", "support", facts=stated, ask="Customer(c7)")


def asks(folder: Path, size: int) -> Command:
    stated = [{"subject": f"t{n}", "predicate": "a", "object": "Outage"} for n in range(0, size, 2)]
    return run(folder, "--team", "support", facts=stated, ask=[f"Urgent(t{n})" for n in range(size)])


def json_depth(folder: Path, size: int) -> Command:
    """No record nests, so either side is refused: for its shape, or before it is built."""
    (folder / "task.json").write_text(f'{{"tenant": "acme", "id": {"[" * size}{"]" * size}}}')
    return Command(["run", "task.json", "--json"])


def broken_records(folder: Path, size: int) -> Command:
    good = {"claim": ANSWER, "evidence": ANSWER}
    (folder / "claims.jsonl").write_text("{'claim': 1}\n" * size + json.dumps(good))
    return Command(["verify", "claims.jsonl", "--json"])


def memory_text(folder: Path, size: int) -> Command:
    (folder / "memory.json").write_text(json.dumps({"kind": "fact", "source": "operator", "text": prose(size)}))
    return Command(["memory", "add", "memory.json", "--tenant", uuid.uuid4().hex, "--json"])


def memory_facts(folder: Path, size: int) -> Command:
    stated = [{"subject": f"c{n}", "predicate": "a", "object": "VipCustomer"} for n in range(size)]
    memory = {"kind": "fact", "source": "operator", "text": "These customers are VIPs.", "facts": stated}
    (folder / "memory.json").write_text(json.dumps(memory))
    return Command(["memory", "add", "memory.json", "--tenant", uuid.uuid4().hex, "--team", "support", "--json"])


def team(folder: Path, files: dict[str, str]) -> Command:
    (folder / "team").mkdir()
    for name, text in files.items():
        (folder / "team" / name).write_text(text)
    return run(folder, "--team", "team", question=QUESTION, documents=[{"text": ANSWER}])


def yaml_depth(folder: Path, size: int) -> Command:
    return team(folder, {"team.yaml": "{<<: " * (size - 1) + "{route: team}" + "}" * (size - 1)})


def yaml_aliases(folder: Path, size: int) -> Command:
    """Each agent merges the one before it twice, which doubles what the file stands for."""
    agents = "".join(f"\n  a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}" for n in range(size))
    return team(folder, {"team.yaml": f"agents:\n  a0: &a0 {{rank: 1}}{agents}"})


def yaml_characters(folder: Path, size: int) -> Command:
    """Rule tests are what makes a YAML file long. Each of these counts as 50 characters."""
    given = (f"Big(x{n:06})" for n in range(size // 50))
    tests = "".join(f"test {n:05}:\n  given: {fact}\n  expect: {{{fact}: yes}}\n" for n, fact in enumerate(given))
    team(folder, {"rule-tests.yaml": tests, "t.ttl": f"{_PREFIXES}:Big a owl:Class ."})
    return Command(["team", "check", "team"])


def team_files(folder: Path, size: int) -> Command:
    return team(folder, {f"{n}.ttl": f"{_PREFIXES}:Kind{n} a owl:Class ." for n in range(size)})


def team_bytes(folder: Path, size: int) -> Command:
    """Classes with long descriptions. What many facts cost is the subject of benchmarks.reasoner."""
    described = f'a owl:Class ; <http://www.w3.org/2000/01/rdf-schema#comment> "{prose(9900)}" .'
    lines = (f":Kind{n} {described}".ljust(9999) + "\n" for n in range(size // 10_000))
    return team(folder, {"t.ttl": _PREFIXES + "".join(lines)})


def serve(method: str, path: str, bodies: Iterable[object], **settings: str) -> Command:
    """The replies are how often each status came, and then the last body."""

    def client(address: str, key: str) -> str:
        connection, statuses, reply = HTTPConnection(address.removeprefix("http://")), Counter[int](), b""
        for body in bodies:
            connection.request(method, path, body and json.dumps(body), {"Authorization": f"Bearer {key}"})
            with connection.getresponse() as response:
                statuses[response.status] += 1
                reply = response.read()
        return f"{dict(statuses)} {reply.decode()}"

    return Command(["serve", "--port", 0, "--tenant", uuid.uuid4().hex], client, settings)


def memories_in_a_command(_: Path, size: int) -> Command:
    memories = [{"kind": "fact", "source": "operator", "text": f"Locker {n} is free."} for n in range(size)]
    return serve("POST", "/v1/memory-commands", [{"add": {"memories": memories}}])


def body_bytes(_: Path, size: int) -> Command:
    return serve("POST", "/v1/tasks", [{"ask": "Flier(swift)", "documents": [{"text": prose(size)}]}])


def requests_a_minute(_: Path, size: int) -> Command:
    """With the limit set to 1,000, since a lone client might not reach the default within a minute."""
    return serve("GET", "/v1/me", [None] * size, VECHE_API_REQUESTS_PER_MINUTE="1000")


ANSWERED, ACTIVE = "STATUS_ANSWERED", "MEMORY_STATUS_ACTIVE"
QUOTED = f'{ANSWERED}.*"answer": "{ANSWER}"'

LIMITS = (
    Limit("task bytes", task_bytes, 32 * MIB - 200, QUOTED, 32 * MIB, "larger than 32 MiB", LARGE),
    Limit("question characters", question_characters, 100_000, QUOTED, 100_001, "longer than 100,000"),
    Limit("documents", documents, 10_000, QUOTED, 10_001, "at most 10,000"),
    Limit("sentences", sentences, 999_999, QUOTED, 1_000_001, "1,000,000 sentences", LARGE),
    Limit("facts", facts, 100_000, "TRUTH_TRUE", 100_001, "at most 100,000"),
    Limit("asks", asks, 1000, "TRUTH_TRUE", 1001, "at most 1,000"),
    Limit("Python characters", python_characters, 1_999_875, '"approve"', 2_000_125, '"needs-a-person"', LARGE),
    Limit("JSON depth", json_depth, 900, "expected text", 1_000_000, "nested too deeply"),
    Limit("broken records", broken_records, 999, "VERDICT_SUPPORTED", 1_000_000, "the rest was not read"),
    Limit("memory characters", memory_text, 100_000, ACTIVE, 100_001, "the limit is 100,000"),
    Limit("memory facts", memory_facts, 10_000, ACTIVE, 10_001, "the limit is 10,000"),
    Limit("YAML depth", yaml_depth, 50, QUOTED, 51, "nested more than 50 deep"),
    Limit("YAML aliases", yaml_aliases, 14, QUOTED, 100, "with each alias written out"),
    Limit("YAML characters", yaml_characters, 999_950, "passes its checks", 1_000_000, "more than 1,000,000"),
    Limit("team files", team_files, 1000, QUOTED, 1001, "1,000 files"),
    Limit("team bytes", team_bytes, 64 * MIB, QUOTED, 64 * MIB + 10_000, "64 MiB", LARGE),
    Limit("memories in a command", memories_in_a_command, 2000, f"200: 1.*{ACTIVE}", 2001, "422: 1.*2,000", LARGE),
    Limit("API body bytes", body_bytes, 32 * MIB - 200, f"200: 1.*{ANSWERED}", 32 * MIB, "413: 1", LARGE),
    Limit("API requests a minute", requests_a_minute, 1000, "{200: 1000}", 1001, "{200: 1000, 429: 1}"),
)
