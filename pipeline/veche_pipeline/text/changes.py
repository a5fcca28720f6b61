"""Words by which a sentence says that something has changed, may change, or holds beside something else.

They are hints, in English, German, French, Spanish, Italian, Portuguese, Dutch, Russian, Chinese and Japanese.
"""

import re


def _any_of(spaced: str, unspaced: str = "") -> re.Pattern[str]:
    """Commas separate the choices."""
    words = "|".join(" ".join(choice.split()) for choice in spaced.split(","))
    return re.compile("|".join([rf"\b(?:{words})\b", *unspaced.split()]), re.IGNORECASE)


_MOVES_HOUSE = _any_of(
    r"""moved (?:back |house )?(?:to|into|from), relocated, emigrated, settled in, (?:um)?gezogen, zog, déménagé,
    mud(?:ó|ado|é|ou|ei), trasferit[oa], verhuisd, переехал[аи]?""",
    "搬 引っ越",
)
_RESIDES = _any_of(
    r"""liv(?:e|es|ed|ing), based, located, wohn\w+, leb\w+, habit\w+, vi[vt]\w*, abit\w+, mor[ao]\w*, woon\w*,
    жи[вл]\w*""",
    "住",
)
_REPLACES = _any_of(
    r"""moved, switched, changed, replac(?:ed|es), renamed, migrated, transferred, (?:up|down)graded, updated,
    postponed, rescheduled, delayed, pushed, brought forward, extended, shortened, raised, increased, lowered,
    reduced, cut, dropped, doubled, halved, rose, fell, grew, shrank,
    (?:gone|went|put(?: \w+)?(?: \w+)?) (?:up|down|over), (?:up|down) to, promoted, appointed, elected, reassigned,
    succeeded, t(?:ook|aken|akes) over, handed over, became, become, joined, left, quit, resigned, retired, stopped,
    g[ai]ven? up, sold, swapped, traded, started, began, married, divorced, hired, signed (?:with|for),
    stepped down, (?:a|pay) (?:raise|rise), rewrote, rewritten, reopened, reset, revised, adopted, gewechselt,
    geändert, verschoben, verlegt, erhöht, gesenkt, übernommen, umbenannt, changé, reportée?, déplacée?, augmenté,
    baissé, remplacée?, rejoint, passée? à, cambi(?:ó|ado|ato), aplaz\w+, sub(?:ió|ido|iu), bajó, pasó a,
    spostat[oa], rinviat[oa], aumentat[oa], passat[oa] a, adiad[oa], aumentou, verplaatst, verhoogd, verlaagd,
    overgestapt, gewijzigd, перен[её]с\w*, переш[её]?л\w*, смени\w+, измени\w+, повыси\w+, вырос\w*""",
    "改为 改成 改到 换 推迟 提前 涨 降到 调到 调整 升级 接任 跳槽 変更 変わ 延期 転職 値上",
)
_ENDS = _any_of(
    """cancell?ed, called off, scrapped, abolished, discontinued, withdrawn, revoked, terminated, (?:shut|closed) down,
    abgesagt, abgeschafft, annulée?, cancelad[oa], annullat[oa], geannuleerd, отмен[её]н[ао]?""",
    "取消 中止",
)
_CHANGES = re.compile("|".join(each.pattern for each in (_REPLACES, _MOVES_HOUSE, _ENDS)), re.IGNORECASE)
_DENIED = re.compile(
    rf"(?:\b(?:not|never|nicht|pas|не)|n['’]t)(?: been| yet| été){{0,2}} ({_CHANGES.pattern})", re.IGNORECASE
)
_NOW = _any_of(
    r"""now, nowadays, these days, currently, no longer, any ?more, instead, new, henceforth, effective, correction,
    actually, jetzt, nun, inzwischen, ab sofort, nicht mehr, neue[rs]?, maintenant, désormais, nouve(?:au|l|lle),
    ahora, ya no, nuev[oa], ora, adesso, nuov[oa], agora, nov[oa], nu, voortaan, niet meer, nieuwe?, теперь,
    больше не, нов(?:ый|ая|ое)""",
    "现在 不再 新的 新しい",
)
# For lower-case text. Ignoring case would make this search, which every selection runs, several times slower.
_NEWS = re.compile(f"{_NOW.pattern}|{_CHANGES.pattern}")
_UNSURE = _any_of(
    r"""might, (?-i:may), could, maybe, perhaps, possibly, probably, reportedly, rumou?r\w*,
    I (?:think|guess|suppose), not sure, unsure, thinking (?:of|about), consider(?:s|ing),
    (?:plans?|planning|hopes?|hoping|wants?|intends?) to, would (?:like|love), dreams? of, wish\w*, if, whether,
    asked (?:about|for), applied (?:for|to), propos(?:ed|es|al), suggest(?:ed|s), almost, nearly, vielleicht,
    möglicherweise, vermutlich, überlegt, könnte, möchte, peut-être, pourrait, envisage, quizás?, tal vez, podría,
    forse, potrebbe, talvez, misschien, возможно, может быть""",
    "可能 也许 或许 打算 考虑 かもしれ",
)
_FORMER = _any_of(
    """(?<!is )(?<!are )(?<!be )used to, former(?:ly)?, previously, grew up, born, früher, autrefois,
    раньше""",
    "以前 曾经",
)
_ADDS = _any_of(
    "also, too, as well, another, in addition, auch, außerdem, aussi, también, anche, também, ook, тоже, также", "也 还"
)
# What someone can have many of at once.
_MANY_VALUED = _any_of(
    r"""allerg\w+, alérg\w+, аллерги\w+, intoleran\w+, (?:dis)?likes?, loves?, enjoys?, hates?, avoids?, speaks?,
    knows?, owns? an?, ha(?:s|ve) an?, members? of, interested in, supports?, accepts?, sells?, offers?, includes?,
    requires?, depends? on, access to, certified, plays? the, collects?, teach(?:es)?, suffers? from, diagnosed,
    takes?(?! \d), friends?, hobb(?:y|ies), spricht, mag, parle, aime, habla, gusta, parla, fala, spreekt, говорит,
    любит""",
    "过敏 喜欢 会说 アレルギー 好き",
)


