"""Real Kafka. Tests share one broker, so each uses a topic prefix of its own."""

import os

import pytest

from tools.kafka.broker import Broker
from tools.kafka.jars import NoKafka


def new_broker(folder, *, secure=False):
    """A broker that is not started yet, for a test that stops or kills it. Skips the test where there can be none."""
    try:
        return Broker(folder, secure=secure)
    except NoKafka as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """The shared broker, with its TLS, mutual TLS and SCRAM listeners."""
    with new_broker(tmp_path_factory.mktemp("kafka"), secure=True) as broker:
        yield broker


@pytest.fixture(scope="session")
def kafka(request):
    """The plaintext address of the shared broker, or of the one that VECHE_TEST_KAFKA names."""
    return os.environ.get("VECHE_TEST_KAFKA") or request.getfixturevalue("broker").address
