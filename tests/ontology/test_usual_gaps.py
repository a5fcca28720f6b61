"""The gaps that are worked out once for a probe are those that a search of each task would find."""

import random

import pytest

from veche_pipeline.teams.output import output_asks
from veche_pipeline.teams.team import load_team
from veche_pipeline.tools import link, value

FACTS = [
    lambda name: link(name, "a", "Outage"),
    lambda name: link(name, "a", "RefundRequest"),
    lambda name: link(name, "a", "Late"),
    lambda name: link(name, "raisedBy", "c7"),
    lambda name: link("c7", "a", "VipCustomer"),
    lambda name: value(name, "amount", 40),
    lambda name: value(name, "daysSinceDelivery", 3),
    lambda name: value(name, "violation", "forged"),
    lambda name: value("other", "amount", 900),
]


@pytest.mark.parametrize("name", ["t1", "ticket-22", "<urn:desk:7>"])
def test_a_probe_has_the_gaps_of_the_same_ask(name):
    team, chance, compared = load_team("support"), random.Random(name), 0
    knowledge, probes = team.ontology.knowledge(), output_asks(team.config.output)
    for _ in range(60):
        facts = [make(name) for make in chance.sample(FACTS, chance.randint(0, 3))]
        asks = [probe.replace("?task", name) for probe in probes]
        verdict = knowledge.decide(facts, asks, probes=probes, about=name)
        assert [each.conclusion.gaps for each in verdict.probed] == [each.gaps for each in verdict.conclusions]
        compared += any(each.gaps for each in verdict.conclusions)
    assert compared > 30
