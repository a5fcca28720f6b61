import asyncio
import json
import random
import socket
import time
from urllib.parse import urlsplit

import pytest

from tests.faults.model import Request, fickle_model
from tests.faults.repeats import Entry, Freeze, Kind, classify
from tests.support.deployment import until

TASK = "acme", "t1"


def request(serial, arrived_at, read_at=None, *, sender="a", body=b"same"):
    return Request(serial, body, sender, arrived_at, read_at or arrived_at)


def entry(serial, recorded_at, *, role="critic", round_=0):
    return Entry(serial, TASK, role, round_, "model/0", recorded_at)


def kinds(requests, entries=(), *, second_round_at=None, freezes=(), role="critic"):
    """Worker b asks at 10, and the reply is recorded at 11."""
    later = {TASK: {1: second_round_at}} if second_round_at else {}
    return +classify([request(0, 10, sender="b"), *requests], [entry(0, 11, role=role), *entries], later, freezes)


def test_a_call_that_was_sent_before_the_record_is_no_repeat_however_late_it_is_read():
    assert kinds([request(1, 9)]) == {}
    assert kinds([request(1, 9, read_at=12)]) == {Kind.READ_LATE: 1}
    assert kinds([request(1, 11.001, read_at=12)]) == {Kind.REPEAT: 1}


def test_only_a_workers_first_call_on_waking_is_put_down_to_the_freeze():
    calls = [request(1, 20.1), request(2, 20.2)]
    assert kinds(calls, freezes=[Freeze("a", ended_at=20)]) == {Kind.ON_WAKING: 1, Kind.REPEAT: 1}
    assert kinds(calls, freezes=[Freeze("c", ended_at=20)]) == {Kind.REPEAT: 2}


def test_a_later_critic_may_ask_the_same_but_hides_no_repeat():
    assert kinds([request(1, 16)], second_round_at=15) == {Kind.NEXT_ROUND: 1}
    assert kinds([request(1, 16)], second_round_at=15, role="specialist") == {Kind.REPEAT: 1}
    second, recorded = request(2, 16), [entry(2, 17, round_=1)]
    assert kinds([second], recorded, second_round_at=15) == {}
    for at in (14, 18):
        assert kinds([request(1, at), second], recorded, second_round_at=15) == {Kind.REPEAT: 1}
    other_claims = second._replace(digest=b"other")
    assert kinds([request(1, 16.5), other_claims], recorded, second_round_at=15) == {Kind.REPEAT: 1}


@pytest.mark.skipif(not hasattr(socket, "TCP_INFO"), reason="only Linux tells when data came")
async def test_a_starved_model_knows_when_a_request_came():
    body = json.dumps({"messages": [{"role": "system", "content": "critic"}]})
    head = f"POST /v1/chat/completions HTTP/1.1\r\nHost: m\r\nAuthorization: Bearer a\r\nContent-Length: {len(body)}"
    async with fickle_model(random.Random(1)) as model:
        _, writer = await asyncio.open_connection("127.0.0.1", urlsplit(model.url).port)
        before = time.time()
        writer.write(f"{head}\r\n\r\n{body}".encode())
        time.sleep(0.3)  # noqa: ASYNC251
        (seen,) = await until(lambda: model.requests)
        writer.close()
    assert before <= seen.arrived_at < seen.read_at - 0.2
