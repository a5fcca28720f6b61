"""Tries a team's inputs on the sample events in its folder."""

from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from veche_consumers.settings import read
from veche_ontology.language.vocabulary import Vocabulary
from veche_pipeline.formats.decoding import Decoded
from veche_pipeline.formats.event_files import read_events
from veche_pipeline.formats.registry import Registry
from veche_pipeline.formats.settings import RegistrySettings
from veche_pipeline.memory.changes.events import ChangeEvent
from veche_pipeline.memory.changes.reading import ChangeReader
from veche_pipeline.roles.validation import validate
from veche_pipeline.teams.checks import CheckReport
from veche_pipeline.teams.inputs.config import FactField
from veche_pipeline.teams.team import Team
from veche_pipeline.teams.yaml_file import nearest
from veche_schemas.errors import Failure, Invalid, Unavailable
from veche_schemas.files import files_under
from veche_schemas.v1.rules_pb2 import Fact

SAMPLES_FOLDER = "events"
MOST_SAMPLES = 1000

_MOST_ERRORS = 10


async def check_samples(team: Team, folder: Path, report: CheckReport) -> None:
    """The samples of the input `claims` are such as events/claims.jsonl and events/claims.approved.json."""
    by_input: dict[str, list[Path]] = {name: [] for name in team.inputs}
    for path in files_under(folder / SAMPLES_FOLDER) if team.inputs and (folder / SAMPLES_FOLDER).is_dir() else ():
        if (name := path.name.partition(".")[0]) in by_input:
            by_input[name].append(path)
        else:
            report.warnings.append(f"{path} is named after no input.{nearest(name, [*by_input])}")
    async with AsyncExitStack() as stack:
        if registry := Registry.configured(read(RegistrySettings)):
            stack.push_async_callback(registry.close)
        for name, paths in by_input.items():
            try:
                await _check_input(_Trial(team, name, registry), paths, report)
            except Unavailable as away:
                report.warnings.append(f"The samples of the input {name} were not tried. {away}")


class _Trial:
    def __init__(self, team: Team, name: str, registry: Registry | None) -> None:
        self.team, self.input, self._registry = team, team.inputs[name], registry
        self._rows = ChangeReader(team, name) if self.input.config.into == "memory" else None
        self._knowledge = team.ontology.knowledge()

    async def of_file(self, path: Path) -> AsyncIterator[tuple[int, Sequence[Fact] | Failure]]:
        tried = 0
        async for line, sample in read_events(path, self.input.decoder, self._registry):
            if (tried := tried + 1) > MOST_SAMPLES:
                return
            try:
                facts = await self._facts(sample)
                self._knowledge.decide(facts, [])
            except Failure as failure:
                yield line, failure
            else:
                yield line, facts

    async def _facts(self, sample: Decoded | Invalid) -> Sequence[Fact]:
        if isinstance(sample, Invalid):
            raise sample
        if not self._rows:
            validate(task := self.input.task(sample.event))
            return task.facts
        (change,) = await self._rows.read([ChangeEvent(sample, 0, SAMPLES_FOLDER)], self._registry)
        if change.error:
            raise change.error
        return change.memory.facts if change.memory else ()


async def _check_input(trial: _Trial, paths: Sequence[Path], report: CheckReport) -> None:
    name, vocabulary = trial.input.name, trial.team.ontology.vocabulary
    fitting, errors, stated = 0, list[str](), set[str]()
    for path in paths:
        async for line, found in trial.of_file(path):
            if isinstance(found, Failure):
                errors.append(f"{path}:{line}: {found}")
            else:
                fitting += 1
                stated.update(fact.predicate for fact in found)
    report.errors += errors[:_MOST_ERRORS]
    if not (fitting or errors):
        report.warnings.append(f"No sample tries the input {name}. Put a few events in {SAMPLES_FOLDER}/{name}.jsonl.")
        return
    report.notes.append(f"Sample events that fit the input {name}: {fitting:,} of {fitting + len(errors):,}.")
    given = {vocabulary.a_property(each).name for each in stated - {"a"}}
    for property_, path_ in () if errors else _never_given(trial.input.config.facts, given, vocabulary):
        report.warnings.append(f"No sample of the input {name} gives {property_}. Is its path, {path_}, misspelt?")


def _never_given(facts: Mapping[str, FactField], given: set[str], vocabulary: Vocabulary) -> Iterator[tuple[str, str]]:
    """A misspelt path is no error where it is optional, and its fact would be absent from every task."""
    for name, field in facts.items():
        if vocabulary.a_property(name).name in given:
            yield from _never_given(field.facts, given, vocabulary)
        else:
            yield name, field.path