def tells_of_change(sentence: str) -> bool:
    return bool(_NEWS.search(sentence.lower()))


def has_verb_that_changes(sentence: str, earlier: str) -> bool:
    """Moving house changes where someone lives, and a switch or a rise changes anything else."""
    return bool((_MOVES_HOUSE if _RESIDES.search(earlier) else _CHANGES).search(sentence))


def what_has_ended(sentence: str) -> str:
    """Its other words, if it says that something was called off. Otherwise empty."""
    return _ENDS.sub("", sentence) if _ENDS.search(sentence) else ""


def denies_a_change(sentence: str, earlier: str) -> bool:
    """That a fee "was not raised" leaves it as it was, unless the earlier sentence told of that very rise."""
    return any(verb.lower() not in earlier.lower() for verb in _DENIED.findall(sentence))


def without_the_change(words: str) -> str:
    """Leaves out what says that something changed, like "moved back", and not to what."""
    return re.sub(r"\b(?:back|again)\b", "", _CHANGES.sub("", words))


def reservations(sentence: str) -> set[str]:
    """The words that make it a guess, a wish or a thing of the past, and so no news of how things stand."""
    found = {match[0].lower() for pattern in (_UNSURE, _FORMER) for match in pattern.finditer(sentence)}
    return found | {"?"} if sentence.endswith(("?", "？")) else found


def can_hold_beside_others(later: str, earlier: str) -> bool:
    """An allergy to nuts leaves one to pollen standing."""
    if tells_of_change(later) and not _MANY_VALUED.search(later):
        return False
    return bool(_ADDS.search(later) or _MANY_VALUED.search(earlier))
