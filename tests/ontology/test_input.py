import socket
import sys

import pytest

from tests.ontology.writing import PREFIXES, files, ontology, truth, values
from veche_ontology import Ontology
from veche_ontology.owl.hermit import hermit_verdict
from veche_schemas.errors import CannotStart, Invalid
from veche_schemas.json_form import from_dict
from veche_schemas.v1.rules_pb2 import TRUTH_TRUE, Fact

DECLARED = {"classes": "Ticket Urgent Large", "links": "raisedBy", "values": "amount due note"}
OTHER = "@prefix crm: <http://example.org/crm#> . crm:Lead a owl:Class . :Lead a owl:Class ."
DESK = ontology(
    f":due rdfs:range xsd:date . {OTHER}", "amount(?t, ?a) ^ swrlb:greaterThan(?a, 1000) -> Large(?t)", **DECLARED
)
XML = """<?xml version="1.0"?>{}
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:owl="http://www.w3.org/2002/07/owl#"
  xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#">
{}
</rdf:RDF>"""


def fact(**fields):
    return from_dict({"subject": "t1", **fields}, Fact)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("\n  Ticket(?t) ^ Urgnet(?t) -> Large(?t)", "rules.swrl:2:16: .*no class Urgnet; did you mean Urgent?"),
        ("Ticket(?t) Urgent(?t) -> Large(?t)", r"rules.swrl:1:12: expected \^ and another atom"),
        ("Ticket(?t -> Large(?t)", r"1:11: expected , or \)"),
        ("Ticket(?t) ->", "1:14: .* found the end"),
        ("Ticket(?t) -> note(?t, “a”)", "1:24: .*curly quote"),
        ("Ticket(?t) -> note(?t, high)", 'write "high" for text'),
        ('Ticket(?t) -> due(?t, "1/3/27")', "not a valid date, such as 2027-03-01"),
        ("Ticket(?t) -> Large(?u)", r"\?u follows -> .* unsafe"),
        ("Ticket(?t) ^ swrlb:lessThan(?a, 1) -> Large(?t)", r"nothing binds \?a"),
        ("Ticket(?t) ^ not Urgent(?u) -> Large(?t)", r"nothing binds \?u"),
        ("Ticket(?ticket) ^ not raisedBy(?tickt, ?c) -> Large(?ticket)", r"nothing binds \?tickt"),
        ("Ticket(?t) -> not Large(?t)", "can conclude only"),
        ("amount(?t, ?a) ^ swrlb:greaterThen(?a, 1) -> Large(?t)", "did you mean swrlb:greaterThan?"),
        ("amount(?t, ?a) ^ swrlb:lessThan(?a) -> Large(?t)", "takes 2 arguments, not 1"),
        ('note(?t, ?n) ^ swrlb:matches(?n, "(?=a)") -> Large(?t)', "1:16: .*RE2"),
        ("a: Ticket(?t) -> Large(?t)\na: Urgent(?t) -> Large(?t)", "rules.swrl:1 is already called `a`"),
        (
            "a: Ticket(?t) ^ not Urgent(?t) -> Large(?t)\nb: Large(?t) -> Urgent(?t)",
            "rules.swrl:1: the rule `a` is not stratified.* through `b`",
        ),
    ],
)
def test_a_bad_rule_is_refused_with_its_place_and_cause(rules, message):
    with pytest.raises(CannotStart, match=message):
        ontology(":due rdfs:range xsd:date .", rules, **DECLARED)


def test_a_cycle_through_not_and_an_axiom_is_refused():
    with pytest.raises(CannotStart, match="not stratified"):
        ontology(":Large rdfs:subClassOf :Urgent .", "Ticket(?t) ^ not Urgent(?t) -> Large(?t)", **DECLARED)


