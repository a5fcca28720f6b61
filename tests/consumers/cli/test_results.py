"""How a result is drawn."""

from rich.console import Console

from veche_consumers.cli.results import draw_result
from veche_schemas.json_form import from_dict
from veche_schemas.v1.result_pb2 import Result

FARE = {"ref": "d1", "quote": "The train was 84 euros.", "location": "Fares"}


def drawn(**fields):
    console = Console(width=100, record=True)
    console.print(draw_result(from_dict(fields, Result)))
    return [" ".join(line.strip("│").split()) for line in console.export_text().splitlines()[1:-1]]


def test_the_short_answer_leads_and_a_quote_is_shown_once_under_its_basis():
    total = {"text": "Both ways cost 168 euros.", "basis": "computed", "working": "84 * 2 = 168", "evidence": [FARE]}
    quoted = {"text": FARE["quote"], "basis": "quoted", "evidence": [FARE]}
    assert drawn(status="answered", short_answer="168 euros", answer=total["text"], claims=[total, quoted]) == [
        "Answer 168 euros",
        "Both ways cost 168 euros.",
        "Computed 84 * 2 = 168",
        "“The train was 84 euros.” [d1: Fares]",
    ]


def test_an_abstentions_nearest_passages_are_not_shown_as_evidence():
    assert drawn(status="abstained", nearest=[FARE]) == [
        "Nearest These come nearest, but do not answer it.",
        "“The train was 84 euros.” [d1: Fares]",
    ]
