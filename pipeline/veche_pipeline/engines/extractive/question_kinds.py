"""What kind of answer an English question wants, and so whether the reader can judge it."""

import re

from veche_pipeline.text import sentences, words
from veche_pipeline.text.questions import is_question, questions, without_story
from veche_pipeline.text.statements import numbers

_LONGEST_QUESTION = 400
_AUXILIARY = r"(?:is|are|am|was|were|do|does|did|can|could|may|must|will|would|shall|should|has|have|had)(?:n['’]t)?"
_QUESTION_WORD = re.compile(r"\b(?:what|whats|which|who|whom|whose|when|where|why|how)\b", re.I)
_OPENS_WITH_QUESTION_WORD = re.compile(rf"\W*(?:(?:in|on|at|by|to|for|from|of|and) )?{_QUESTION_WORD.pattern}", re.I)
_POLITENESS = re.compile(
    r"\W*(?:(?:can|could|would|do) you )?(?:please )?(?:tell me|remind me|know|remember|say),? "
    rf"(?={_QUESTION_WORD.pattern})",
    re.I,
)
_YES_OR_NO = re.compile(rf"^\W*(?:(?:and|but|so) )?{_AUXILIARY}\b|[,:] {_AUXILIARY} (?:I|we|you|they|there)\b", re.I)
_WANTS_AN_ACCOUNT = re.compile(
    r"\bhow (?:to|(?:do|can|should|would) (?:I|we|you|one))\b"
    r"|\bwhat (?:to|(?:do|can|should|must) (?:I|we|you))(?: need to| have to)? (?:do|know)\b"
    r"|\bwhat happens (?:if|when)\b"
    r"|\bwhat(?:['’]s| is| are) (?:the|our|your) (?:\w+ ){0,2}(?:policy|rules|procedure|process|steps|state of)\b",
    re.I,
)
# Asked which of two is older, the reader does no better than a coin.
_CHOICE = re.compile(r"\bor\b")
_COMPARISON = re.compile(
    r"\b(?:first|last|more|most|less|fewer|before|after|better|worse|earlier|later|longer|sooner"
    r"|(?:is|was|are|were|has|have) (?:the |a )?[a-z]+(?:er|est))\b"
)
_WANTS_A_NUMBER = re.compile(r"\bhow (?:many|much|old)\b|\b(?:what|which) (?:year|percentage)\b", re.I)
_VAGUE_NUMBER = re.compile(
    r"\d|\b(?:one|once|twice|half|third|quarter|no|none|free|all|few|several|dozen|hundreds|thousands|millions)\b", re.I
)
_WANTS_NO_AMOUNT = re.compile(r"\W*(?:who|when|where)\b", re.I)
_MONEY = re.compile(r"^(?:\w+ ){0,2}(?:[$€£]\d|[\d.,]+ (?:euros?|dollars?|pounds?|cents?)\b)")
_WHO_DID = re.compile(r"\W*who (\w+)", re.I)
_LOOK_UP = re.compile(r"(?:What(?:['’]s| is| are) the|How (?:much|long) (?:is|are))(?: \S+){1,4}")
_CLOSING_SUBJECT = re.compile(r"\b(?:of|on|for|in|at)((?: [\w'’-]+){1,3})\?$")
_PERSONAL = re.compile(r"\b(?:[Ii]|[Mm]y|me|[Ww]e|[Oo]ur|[Yy]our?)\b")
_CALCULATION = re.compile(
    r"\b(?:total|altogether|combined|sum|average|difference between|in all|adds? up to|between them)\b"
    r"|\b(?:costs?|weighs?|pay|paid|spend|spent|earns?|take|much|many)\b[^.?!]{0,80}\btogether\b",
    re.I,
)


def for_the_reader(question: str) -> str:
    """The question as the reader was trained to see one. Empty when no few words of a source can answer it."""
    asking = [sentence for sentence in map(_plain, sentences(question)) if _asks(sentence)]
    if not asking or len(questions(question)) > 1 or not _wants_a_span(asking[-1]):
        return ""
    asked = _plain(without_story(question) or question)[-_LONGEST_QUESTION:]
    return asked[0].upper() + asked[1:].rstrip(" ?.") + "?" * ("?" not in asked.rstrip(" ?"))


def fits(question: str, answer: str) -> bool:
    """Whether the answer is of the kind that is asked for: a number for "how many", and no price for "when"."""
    if _WANTS_A_NUMBER.search(question):
        return bool(numbers(answer) or _VAGUE_NUMBER.search(answer))
    return not (_WANTS_NO_AMOUNT.match(question) and _MONEY.search(answer))


def main_verb(question: str) -> str:
    """The word after an opening "who", as in "Who founded it?". Empty for other questions."""
    found = _WHO_DID.match(question)
    return found[1] if found else ""


def closing_subject(question: str) -> str:
    """What the question is about, if it ends by saying so: "toasters" in "How long is the warranty on toasters?"."""
    found = _CLOSING_SUBJECT.search(question)
    return found[1] if found else ""


def is_everyday(question: str) -> bool:
    """Whether it speaks of "I" or "you", or just names a thing to look up, as "What is the hotel limit?" does."""
    return bool(_PERSONAL.search(question) or _LOOK_UP.fullmatch(question))


def needs_calculating(question: str, sentence: str) -> bool:
    """Whether the question wants a total, say, and the sentence states none. The reader would point at an operand."""
    return bool(_CALCULATION.search(question) and numbers(sentence) and not _CALCULATION.search(sentence))


def _plain(sentence: str) -> str:
    polite = _POLITENESS.match(sentence)
    return " ".join(sentence[polite.end() if polite else 0 :].split())


def _asks(sentence: str) -> bool:
    """People leave out the question mark. "When" and "who" inside a sentence seldom ask, but "what" does."""
    ends_open = sentence[-1:].isalnum() and "what" in words(sentence)
    return is_question(sentence) or ends_open or bool(_OPENS_WITH_QUESTION_WORD.match(sentence))


def _wants_a_span(sentence: str) -> bool:
    word = _QUESTION_WORD.search(sentence)
    if not word or _YES_OR_NO.search(sentence[: word.start()]) or _WANTS_AN_ACCOUNT.search(sentence):
        return False
    return not (_CHOICE.search(sentence) and _COMPARISON.search(sentence))
