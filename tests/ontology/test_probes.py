from veche_ontology import Ontology, Probe

FILES = {
    "desk.ttl": b"""@prefix : <http://example.org/desk#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
        :Open a owl:Class ; owl:disjointWith :Closed . :Closed a owl:Class . :Late a owl:Class . :t a :Open .""",
    "desk.swrl": b"Closed(?t) -> Late(?t)",
}


def test_a_probe_has_the_verdict_of_its_ask_and_no_gaps():
    asks, knowledge = ["Open(?t)", "Closed(t)", "Late(?t)"], Ontology.load(FILES).knowledge()
    full, probed = (knowledge.decide([], each).conclusions for each in (asks, [*map(Probe, asks)]))
    assert full[-1].gaps
    del full[-1].gaps[:]
    assert probed == full
