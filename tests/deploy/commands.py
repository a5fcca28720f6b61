"""The `veche` command, as an operator runs it."""

import json
import urllib.request

from tests.support.deployment import veche


def records(environment, *words, status=0, **options):
    done = veche(*words, "--json", env=environment, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def submit(environment, tasks):
    return records(environment, "submit", "-", input="\n".join(map(json.dumps, tasks)))


def new_key(environment):
    return records(environment, "key", "create", "test", "--tenant", "acme", "--facts")[0]["key"]


def post(port, key, task):
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    request = urllib.request.Request(f"http://127.0.0.1:{port}/v1/tasks", json.dumps(task).encode(), headers)
    with urllib.request.urlopen(request) as response:
        return json.load(response)