def test_files_may_be_written_as_people_write_them():
    rules = '# größe\nbig:\n  Ticket(?t) ∧ note(?t, "#1"), # why\n  not(Urgent(?t))\n  → Large(?t)\n-> Ticket(t1)'
    saved = {
        name.upper().replace("TTL", "owl"): b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n")
        for name, content in files(rules=rules, **DECLARED).items()
    }
    assert values(Ontology.load(saved).knowledge(), "Large(?t)", 'note(t1, "#1")') == ["t1"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.ttl", PREFIXES + ":a :b :c\n:d :e :f .", r"a.ttl:9:1: "),
        ("a.ttl", "\n  nope:a a nope:B .", r'a.ttl:2:3: Prefix "nope:" not bound'),
        ("a.ttl", PREFIXES + ':a :b "open', r"a.ttl:8:\d+: "),
        ("a.ttl", PREFIXES + ":a :b ", r"a.ttl:8:\d+: "),
        ("a.ttl", PREFIXES + ":a :b " + "[ :b " * 5000, "nested too deeply"),
        ("a.ttl", PREFIXES + ':A owl:onProperty :p ; owl:hasValue "x"^^xsd:int .', "a.ttl: 'x' is not a valid int"),
        ("a.ttl", PREFIXES + ":A owl:unionOf _:l . _:l rdf:first :B ; rdf:rest _:l .", "circular"),
        ("a.nt", "<urn:a> <urn:b> <urn:c> .\n<urn:a> <urn:b> .\n", r"a.nt:2:\d+: "),
        ("a.rdf", XML.format("", "<owl:Class>"), r"a.rdf:5:\d+: mismatched tag"),
        ("a.rdf", XML.format("", '<owl:Class rdf:ID="1 2"/>'), r"a.rdf:4:\d+: "),
        ("a.owl", "Ontology(<urn:x>)", "save the ontology as Turtle, RDF/XML or OWL/XML"),
        ("a.swrl", "\n# gr\udcf6sse", "a.swrl:2: this is not UTF-8"),
    ],
    ids=lambda value: value[-24:].encode(errors="replace").decode(),
)
def test_a_bad_file_is_refused_with_its_place_and_cause(name, content, message):
    with pytest.raises(CannotStart, match=message):
        Ontology.load({name: content.encode(errors="surrogateescape")})


