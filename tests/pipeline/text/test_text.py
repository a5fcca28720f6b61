import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from veche_pipeline.text import estimate_tokens, is_english, sentences, terms
from veche_pipeline.text.denials import has_denial
from veche_pipeline.text.questions import questions, standalone
from veche_pipeline.text.splitting import LONGEST_SENTENCE
from veche_pipeline.text.statements import numbers


@pytest.mark.parametrize(
    ("joint", "expected"),
    [
        (" ", ["Dr. J. Smith paid 3.50 euros, e.g. in St. Louis.", 'He said "Go."', "Why?", "See v. 2."]),
        ("", ["仓库六点开门。", "他说：“好！”", "真的？"]),
        (" ", ["it broke.", "can i get a refund?"]),
        ("\n", ["Opening hours", "1. Mondays at six", "2. Sundays at nine"]),
        ("\r\n", ["Opening hours", "Mondays at six"]),
        ("\n\n", ["A line that an editor has wrapped, since it ran well past\nThe Margin, is one sentence", "the end"]),
    ],
)
def test_sentences_end_where_a_reader_would_end_them(joint, expected):
    assert sentences(joint.join(expected)) == expected


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["a", "B", ". ", "?", "\n", " ", "。", '"', "1", "Dr.", "x" * 400, "\0"])).map("".join))
def test_sentences_are_bounded_verbatim_slices_that_lose_nothing(text):
    found = sentences(text)
    assert all(sentence in text and 0 < len(sentence) <= LONGEST_SENTENCE for sentence in found)
    assert "".join("".join(found).split()) == "".join(text.split())


def test_terms_ignore_case_accents_width_and_inflection():
    assert terms("The CAFÉS were opening at ６") == terms("cafe opens 6") == ["cafe", "open", "6"]
    assert terms("仓库开门 ok", unigrams=True) == ["仓库", "库开", "开门", "仓", "库", "开", "门", "ok"]
    assert terms("हिन्दी भाषा") == ["हिन्दी", "भाषा"]


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("When does Café Müller open?", True),
        ("order 7", True),
        ("Wann öffnet das Depot?", False),
        ("Où est le dépôt ?", False),
        ("仓库几点开门", False),
    ],
)
def test_english_is_told_from_other_languages(text, english):
    assert is_english(text) == english


def test_tokens_are_estimated_by_script():
    assert (estimate_tokens("abcd" * 10), estimate_tokens("仓库" * 10)) == (10, 20)


def test_numbers_have_one_spelling():
    assert numbers("Six paid 1,200.50 or -3 on 07 May, for 10-20 days") == {"6", "1200.5", "-3", "7", "10", "20"}


def test_a_denial_is_told_from_a_number_sign():
    assert [has_denial(text) for text in ("It isn't open.", "No dogs.", "Symphony No. 5")] == [True, True, False]


def test_a_question_is_split_only_where_it_asks_again():
    assert questions("Where is Oslo, and how big is it?") == ["Where is Oslo?", "how big is it? (Oslo)"]
    assert questions("It broke. Do Tom and Jerry mend it?") == ["It broke. Do Tom and Jerry mend it?"]


def test_a_question_with_its_own_subject_borrows_nothing():
    assert standalone("When does the shop close?", "Where is Oslo?") == "When does the shop close?"
