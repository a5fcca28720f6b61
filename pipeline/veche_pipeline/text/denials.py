"""The words with which a sentence denies something, in the larger languages."""

import re
import unicodedata

from veche_pipeline.text.language import is_surely_english

_ENGLISH = re.compile(r"\b(?:not|no(?![.]? ?\d)|never|none|neither|nor|cannot|nobody|nothing|without)\b|n['’]t\b")
_WORDS = r"""nicht nichts kein\w{0,2} nie niemals niemand ohne pas jamais aucune? sans nunca nadie ning[uú]n\w? sin
    tampoco não nenhuma? ninguém non(?!-) senza nessun\w? niet geen nooit zonder inte ikke ingen
    aldri aldrig ei eivät nem nincs nu fără nigdy bez není nejsou nikdy nije değil\w* yok(?:tur)? asla tidak bukan
    tanpa không chưa не нет ни ні немає нельзя никогда никто без δεν μην όχι ποτέ χωρίς
    [وف]?(?:لا|لم|لن|ليس|ليست) بدون نیست [וש]?(?:לא|אין) ללא 안 못"""
# Turkish denies inside the verb. The other scripts set no word apart, or end their words in signs that \b misreads.
_INSIDE_WORDS = r"""\w(?:m[ıiuü]yor|m[ae](?:d[ıi]\b|m[ıi]ş|y[ae]c[ae]k|m[ae]kt[ae]))|\w{3}(?:maz|mez)(?:l[ae]r)?\b
    [不没沒未無无非勿] ない ません なかった 않 없 아니 아닙 ไม่ नहीं"""
_FOREIGN = re.compile("|".join([rf"\b(?:{'|'.join(_WORDS.split())})\b", *_INSIDE_WORDS.split()]))
# These hold a denial's word or sign, and mean "very", "future", "not only", "must", "whether or not" and the like.
_SEEMING = r"""非常 非洲 [南东西北中]非 除非 非凡 是非 无非 未来 未來 [无無][论論线線锡数數限比疑料]
    无人机 [淹沉埋出]没 没收 没错 不[仅僅但过過错錯久少断斷管论論锈] 不得不
    不动产 不動産 差不多 对不起 了不起 (?P<verb>\w)[不没](?P=verb)
    少ない 危ない すみません かもしれ(?:ない|ません) なければ(?:ならない|なりません) だけでなく 뿐만\s아니
    \b(?:nicht\snur|pas\sseulement|no\ss[oó]lo|non\ssolo|não\ssó|niet\salleen|nie\stylko|nu\sdoar)\b
    \b(?:не\sтолько|тем\sне\sменее|không\s(?:chỉ|gian|khí)|hàng\skhông|tidak\shanya|sin\sembargo|sans\sdoute)\b
    \b(?:un|le|premier)\spas\b \b(?:ein|das)\sei\b \bnu\b(?=.{0,80}\b(?:är|er|het|een|och|og)\b) ไม่เพียง"""
_NO_DENIAL = re.compile("|".join(_SEEMING.split()))
# In Portuguese "no" is "in the".
_PORTUGUESE = re.compile(r"[ãõ]|\b(?:é|às|ao|aos|em|um|uma|fica|foi|pelo|pela)\b")


def has_denial(text: str) -> bool:
    lower = text.lower()
    if is_surely_english(text):
        return bool(_ENGLISH.search(lower))
    lower = _NO_DENIAL.sub(" ", unicodedata.normalize("NFC", lower))
    if _PORTUGUESE.search(lower):
        lower = lower.replace("no ", " ")
    return bool(_ENGLISH.search(lower) or _FOREIGN.search(lower))
