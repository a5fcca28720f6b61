import pytest

from veche_pipeline.text import is_english, sentences, terms
from veche_pipeline.text.codes import codes, is_about_another
from veche_pipeline.text.denials import has_denial
from veche_pipeline.text.word_forms import forms_among


def are_forms(one, other):
    (asked,), (found,) = terms(one), terms(other)
    return found in forms_among([asked], [found])[asked]


@pytest.mark.parametrize(
    "pair",
    [
        *("Rechnung Rechnungen", "Urlaub Urlaubstage", "Kosten Reisekosten", "Haus Häuser", "доставка доставки"),
        *("цена цены", "склад складе", "fatura faturalarınızı", "kapı KAPILAR", "مكتب المكتب", "مَكْتَب والمكتب"),
        *("varasto varastossa", "αποθήκη αποθήκες", "factură facturile", "משרד המשרד"),
    ],
)
def test_the_forms_of_a_word_meet_in_any_language(pair):
    assert are_forms(*pair.split())


@pytest.mark.parametrize("pair", ["Rechnung Wohnung", "Lieferung Lagerung", "склад оклад", "4131 41310", "仓库 仓位"])
def test_other_words_and_other_numbers_do_not(pair):
    assert not are_forms(*pair.split())


@pytest.mark.parametrize(
    "text",
    ["Câte zile durează a doua livrare?", "Kho mở cửa lúc mấy giờ?", "Milloin varasto avautuu?", "Was gehört dazu?"],
)
def test_a_language_in_latin_script_is_not_taken_for_english(text):
    assert not is_english(text)


@pytest.mark.parametrize("text", ["Is the café open?", "Send a résumé", "Zoë Müller", "The firm (Аэрофлот) is in it."])
def test_a_borrowed_word_or_a_name_leaves_a_text_english(text):
    assert is_english(text)


def test_a_german_ordinal_or_an_initial_ends_no_sentence():
    expected = ["Am 3. Mai kostete es 2 Mio. Euro.", "Это написал А. Петров.", "I am 30.", "You are not."]
    assert sentences(" ".join(expected)) == expected


def test_a_code_has_the_same_terms_however_it_is_spelt():
    assert terms("KT5520") == terms("kt-5520") == terms("KT 5520") == ["kt", "5520"]


@pytest.mark.parametrize(
    ("asked", "found", "is_another"),
    [
        ("Where is KT5520?", "KT-5520 is in bay 2.", False),
        ("Where is kt5520?", "KT 5520 replaces KT 5519.", False),
        ("Who signed permit 5520?", "Permit REQ-C5520 was signed.", False),
        ("Who signed C5520?", "Permit REQ-C5520 was signed.", False),
        ("Where is KT5520?", "It costs 300 euros.", False),
        ("Where is KT5520?", "KT-5521 is in bay 2.", True),
        ("Where is KT5520?", "KT-55200 is in bay 2.", True),
        ("Where is KT5520?", "MB-5520 is in bay 2.", True),
        ("Who signed REQ-D5520?", "Permit REQ-C5520 was signed.", True),
        ("Who signed permit 9000?", "Permit REQ-C5520 was signed.", True),
    ],
)
def test_different_codes_are_told_apart(asked, found, is_another):
    assert is_about_another(codes(asked), found) == is_another


@pytest.mark.parametrize(
    "text",
    [
        *("仓库不开门。", "服务非常不好。", "非会员请排队。", "倉庫は開いていません。", "창고는 열지 않습니다."),
        *("Il magazzino non apre.", "Depo pazar günü açılmaz.", "Depo açık değil.", "Склад не работает."),
        *("المستودع لا يفتح.", "Η αποθήκη δεν ανοίγει.", "गोदाम नहीं खुलता।", "Kho không mở cửa.", "No abre los lunes."),
    ],
)
def test_a_denial_is_recognised_in_other_languages(text):
    assert has_denial(text)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "服务非常好。",
            "未来在南非建厂。",
            "无线网络不错。",
            "他不仅快，而且准。",
            "仓库是不是开门？",
            "人が少ない。",
        ),
        *("Das gilt nicht nur montags.", "Он не только быстрый.", "Sin embargo, abre.", "O armazém fica no Porto."),
        *("Gluttony is the sin.", "They danced the pas de deux.", "Hàng không mở cửa.", "Der Sinn ist klar."),
    ],
)
def test_what_only_looks_like_a_denial_is_none(text):
    assert not has_denial(text)
