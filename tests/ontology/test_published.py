"""Ontologies load as their authors published them, and what had to be left out never bends an answer."""

import pytest

from tests.ontology.writing import PREFIXES, conclude, facts, files, ontology, truth, values
from veche_ontology import Ontology
from veche_ontology.assessment import OntologyFiles
from veche_schemas.errors import CannotStart, Invalid

LICENSED = "<urn:theirs> a owl:Ontology ; <http://purl.org/dc/terms/license> <urn:terms> ; owl:imports <urn:units> ."


@pytest.mark.parametrize(
    "declared", [":Host a owl:Class, owl:ObjectProperty .", ":Host a owl:ObjectProperty, owl:Class .", ""]
)
def test_one_name_can_be_a_class_and_a_property_and_their_facts_stay_apart(declared):
    axioms = ":Host rdfs:subClassOf :Machine ; rdfs:domain :App . :rack a :Host . :shop :Host :cloud ."
    knowledge = ontology(declared + axioms, "Host(?a, ?h) ^ not Host(?h) -> Host(?h, ?h)").knowledge()
    assert values(knowledge, "Machine(?m)", "Host(vm) Host(blog, rack)") == ["rack", "vm"]
    assert values(knowledge, "Host(?a, ?h)") == ["cloud cloud", "shop cloud"]
    assert conclude(knowledge, "Machine(rack)").answers[0].proof[0].fact == "Host(rack)"


def test_annotations_can_be_asked_for():
    notes = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> . :code a owl:AnnotationProperty .
    :Pump rdfs:label "pump"@en ; skos:definition "Moves water." . :p1 a :Pump ; :code 7 ; rdfs:seeAlso :p2 ."""
    knowledge = ontology(notes, "code(?p, ?n) ^ ?n > 5 -> Big(?p)", classes="Pump Big").knowledge()
    asks = ["rdfs:label(Pump, ?l)", "skos:definition(?c, ?d)", "Big(?p) ^ rdfs:seeAlso(?p, ?q)", "rdfs:comment(?x, ?c)"]
    assert [values(knowledge, ask) for ask in asks] == [["pump"], ["Pump Moves water."], ["p1 p2"], []]


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        (':a :n "x"^^xsd:integer .', "domain.ttl: 'x' is not a valid integer, such as 1200, in the n of a"),
        (":a :n :b .", r"n\(a, b\) does not suit an owl:DatatypeProperty"),
    ],
)
def test_an_irregular_statement_is_listed_and_stops_only_what_needs_it(statement, cause):
    turtle, declared = f"{statement} :c :n 1 . :n rdfs:subPropertyOf :m .", {"classes": "A B", "values": "n m"}
    loaded = ontology(turtle, "A(?x) -> B(?x)", **declared)
    assert [line.endswith("so it is left out") for line in loaded.outside_profile] == [True]
    assert values(loaded.knowledge(), "n(c, ?v)") == ["1"]
    with pytest.raises(Invalid, match=f"left out: .*{cause}"):
        truth(loaded.knowledge(), "not n(a, ?any)")
    with pytest.raises(CannotStart, match=f"{cause}, and the rule `bare` depends on it"):
        ontology(turtle, "bare: A(?x) ^ not m(?x, ?any) -> B(?x)", **declared)


def test_a_property_declared_for_both_individuals_and_values_takes_either():
    loaded = ontology(":a :reads 5 , :b .", links="reads", values="reads")
    assert loaded.outside_profile == ["reads is both an object and a data property, so it takes either"]
    assert values(loaded.knowledge(), "reads(a, ?v)") == ["5", "b"]


def test_a_missing_import_stops_a_team_unless_the_file_is_published_or_the_team_goes_without():
    assert "the import of <urn:units>" in ontology(LICENSED).outside_profile[0]
    own = files("<urn:ours> a owl:Ontology ; owl:imports <urn:banned> .", "not A(x) -> B(x)", classes="A B")
    for load in (Ontology.load, OntologyFiles):
        with pytest.raises(CannotStart, match="imports <urn:banned>, which is not among the files"):
            load(own)
    assert not Ontology.load(own | {"without.ttl": f"{PREFIXES}<urn:banned> a owl:Ontology .".encode()}).outside_profile


def test_two_files_pasted_into_one_may_repeat_an_id():
    merged = b"""<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://example.org/cellar#"
      xmlns:owl="http://www.w3.org/2002/07/owl#" xml:base="http://example.org/cellar#">
      <owl:Class rdf:ID="Cider"/> <Cider rdf:ID="dry"/>
      <owl:Class rdf:ID="Cider"><owl:equivalentClass rdf:resource="#Cider"/></owl:Class>
      <owl:Thing rdf:ID="dry"><owl:sameAs rdf:resource="#dry"/></owl:Thing></rdf:RDF>"""
    loaded = Ontology.load({"cellar.owl": merged})
    assert values(loaded.knowledge(), "Cider(?x)") == ["dry"]
    assert loaded.outside_profile[0] == "cellar.owl: the rdf:ID Cider is given twice, so both describe one thing"


@pytest.mark.parametrize(("kind", "good", "bad"), [("yearMonth", "P1Y2M", "P1Y1D"), ("dayTime", "P1DT2H", "P1M1D")])
def test_a_duration_must_suit_its_subtype(kind, good, bad):
    loaded = ontology(f":lasts rdfs:range xsd:{kind}Duration .", values="lasts")
    assert values(loaded.knowledge(), "lasts(x, ?d)", f'lasts(x, "{good}")') == [good]
    with pytest.raises(Invalid, match=f"not a valid {kind}Duration"):
        loaded.validate(facts(f'lasts(x, "{bad}")'))


OWL_XML = """<?xml version="1.0"?>
<!-- <rdf:RDF> is the other syntax. -->
<Ontology xmlns="http://www.w3.org/2002/07/owl#" xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
  xml:base="http://example.org/fleet" ontologyIRI="http://example.org/fleet">
