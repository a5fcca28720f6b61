"""The AsyncAPI document says what a deployment reads and writes."""

import json
from functools import reduce
from importlib import import_module
from pathlib import Path

import yaml
from jsonschema import Draft7Validator

from tests.support.inputs import claim
from tools import asyncapi_reference
from veche_consumers.asyncapi.document import asyncapi_document
from veche_consumers.kafka.topics import topic_names
from veche_consumers.settings import Settings
from veche_pipeline.teams.team import load_team
from veche_schemas.topics import COMMAND_HEADER, DIGEST_HEADER, TRACE_HEADER


def references(node):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ():
        yield from [value] if key == "$ref" else references(value)


def errors(document, message, value):
    schema = document["components"]["messages"][message]["payload"] | {"components": document["components"]}
    return [error.message for error in Draft7Validator(schema).iter_errors(json.loads(value))]


def test_the_manuals_copy_is_current_and_names_real_messages_and_headers():
    assert asyncapi_reference.PAGE.read_text() == asyncapi_reference.text(), "Run `make reference`."
    messages = yaml.safe_load(asyncapi_reference.text())["components"]["messages"]
    for name, message in messages.items():
        file = message["x-protobuf"]["file"]
        descriptor = getattr(import_module(f"veche_schemas.v1.{Path(file).stem}_pb2"), name).DESCRIPTOR
        assert message["x-protobuf"] == {"message": descriptor.full_name, "file": descriptor.file.name}
    headers = {name for message in messages.values() for name in message.get("headers", {}).get("properties", ())}
    assert headers == {COMMAND_HEADER, DIGEST_HEADER, TRACE_HEADER}


def test_it_has_every_public_topic_and_the_kind_of_login_but_no_secret():
    login = {"kafka_username": "someone", "kafka_password": "hunter2"}
    settings = Settings(kafka="a:1,b:2", prefix="shop", tenant_topics="acme", reply_topics="back", **login)
    document = asyncapi_document(settings, {})
    addresses = [channel["address"] for channel in document["channels"].values()]
    assert sorted(addresses) == sorted(name for name in topic_names(settings) if ".role." not in name)
    servers = [(each["host"], each["protocol"]) for each in document["servers"].values()]
    assert servers == [("a:1", "kafka-secure"), ("b:2", "kafka-secure")]
    assert [*document["components"]["securitySchemes"].values()] == [{"type": "scramSha512"}]
    assert not any(word in json.dumps(document) for word in login.values())


async def test_real_events_and_replies_fit_what_the_command_prints_of_the_teams_in_force(expenses):
    async with expenses.worker() as worker:
        avro = load_team(expenses.folder("typed", results_format="avro", topic="other")).serving("typed")
        await worker.runtime.teams.activate(avro)
        await expenses.send("claims", claim("a"), b'{"claimId": "b"}')
        replies = await expenses.records(2)
    printed = await expenses.deployment.command("asyncapi", team="")
    document, name = yaml.safe_load(printed.stdout), "input.default.claims"

    for reference in references(document):
        assert reduce(dict.get, reference.split("/")[1:], document), reference
    assert document["channels"][name]["address"] == expenses.topic("claims")
    assert document["operations"][name]["reply"] == {"channel": {"$ref": f"#/channels/{name}.replies"}}
    assert errors(document, name, claim("a")) == []
    assert errors(document, name, '{"claimId": "b", "amount": 1, "employee": {}}') == ["'id' is a required property"]
    assert [errors(document, f"{name}.replies", each.value) for each in replies] == [[], []]
    assert errors(document, f"{name}.replies", '{"output": {"decision": 1}}')
    assert document["components"]["messages"]["input.typed.claims.replies"]["payload"]["schema"]["name"] == "Reply"
