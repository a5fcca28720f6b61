import pytest

from tests.ontology.writing import PREFIXES, files, ontology, truth, values
from tests.support.outside import program
from veche_ontology.assessment import OntologyFiles
from veche_ontology.owl.hermit import hermit_verdict
from veche_schemas.errors import CannotStart, Failure, Invalid

DECLARED = {"classes": "A B C", "links": "p q", "values": "n"}
ADULT = "[ a rdfs:Datatype ; owl:onDatatype xsd:integer ; owl:withRestrictions ( [ xsd:minInclusive 18 ] ) ]"


def assess(turtle, goal=None):
    return OntologyFiles(files(turtle, **DECLARED)).assess(goal and {"goal.ttl": (PREFIXES + goal).encode()})


@pytest.mark.parametrize(
    ("turtle", "goal", "follows"),
    [
        (":A owl:hasKey ( :n ) . :a a :A ; :n 1 . :b a :A ; :n 1.0 .", ":a owl:sameAs :b .", True),
        (":A owl:hasKey ( :n ) . :a a :A ; :n 1 . :b a :A .", ":a owl:sameAs :b .", False),
        (":p a owl:FunctionalProperty . :a :p :b , :c .", ":b owl:sameAs :c .", True),
        (":p a owl:ReflexiveProperty . :a a :A .", ":a :p :a .", True),
        (":A owl:oneOf ( :a :b ) .", ":b a :A .", True),
        (":A owl:disjointUnionOf ( :B :C ) .", ":B rdfs:subClassOf :A , [ owl:complementOf :C ] .", True),
        (":A owl:equivalentClass [ owl:onProperty :p ; owl:hasSelf true ] . :a :p :a .", ":a a :A .", True),
        (f"[ owl:onProperty :n ; owl:someValuesFrom {ADULT} ] rdfs:subClassOf :A . :a :n 18 .", ":a a :A .", True),
        (f"[ owl:onProperty :n ; owl:someValuesFrom {ADULT} ] rdfs:subClassOf :A . :a :n 17 .", ":a a :A .", False),
        (":p rdfs:subPropertyOf [ owl:inverseOf :q ] . :a :p :b .", ":b :q :a .", True),
        (":p owl:propertyChainAxiom ( :p :p ) .", ":p a owl:TransitiveProperty .", True),
        (":p owl:propertyChainAxiom ( :p :q ) .", ":p a owl:TransitiveProperty .", False),
        (":p rdfs:subPropertyOf :q . :q a owl:FunctionalProperty .", ":p a owl:FunctionalProperty .", True),
        (":q rdfs:subPropertyOf :p . :q a owl:FunctionalProperty .", ":p a owl:FunctionalProperty .", False),
        (":A owl:disjointWith :B . :a a :A . :b a :B .", ":a owl:differentFrom :b .", True),
        (":a :p :b . :b a :B .", ":a :p [ a :B ] .", True),
        (":a :p :b . :c a :B .", ":a :p [ a :B ] .", False),
        (":n rdfs:range xsd:byte .", ":n rdfs:range xsd:int .", True),
        (":n rdfs:range xsd:int .", ":n rdfs:range xsd:byte .", False),
        (":n rdfs:range xsd:int .", ":n rdfs:range xsd:string .", False),
        (":A rdfs:subClassOf :B .", ":A rdfs:subClassOf [ owl:unionOf ( :C :B ) ] .", True),
        (":A rdfs:subClassOf :B .", ":A rdfs:subClassOf [ owl:onProperty :p ; owl:minCardinality 2 ] .", False),
        (":A rdfs:subClassOf :B .", ":a a :Unheard .", False),
        (
            ":A rdfs:subClassOf [ owl:onProperty :p ; owl:someValuesFrom :B ] . :p rdfs:domain :C .",
            ":A rdfs:subClassOf :C .",
            True,
        ),
    ],
)
def test_a_goal_is_entailed_only_when_it_follows(turtle, goal, follows):
    assessment = assess(turtle, goal)
    assert (assessment.consistent, assessment.entailed) == (True, follows)
    assert bool(assessment.unproven) != follows


