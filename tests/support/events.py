"""A team with inputs that need no topic."""

import json

from veche_pipeline.teams.team import Team

WORDS = """
@prefix : <https://example.org/claims#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:Claim a owl:Class . :Large a owl:Class . :Line a owl:Class . :boss a owl:NamedIndividual .
:filedBy a owl:ObjectProperty . :approvedBy a owl:ObjectProperty . :line a owl:ObjectProperty .
:amount a owl:DatatypeProperty, owl:FunctionalProperty ; rdfs:range xsd:decimal .
:grade a owl:DatatypeProperty ; rdfs:range xsd:integer . :note a owl:DatatypeProperty ; rdfs:range xsd:string .
:filedOn a owl:DatatypeProperty ; rdfs:range xsd:date . :filedAt a owl:DatatypeProperty ; rdfs:range xsd:dateTime .
:urgent a owl:DatatypeProperty ; rdfs:range xsd:boolean . :decision a owl:DatatypeProperty .
"""
RULES = """
pay: Claim(?c) -> decision(?c, "pay")
large: line(?c, ?l) ^ amount(?l, ?a) ^ ?a > 200 -> Large(?c)
over: Large(?c) ^ filedBy(?c, ?e) ^ not grade(?e, 9) ^ not approvedBy(?c, ?m) -> decision(?c, "reject")
huge: line(?c, ?l) ^ amount(?l, ?a) ^ ?a > 5000 ^ not approvedBy(?c, ?m) -> escalate(?c, "needs a manager")
"""
DECISION = {"decision": {"choices": ["reject", "pay"], "ask": "decision(?task, ?value)"}}
CLAIMS = {
    "tenant": "acme",
    "id": "claimId",
    "class": "Claim",
    "facts": {
        "filedBy": "employee.id",
        "approvedBy": {"from": "approver.id", "optional": True},
        "line": {"from": "lines", "class": "Line", "facts": {"amount": "amount"}},
    },
}
STAFF = {"format": "debezium", "into": "memory", "tenant": "acme", "id": "no", "facts": {"grade": "grade"}}


def claim(id_, *amounts, **more):
    return {"claimId": id_, "employee": {"id": "e7"}, "lines": [{"amount": each} for each in amounts]} | more


def files(inputs, output=DECISION):
    config = json.dumps({"output": output, "inputs": inputs}, indent=1)
    return {"words.ttl": WORDS.encode(), "rules.swrl": RULES.encode(), "team.yaml": config.encode()}


def team_with(*, output=DECISION, schemas=None, **keys):
    """Its input `claims` has these keys changed."""
    return Team.from_files("claims", files({"claims": CLAIMS | keys}, output) | (schemas or {}))


def folder_with(folder, **inputs):
    folder.mkdir(exist_ok=True)
    for name, content in files(inputs or {"claims": CLAIMS}).items():
        (folder / name).write_bytes(content)
    return folder


def triples(task):
    """Each fact as its subject, its predicate, and its object or value."""
    return [
        (each.subject, each.predicate, each.object or getattr(each.value, each.value.WhichOneof("kind")))
        for each in task.facts
    ]
