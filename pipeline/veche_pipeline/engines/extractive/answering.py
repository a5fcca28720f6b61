"""Answers one assignment: with a few words and the sentence that holds them, with a passage, or not at all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from veche_pipeline.engines.extractive.cells import look_up
from veche_pipeline.engines.extractive.extent import governing, in_context, is_denied, to_read, whole_list
from veche_pipeline.engines.extractive.follow_up import follow_up, has_second_hop, leads_from, witnesses
from veche_pipeline.engines.extractive.index import TermIndex
from veche_pipeline.engines.extractive.other_languages import search_any_language, to_quote
from veche_pipeline.engines.extractive.question_kinds import for_the_reader, main_verb, needs_calculating
from veche_pipeline.engines.extractive.search import MOST_QUOTES, is_long, nearest, search
from veche_pipeline.engines.extractive.short_answers import JudgedAnswer, Reading, ShortAnswer
from veche_pipeline.evidence.sources import SourceText, reading
from veche_pipeline.models.small.models import SmallModels
from veche_pipeline.text import is_english, terms, words
from veche_pipeline.text.denials import has_denial
from veche_pipeline.text.questions import without_story
from veche_schemas.v1.envelope_pb2 import Assignment

_MOST_NEAREST = 3
_MOST_UNREAD = 3
_WITNESS_COVERAGE = 0.3  # With this much of the question, another source's sentence is heard whenever it answers.
_NEARLY = 0.9
_CLOSE_SCORE = 0.5
_FIRST_HOP_HANDICAP = 4  # In the reader's logits. It tends to stop at the passage that the question names.


@dataclass(frozen=True)
class Answer:
    """Sentences are given as rows of the index. With no `rows`, the sources do not answer."""

    index: TermIndex
    rows: Sequence[int] = ()
    short: str = ""
    is_doubtful: bool = False  # The reader would have refused `short`, had it been able to judge.
    nearest: Sequence[int] = ()
    leads: Sequence[str] = ()


async def answer(
    assignment: Assignment, sources: Sequence[SourceText], models: SmallModels, *, with_leads: bool = False
) -> Answer:
    """`with_leads`, an answer that may rest on a second passage comes with the names to follow up."""
    found = await _answer(assignment, sources, models, with_leads=with_leads)
    is_from_english = found.rows and is_english(found.index.places[found.rows[0]][0].text)
    if is_from_english or assignment.disputed or assignment.leads or not is_english(assignment.question):
        return found
    # The words of an English question, and the English models, cannot judge a source in another language.
    if not (foreign := [source for source in sources if not is_english(source.text)]):
        return found
    index = await reading(foreign, lambda: TermIndex(assignment.question, foreign))
    rows = await search_any_language(index, foreign, models) if index.terms and index.places else []
    return Answer(index, to_quote(index, rows)) if rows else found


async def _answer(
    assignment: Assignment, sources: Sequence[SourceText], models: SmallModels, *, with_leads: bool
) -> Answer:
    index = await reading(sources, lambda: TermIndex(assignment.question, sources))
    if not (index.terms and index.places):
        return Answer(index)
    if assignment.disputed:
        return Answer(index, await reading(sources, lambda: witnesses(index, assignment.disputed)))
    if assignment.leads:
        return await _across_passages(index, await reading(sources, lambda: follow_up(index, assignment)), models)
    reranker = models.reranker if is_english(assignment.question) else None
    rows, cell = await look_up(index, reranker)
    if rows:
        return _from_table(index, rows, cell)
    rows = await _search(index, sources, models)
    if not rows and (asked := without_story(assignment.question)):
        index = await reading(sources, lambda: TermIndex(asked, sources, story=assignment.question))
        rows = await _search(index, sources, models)
    if rows and (lead_in := whole_list(index, rows[0])) is not None:
        return Answer(index, [lead_in, *_rivals(index, rows[0], rows, least=_WITNESS_COVERAGE)])
    # Capital letters mark names only in some languages. In the others a second hop needs a title, or memory, to go by.
    if rows and not (is_english(assignment.question) or any(source.title or source.memory for source in sources)):
        return _unread(index, rows)
    if await reading(sources, lambda: bool(rows) and has_second_hop(index, rows[0], on_team=with_leads)):
        leads = await reading(sources, lambda: leads_from(index, rows)) if with_leads else []
        return Answer(index, rows, leads=leads) if leads else await _across_passages(index, rows, models)
    if rows and not _reading_of(index, models):
        return _unread(index, rows)
    return await _from_one_passage(index, rows, await nearest(index, sources), models)


async def _search(index: TermIndex, sources: Sequence[SourceText], models: SmallModels) -> list[int]:
    if is_english(index.question):
        return await search(index, sources, models.reranker)
    return await search_any_language(index, sources, models)


def _from_table(index: TermIndex, rows: list[int], cell: str) -> Answer:
    """What another document says of the same is quoted too, for it may be the news that the table is out of date."""
    document = index.places[rows[0]][0].document
    rivals = _rivals(index, rows[0], [rows[0], *index.ranked(index.titled_coverage, MOST_QUOTES - 1)])
    elsewhere = [row for row in rivals if index.places[row][0].document != document]
    is_disputed = any(index.places[row][0].memory and cell not in index.text(row) for row in elsewhere)
    return Answer(index, [*rows, *elsewhere], "" if is_disputed else cell)


async def _from_one_passage(index: TermIndex, rows: list[int], closest: list[int], models: SmallModels) -> Answer:
    related = [row for row in closest if index.titled_coverage[row]]
    no_answer = Answer(index, nearest=(rows or related)[:_MOST_NEAREST])
    if not (question := _reading_of(index, models)):
        return no_answer
    # A short question has few words to be found by, so the reader gets to try even when the search found nothing.
    if not (starts := rows or ([] if is_long(index) else closest)):
        return no_answer
    best = await question.best(to_read(index, starts, related))
    if needs_calculating(question.asked, index.text(best.answer.row if best else starts[0])):
        return Answer(index, rows) if rows else no_answer
    if not (best and best.holds):
        return no_answer
    if (lead_in := whole_list(index, best.answer.row)) is not None:
        return Answer(index, [lead_in])
    short = best.answer.text if best.stands_alone and not is_denied(index, best.answer.row) else ""
    found = Answer(index, in_context(index, best.answer.row), short)
    for rival in _rivals(index, best.answer.row, rows):
        found = await _with_rival(found, best, rival, question)
    return found


def _unread(index: TermIndex, rows: list[int]) -> Answer:
    """The answer where the reader cannot judge. What opens or continues a passage is known only for English."""
    if not is_english(index.question):
        return Answer(index, to_quote(index, rows))
    passage = [] if for_the_reader(index.question) else governing(index, rows[0])
    return Answer(index, [*(passage or rows[:_MOST_UNREAD]), *_rivals(index, rows[0], rows, least=_WITNESS_COVERAGE)])


def _rivals(index: TermIndex, row: int, rows: Sequence[int], *, least: float = 0) -> list[int]:
    """Sentences that match the question nearly as well as this one, and so may add to its answer or dispute it."""
    least = max(least, _NEARLY * index.titled_coverage[[row, *rows[:1]]].max())
    return [other for other in rows[:MOST_QUOTES] if other != row and index.titled_coverage[other] >= least]


async def _with_rival(found: Answer, best: JudgedAnswer, rival: int, question: Reading) -> Answer:
    """A sentence that answers too is quoted too. If its answer is another, no few words are the whole answer."""
    index, row = found.index, best.answer.row
    is_elsewhere = index.places[rival][0] is not index.places[row][0]
    is_witness = is_elsewhere and index.titled_coverage[rival] >= _WITNESS_COVERAGE
    if is_witness and has_denial(index.text(rival)) != has_denial(index.text(row)):
        # The critic tells a denial from an aside, and drops the short answer if its claim loses.
        return replace(found, rows=[*found.rows, rival])
    own = await question.best([rival])
    if not (own and own.holds):
        return found
    if not (is_witness or own.contests(best)):
        return replace(found, rows=[*found.rows, rival]) if own.score >= best.score - _CLOSE_SCORE else found
    ours, theirs = set(words(best.answer.text)), set(words(own.answer.text))
    return replace(found, rows=[*found.rows, rival], short=found.short if ours <= theirs or theirs <= ours else "")


async def _across_passages(index: TermIndex, rows: Sequence[int], models: SmallModels) -> Answer:
    """The reader refuses many answers that take two passages. So here it may point, but not refuse."""
    rows = list(dict.fromkeys(rows))[:MOST_QUOTES]
    question = _reading_of(index, models)
    if not (rows and question):
        return Answer(index, rows)
    passages = index.passage_of[rows].tolist()
    candidates = await question.candidates(sorted(rows, key=lambda row: (passages.index(index.passage_of[row]), row)))
    best = max(
        candidates,
        key=lambda each: each.margin - _FIRST_HOP_HANDICAP * (index.title_share[index.passage_of[each.row]] >= 1),
        default=None,
    )
    if best is None or needs_calculating(question.asked, index.text(best.row)):
        return Answer(index, rows)
    if _is_only_the_link(index, rows, best):
        return Answer(index, rows)
    return Answer(index, rows, best.text, is_doubtful=best.margin < 0)


def _is_only_the_link(index: TermIndex, rows: Sequence[int], short: ShortAnswer) -> bool:
    """Asked "Who founded the firm that ...?" where nothing tells of founding, the reader points at the firm."""
    holders = {index.passage_of[row] for row in rows if short.text in index.text(row)}
    verb = terms(main_verb(index.question))
    return len(holders) > 1 and any(all(term not in index.sentence_terms[row] for row in rows) for term in verb)


def put_to_the_reader(question: str, models: SmallModels) -> str:
    """The question as the reader takes it. Empty when the reader is off or cannot judge it."""
    return for_the_reader(question) if models.reader and is_english(question) else ""


def _reading_of(index: TermIndex, models: SmallModels) -> Reading | None:
    if models.reader and (asked := put_to_the_reader(index.question, models)):
        return Reading(asked, index, models.reader, models.reranker)
    return None