@pytest.mark.parametrize(
    "turtle",
    [
        ":a a owl:Nothing .",
        ":n a owl:FunctionalProperty . :a :n 1 , 2 .",
        ":n rdfs:range xsd:nonNegativeInteger . :a :n -1 .",
        f":n rdfs:range {ADULT} . :a :n 17 .",
        ':n rdfs:range [ owl:oneOf ( "low" "high" ) ] . :a :n "middling" .',
        ":a a [ owl:onProperty :p ; owl:maxQualifiedCardinality 0 ; owl:onClass :B ] ; :p [ a :B ] .",
        ":p a owl:FunctionalProperty . :a :p :b , :c . [] a owl:AllDifferent ; owl:members ( :b :c ) .",
        "[] a owl:AllDisjointProperties ; owl:members ( :p :q ) . :a :p :b ; :q :b .",
        "[] a owl:NegativePropertyAssertion ; owl:sourceIndividual :a ; owl:assertionProperty :n ; owl:targetValue 0 ."
        ":a :n 0.0 .",
    ],
)
def test_an_inconsistency_is_found_with_its_proof_and_stops_a_team(turtle):
    assessment = assess(turtle)
    assert not assessment.consistent
    assert assessment.clash[-1].fact == "a contradiction"
    with pytest.raises(CannotStart, match="contradicts itself"):
        ontology(turtle, **DECLARED)


def test_a_second_value_from_a_task_clashes_even_through_the_inverse():
    turtle = ":p a owl:FunctionalProperty ; owl:inverseOf :q . :q a owl:InverseFunctionalProperty ."
    with pytest.raises(Failure, match="Functional: p"):
        truth(ontology(turtle, **DECLARED).knowledge(), "A(a)", "p(ana, berlin) q(paris, ana)")


def test_a_key_from_a_task_makes_two_names_one_individual():
    knowledge = ontology(":A owl:hasKey ( :n ) .", **DECLARED).knowledge()
    assert values(knowledge, "B(?x)", "A(a) n(a, 7) B(a) A(b) n(b, 7)") == ["a", "b"]


def test_axioms_outside_the_profile_are_listed_and_their_usable_half_is_used():
    turtle = ":A owl:equivalentClass [ owl:unionOf ( :B :C ) ] . :B owl:subClassOf :C . :a :misspelt :b ."
    loaded = ontology(turtle, **DECLARED)
    assert loaded.outside_profile == [
        "A EquivalentTo B or C",
        "owl:subClassOf on B, which uses a term that OWL 2 does not define",
    ]
    assert loaded.undeclared == ["misspelt"]
    assert truth(loaded.knowledge(), "A(x)", "C(x)") == "true"


def test_a_rule_saved_by_protege_runs_under_its_label():
    rule = """:x a swrl:Variable . :v a swrl:Variable .
    [ a swrl:Imp ; rdfs:label "big" ;
      swrl:body ( [ a swrl:DatavaluedPropertyAtom ; swrl:propertyPredicate :n ; swrl:argument1 :x ; swrl:argument2 :v ]
                  [ a swrl:BuiltinAtom ; swrl:builtin swrlb:greaterThan ; swrl:arguments ( :v 0 ) ] ) ;
      swrl:head ( [ a swrl:ClassAtom ; swrl:classPredicate :A ; swrl:argument1 :x ] ) ] ."""
    loaded = ontology(rule, **DECLARED)
    assert (loaded.rule_names, loaded.outside_profile) == (["big"], [])
    assert values(loaded.knowledge(), "A(?x)", "n(a, 1) n(b, 0)") == ["a"]
    assert (
        "`big`, which uses the unknown built-in"
        in ontology(rule.replace("greaterThan", "x"), **DECLARED).outside_profile[0]
    )
    with pytest.raises(CannotStart, match=r"domain.ttl: in the rule `big`, .*#m> is not declared"):
        ontology(rule.replace("Predicate :n", "Predicate :m"), **DECLARED)


