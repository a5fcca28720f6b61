"""Makes a finding answer for the time that is asked about, with the memories of other times behind it."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from veche_pipeline.core.clock import time_in
from veche_pipeline.engines.extractive.engine import ExtractiveEngine
from veche_pipeline.engines.timeline.ordering import Timed, in_time_order
from veche_pipeline.engines.timeline.statements import DatedStatement, is_dated, statements_of
from veche_pipeline.engines.timeline.updates import other_answers, short_answer_in
from veche_pipeline.engines.timeline.wording import Pair, is_guess
from veche_pipeline.steps.sources import sources_of
from veche_pipeline.steps.step import Step
from veche_pipeline.teams.contract import Agent
from veche_pipeline.text import is_english
from veche_pipeline.text.asked_time import asked_time
from veche_schemas.v1.envelope_pb2 import Assignment, Brief, Finding
from veche_schemas.v1.memory_pb2 import KIND_FACT
from veche_schemas.v1.result_pb2 import TIMING_ASKED, Claim, Evidence

ANOTHER_TIME = "The model answered from a memory of another time, so the memory that applies is quoted instead."


class Timeline:
    """One agent's memories, for one assignment."""

    def __init__(self, step: Step, agent: Agent, assignment: Assignment) -> None:
        self._step, self._agent, self._assignment = step, agent, assignment
        self._sources = sources_of(step.brief, agent, Finding())
        self._all = list(statements_of(self._sources))
        question = assignment.question if self._all and not assignment.disputed else ""
        self._asked = asked_time(question, time_in(step.brief.sent_at).date())
        self._question = assignment.question
        if self._asked.phrases and not self._sources_use_the_phrase():
            self._question = self._asked.left_out_of(question)

    async def extract(self) -> Finding:
        """The finding of the extractive engine."""
        for statements in self._attempts():
            finding = await self._facts_first(await self._extract_from(statements), statements)
            if known := _answering(finding, statements):
                return await self._ordered(finding, known, statements)
            if finding.claims:
                break
        return finding

    async def check(self, finding: Finding) -> Finding:
        """A model's finding. The model has seen every date, so it is overruled only when code is sure."""
        if self._assignment.disputed or not (cited := _cited(finding.claims, self._all)):
            return finding
        statements = self._of_that_time()
        if not (in_time := [each for each in cited if each in statements]):
            then = await self._extract_from(statements) if self._asked.is_past else Finding()
            if not (known := _answering(then, statements)) or (not known.is_of(self._asked.periods) and known.is_event):
                return finding
            return self._overruled(finding, await self._ordered(then, known, statements))
        timed, sure, _ = await self._timed(in_time[0], statements)
        leader = next(iter(timed), in_time[0])
        only_quotes = all(any(claim.text in each.source.text for each in cited) for claim in finding.claims)
        is_cited = any(each.text == leader.text for each in cited)
        if cited[0].text == leader.text or (is_cited and not only_quotes):
            claims = [claim for claim in finding.claims if not _quoted(claim, [*timed, *(set(cited) - set(in_time))])]
            own = [] if claims and not only_quotes and len(timed) == 1 else _claims(timed)
            return _with(finding, [*own, *claims] if only_quotes else [*claims, *own], finding.short_answer)
        if is_cited or leader in sure:
            quotes = Finding(claims=_claims({in_time[0]: TIMING_ASKED}), short_answer=finding.short_answer)
            return self._overruled(finding, await self._ordered(quotes, in_time[0], statements), quietly=is_cited)
        return finding

    async def _facts_first(self, finding: Finding, statements: Sequence[DatedStatement]) -> Finding:
        """A guess goes behind an earlier fact that answers as well."""
        beside = self._question.rstrip("?？")
        guesses = [each for each in _cited(finding.claims, statements) if is_guess(each, beside=beside)]
        facts = [each for each in statements if all(each.source is not guess.source for guess in guesses)]
        if self._asked.order != "latest" or not any(is_dated(each.memory) and facts for each in guesses):
            return finding
        plain = await self._extract_from(facts)
        fact = _answering(plain, facts)
        if fact and all(fact.order < each.order and Pair(self._question, each, fact).coverage == 1 for each in guesses):
            plain.claims.extend(claim for claim in finding.claims if _quoted(claim, guesses))
            return plain
        return finding

    def _attempts(self) -> list[list[DatedStatement]]:
        """What held at that time. If that is silent, what was noted later, but never the events of other days."""
        then = self._of_that_time()
        later = [each for each in self._all if each not in then]
        if self._asked.is_past:  # A fact may be noted long after it happened. Several would be a log of their own days.
            later = [each for each in later if each.is_event and each.memory.kind == KIND_FACT and not each.own_period]
            later = later if len(later) == 1 and later[0].period.start >= self._asked.periods[0].start else []
        else:
            later = [each for each in later if not each.is_event and is_english(self._question)]
        return [then, then + later] if later else [then]

    def _of_that_time(self) -> list[DatedStatement]:
        periods = self._asked.periods
        return [each for each in self._all if not (periods and is_dated(each.memory)) or each.bears_on(periods)]

    def _sources_use_the_phrase(self) -> bool:
        """Then it is a word to search for, as in "the first aid kit" or "the budget for 2025"."""
        said = [phrase.casefold() for phrase in self._asked.phrases]
        years = [phrase[-4:] for phrase in said if phrase[-4:].isdecimal() and self._asked.periods]
        texts = (source.text.casefold() for source in self._sources)
        return any(word in text for text in texts for word in (*said, *years))

    async def _extract_from(self, statements: Sequence[DatedStatement]) -> Finding:
        step, assignment = self._step, self._assignment
        if hidden := {each.memory.id for each in self._all} - {each.memory.id for each in statements}:
            brief = Brief()
            brief.CopyFrom(step.brief)
            del brief.memories[:]
            brief.memories.extend(memory for memory in step.brief.memories if memory.id not in hidden)
            step = replace(step, brief=brief)
        if self._question != assignment.question:
            assignment = Assignment()
            assignment.CopyFrom(self._assignment)
            assignment.question = self._question
        return await ExtractiveEngine(self._agent).investigate(step, assignment)

    async def _timed(
        self, known: DatedStatement, statements: Sequence[DatedStatement]
    ) -> tuple[Timed, list[DatedStatement], list[DatedStatement]]:
        """The answers to show, those that surely answer, and all that answer. Empty when time plays no part."""
        asked, step = self._asked, self._step
        if asked.order != "latest" and asked.phrases[-1].casefold() in known.text.casefold():
            asked = replace(asked, order="latest")
        earlier_too = asked.order != "latest" or known.tells_of_change
        if asked.span and not known.is_event:  # An earlier event, such as a delivery, may have ended that state.
            statements = [each for each in self._all if each in statements or each.period.start < asked.span.end]
        found = await other_answers(self._question, known, statements, step.services.models, earlier_too=earlier_too)
        if not (found or (asked.periods and is_dated(known.memory))):
            return {}, [], []
        answers = [known, *(each.statement for each in found)]
        timed = in_time_order(self._question, asked, answers, time_in(step.brief.accepted_at))
        return timed, [each.statement for each in found if each.is_sure], answers

    async def _ordered(self, finding: Finding, known: DatedStatement, statements: Sequence[DatedStatement]) -> Finding:
        if self._assignment.disputed:
            return finding
        timed, _, answers = await self._timed(known, statements)
        if not timed:
            return finding
        leader, short, reader = next(iter(timed)), finding.short_answer, self._step.services.models.reader
        if [*timed.values()].count(TIMING_ASKED) > 1:
            short = ""
        elif len(answers) > 1 and not (short and short in leader.text and leader.text == known.text):
            replaced = known if known.text != leader.text else answers[1]
            can_read = reader and is_english(self._question) and is_english(leader.text)
            short = (
                await short_answer_in(leader, self._question, replaced, short, reader) if reader and can_read else ""
            )
        rest = [claim for claim in finding.claims if not _quoted(claim, answers)]
        if leader.text != known.text:  # What went on from the old answer is as old.
            rest = [claim for claim in rest if all(each.ref != known.memory.id for each in claim.evidence)]
        return _with(finding, [*_claims(timed), *rest], short)

    def _overruled(self, finding: Finding, quotes: Finding, *, quietly: bool = False) -> Finding:
        if not quietly:
            self._step.add_caveat(ANOTHER_TIME)
        finding = _with(finding, quotes.claims, quotes.short_answer)
        finding.by_model = False
        return finding