def test_loading_fetches_nothing_imports_no_code_and_reads_no_other_file(tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("")
    (tmp_path / "private.txt").write_text("private")
    monkeypatch.syspath_prepend(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/base"
        module = "<http://www.lesfleursdunormal.fr/static/_downloads/owlready_ontology.owl#python_module>"
        given = files(f'<urn:mine> a owl:Ontology ; owl:imports <{url}> ; {module} "planted" .', classes="A")
        with pytest.raises(CannotStart, match="not among the files"):
            Ontology.load(given)
        given["base.rdf"] = XML.format(
            f'<!DOCTYPE rdf:RDF SYSTEM "{url}" [<!ENTITY e SYSTEM "{(tmp_path / "private.txt").as_uri()}">]>',
            f'<owl:Ontology rdf:about="{url}"/><owl:Class rdf:about="urn:B"><rdfs:label>&e;</rdfs:label></owl:Class>',
        ).encode()
        assert Ontology.load(given).vocabulary.classes["B"].label == ""
        hermit_verdict(given)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert "planted" not in sys.modules


def decided(rule, ask="Large(t1)", turtle="", **given):
    facts = [fact(predicate=name, value=value) for name, value in given.items()]
    verdict = ontology(turtle, f"{rule} -> Large(?t)", **DECLARED).knowledge().decide(facts, [ask])
    return verdict.conclusions[0].truth == TRUTH_TRUE


ABOVE_DUE = "amount(?t, ?a) ^ due(?t, ?d) ^ swrlb:greaterThan(?a, ?d)"


@pytest.mark.parametrize(
    ("rule", "given", "holds"),
    [
        (ABOVE_DUE, {"amount": "30", "due": "200"}, False),
        (ABOVE_DUE, {"amount": "1000", "due": "200"}, True),
        (ABOVE_DUE, {"amount": "1000", "due": 200}, True),
        (ABOVE_DUE, {"amount": "2027-03-01T09:00:00+02:00", "due": "2027-03-01T08:00:00Z"}, False),
        (ABOVE_DUE, {"amount": "pear", "due": "apple"}, True),
        (ABOVE_DUE, {"amount": "30", "due": "200", "turtle": ":due rdfs:range xsd:string ."}, True),
        (ABOVE_DUE, {"amount": "1000", "due": 200, "turtle": ":due rdfs:range xsd:decimal ."}, True),
        ("amount(?t, 500)", {"amount": "500"}, True),
        ("amount(?t, 500)", {"amount": "500", "ask": 'amount(t1, "500")'}, True),
        ('amount(?t, "500")', {"amount": "500"}, True),
        ("amount(?t, ?a) ^ swrlb:notEqual(?a, 0)", {"amount": "0"}, False),
        ("amount(?t, ?a) ^ not note(?t, true)", {"amount": 5, "note": "TRUE"}, False),
    ],
)
def test_a_quoted_value_decides_as_the_bare_one_though_its_property_has_no_range(rule, given, holds):
    assert decided(rule, **given) == holds


@pytest.mark.parametrize(
    ("rule", "given", "message"),
    [
        (ABOVE_DUE, {"amount": "1,200", "due": "300"}, "'1,200' would be ordered as text"),
        ("amount(?t, ?a) ^ not note(?t, true)", {"amount": 5, "note": "yes"}, "'yes' is not a valid boolean"),
    ],
)
def test_a_quoted_value_that_the_rules_would_misread_is_invalid(rule, given, message):
    with pytest.raises(Invalid, match=message):
        decided(rule, **given)


@pytest.mark.parametrize(
    ("fields", "field", "message"),
    [
        ({"predicate": "raisedby", "object": "c"}, "predicate", "did you mean raisedBy?"),
        ({"predicate": "a", "object": "Urgnt"}, "object", "did you mean Urgent?"),
        ({"predicate": "a", "object": "Lead"}, "object", "ambiguous: write crm:Lead or :Lead"),
        ({"predicate": "a", "object": "Urgent", "value": False}, "value", "not both"),
        ({"predicate": "raisedBy", "value": "c7"}, "object", "takes an `object`"),
        ({"predicate": "note", "object": "c7"}, "object", "takes a `value`"),
        ({"predicate": "note"}, "value", "a value is required"),
        ({"predicate": "due", "value": "01/03/2027"}, "value", "such as 2027-03-01"),
        ({"predicate": "due", "value": 5}, "value", "not a valid date"),
        ({"predicate": "amount", "value": "1,200"}, "value", "such as 1200.5"),
        ({"predicate": "note", "value": "1e999", "datatype": "decimal"}, "value", "not a valid decimal"),
        ({"predicate": "note", "value": "x", "datatype": "dat"}, "datatype", "did you mean date?"),
        ({"subject": " ", "predicate": "a", "object": "Urgent"}, "subject", "a name is required"),
        ({"subject": "?t", "predicate": "a", "object": "Urgent"}, "subject", "cannot start with"),
    ],
)
def test_a_bad_fact_is_invalid_with_its_field(fields, field, message):
    with pytest.raises(Invalid) as invalid:
        DESK.validate([fact(predicate="a", object="Ticket"), fact(**fields)])
    assert invalid.value.error.field == f"facts[1].{field}"
    assert message in invalid.value.error.message


@pytest.mark.parametrize(
    ("fields", "ask"),
    [
        ({"predicate": "amount", "value": "1200"}, "Large(t1)"),
        ({"predicate": "amount", "value": 5}, 'amount(t1, "5.0"^^xsd:double)'),
        ({"predicate": "due", "value": " 2027-03-01 "}, 'due(t1, "2027-03-01")'),
        ({"predicate": "note", "value": ""}, 'note(t1, "")'),
        ({"predicate": "note", "value": 'say "hi"\n'}, r'note(t1, "say \"hi\"\n")'),
        ({"predicate": "note", "value": "9007199254740993", "datatype": "xsd:long"}, "note(t1, 9007199254740993)"),
        ({"predicate": "a", "object": "crm:Lead"}, "<http://example.org/crm#Lead>(:t1)"),
        ({"predicate": ":raisedBy", "object": "<http://example.org/test#c7>"}, "raisedBy(t1, c7)"),
        ({"predicate": "raisedBy", "object": "Mu\u0308ller, Ana "}, "raisedBy(t1, <Müller, Ana>)"),
        ({"predicate": "raisedBy", "object": "007"}, "raisedBy(t1, 007)"),
        ({"predicate": "raisedBy", "object": "ana@example.org"}, "raisedBy(t1, ana@example.org)"),
    ],
)
def test_spellings_of_one_name_or_value_meet(fields, ask):
    assert DESK.knowledge().decide([fact(**fields)], [ask]).conclusions[0].truth == TRUTH_TRUE


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        ("", "found the end"),
        ("Larg(t1)", "column 1: .*did you mean Large?"),
        ("Large(t1) Urgent(t1)", r"column 11: expected \^"),
        ("owl:Thing(?x)", "name a class"),
        (" ^ ".join(["Large(t1)"] * 65), "at most 64 atoms"),
    ],
    ids=range(5),
)
def test_a_bad_ask_is_invalid_with_its_position(ask, message):
    with pytest.raises(Invalid, match=rf"^ask\[1\]: .*{message}"):
        DESK.validate_asks(["Large(t1)", ask])
    assert truth(DESK.knowledge(), "Large(t1)") == "unknown"


def in_xml(text, entities=""):
    return {
        "long.owl": f"""<?xml version="1.0"?><!DOCTYPE r [{entities}]>
        <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://example.org/test#">
        <rdf:Description rdf:about="#a"><note>{text}</note></rdf:Description></rdf:RDF>""".encode()
    }


def test_a_text_of_many_lines_in_xml_is_read_whole():
    knowledge = Ontology.load(in_xml("a line\n" * 200_000)).knowledge()
    assert truth(knowledge, "note(?x, ?n) ^ swrlb:stringLength(1400000, ?n)") == "true"


def test_xml_entities_that_multiply_are_refused():
    entities = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    with pytest.raises(CannotStart, match=r"long\.owl:3:\d+: .*amplification"):
        Ontology.load(in_xml("&e10;", entities))
