import json
import re
import subprocess

import yaml

from tests.deploy.chart import CHART, ROOT
from tests.support.outside import program

RULES = yaml.safe_load((CHART / "alerts.yaml").read_text())["groups"][0]["rules"]
SCENARIOS = ROOT / "tests" / "deploy" / "alert-scenarios.yaml"


def test_each_alert_fires_on_its_symptom_and_on_no_other(tmp_path):
    scenarios = yaml.safe_load(SCENARIOS.read_text())
    healthy, faults = scenarios["healthy"], scenarios["faults"]
    assert {fault["fires"] for fault in faults} == {rule["alert"] for rule in RULES}

    def case(name, *, series, fires=None, after="2h"):
        firing = [{"labels": f'{{alertname="{fires}"}}', "value": 1}] if fires else []
        query = 'count by (alertname) (ALERTS{alertstate="firing"})'
        return {
            "name": name,
            "interval": "1m",
            "input_series": [{"series": name, "values": values} for name, values in (healthy | series).items()],
            "promql_expr_test": [{"expr": query, "eval_time": after, "exp_samples": firing}],
        }

    cases = [case("healthy", series={}), *(case(fault["fires"], **fault) for fault in faults)]
    (tmp_path / "cases.json").write_text(json.dumps({"rule_files": [str(CHART / "alerts.yaml")], "tests": cases}))
    subprocess.run([program("promtool"), "test", "rules", tmp_path / "cases.json"], check=True)


def test_each_alert_links_to_its_runbook_entry():
    entries = re.findall(r"^## (Veche\w+)$", (ROOT / "docs/guides/runbook.md").read_text(), re.MULTILINE)
    assert entries == [rule["alert"] for rule in RULES]
    assert [rule["annotations"]["runbook_url"] for rule in RULES] == [
        f"docs/guides/runbook.md#{name.lower()}" for name in entries
    ]
