"""Every command that ends by itself. They run in order, and later ones read what earlier ones stored."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.throughput.work import Work
from tests.support.events import CLAIMS, STAFF, claim, folder_with
from tests.support.samples import two_hop
from veche_pipeline.teams.team import BUNDLED
from veche_schemas.json_form import to_dict

_PLANT, _HALL = "--tenant plant", "--tenant hall"


class Case(NamedTuple):
    """`arguments` are a shell's, in the folder that holds the inputs. `input` says what grows with the size N."""

    command: str
    arguments: str = ""
    input: str = ""


def write_inputs(folder: Path, size: int) -> None:
    def write(name: str, lines: Iterable[object]) -> None:
        (folder / name).write_text(
            "".join(f"{each if isinstance(each, str) else json.dumps(each)}\n" for each in lines)
        )

    work, hops = Work(), [two_hop(n, tenant="plant", type="ferry") for n in range(size)]
    notes = [f"{work.notes[n % len(work.notes)][:-1]} of {2000 + n // len(work.notes)}." for n in range(10 * size)]
    fact = {"tenant": "plant", "user": "ana", "kind": "fact"}
    write("notes", (fact | {"id": f"m{n}", "source": "user", "text": text} for n, text in enumerate(notes)))
    doubted = enumerate(zip(notes, ["web", "user"] * size, strict=False))
    write(
        "rumours", (fact | {"tenant": "hall", "id": f"r{n}", "source": by, "text": text} for n, (text, by) in doubted)
    )
    write("questions", map(to_dict, work.team_tasks(size)))
    write("hops", (to_dict(task) for task, _ in hops))
    write("labels.jsonl", ({"id": task.id, "includes": [town]} for task, town in hops))
    for name in ("tickets", "more-tickets", "sent-tickets"):
        write(name, map(to_dict, work.rule_tasks(10 * size)))
    write("expenses", (claim(f"c{n}", 20, n % 400) for n in range(10 * size)))
    write("staff", ({"no": f"e{n}", "grade": n % 9} for n in range(10 * size)))
    folder_with(folder / "expense-team", claims=CLAIMS, staff=STAFF | {"format": "json"})
    write("asks", (f"Urgent(t{n})" for n in range(10 * size)))
    write("claims", ({"claim": f"Someone replaced {n[4:].split(' was ')[0]}.", "evidence": n} for n in notes[:size]))


def embedded(size: int) -> Iterator[Case]:
    yield Case("--help")
    yield Case("models")
    yield Case("demo")
    yield Case("setup", input="a new store")
    yield Case("doctor")
    yield Case("asyncapi")
    yield Case("key create", f"shop {_PLANT} > key")
    yield Case("key list")
    yield Case("usage", "--daily")
    yield Case("limits set", "plant --tokens 1000000")
    yield Case("limits list")
    yield Case("limits lift", "plant")
    yield Case("key revoke", '"$(cat key)"')
    yield Case("reason", f"'{BUNDLED / 'support'}' --ask asks", "10N asks")
    yield Case("verify", "claims", "N claims")
    yield Case("eval", "hops --team research --min 0.9", "N two-hop questions")
    yield Case("compare", "hops --team research", "N two-hop questions")

    yield Case("memory add", "notes", "10N")
    yield Case("memory add", "staff --team expense-team --input staff", "10N rows")
    yield Case("memory select", "questions", "N of 10N")
    yield Case("run", "questions", "N questions to memory")
    yield Case("run", "hops", "N two-hop questions")
    yield Case("run", "tickets --team support", "10N rule tasks")
    yield Case("run", "more-tickets --team support --json", "10N rule tasks, as JSON")
    yield Case("run", "expenses --team expense-team --input claims --json", "10N events")
    yield Case("explain", f"t0 {_PLANT}")
    yield Case("tasks", f"t0 {_PLANT}", "with all of them to index")
    yield Case("audit export", f"{_PLANT} > audit")
    yield Case("replay", f"t0 {_PLANT}")
    yield Case("feedback", f"t0 right {_PLANT}")
    yield Case("cancel", f"t0 {_PLANT}")
    yield Case("whatif", f"research {' '.join(f't{n}' for n in range(size))} {_PLANT}", "N two-hop questions")
    yield Case("dynamics", _PLANT, "N lessons")

    yield Case("memory list", _PLANT, "10N")
    yield Case("memory search", f"boiler {_PLANT}", "with 10N to index")
    yield Case("memory show", f"m0 {_PLANT}")
    yield Case("memory add", "rumours", "2N, half of them for review")
    yield Case("memory review", _HALL, "N")
    yield Case("memory audit", _HALL, "N pending and N active")
    yield Case("memory approve", f"r0 {_HALL}")
    yield Case("memory retract", f"r0 {_HALL}")
    yield Case("memory correct", f"m1 'The boiler was replaced.' {_PLANT}")
    yield Case("memory log", _PLANT)
    yield Case("memory diff", f"0 {_PLANT}", "10N")
    yield Case("memory maintain", input="10N")
    yield Case("memory reindex", input="10N")
    yield Case("memory export", f"{_PLANT} > export", "10N")
    yield Case("memory import", "export --tenant copy", "10N")
    yield Case("memory revert", f"{5 * size} {_PLANT} --yes", "half of 10N")
    yield Case("memory consent", f"withdraw {_PLANT} --user ana")
    yield Case("memory forget", f"{_PLANT} --user ana --yes", "10N")
    yield Case("memory erasures", _PLANT)

    yield Case("init", "team --from support")
    yield Case("init", "drafted --event expenses", "10N events")
    yield Case("team check", "drafted", "10N sample events")
    yield Case("team schema")
    yield Case("team check", "team")
    yield Case("team activate", "team", "the first version")
    yield Case("team activate", "review", "another")
    yield Case("team rollback")
    yield Case("team drop-rows", "staff", "10N")
    yield Case("team list")
    yield Case("team history")
    yield Case("team activate", "review --shadow", "as a shadow")
    yield Case("team discard")
    yield Case("team activate", "team --name desk", "a further team")
    yield Case("team activate", "expenses --name desk --shadow", "as its shadow")
    yield Case("team shadow", "--name desk")
    yield Case("team promote", "--name desk")
    yield Case("team retire", "--name desk")


# With a worker running, and N dead letters.
ON_KAFKA = (
    Case("submit", "sent-tickets", "10N rule tasks"),
    Case("dead list", input="N"),
    Case("dead show", "0:0", "N"),
    Case("dead resend", "--all", "N"),
)
