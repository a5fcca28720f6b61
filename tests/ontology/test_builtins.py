import pytest

from tests.ontology.writing import ontology, truth, values
from veche_schemas.errors import Failure

KNOWLEDGE = ontology(values="n").knowledge()
DAY = '"2027-01-31"^^xsd:date'
NOON = '"2027-01-31T12:00:00Z"^^xsd:dateTime'


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("add(?r, 0.1, 0.2)", "0.3"),
        ("add(?r, 1, 2, 3.0)", "6"),
        ("subtract(?r, 1, 2.5)", "-1.5"),
        ("multiply(?r, 19.99, 3)", "59.97"),
        ("divide(?r, 1, 8)", "0.125"),
        ("integerDivide(?r, -7, 2)", "-3"),
        ("mod(?r, -7, 2)", "-1"),
        ("pow(?r, 2, 70)", str(2**70)),
        ("multiply(?r, 1e30, 1e30, 1.5)", str(15 * 10**59)),
        (f"add(?r, {10**60}, 1)", str(10**60 + 1)),
        ("round(?r, -2.5)", "-2"),
        ("round(?r, 2.5)", "3"),
        ("roundHalfToEven(?r, 2.345, 2)", "2.34"),
        ("ceiling(?r, -2.5)", "-2"),
        ("floor(?r, -2.5)", "-3"),
        ("abs(?r, -2.5)", "2.5"),
        ("cos(?r, 0)", "1"),
        ("equal(7, ?r)", "7"),
        ("booleanNot(?r, true)", "false"),
        ('stringConcat(?r, "order ", 7)', "order 7"),
        ('stringLength(?r, "größe")', "5"),
        ('substring(?r, "decision", 3, 4)', "cisi"),
        ('substring(?r, "decision", 0, 3)', "de"),
        ('substringBefore(?r, "a@b", "@")', "a"),
        ('substringAfter(?r, "a@b", "#")', ""),
        ('normalizeSpace(?r, " a \\n b ")', "a b"),
        ('translate(?r, "a-b.c", "-.", "_")', "a_bc"),
        ('replace(?r, "7 März", "(\\d+) (\\S+)", "$2 $1")', "März 7"),
        ('resolveURI(?r, "../c", "http://example.org/a/b/")', "http://example.org/a/c"),
        ('anyURI("https://example.org:8/x?q#f", ?a, ?b, ?c, ?d, ?e, ?f)', "https example.org 8 /x q f"),
        ('date(?r, 2027, 3, 1, "Z")', "2027-03-01"),
        (f"date({DAY}, ?a, ?b, ?c, ?d)", "2027 1 31 Z"),
        ('dateTime(?r, 2027, 3, 1, 0, 30, 1.5, "+01:00")', "2027-02-28T23:30:01.500000Z"),
        ("yearMonthDuration(?r, 1, 14)", "P2Y2M"),
        ('dayTimeDuration("-PT25H1.5S"^^xsd:duration, ?a, ?b, ?c, ?d)', "-1 -1 0 -1.5"),
        (f'addYearMonthDurationToDate(?r, {DAY}, "P1M"^^xsd:duration)', "2027-02-28"),
        (f'subtractDayTimeDurationFromDateTime(?r, {NOON}, "PT13H"^^xsd:duration)', "2027-01-30T23:00:00Z"),
        ('addDayTimeDurationToTime(?r, "23:00:00"^^xsd:time, "PT2H"^^xsd:duration)', "01:00:00"),
        (f'subtractDates(?r, "2027-01-01"^^xsd:date, {DAY})', "-P30D"),
        (f'subtractDateTimesYieldingYearMonthDuration(?r, {NOON}, "2009-02-01"^^xsd:date)', "P17Y11M"),
        ('divideDayTimeDuration(?r, "P1D"^^xsd:duration, 3)', "PT8H"),
    ],
)
def test_a_built_in_computes(call, expected):
    assert values(KNOWLEDGE, f"swrlb:{call}") == [expected]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ('equal("01"^^xsd:byte, 1.0)', "true"),
        ("equal(true, 1)", "false"),
        ('equal("1", 1)', "false"),
        ('equal("2027-01-31T13:00:00+01:00"^^xsd:dateTime, "2027-01-31T12:00:00"^^xsd:dateTime)', "true"),
        (f"lessThan({DAY}, {NOON})", "true"),
        ('lessThan("P27D"^^xsd:duration, "P1M"^^xsd:duration)', "true"),
        ('lessThan("P32D"^^xsd:duration, "P1M"^^xsd:duration)', "false"),
        ('lessThan("a", "b")', "true"),
        ('containsIgnoreCase("STRASSE", "ß")', "true"),
        ('matches("Urgent!", "^urgent", "i")', "true"),
    ],
)
def test_a_built_in_compares_by_value(call, expected):
    assert truth(KNOWLEDGE, f"swrlb:{call}") == expected


@pytest.mark.parametrize(
    "call",
    [
        'lessThan("P30D"^^xsd:duration, "P1M"^^xsd:duration)',
        'lessThan("a", 1)',
        "divide(?r, 1, 0)",
        "pow(?r, -8, 0.5)",
        "pow(?r, 0, -1)",
        'date(?r, 2027, 2, 30, "Z")',
    ],
)
def test_a_built_in_without_a_result_is_an_error(call):
    with pytest.raises(Failure, match="an ask cannot work out"):
        truth(KNOWLEDGE, f"swrlb:{call}")


def test_tokenize_gives_each_token_and_not_turns_a_built_in_round():
    assert values(KNOWLEDGE, 'tokenize(?t, "b, a,c", "[, ]+") ^ not swrlb:startsWith(?t, "c")') == ["a", "b"]
