"""Short ways to write ontologies, facts and expectations."""

import json
import re

from veche_ontology import Ontology
from veche_schemas.enums import short_name
from veche_schemas.json_form import from_dict
from veche_schemas.v1.rules_pb2 import Fact

PREFIXES = """@prefix : <http://example.org/test#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix swrl: <http://www.w3.org/2003/11/swrl#> .
@prefix swrlb: <http://www.w3.org/2003/11/swrlb#> .
"""


def files(turtle="", rules="", *, classes="", links="", values=""):
    kinds = {"Class": classes, "ObjectProperty": links, "DatatypeProperty": values}
    declarations = "".join(f":{name} a owl:{kind} .\n" for kind, names in kinds.items() for name in names.split())
    return {"domain.ttl": (PREFIXES + declarations + turtle).encode(), "rules.swrl": rules.encode()}


def ontology(turtle="", rules="", **declared):
    return Ontology.load(files(turtle, rules, **declared))


def facts(text):
    """From `Vip(c7) raisedBy(t1, c7) amount(t1, 120)`. A value is written as JSON."""
    found = []
    for name, subject, other in re.findall(r'(\w+)\(([^,)]+)(?:, ("[^"]*"|[^)]+))?\)', text):
        if not other:
            record = {"predicate": "a", "object": name}
        elif re.match(r'["\d-]|true|false', other):
            record = {"predicate": name, "value": json.loads(other)}
        else:
            record = {"predicate": name, "object": other}
        found.append(from_dict({"subject": subject, **record}, Fact))
    return found


def conclude(knowledge, ask, given="", **options):
    return knowledge.decide(facts(given), [ask], **options).conclusions[0]


def truth(knowledge, ask, given="", **options):
    return short_name(conclude(knowledge, ask, given, **options), "truth")


def values(knowledge, ask, given="", **options):
    """Each answer's values, in the order of the variables' names."""
    answers = conclude(knowledge, ask, given, **options).answers
    return [" ".join(value for _, value in sorted(answer.bindings.items())) for answer in answers]
