"""The review team's tools. They report in the vocabulary of its review.ttl, with what is wrong first."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from veche_pipeline.teams.bundled.review_inspectors.blind_spots import blind_spot
from veche_pipeline.teams.bundled.review_inspectors.http_calls import ExpressionTraits, HttpCalls
from veche_pipeline.teams.bundled.review_inspectors.names import LOADS_YAML, RUNS_BYTES, RUNS_TEXT, text
from veche_pipeline.teams.bundled.review_inspectors.sources import Line, SourceFile, source_files
from veche_pipeline.teams.bundled.review_inspectors.syntax import SECRET_MARKER, Module, arguments
from veche_pipeline.tools.definition import Observation, inspector, link, value
from veche_schemas.v1.rules_pb2 import Fact
from veche_schemas.v1.task_pb2 import Task

_LONGEST_QUOTE = 200
_CREDENTIALS = {
    "credentials": "an auth argument",
    "certificate": "a client certificate",
    "header": "a header",
    "parameter": "a query parameter",
}


class _Individuals:
    """Gives each thing an individual of its own. A shared one would lend one call's credentials to another."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._given: Counter[str] = Counter()

    def new(self, source: SourceFile, line: Line | None = None) -> str:
        path = re.sub(r"[^A-Za-z0-9]+", "_", source.path)[-80:].strip("_")
        name = f"{self._kind}_{path}" + (f"_{line.number}" if line else "")
        self._given[name] += 1
        return name if self._given[name] == 1 else f"{name}-{self._given[name]}"


def _at(source: SourceFile, line: Line, what: str, facts: Sequence[Fact]) -> Observation:
    return Observation(
        f"{source.path} line {line.number} {what}.", source.ref, line.text.strip()[:_LONGEST_QUOTE], facts
    )


def _report(topic: str, sources: Sequence[SourceFile], found: Sequence[Observation]) -> Iterator[Observation]:
    """Ties what was found to the change, and says that the check ran, so that a clean result is not a missing one."""
    if sources:
        yield from found
        things = dict.fromkeys(fact.subject for seen in found for fact in seen.facts if fact.subject != "change")
        contents = (link("change", "contains", thing) for thing in things)
        yield Observation(facts=[*contents, value("change", "checkedFor", topic)])


def _python_files(task: Task) -> list[SourceFile]:
    return [source for source in source_files(task) if source.is_python]


@inspector
def python_external_calls(task: Task) -> Iterator[Observation]:
    sources, individuals = _python_files(task), _Individuals("call")
    calls = [(source, call) for source in sources for call in HttpCalls(Module(source))]
    found = []
    for source, call in sorted(calls, key=lambda pair: -len(_weaknesses(pair[1].traits))):
        name, traits = individuals.new(source, call.line), call.traits
        facts = [
            link(name, "a", "ExternalCall"),
            value(name, "hasTimeout", traits.timeout),
            value(name, "verifiesCertificate", traits.verifies),
        ]
        if traits.credential:
            facts.append(link(name, "authenticatedBy", traits.credential))
        if traits.url:
            facts.append(value(name, "scheme", traits.url.partition(":")[0]))
        manner = " and ".join(_weaknesses(traits)) or f"authenticated by {_CREDENTIALS[traits.credential]}"
        found.append(_at(source, call.line, f"calls {call.name}, {manner}", facts))
    return _report("external calls", sources, found)


def _weaknesses(traits: ExpressionTraits) -> list[str]:
    checks = {
        "without authentication": not traits.credential,
        "over plain HTTP": traits.url.startswith("http:"),
        "with the certificate check off": not traits.verifies,
        "with no timeout": not traits.timeout,
    }
    return [weakness for weakness, present in checks.items() if present]


@inspector
def python_secrets(task: Task) -> Iterator[Observation]:
    """Intake has already put a typed marker in the place of each secret, in files of any language."""
    individuals = _Individuals("secret")
    found = [
        _at(source, line, f"holds a secret ({kind})", [link(individuals.new(source, line), "a", "Secret")])
        for source in source_files(task)
        for line, kind in _secrets(source)
    ]
    return _report("secrets", source_files(task) if found else _python_files(task), found)


def _secrets(source: SourceFile) -> Iterator[tuple[Line, str]]:
    marked = [line for line in source.added if SECRET_MARKER.search(line.text)]
    # In `connect(password=password)` the marker stands for a variable's name, which is no secret.
    nodes = (
        (hunk.line_of(node).number, node)
        for hunk in (Module(source).hunks if marked and source.is_python else ())
        for node, _ in hunk.walk()
    )
    variables = Counter(
        number for number, node in nodes if node.type == "identifier" and re.fullmatch(r"_secret_\w+_", text(node))
    )
    for line in marked:
        kinds = SECRET_MARKER.findall(line.text)
        if len(kinds) > variables[line.number] or not {"password", "token"}.issuperset(kinds):
            yield line, kinds[0]


@inspector
def python_unsafe_calls(task: Task) -> Iterator[Observation]:
    sources, individuals = _python_files(task), _Individuals("unsafe")
    found = []
    for source in sources:
        module = Module(source)
        for node, scopes, line in module.walk():
            if line and _is_unsafe(name := module.names.full_name(node.child_by_field_name("function"), scopes), node):
                facts = [link(individuals.new(source, line), "a", "UnsafeCall")]
                found.append(_at(source, line, f"hands {name} something that it will run", facts))
        if source.is_whole and module.hunks and not source.unread and (line := module.hunks[0].first_error()):
            facts = [link(individuals.new(source), "a", "UnreadableFile")]
            found.append(_at(source, line, "has a syntax error", facts))
    return _report("unsafe calls", sources, found)


def _is_unsafe(name: str, call: Node) -> bool:
    positional, keywords = arguments(call)
    if LOADS_YAML.fullmatch(name):
        return not any("Safe" in text(node) for node in (*positional[1:], *keywords.values()))
    shell = name.startswith("subprocess.") and text(keywords.get("shell")) not in ("", "False", "None", "0")
    if shell or RUNS_TEXT.fullmatch(name):
        code = positional[0] if positional else None
        return code is None or code.type != "string" or any(part.type == "interpolation" for part in code.children)
    return bool(RUNS_BYTES.fullmatch(name))


@inspector
def python_tests(task: Task) -> Iterator[Observation]:
    individuals = _Individuals("file")
    found = []
    for source in source_files(task):
        if why := blind_spot(source):
            facts = [link(individuals.new(source), "a", "UnexaminedFile")]
            found.append(Observation(f"{source.path} {why}.", facts=facts))
        elif not source.is_python:
            found.append(Observation(f"{source.path} was checked for secrets only."))
        if not source.is_python:
            continue
        added = [line.text for line in source.added if line.text.strip()]
        # Deleting tests is not testing.
        kind = "SourceFile" if not source.is_test else "TestFile" if added else None
        name = individuals.new(source)
        facts = [link("change", "a", "Diff" if source.from_diff else "Change"), link("change", "touches", name)]
        tests = sum(bool(re.match(r"\s*(?:async )?def test", line)) for line in added)
        verb = "The change touches" if source.from_diff else "The review covers"
        what = f"the test file {source.path} (tests added: {tests})" if source.is_test else source.path
        found.append(Observation(f"{verb} {what}.", facts=[*facts, link(name, "a", kind)] if kind else facts))
    return _report("tests", _python_files(task), found)


INSPECTORS = (python_external_calls, python_secrets, python_unsafe_calls, python_tests)
