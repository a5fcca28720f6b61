"""Finds the passwords that a text names as such, in prose of some thirty languages and in configuration."""

import re
from collections.abc import Iterator

from veche_pipeline.text.sensitive.credentials import is_mixed, is_stand_in
from veche_pipeline.text.sensitive.spans import Span, hint, words_before

# Every name below holds one of these, which are far quicker to look for.
_may_name_one = hint(
    r"pass|pw|(?:^|[^a-z])pin|mdp|kennw|contrase|clave|senha|wachtw|parol|hasł|haslo|hesl|lösenord|kode|salasan|jelsz|[şs]ifre"
    r"|lozink|geslo|sandi|khẩu|парол|κωδικ|סיסמ|مرور|السر|عبور|पासवर्ड|รหัสผ่าน|密码|密碼|口令|パスワード|暗証|비밀번호|비번"
)
# In these languages "is" is left out or comes last, so a few words may stand between the name and the password.
_NAME_WITHOUT_IS = (
    r"парол\w{0,2}|\b[şs]ifre\w{0,4}|parola[ms]\w{0,3}|jelsz[óa]\w{0,4}|ה?סיסמ[הת]|كلمة\ ال(?:مرور|سر)|رمز\ عبور|पासवर्ड"
    r"|(?:kata\ sandi|sandi)(?:nya)?\b"
)
_NAME = re.compile(
    rf"""(?P<without_is>{_NAME_WITHOUT_IS})
      | (?P<pin>(?<![a-z])pin(?:[ -]?(?:code|number))?(?![a-z]))
      | (?P<short>(?<![a-z])(?:pass|clave)(?![\w-]))
      | pass(?:word|wort|wd|phrase|code|ord(?:et)?) | (?<![a-z])(?:pwd?|mdp)(?![a-z]) | kennwort | mot\ de\ passe
      | contrase[nñ]a | \bsenha\b | palavra[ -]passe | wachtwoord | \bparol[aă]\b(?:\ d['’]ordine)? | has[łl]o | heslo
      | lösenord(?:et)? | adgangskoden? | kodeord(?:et)? | salasana\w{{0,3}} | lozink[au] | \bgeslo | mật\ khẩu
      | κωδικός\ (?:μου\ )?πρόσβασης | รหัสผ่าน | 密码 | 密碼 | 口令 | パスワード | 暗証番号 | 비밀번호 | 비번""",
    re.IGNORECASE | re.VERBOSE,
)
_OF = (
    r"(?:for|of|to|on|at|in|f[üö]r|vom?|von|zu[mr]?|pour|d[aeiou]s?|del\w{0,2}|para|per|voor|van|til+|dla|na|pro|k"
    r"|от|для|к|на|до|від|của|mea|μου)"
)
_IS = (
    r"(?:is|was|will\ be|ist|war|lautet|luidt|est|c['’]est|était|es|era|é|è|e['’]?|este|är|er|on|je|jest|brzmi"
    r"|là|adalah|είναι|это|—|–|-|->|→)"
)
_NOW = r"(?:now|still|just|currently|jetzt|nun|maintenant|ahora|agora|ora|nu|teraz|теперь)"
_WHICH = r"(?:nova|nueva|nuova|a[ct]?tual[e]?|(?:that\ )?(?:I|we|s?he)\ \w{2,8})"
_TO = r"(?:(?:is\ |was\ |has\ been\ )?(?:set|reset|changed)\ to|to|auf|zu|en|a|por|para|in|naar|till|na|на)"
_WORD = r"\ [\w.@'’-]{1,40}"
# Scripts without spaces are left out, since nothing would show where the password ends.
_CHARACTER = r"[!#-&(-_a-~À-ɏͰ-ӿ€£§]"
_VALUE = rf"""(?:(?P<quote>["'`“‘„«「]\ ?|\*\*)(?P<quoted>[^\n"'`“”’»」]{{4,256}}?)(?:\ ?["'`“”’»」]|\*\*)
              |(?P<word>{_CHARACTER}{{4,256}}))"""
