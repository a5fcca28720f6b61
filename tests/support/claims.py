"""A team that pays each invoice once and keeps each cost centre within its budget, and claims for it."""

from tests.support.samples import task
from veche_pipeline.teams.team import Team

_WORDS = b"""
@prefix : <https://example.org/claims#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:Claim a owl:Class . :Seen a owl:Class . :OverBudget a owl:Class .
:centre a owl:ObjectProperty . :chargedTo a owl:ObjectProperty .
:latestClaim a owl:ObjectProperty, owl:FunctionalProperty .
:invoice a owl:DatatypeProperty ; rdfs:range xsd:string .
:settled a owl:DatatypeProperty ; rdfs:range xsd:string .
:verdict a owl:DatatypeProperty ; rdfs:range xsd:string .
:cost a owl:DatatypeProperty ; rdfs:range xsd:decimal .
:charged a owl:DatatypeProperty ; rdfs:range xsd:decimal .
:budget a owl:DatatypeProperty ; rdfs:range xsd:decimal .
:due a owl:DatatypeProperty ; rdfs:range xsd:date .
:wasDue a owl:DatatypeProperty ; rdfs:range xsd:date .
"""
_RULES = b"""
seen: Claim(?c) ^ invoice(?c, ?i) ^ settled(?earlier, ?i) -> Seen(?c)
over-budget: Claim(?c) ^ centre(?c, ?k) ^ budget(?k, ?most) ^ cost(?c, ?cost)
    ^ ?spent = sum(?a : chargedTo(?x, ?k) ^ charged(?x, ?a)) ^ ?spent + ?cost > ?most -> OverBudget(?c)
refuse-seen: Seen(?c) -> verdict(?c, "refuse")
refuse-over-budget: OverBudget(?c) -> verdict(?c, "refuse")
pay: Claim(?c) ^ not Seen(?c) ^ not OverBudget(?c) -> verdict(?c, "pay")
"""
OUTPUT = 'output:\n  verdict: {choices: [refuse, pay], ask: "verdict(?task, ?value)"}\n'
REMEMBER = """remember:
  - verdict(?task, "pay") ^ invoice(?task, ?i) -> settled(?task, ?i)
  - verdict(?task, "pay") ^ centre(?task, ?k) ^ cost(?task, ?a) -> chargedTo(?task, ?k) ^ charged(?task, ?a)
"""
QUESTION = {"question": "When is the invoice due?", "documents": [{"text": "The invoice is due in May."}]}


def claims_team(config=OUTPUT + REMEMBER, rules=""):
    files = {"team.yaml": config.encode(), "claims.ttl": _WORDS, "claims.swrl": _RULES + rules.encode()}
    return Team.from_files("claims", files)


def claim(id, invoice=None, *, centre=None, cost=None, due=None, **fields):
    values = {"invoice": invoice, "cost": cost, "due": due}
    facts = [
        {"subject": id, "predicate": "a", "object": "Claim"},
        *({"subject": id, "predicate": name, "value": each} for name, each in values.items() if each is not None),
        *([{"subject": id, "predicate": "centre", "object": centre}] if centre else []),
    ]
    return task(id=id, facts=facts, **fields)


def verdict(result):
    return dict(result.output.items()).get("verdict")
