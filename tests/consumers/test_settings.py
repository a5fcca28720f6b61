import re
from pathlib import Path

import pytest

from veche_consumers.settings import GROUPS, Settings, read
from veche_schemas.errors import CannotStart


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        ({"VECHE_IN_FLIGHT": "many"}, "VECHE_IN_FLIGHT"),
        ({"VECHE_POSTGRESS": "postgresql://x"}, "Did you mean VECHE_POSTGRES?"),
        ({"VECHE_KAFKA": "kafka://k:9092"}, "VECHE_KAFKA: expected host:port"),
        ({"VECHE_KAFKA": "k:1, k:port"}, "VECHE_KAFKA: expected host:port"),
        ({"VECHE_PREFIX": "a b"}, "VECHE_PREFIX"),
        ({"VECHE_TENANT_TOPICS": "a.tasks"}, "VECHE_TENANT_TOPICS"),
        ({"VECHE_KAFKA_PASSWORD": "hunter2"}, "VECHE_KAFKA_USERNAME"),
        ({"VECHE_KAFKA": "k:1", "VECHE_RETENTION_DAYS": "7"}, "VECHE_RETENTION_DAYS"),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, variables, named):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(CannotStart, match=re.escape(named)) as refusal:
        read(Settings)
    assert "hunter2" not in str(refusal.value)


def test_a_kafka_password_travels_encrypted_unless_that_is_turned_off():
    login = {"kafka": "k:1", "kafka_username": "veche", "kafka_password": "hunter2"}
    assert Settings(**login).connection()["security_protocol"] == "SASL_SSL"
    assert Settings(**login, kafka_tls=False).connection()["security_protocol"] == "SASL_PLAINTEXT"


def test_the_reference_lists_every_setting_and_no_other():
    page = (Path(__file__).parents[2] / "docs/reference/settings.md").read_text()
    listed = set(re.findall(r"^\| `VECHE_(\w+)`", page, re.MULTILINE))
    assert listed == {name.upper() for group in GROUPS for name in group.model_fields}
