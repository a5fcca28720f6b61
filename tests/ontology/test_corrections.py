"""A later value replaces an earlier one wherever the ontology allows only one."""

import pytest

from tests.ontology.writing import facts, ontology
from veche_ontology.corrections import corrected

AXIOMS = """
:cost a owl:FunctionalProperty . :netCost rdfs:subPropertyOf :cost . :buyer a owl:FunctionalProperty .
:bought owl:inverseOf :buyer . :Rush rdfs:subClassOf :Order . :total a owl:FunctionalProperty .
:Order rdfs:subClassOf [ owl:onProperty :note ; owl:maxCardinality 1 ] ,
    [ owl:onProperty :seenBy ; owl:maxQualifiedCardinality 1 ; owl:onClass :Boss ] .
"""
DECLARED = {"classes": "Order Rush Boss", "links": "buyer bought seenBy", "values": "cost netCost note total"}


@pytest.mark.parametrize(
    ("earlier", "later", "replaced"),
    [
        ("cost(a, 1) cost(b, 1)", "cost(a, 2)", "cost(a, 1)"),
        ("netCost(a, 1)", "netCost(a, 2)", "netCost(a, 1)"),
        ("buyer(a, ana)", "bought(ben, a)", "buyer(a, ana)"),
        ("Rush(a) note(a, 1) note(b, 1)", "note(a, 2) note(b, 2)", "note(a, 1)"),
        ("Order(a) seenBy(a, x) seenBy(a, y) Boss(x)", "seenBy(a, z) Boss(z)", "seenBy(a, x)"),
        ("cost(a, 1)", "cost(a, 1) cost(a, 2)", ""),
        ("cost(a, 1)", "total(a, 5)", ""),
    ],
)
def test_only_the_earlier_value_gives_way(earlier, later, replaced):
    shop = ontology(AXIOMS, "cost(?o, ?c) -> total(?o, ?c)", **DECLARED)
    earlier, later, replaced = (shop.reader.read(facts(each)) for each in (earlier, later, replaced))
    assert corrected(earlier, later, shop.closure) == set(replaced)