<Prefix name="" IRI="http://example.org/fleet#"/> {}
</Ontology>"""
A, B, C = (f'<Class IRI="#{name}"/>' for name in "ABC")
P, Q, N = '<ObjectProperty IRI="#p"/>', '<ObjectProperty abbreviatedIRI=":q"/>', '<DataProperty IRI="#n"/>'
X, Y, Z = (f'<NamedIndividual IRI="#{name}"/>' for name in "xyz")
V, W = '<Variable IRI="urn:swrl#v"/>', '<Variable IRI="urn:swrl#w"/>'
XSD = "http://www.w3.org/2001/XMLSchema#"
TEN = f'<Literal datatypeIRI="{XSD}decimal">10</Literal>'
NAME = '<Annotation><AnnotationProperty abbreviatedIRI="rdfs:label"/><Literal>heavy</Literal></Annotation>'


def tag(name, *parts):
    return f"<{name}>{''.join(parts)}</{name.split()[0]}>"


def owl_xml(*axioms):
    declared = (tag("Declaration", entity) for entity in (A, B, C, P, Q, N))
    return Ontology.load({"fleet.owl": OWL_XML.format("".join([*declared, *axioms])).encode()})


@pytest.mark.parametrize(
    ("axiom", "given", "ask", "expected"),
    [
        (tag("EquivalentClasses", NAME, A, B, C), "C(x)", "A(x)", "true"),
        (tag("DisjointClasses", A, B, C), "C(x)", "A(x)", "false"),
        (tag("DisjointUnion", A, B, C), "C(x)", "A(x) ^ not B(x)", "true"),
        (
            tag("SubClassOf", tag("ObjectIntersectionOf", A, tag("ObjectSomeValuesFrom", P, B)), C),
            "A(x) p(x, y) B(y)",
            "C(x)",
            "true",
        ),
        (
            tag("SubClassOf", A, tag("ObjectAllValuesFrom", tag("ObjectInverseOf", P), B)),
            "A(x) p(y, x)",
            "B(y)",
            "true",
        ),
        (
            tag(
                "SubClassOf",
                A,
                tag('ObjectMaxCardinality cardinality="0"', P, tag('ObjectMinCardinality cardinality="1"', Q)),
            ),
            "A(x) q(y, z)",
            "p(x, y)",
            "false",
        ),
        (tag("SubClassOf", A, tag("DataHasValue", N, TEN)), "A(x)", "n(x, 10)", "true"),
        (tag("SubObjectPropertyOf", tag("ObjectPropertyChain", P, P), Q), "p(x, y) p(y, z)", "q(x, z)", "true"),
        (tag("InverseObjectProperties", P, Q) + tag("ObjectPropertyDomain", Q, A), "p(x, y)", "A(y)", "true"),
        (tag("FunctionalDataProperty", N), "n(x, 1)", "n(x, 2)", "false"),
        (tag("HasKey", A, N), "A(x) A(y) n(x, 1) n(y, 1)", "sameAs(x, y)", "true"),
        (tag("SameIndividual", X, Y, Z) + tag("ClassAssertion", A, X), "", "A(z)", "true"),
        (tag("NegativeObjectPropertyAssertion", P, X, Y), "", "p(x, y)", "false"),
        (tag("ObjectPropertyAssertion", tag("ObjectInverseOf", P), X, Y), "", "p(y, x)", "true"),
        (
            tag("DataPropertyAssertion", N, X, tag(f'Literal datatypeIRI="{XSD}decimal"', "0.12345678901234567891")),
            "",
            "n(x, 0.12345678901234567891)",
            "true",
        ),
        (
            "".join(tag("ClassAssertion", kind, '<AnonymousIndividual nodeID="n1"/>') for kind in (A, B)),
            "",
            "A(?x) ^ B(?x)",
            "true",
        ),
        (
            tag(
                "DataPropertyRange",
                N,
                tag(
                    "DatatypeRestriction",
                    '<Datatype abbreviatedIRI="xsd:decimal"/>',
                    tag(f'FacetRestriction facet="{XSD}maxInclusive"', TEN),
                ),
            ),
            "",
            "n(x, 11)",
            "false",
        ),
        (
            tag(
                "AnnotationAssertion",
                '<AnnotationProperty abbreviatedIRI="rdfs:label"/>',
                tag("IRI", "#x"),
                '<Literal xml:lang="de">Laster</Literal>',
            ),
            "",
            'rdfs:label(x, "Laster"@de)',
            "true",
        ),
    ],
    ids=lambda value: value[:24],
)
def test_owl_xml_means_what_the_same_axioms_mean_in_rdf(axiom, given, ask, expected):
    assert truth(owl_xml().knowledge(), ask, given) == "unknown"
    assert truth(owl_xml(axiom).knowledge(), ask, given) == expected


def test_a_rule_saved_in_owl_xml_runs_under_its_label():
    above = tag('BuiltInAtom IRI="http://www.w3.org/2003/11/swrlb#greaterThan"', W, TEN)
    body = tag("Body", tag("DataPropertyAtom", N, V, W), above)
    knowledge = owl_xml(tag("DLSafeRule", NAME, body, tag("Head", tag("ClassAtom", A, V)))).knowledge()
    (answer,) = conclude(knowledge, "A(?x)", "n(x, 11) n(y, 10)").answers
    assert (answer.bindings["x"], answer.proof[-1].rule) == ("x", "heavy")


@pytest.mark.parametrize(
    ("axiom", "message"),
    [
        ("<SubClassOf>", r"fleet.owl:6:\d+: mismatched tag"),
        (tag("SubClassOff", A, B), "<SubClassOff> with 2 parts is no axiom"),
        (tag("SubClassOf", A, '<Class abbreviatedIRI="other:B"/>'), "the prefix of other:B is not declared"),
    ],
)
def test_bad_owl_xml_is_refused_with_its_cause(axiom, message):
    with pytest.raises(CannotStart, match=message):
        owl_xml(axiom)