def test_the_vocabulary_has_labels_domains_and_inherited_datatypes():
    turtle = """:A rdfs:label "Kunde"@de , "customer"@en ; rdfs:subClassOf :B . :B rdfs:subClassOf :A .
    :p rdfs:domain :A ; rdfs:range :C . :n rdfs:range xsd:date . :m rdfs:subPropertyOf :n ."""
    vocabulary = ontology(turtle, **DECLARED).vocabulary
    assert vocabulary.classes["A"].label == "customer"
    assert (vocabulary.properties["p"].domains, vocabulary.properties["p"].ranges) == (("A",), ("C",))
    assert (vocabulary.properties["m"].takes, vocabulary.properties["m"].ranges) == ("value", ("date",))


def test_hermit_sees_what_the_profile_cannot():
    program("java")
    empty = ":A rdfs:subClassOf [ owl:unionOf ( :B :C ) ] ; owl:disjointWith :B , :C . :n rdfs:range xsd:date ."
    assert hermit_verdict(files(empty, **DECLARED)) == (True, ["A"])
    assert not hermit_verdict(files(empty + ":a a :A .", **DECLARED)).consistent
    assert assess(empty + ":a a :A .").consistent


@pytest.mark.parametrize(
    ("turtle", "consistent"),
    [
        ("[] owl:sourceIndividual :a ; owl:assertionProperty :p ; owl:targetIndividual :b . :a :p :b .", False),
        (':a a [ owl:onProperty :p ; owl:maxCardinality "0" ] ; :p :b .', False),
        (':p rdfs:range xsd:NCName . :a :p "Größe-2" .', True),
        (':p rdfs:range xsd:NCName . :a :p "two words" .', False),
        (':p rdfs:range xsd:language . :a :p "en_GB" .', False),
        (':p a owl:FunctionalProperty . :a :p "<b/>"^^rdf:XMLLiteral, "<b ></b>"^^rdf:XMLLiteral .', True),
        (':p a owl:FunctionalProperty . :a :p "<b/>"^^rdf:XMLLiteral, "<i/>"^^rdf:XMLLiteral .', False),
    ],
)
def test_loosely_written_axioms_and_literals_keep_their_meaning(turtle, consistent):
    assert OntologyFiles(files(turtle)).assess().consistent == consistent


def test_a_huge_group_costs_no_fact_for_each_pair():
    members = " ".join(f":i{n}" for n in range(3000))
    loaded = ontology(f"[] a owl:AllDifferent ; owl:members ({members}) .")
    assert loaded.size == 3000
    asks = ["differentFrom(i1, i2999)", "sameAs(i1, i2)", "sameAs(i1, other)"]
    assert [truth(loaded.knowledge(), ask) for ask in asks] == ["true", "false", "unknown"]
    with pytest.raises(Invalid, match="only one named pair against the AllDifferent of 3,000"):
        truth(loaded.knowledge(), "not differentFrom(i1, i2)")
    with pytest.raises(CannotStart, match="at most 1,000 terms disjoint"):
        ontology(f"[] a owl:AllDisjointClasses ; owl:members ({members}) .")


def test_rules_see_who_differs_in_a_huge_group():
    rules = """p(?t, ?a) ^ q(?t, ?b) ^ differentFrom(?a, ?b) -> A(?t)
    p(?t, ?a) ^ q(?t, ?b) ^ not differentFrom(?a, ?b) -> B(?t)"""
    members = " ".join(f":i{n}" for n in range(1001))
    loaded = ontology(f"[] a owl:AllDifferent ; owl:members ({members}) .", rules, classes="A B", links="p q")
    given = "p(two, i1) q(two, i9) p(one, i1) q(one, i1) p(open, i1) q(open, z) p(alias, i1) q(alias, y) sameAs(y, i5)"
    found = [values(loaded.knowledge(), ask, given) for ask in ("A(?t)", "B(?t)")]
    assert found == [["alias", "two"], ["one", "open"]]
