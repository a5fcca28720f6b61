"""examples/claims, with its real Kafka, PostgreSQL and Debezium."""

import re
import subprocess
import sys

import pytest

from tests.manual.pages import ROOT, example, shell
from tools.kafka.jars import NoKafka, classpath


@pytest.mark.timeout(600)
def test_the_table_decides_the_claims_and_each_reply_has_its_correlation_id():
    try:
        classpath()
    except NoKafka as error:
        pytest.skip(str(error))
    done = subprocess.run([sys.executable, "-m", "examples.claims"], cwd=ROOT, capture_output=True, text=True)

    assert (done.returncode, done.stderr) == (0, "")
    exchange = r"correlation id (\w+)\n +< expenses.decisions: key (\S+), correlation id \1\n +(.*)"
    assert [found[1:] for found in re.findall(exchange, done.stdout)] == [
        ("claim-1", 'STATUS_ANSWERED, output {"decision": "pay", "total": 83.4}'),
        ("claim-2", 'STATUS_ESCALATED, output {"decision": null, "total": 1235.75}'),
        ("claim-2", 'STATUS_ANSWERED, output {"decision": "pay", "total": 1235.75}'),
        ("claim-3", 'STATUS_ANSWERED, output {"decision": "reject", "total": 23.0}'),
    ]
    assert "refund = approve" in done.stdout


def test_the_guide_to_tables_shows_the_example_as_it_is(environment):
    page = "docs/guides/tables.md"
    printed = shell(example(page, "sh", "memory add"), cwd=ROOT, env=environment)
    assert example(page, "text") in printed
    assert "grade(lee, 6)" in printed
    assert example(page, "yaml").removeprefix("inputs:\n") in (ROOT / "examples/claims/expenses/team.yaml").read_text()
