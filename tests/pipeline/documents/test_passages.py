import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from veche_pipeline.documents import elements
from veche_pipeline.documents.excerpts import excerpts_of
from veche_pipeline.documents.passages import location_of, read_passages
from veche_pipeline.documents.tables import cells_of

MANUAL = """---
title: "Depot manual"
---
# North **yard**

## Gates

Gates open at six,
and close at ten.

South yard
==========

## Gates

Mind the step. These may not enter:

- Tankers
  - even when empty

- Cranes

Ask the warden.

~~~
# open it
gatectl up
~~~

| Gate | Width |
|---|--:|
| East | 4 m |
"""


def outline(text, **options):
    return [
        (" > ".join(p.headings), *(text[each.start : each.end].strip() for each in [*p.leads, p]))
        for p in read_passages(text, **options)
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_each_passage_knows_its_headings_and_what_leads_to_it(newline):
    south, lead_in = "Depot manual > South yard > Gates", "Mind the step. These may not enter:"
    header = "| Gate | Width |\n|---|--:|"
    found = [tuple(part.replace(newline, "\n") for part in each) for each in outline(MANUAL.replace("\n", newline))]
    assert found == [
        ("Depot manual > North yard > Gates", "Gates open at six,\nand close at ten."),
        (south, lead_in),
        (south, lead_in, "- Tankers"),
        (south, lead_in, "- Tankers", "- even when empty"),
        (south, lead_in, "- Cranes"),
        (south, "Ask the warden."),
        (south, "~~~\n# open it\ngatectl up\n~~~"),
        (south, header),
        (south, header, "| East | 4 m |"),
    ]


@pytest.mark.parametrize(
    ("text", "headings"),
    [
        (
            "Pool Rules\n\n1. Hours\nIt opens at six.\n\n2. Lanes\nTwo are slow.",
            ["Pool Rules > 1. Hours", "Pool Rules > 2. Lanes"],
        ),
        ("1. Pool\n\n1.1 Hours\n\nIt opens at six.\n\n2. Gym\n\nIt is shut.", ["1. Pool > 1.1 Hours", "2. Gym"]),
        ("POOL\nIt is warm.\n\nOpening hours\nFrom six.\n\nGYM\nIt is shut.", ["POOL", "POOL > Opening hours", "GYM"]),
        ("Pool\n\nHours\n\nFrom six.\n\nGym\n\nHours\n\nFrom nine.", ["Pool > Hours", "Gym > Hours"]),
        ("Section 4: Fees\nIt is free.\n\nSection 5: Towels\nBring one.", ["Section 4: Fees", "Section 5: Towels"]),
        (
            "# A\n\n## B\n\n**Towels**\n\nBring one.\n\nIs it deep?\n\nTwo metres.",
            ["A > B > Towels", "A > B > Towels > Is it deep?"],
        ),
        ("第一章 总则\n\n泳池六点开放。", ["第一章 总则"]),
    ],
)
def test_plain_text_has_headings_too(text, headings):
    assert [each[0] for each in outline(text)] == headings


@pytest.mark.parametrize(
    "line",
    [
        "Total: 40 euros",
        "The pool is shut",
        "No diving",
        "Open 9 to 5",
        "Dear Mara,",
        "# Drain the pool before May.",
        "1. Rinse\n2. Dry",
    ],
)
def test_a_line_that_says_something_is_no_heading(line):
    assert {each[0] for each in outline(f"{line}\n\nTowels cost extra.")} == {""}


def test_what_someone_said_has_no_plain_headings():
    assert outline("Good Morning\n\nI swim.", plain_headings=False) == [("", "Good Morning"), ("", "I swim.")]


@pytest.mark.parametrize(
    "items", ["• Glass\n• Dogs", "(a) Glass\n(b) Dogs", "Glass\nDogs", "\n    - Glass\n    - Dogs", "1) Glass\n2) Dogs"]
)
def test_a_list_is_known_however_it_is_typed(items):
    _, glass, dogs = outline(f"Never bring:\n{items}\n")
    assert (glass[1], glass[2][-5:], dogs[1], dogs[2][-4:]) == ("Never bring:", "Glass", "Never bring:", "Dogs")


def test_a_heading_leads_in_where_the_items_say_nothing_alone():
    assert outline("## Forbidden\n\n- Glass\n")[-1] == ("Forbidden", "Forbidden", "- Glass")
    assert outline("## Rules\n\n- Glass is forbidden.\n") == [("Rules", "- Glass is forbidden.")]


def test_a_header_may_take_several_rows_and_rows_may_be_grouped():
    text = "| | Adults | | Children | |\n|-|-|-|-|-|\n| | 2025 | 2026 | 2025 | 2026 |\n"
    text += "| Summer | | | | |\n| Day | 5 | 6 | 2 | 3 |"
    header, group, row = read_passages(text)
    assert row.columns == ("", "Adults 2025", "Adults 2026", "Children 2025", "Children 2026")
    assert row.leads == [header, group]


def test_a_form_feed_ends_a_page():
    passages = read_passages("# Pool\n\nIt is warm.\n\f\nIt is deep.\n\n\fIt is blue.")
    assert [location_of("Guide", each.headings, page=each.page) for each in passages] == [
        f"Guide › Pool (page {n})" for n in (1, 2, 3)
    ]


def test_an_excerpt_read_again_has_the_same_structure():
    again = [each for excerpt in excerpts_of(MANUAL) for each in outline(excerpt.text)]
    assert again == outline(MANUAL)


def test_a_long_table_or_list_repeats_what_leads_to_it():
    rows, items = ("".join(form.format(n) for n in range(600)) for form in ("| Lane {} | 5 |\n", "- Thing {}\n"))
    bodies = [each.body for each in excerpts_of(f"| Lane | Fee |\n|-|-|\n{rows}\nBe kind. Never bring:\n\n{items}")]
    tables, lists = ([body for body in bodies if word in body] for word in ("Lane", "Thing"))
    assert len(tables) > 5
    assert all(body.startswith("| Lane | Fee |\n|-|-|\n| Lane") for body in tables)
    assert [body.partition("\n\n- Thing")[0] for body in lists] == ["Be kind. Never bring:", "Never bring:"]
    assert sum(body.count("| 5 |") + body.count("Thing") for body in bodies) == 1200


def test_a_long_paragraph_is_cut_between_sentences_and_loses_none():
    text = " ".join(f"Sentence {n} is here." for n in range(300))
    pieces = [excerpt.text for excerpt in excerpts_of(text)]
    assert " ".join(pieces) == text
    assert max(map(len, pieces)) <= 1000


def test_a_long_text_is_read_in_windows_with_the_same_result(monkeypatch):
    whole = outline(MANUAL * 5)
    for size in range(1, 200, 7):
        monkeypatch.setattr(elements, "_WINDOW_CHARACTERS", size)
        assert outline(MANUAL * 5) == whole


PIECES = [
    "\n",
    "\n\n",
    "\r\n",
    "\f",
    "- ",
    "  ",
    "1. ",
    "# ",
    "> ",
    "|",
    "|-|-|\n",
    "```",
    "===",
    "Pool",
    "It is.",
    ":",
    "?",
    "• ",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_passages_never_overlap_and_no_sentence_is_lost(text):
    passages = read_passages(text)
    edges = [edge for passage in passages for edge in (passage.start, passage.end)]
    assert edges == sorted(edges)
    kept = "".join(text[each.start : each.end] + "".join(each.headings) for each in passages)
    assert "#" in text or "===" in text or "- " in text or kept.count("It is.") >= text.count("It is.")
    list(excerpts_of(text))


@pytest.mark.parametrize(
    "text",
    [
        "Pass\tAdult\tChild\nDay\t7\t3",
        "Prices\nPass    Adult   Child\nDay     7       3",
        "Pass | Adult | Child\nDay | 7 | 3",
        "+-----+--+--+\n| Pass | Adult | Child |\n+=====+==+==+\n| Day | 7 | 3 |\n+-----+--+--+",
    ],
)
def test_a_table_is_known_however_it_is_typed(text):
    for each in (text, [*excerpts_of(text)][-1].text):
        row = read_passages(each)[-1]
        assert (row.columns, cells_of(each[row.start : row.end])) == (("Pass", "Adult", "Child"), ["Day", "7", "3"])


@pytest.mark.parametrize(
    "text", ["Name\tAna\nAge\t30", "Tea   2   4.00\nBun   1   2.00", "Go.  Swim.  Dry.\nAt 6.  Or 7.  Bye."]
)
def test_lines_without_a_header_are_no_table(text):
    assert {each.kind for each in read_passages(text)} == {"prose"}


def test_sections_may_be_numbered_without_a_dot():
    text = "1 Harbour\n\n1.1 Hours\nFrom six.\n\n2 Forest\n\n2.1 Hours\nFrom nine."
    assert [each[0] for each in outline(text)] == ["1 Harbour > 1.1 Hours", "2 Forest > 2.1 Hours"]
    assert outline("2 Adults\n\nSee you soon.")[0] == ("", "2 Adults")


def test_what_a_reader_of_markdown_does_not_see_is_left_out():
    assert outline('# Fees <a id="f"></a>\n\n<!-- It was 9.\n\nCheck. -->\n\nIt is 7.') == [("Fees", "It is 7.")]


def test_a_header_may_repeat_its_merged_cells():
    _, row = read_passages("| Pass | Fee | Fee |\n|-|-|-|\n| Pass | Adult | Child |\n| Day | 7 | 3 |")
    assert row.columns == ("Pass", "Fee Adult", "Fee Child")