_LINKED = re.compile(
    rf"""(?:(?:["']|\*\*)?[ \t]{{0,8}}(?P<assigned>:=|=>|[:=：])(?:\*\*(?=\ ))?
          | (?:\ {_WHICH})?(?:,?\ {_OF}(?:{_WORD}){{1,5}}?|\ \([^()\n]{{1,40}}\))?(?:\ {_NOW})?
            (?:\ (?P<to>{_TO}):?\  | (?:,?\ {_IS}|['’]s)(?:\ {_NOW})?:?\s | \ ?[:=]\ )
          | \ ?(?:是|为|為|改为|改成|は|는|은|คือ)[:：、]?)
        [ \t]{{0,8}}{_VALUE}""",
    re.IGNORECASE | re.VERBOSE,
)
_NEXT = re.compile(rf"\ ?{_VALUE}", re.VERBOSE)
_LATER = re.compile(rf"(?: [^\s.!?]{{1,24}}){{0,4}}?(?<! [всу]) (?P<word>(?=\S{{0,40}}\d){_CHARACTER}{{6,256}})")
_BEFORE = re.compile(r"(?<!\S)(?P<word>\S{6,64}) (?:is|as|ist|als|est|es|é|è) (?:\w{2,5} )(?:\w{1,12} )?$")
_CHANGE = re.compile(r"chang|set\b|updat|änder|gesetzt|cambi|mud[eao]|alter|wijzig|ändr|zmie|мен[иия]", re.IGNORECASE)
_LOGIN = re.compile(r"user|login|usuario|acceso|\bmi $|_$", re.IGNORECASE)
_PASSPHRASE = re.compile(r" is (?P<word>[a-z]{3,12}(?:[ -][a-z]{3,12}){3,7})(?=[.!]|$)", re.MULTILINE)
_SENTENCE_END = re.compile(r"[.!]?(?:\n|$)|[.!] ")
# What people say of a password without giving it away.
_DESCRIPTION = re.compile(
    r"\w+(?:ed|ing|ly|ble|ive|less|[^e]al|ary|ory|ous|ent|ant|ful|ic|own|en|ect|ure|ate|ique|id)"
    r"|none|null|true|false|string|weak|strong|long|short|wrong|right|safe|unsafe|good|fine|okay|easy|hard|simple|lost"
    r"|complex|empty|blank|gone|secret|same|unset|reset|here|there|below|above|yours|mine|ours|theirs|ready|random"
    r"|eight|twelve|enough|obsolete|stale|public|that|this|what|over|done|kept|sent|better|worse|(?:long|short|strong|weak|old)er"
)
# The same in other languages, mostly by the endings of participles and adjectives.
_FOREIGN_DESCRIPTION = re.compile(
    r"(?:ab|un|an|zurück)?(?:ge|ver)\w+(?:t|d|en)|\w+(?:lich|lijk|ig|bar|baar|isch|iert|eerd|end)"
    r"|falsch|(?:un)?sicher|schwach|stark|kurz|lang|leer|geheim|korrekt|bekannt|futsch|einfach|kaputt|noch|nicht|okay"
    r"|kwijt|fout|zwak|sterk|kort|leeg|goed|oud|nieuw|(?:on)?juist|(?:on)?bekend"
    r"|\w+(?:ée?|[aiu][dt][ao]|[ec]t[ao]|[aeó]ri[ao]|oire|ile|[áíi](?:cil|vel)|l?id[ae]|ique|[eu]r[ao])"
    r"|faux|fort|forte|fuerte|court|perdu|bon|vide|requis|débil|debole|fraca|c[ou]rta|l[aou][rn]ga|nu?[eo]va|mala|buena"
    r"|\w+(?:[ыои]й|[аеия]л|[аеё]н|ит|ет|ут|ся|т[ьи])"
)
_OWN = re.compile(
    r"\b(?:my|our|her|his|mein|unser|mon|notre|mi|nuestra|mi[ao]|nostra|minha|nossa|mijn|ons|мой|наш)"
    r"(?:[ -][\w-]{1,16}){0,2}[ -]?$",
    re.IGNORECASE,
)
_JOINED_WORDS = re.compile(r"[a-z]+(?:[_.-][a-z]+)+")
# What shows that joined words name a variable or a file, or describe a password.
_NO_PASSWORD = re.compile(r"pass|pwd|secret|^(?:non|not|out|too|one|read|case|write)-|\.[a-z]{2,4}$|\.\w+\.")
_CLAUSE_END = re.compile(r"[.!]?(?:\n|$)|[.!,;] | (?:and|but|und|et|y|e|en|и) ")
_FUNCTION_WORD = re.compile(r"\b(?:the|and|not|for|with|from|than|only|never|always|too|very|your|each|\w+ed)\b")


def passwords(text: str) -> Iterator[Span]:
    if not _may_name_one(text):
        return
    for name in _NAME.finditer(text):
        if found := _linked(name) or _unlinked(name):
            group = "quoted" if found.groupdict().get("quote") else "word"
            yield found.start(group), found.start(group) + len(_value(found)), "password"


