"""Which tasks can be followed, and what the follower inherits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from veche_pipeline.core.names import DEFAULT_NAME
from veche_pipeline.evidence.sources import SourceText
from veche_pipeline.ledger.tasks import Tasks
from veche_pipeline.roles.following.joining import OwnDocuments, join
from veche_pipeline.roles.rules.deciding import subject_of
from veche_pipeline.roles.validation import validate
from veche_pipeline.teams.team import Team
from veche_pipeline.text import terms
from veche_schemas.enums import short_name
from veche_schemas.errors import Invalid
from veche_schemas.v1.envelope_pb2 import Brief, Inheritance
from veche_schemas.v1.error_pb2 import ERROR_CODE_INTERNAL
from veche_schemas.v1.memory_pb2 import SOURCE_OPERATOR
from veche_schemas.v1.result_pb2 import (
    BASIS_QUOTED,
    RESOLUTION_OPEN,
    RESOLUTION_RULING,
    STATUS_ESCALATED,
    Claim,
    Conflict,
    Evidence,
    Result,
)
from veche_schemas.v1.task_pb2 import Document, Task

_SENTENCES_OF_A_RULING = 5


class EarlierTask(NamedTuple):
    brief: Brief
    result: Result | None  # None while it runs.
    followed_by: str | None = None


@dataclass(frozen=True)
class Case:
    task: Task  # The follower with all that it inherits. Its own secrets are not yet redacted.
    earlier: Brief
    subject: str
    disputes: Sequence[Conflict]
    documents: OwnDocuments

    def inheritance(self, redacted: Task) -> Inheritance:
        """An operator's new documents rule on every conflict that was left open. So does repeating one side alone."""
        rulings = [ruled for ruled in self.earlier.inheritance.rulings if self._is_at_issue(ruled, redacted)]
        operators = {each.id: each for each in redacted.documents if each.source == SOURCE_OPERATOR}
        new, singled_out = ([operators[name] for name in names if name in operators] for names in self.documents)
        for dispute in (each for each in self.disputes if self._is_at_issue(each, redacted)):
            deciding = new or _taking_one_side(singled_out, dispute)
            if evidence := [quote for document in deciding for quote in _ruling_in(document, dispute)]:
                ruling = Claim(text=" ".join(each.quote for each in evidence), evidence=evidence, basis=BASIS_QUOTED)
                rulings.append(Conflict(claims=[ruling, *dispute.claims], resolution=RESOLUTION_RULING))
        return Inheritance(subject=self.subject, rulings=rulings)

    def _is_at_issue(self, conflict: Conflict, task: Task) -> bool:
        """A ruling becomes the answer, so it lapses when the follower asks about something else."""
        if task.question == self.earlier.task.question:
            return True
        disputed = terms(" ".join(claim.text for claim in conflict.claims), unigrams=True)
        asked = set(terms(task.question, unigrams=True))
        return 2 * len(asked.intersection(disputed)) >= len(asked)


async def followed_in(tasks: Tasks, follower: Task) -> EarlierTask | None:
    stored = await tasks.find(follower.tenant, follower.follows)
    if stored is None:
        return None
    result = None if stored.result is None else Result.FromString(stored.result)
    return EarlierTask(stored.brief, result, stored.followed_by)


def team_named_by(task: Task, followed: EarlierTask | None) -> str:
    """A case stays with its team, since its facts are in that team's words. Raises Invalid if a follower differs."""
    if followed is None or not followed.brief.HasField("task"):
        return task.team
    own = followed.brief.team or DEFAULT_NAME
    if task.team not in ("", own):
        raise Invalid(f"the task that this one follows belongs to the team {own}. Leave it out.", field="team")
    return own


def case_of(follower: Task, stored: EarlierTask | None, team: Team) -> Case:
    """Raises Invalid unless the case is open to this task. The ledger checks that again as it stores the follower."""
    if stored is None:
        raise Invalid("names no task of this tenant. It never arrived, or retention has removed it.", field="follows")
    result, earlier = _open_result(stored, follower), stored.brief
    for field in ("user", "project", "session"):
        if getattr(follower, field) not in ("", getattr(earlier.task, field)):
            raise Invalid("differs from that of the task that this one follows. Leave it out.", field=field)
    joined = join(earlier.task, follower, subject_of(earlier, team), team.ontology)
    validate(joined.task)
    disputes = [conflict for conflict in result.conflicts if conflict.resolution == RESOLUTION_OPEN]
    return Case(joined.task, earlier, joined.subject, disputes, joined.documents)


def _open_result(stored: EarlierTask, follower: Task) -> Result:
    if stored.result is None:
        raise Invalid("names a task that is still running. Wait until it is escalated.", field="follows")
    result, earlier = stored.result, stored.brief.task
    # A task that a fault of ours has ended is run again by following it.
    crashed = result.error.code == ERROR_CODE_INTERNAL and not earlier.follows
    if result.status != STATUS_ESCALATED and not crashed:
        advice = f" It followed {earlier.follows}." if earlier.follows else ""
        status = short_name(result, "status")
        raise Invalid(f"names a task that ended as {status}, and not as escalated.{advice}", field="follows")
    if stored.followed_by not in (None, follower.id):
        raise Invalid(f"names a task that {stored.followed_by} already follows.", field="follows")
    return result


def _taking_one_side(documents: Sequence[Document], dispute: Conflict) -> list[Document]:
    sides = ({evidence.ref for evidence in claim.evidence} for claim in dispute.claims)
    taken = [own for refs in sides if (own := [document for document in documents if document.id in refs])]
    return taken[0] if len(taken) == 1 else []


def _ruling_in(document: Document, dispute: Conflict) -> Iterator[Evidence]:
    """A short document is the ruling, whole. Of a long one, it is the sentences nearest to the dispute."""
    source = SourceText(document.id, document.title, document.text)
    positions = [*range(len(source.sentences))]
    if len(positions) > _SENTENCES_OF_A_RULING:
        disputed = set(terms(" ".join(claim.text for claim in dispute.claims), unigrams=True))
        shared = [len(disputed.intersection(own)) for own in source.sentence_terms]
        most = max(shared)
        positions = [at for at in positions if 2 * shared[at] >= most]
        positions = sorted(sorted(positions, key=lambda at: -shared[at])[:_SENTENCES_OF_A_RULING])
    return (Evidence(ref=source.ref, quote=source.sentences[at], location=source.location(at)) for at in positions)
