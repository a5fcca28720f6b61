"""`veche reason`, run as users run it, on the example in the manual."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.manual.pages import blocks
from tests.ontology.writing import PREFIXES

MANUAL = [block.text for block in blocks("docs/reference/rules.md")]


@pytest.fixture
def reason(tmp_path):
    for name, text in zip(("shop.ttl", "shop.swrl", "asks.txt"), MANUAL, strict=False):
        (tmp_path / name).write_text(text, encoding="utf-8")

    def run(*words, asks=None, **environment):
        command = [Path(sys.executable).with_name("veche"), "reason", *words]
        return subprocess.run(
            command, cwd=tmp_path, input=asks, capture_output=True, encoding="utf-8", env=os.environ | environment
        )

    return run


def test_the_manuals_example_prints_what_it_says(reason):
    command, _, expected = MANUAL[3].partition("\n")
    done = reason(*command.split()[3:])
    assert (done.returncode, done.stdout.strip(), done.stderr) == (0, expected.strip(), "")


def test_a_bad_ask_names_its_line_and_the_others_are_answered(reason):
    done = reason(".", "--ask", "-", "--json", asks="\ufeffVip(ana)\r\n\r\n# skipped\r\nVipp(ana)\r\nVip(bob)")
    good, bad, unknown = map(json.loads, done.stdout.splitlines())
    assert done.returncode == 1
    assert (good["truth"], unknown["truth"]) == ("TRUTH_TRUE", "TRUTH_UNKNOWN")
    assert (bad["error"]["line"], bad["error"]["message"][-17:]) == (4, "did you mean Vip?")


def test_inconsistency_and_entailment_are_results(reason, tmp_path):
    (tmp_path / "more.ttl").write_text(PREFIXES + "@prefix : <http://example.org/shop#> . :ana a :Banned .")
    goal = json.loads(reason("shop.ttl", "--entails", "more.ttl", "--json").stdout)
    assert (goal["consistent"], goal["entailed"], goal["unproven"]) == (True, False, ["Banned(ana)"])
    done = reason("shop.ttl", "more.ttl", "--sentences")
    assert (done.returncode, done.stdout.split()[0]) == (0, "inconsistent")
    assert "The ontology states Banned(ana)." in done.stdout


def test_a_file_that_cannot_be_used_stops_the_start_with_its_name(reason):
    for name in ("missing.ttl", "asks.txt"):
        done = reason("shop.ttl", name)
        assert (done.returncode, done.stdout) == (2, "")
        assert name in done.stderr


def test_every_process_chooses_the_same_proofs(reason, tmp_path):
    links = " ".join(f":n{a} :near :n{b} ." for a in range(6) for b in range(6) if (a * 7 + b) % 3 == 1)
    (tmp_path / "web.ttl").write_text(f"{PREFIXES} :near a owl:TransitiveProperty , owl:SymmetricProperty . {links}")
    first, second = (
        reason("web.ttl", "--ask", "-", "--json", asks="near(?a, ?b)", PYTHONHASHSEED=seed) for seed in "12"
    )
    assert "Transitive: near" in first.stdout
    assert json.loads(first.stdout) == json.loads(second.stdout)