def _value(found: re.Match[str]) -> str:
    return str(found.groupdict().get("quoted") or found["word"].rstrip(".,;:)?"))


def _linked(name: re.Match[str]) -> re.Match[str] | None:
    """After "is", a colon or the like. Tells "the password is hunter2" from "the password is required"."""
    text = name.string
    found = _LINKED.match(text, name.end())
    if not found or len(value := _value(found)) < 4 or _is_elsewhere(name, found):
        return None
    if not (name["pin"] or name["short"]) and _is_someones_own(name, found):
        return found
    if is_stand_in(value):
        return None
    if name["pin"]:
        # India's postal codes, of six digits, are PIN codes too.
        is_postal = len(value) == 6 and "code" in name["pin"].lower()
        return found if value.isdecimal() and len(value) <= 8 and not is_postal else None
    if name["short"] and not _LOGIN.search(words_before(text, name.start(), 60)):
        return None
    return found if found["quote"] or is_mixed(value) or _is_plain_password(name, found) else None


def _is_elsewhere(name: re.Match[str], found: re.Match[str]) -> bool:
    """A password is changed "to" its new value, but also sent "to" a person. In Polish, "to" means "is"."""
    if not found["to"] or (name[0].lower().startswith("has") and found["to"] == "to"):
        return False
    changed = _CHANGE.search(name.string, max(0, name.start() - 32), found.end() + 16)
    # Only Italian changes one "in" its new value.
    return not changed or (found["to"] == "in" and changed[0].lower() != "cambi")


def _is_someones_own(name: re.Match[str], found: re.Match[str]) -> bool:
    """After "my password is", words in small letters count too, unless they describe it or the clause goes on."""
    text, value = name.string, _value(found)
    is_named = found[0].startswith((" lautet ", " luidt "))  # These verbs never lead to a description.
    if found["to"] or not found["word"] or not (is_named or _OWN.search(words_before(text, name.start(), 40))):
        return False
    if _JOINED_WORDS.fullmatch(value):
        return not _NO_PASSWORD.search(value) and not ("-" in value and _DESCRIPTION.fullmatch(value.split("-")[-1]))
    is_english = name[0].lower().startswith("pass") and " is " in found[0]
    describes = _DESCRIPTION.fullmatch(value) or (not is_english and _FOREIGN_DESCRIPTION.fullmatch(value))
    ends = _CLAUSE_END.match(text, found.start("word") + len(value))
    return value.isalpha() and value.islower() and len(value) >= 6 and bool(ends) and not describes


def _is_plain_password(name: re.Match[str], found: re.Match[str]) -> bool:
    """An ordinary word counts where it is set as in configuration, or ends an English sentence."""
    text, value = name.string, _value(found)
    if found["assigned"] == "=":
        return value.lower() not in ("none", "null", "true", "false", "required", "string")
    if found["assigned"]:
        ends = text[found.end() : found.end() + 1] in ("", "\n", "\r")
    else:
        is_english = name[0].lower() in ("password", "passcode") and found[0].endswith(
            (f" is {found['word']}", f"= {value}")
        )
        # In other languages, only a capital tells a password from a word that describes one.
        ends = (is_english or (value.istitle() and not found["to"])) and bool(
            _SENTENCE_END.match(text, found.start("word") + len(value.rstrip("!")))
        )
    return ends and not _DESCRIPTION.fullmatch(value.lower().rstrip("!"))


def _unlinked(name: re.Match[str]) -> re.Match[str] | None:
    """With nothing to link them, only what could hardly be anything else counts."""
    text = name.string
    if name["pin"] or name["short"]:
        return None
    if name[0].lower() == "passphrase" and (phrase := _PASSPHRASE.match(text, name.end())):
        return None if _FUNCTION_WORD.search(phrase["word"]) else phrase
    nearby = (
        (_LATER if name["without_is"] else _NEXT).match(text, name.end()),
        _BEFORE.search(text, max(0, name.start() - 96), name.start()),
    )
    for found in filter(None, nearby):
        value = _value(found)
        is_joined = found.re is _NEXT and found[0][0] != " " and name[0].isascii()
        is_count = value.isdigit() and not (name["without_is"] and found.start("word") == name.end() + 1)
        if len(value) >= 6 and is_mixed(value) and not (is_count or is_joined or is_stand_in(value)):
            return found
    return None
