import json

from tests.support.deployment import veche

EVIDENCE = "Parking is free. The depot opens at six on weekdays."
RECORDS = [
    {"claim": "On weekdays the depot opens at six.", "evidence": EVIDENCE},
    {"claim": "The depot never opens on weekdays.", "evidence": EVIDENCE},
    {"claim": "Quinces are yellow.", "evidence": EVIDENCE},
    {"evidence": EVIDENCE},
    {"claim": "Parking is free.", "evidence": ["a list"]},
    {"claim": "Parking is free.", "evidence": EVIDENCE},
]


def test_each_record_gets_a_verdict_and_a_bad_one_names_its_line_and_field(tmp_path):
    file = tmp_path / "claims.jsonl"
    file.write_text("\r\n".join(map(json.dumps, RECORDS)), encoding="utf-8-sig")
    done = veche("verify", file, "--json")
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    verdicts = [line["verdict"].removeprefix("VERDICT_").lower() for line in lines]
    assert verdicts == ["supported", "contradicted", "unsupported", "unspecified", "unspecified", "supported"]
    assert lines[0]["quotes"] == ["The depot opens at six on weekdays."]
    assert [(line["error"]["line"], line["error"]["field"]) for line in lines[3:5]] == [(4, "claim"), (5, "evidence")]
    assert done.returncode == 1
