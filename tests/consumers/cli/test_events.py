"""Files of events: `veche run --input`, `veche team check` and `veche init --event`."""

import json
from decimal import Decimal

import fastavro
import pytest

from tests.support.events import CLAIMS, STAFF, claim, folder_with
from veche_consumers.cli.decide.explain import explain
from veche_consumers.cli.decide.run import run
from veche_consumers.cli.teams.init import init
from veche_consumers.cli.teams.team import check
from veche_pipeline.teams.team import load_team
from veche_schemas.errors import CannotStart


@pytest.fixture(autouse=True)
def _without_hermit(monkeypatch):
    monkeypatch.setenv("PATH", "")


@pytest.fixture
def decide(dsn, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("VECHE_POSTGRES", dsn)
    monkeypatch.setenv("VECHE_DATA", str(tmp_path / "data"))

    async def decide(path, team, name="claims"):
        capfd.readouterr()
        status = await run(path, team=str(team), input=name, json=True)
        return status, [json.loads(line) for line in capfd.readouterr().out.splitlines()]

    return decide


def write(path, *events):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{each if isinstance(each, str) else json.dumps(each)}\n" for each in events))
    return path


def write_avro(path, *amounts):
    money = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
    fields = [{"name": "orderId", "type": "long"}, {"name": "net", "type": money}]
    with path.open("wb") as file:
        orders = [{"orderId": n, "net": Decimal(each)} for n, each in enumerate(amounts)]
        fastavro.writer(file, {"type": "record", "name": "Order", "fields": fields}, orders, sync_interval=1)
    return path


async def test_each_record_gets_its_result_and_a_bad_one_its_line_and_path(decide, tmp_path, capfd):
    events = claim("a", 20), '{"claimId": ', claim("b", lines=[{"sum": 9}]), "null", claim("c", 350)
    status, results = await decide(write(tmp_path / "day.jsonl", *events), folder_with(tmp_path / "team"))
    assert status == 1
    assert [
        each.get("output") or (each["task_id"], each["error"]["line"], each["error"]["field"]) for each in results
    ] == [
        {"decision": "pay"},
        ("", 2, ""),
        ("b", 3, "lines[0].amount"),
        {"decision": "reject"},
    ]
    await explain("a", tenant="acme")
    assert "from an event of the input claims" in capfd.readouterr().out


@pytest.mark.parametrize("odd", ["?{}", "<{}>", "xsd:{}", "{}[1]", "_:{}"])
async def test_an_id_that_looks_like_syntax_is_decided_and_followed_like_any_other(decide, tmp_path, odd):
    approvals = {"tenant": "acme", "id": "id", "follows": "claimId", "facts": {"approvedBy": "by"}}
    team, large = folder_with(tmp_path / "team", claims=CLAIMS, approvals=approvals), odd.format("large")
    _, (small, waiting) = await decide(
        write(tmp_path / "a.json", claim(odd.format("small"), 5), claim(large, 9000)), team
    )
    assert (small["output"], waiting["status"]) == ({"decision": "pay"}, "STATUS_ESCALATED")
    approval = write(tmp_path / "b.json", {"id": odd.format("yes"), "claimId": large, "by": "olek"})
    _, (approved,) = await decide(approval, team, "approvals")
    assert (approved["status"], approved["output"]) == ("STATUS_ANSWERED", {"decision": "pay"})


@pytest.mark.parametrize(("name", "cause"), [("clams", "Its inputs are claims, staff"), ("staff", "veche memory add")])
async def test_the_wrong_input_starts_nothing(decide, tmp_path, name, cause):
    with pytest.raises(CannotStart, match=cause):
        await decide(
            write(tmp_path / "a.json", claim("a")), folder_with(tmp_path / "team", claims=CLAIMS, staff=STAFF), name
        )


async def test_an_avro_file_is_drafted_and_read_up_to_where_it_is_cut(decide, tmp_path):
    init(tmp_path / "team", event=(orders := write_avro(tmp_path / "orders.avro", "1.50", "2.25")))
    orders.write_bytes(orders.read_bytes()[:-18])
    _, (first, cut) = await decide(orders, tmp_path / "team", "orders")
    assert first["output"] == {"decision": "accept"}
    assert "cut short" in cut["error"]["message"]


async def test_a_check_tries_each_input_on_its_samples(tmp_path, capsys):
    team = folder_with(tmp_path / "team", claims=CLAIMS, staff=STAFF)

    async def checked():
        await check(str(team), json=True)
        report = json.loads(capsys.readouterr().out)
        return report["errors"], [each for each in report["warnings"] if not each.startswith("No test fires")]

    version = load_team(team).version
    write(team / "events/claims.jsonl", claim("a", 5))
    write(team / "events/staf.jsonl", {})
    errors, (misnamed, unused, untried) = await checked()
    assert not errors
    assert "staf.jsonl is named after no input" in misnamed
    assert "Is its path, approver.id, misspelt?" in unused
    assert "No sample tries the input staff" in untried

    (team / "events/staf.jsonl").unlink()
    write(team / "events/claims.more.jsonl", claim("b", 5, approver={"id": "e1"}))
    write(team / "events/staff.jsonl", {"op": "c", "after": {"no": "e7", "grade": 3}})
    assert await checked() == ([], [])

    write(team / "events/claims.jsonl", claim("a", 5), claim("c", "five"), claim("d", [1, 2]))
    write(team / "events/staff.jsonl", {"op": "c", "after": {"no": "e7", "level": 3}})
    (text, clash, renamed), _ = await checked()
    assert "claims.jsonl:2: lines[0].amount" in text
    assert "claims.jsonl:3" in clash
    assert "staff.jsonl:1: grade" in renamed
    assert load_team(team).version == version


CLOUD = {"specversion": "1.0", "id": "1", "source": "/shop", "type": "filed"}
AWKWARD = {
    "type": "x",
    "a": 1,
    "not": 2,
    "decision": True,
    "filed-at": "2027-13-45",
    "2fa": [],
    "größe": 1.5,
    "": 1,
    'q"#: ': 1,
}


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        (
            [claim("a", 5, tenantId="t"), claim("b", 6.5, tenantId="t", due="2027-01-02")],
            {"id": "claimId", "tenant_from": "tenantId"},
        ),
        (
            [{"id": 1, **AWKWARD, "x": {"id": 2, "a": "text", "x": [[1]], "y": {"z": None}}}, {"id": 2, "a": "one"}],
            {"id": "id"},
        ),
        ([CLOUD | {"data": claim("a", 5)}], {"format": "cloudevents", "id": "data.claimId"}),
        ([CLOUD | {"data": {"amount": 5}}], {"format": "cloudevents", "id": "id"}),
    ],
    ids=["nested", "awkward", "cloudevents", "cloudevents without an id of its own"],
)
async def test_a_draft_passes_a_strict_check_and_runs_as_it_is(decide, tmp_path, events, expected):
    init(team := tmp_path / "team", event=(sample := write(tmp_path / "claims.jsonl", *events)))
    assert expected.items() <= load_team(team).config.inputs["claims"].model_dump().items()
    assert await check(str(team), strict=True) == 0
    _, results = await decide(sample, team)
    assert [each["output"] for each in results] == [{"decision": "accept"}] * len(events)


async def test_a_draft_of_a_tables_changes_goes_into_memory(tmp_path):
    change = {"op": "c", "source": {}, "before": None, "after": {"staff_no": 7, "grade": 3}}
    init(team := tmp_path / "team", event=write(tmp_path / "staff.json", change, "null"))
    config = load_team(team).config.inputs["staff"]
    assert (config.into, config.id, config.prefix, [*config.facts]) == ("memory", "staff_no", "staff-", ["grade"])
    assert await check(str(team), strict=True) == 0


def test_a_draft_does_not_guess_between_ids(tmp_path):
    sample = write(tmp_path / "payments.json", {"userId": "u", "orderId": "o"})
    with pytest.raises(CannotStart, match="--id: userId, orderId"):
        init(tmp_path / "team", event=sample)
    assert not (tmp_path / "team").exists()
    init(tmp_path / "team", event=sample, id="orderId")
    assert load_team(tmp_path / "team").config.inputs["payments"].of_class == "Order"
