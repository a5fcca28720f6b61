"""Two small teams. Each has an `amount` of its own, and both read grades from the staff vocabulary."""

from veche_pipeline.teams.team import Team
from veche_schemas.json_form import from_dict
from veche_schemas.v1.task_pb2 import Task

_WORDS = """
@prefix : <https://example.org/{home}#> . @prefix staff: <https://example.org/staff#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
:Case a owl:Class . :amount a owl:DatatypeProperty . :verdict a owl:DatatypeProperty . :by a owl:ObjectProperty .
staff:grade a owl:DatatypeProperty{grade} . staff:Leaver a owl:Class .
"""
_CONFIG = "output: {verdict: {ask: 'verdict(?task, ?value)', default: refer}}\n"


def team_files(home, *, limit=100, config="", rules="", one_grade=False):
    within = f'within: amount(?c, ?a) ^ ?a <= {limit} -> verdict(?c, "pay")\n'
    words = _WORDS.format(home=home, grade=", owl:FunctionalProperty" * one_grade)
    return {"words.ttl": words, "rules.swrl": within + rules, "team.yaml": _CONFIG + config}


def small_team(home, name="", **options):
    files = {path: text.encode() for path, text in team_files(home, **options).items()}
    return Team.from_files(home, files).serving(name)


def team_folder(folder, home, **options):
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in team_files(home, **options).items():
        (folder / path).write_text(text)
    return str(folder)


def value(subject, predicate, given):
    return {"subject": subject, "predicate": predicate, "value": given}


def case(id, amount=None, **fields):
    facts = [{"subject": id, "predicate": "a", "object": "Case"}]
    facts += [value(id, "amount", amount)] * (amount is not None)
    return from_dict({"tenant": "acme", "id": id, "facts": facts} | fields, Task)