def _answering(finding: Finding, statements: Sequence[DatedStatement]) -> DatedStatement | None:
    """The statement that a finding's answer stands in, if that is a memory's."""
    holding = [claim for claim in finding.claims if finding.short_answer and finding.short_answer in claim.text]
    return next(iter(_cited([*holding, *finding.claims][:1], statements)), None)


def _cited(claims: Sequence[Claim], statements: Sequence[DatedStatement]) -> list[DatedStatement]:
    quotes = [(each.ref, each.quote.strip()) for claim in claims for each in claim.evidence if each.quote.strip()]
    return [
        each
        for ref, quote in quotes
        for each in statements
        if each.memory.id == ref and (quote in each.text or each.text in quote)
    ]


def _quoted(claim: Claim, statements: Collection[DatedStatement]) -> bool:
    return any(claim.text.strip() == each.text for each in statements)


def _claims(timed: Timed) -> list[Claim]:
    claims = []
    for each, timing in timed.items():
        claims.append(Claim(text=each.text, evidence=[Evidence(ref=each.memory.id, quote=each.text)], timing=timing))
        claims[-1].as_of.FromDatetime(each.as_of)
    return claims


def _with(finding: Finding, claims: Sequence[Claim], short_answer: str) -> Finding:
    changed = Finding()
    changed.CopyFrom(finding)
    del changed.claims[:]
    changed.claims.extend(claims)
    changed.short_answer = short_answer
    return changed
