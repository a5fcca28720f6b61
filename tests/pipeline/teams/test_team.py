import json

import jsonschema
import pytest
import yaml

from veche_pipeline.teams.checks import check_team, require_sound
from veche_pipeline.teams.config import TeamConfig
from veche_pipeline.teams.team import MOST_BYTES, Team, bundled_teams, load_team
from veche_schemas.errors import CannotStart, Failure

ONTOLOGY = """@prefix : <https://example.org/t#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
:Big a owl:Class . :size a owl:DatatypeProperty . :due a owl:DatatypeProperty ."""
RULES = "big: size(?x, ?n) ^ swrlb:greaterThan(?n, 9) -> Big(?x)"


def team_of(config="", **more):
    files = {"team.yaml": config, "t.ttl": ONTOLOGY, "t.swrl": RULES} | more
    return Team.from_files("t", {name: text.encode() for name, text in files.items()})


def test_a_folder_without_team_yaml_has_one_agent_for_each_role(tmp_path):
    assert [*load_team(tmp_path).config.roster] == ["planner", "specialist", "critic", "synthesis"]


def test_agents_of_a_role_come_by_rank_and_a_roles_name_implies_the_role():
    config = team_of("agents:\n  a:\n  b: {rank: 2}\n  critic: {objective: Doubt.}").config
    assert [agent.name for agent in config.agents_of("specialist")] == ["b", "a"]
    assert [agent.objective for agent in config.agents_of("critic")] == ["Doubt."]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("agents:\n  a:\n    budget:\n      token: 5", "team.yaml:4: agents.a.budget.token: .* Did you mean 'tokens'"),
        ("\n\ndeadline_seconds: soon", "team.yaml:3: deadline_seconds: Input should be a valid number"),
        ("agents:\n  a: {}\n  a: {}", "team.yaml:3:3: 'a' is given twice"),
        ("agents:\n\ta: {}", "team.yaml:2:1: .*indented with a tab"),
        ("---\nroute: team\n---", "team.yaml:3:1: expected a single document"),
        ("- a", "team.yaml:1: expected keys with values"),
        ("x: !!python/object/apply:os.getcwd []", "team.yaml:1:4: could not determine a constructor"),
        ("agents:\n  a:\n    tools: ask_rules", "team.yaml:3: agents.a.tools: expected a list"),
        ("agents:\n  a:\n    tools:\n    - ask_rules\n    - ask_rule", "team.yaml:5: .* Did you mean 'ask_rules'"),
        ("agents:\n  critic:\n    tools: [python_tests]", "team.yaml:3: .*only a specialist"),
        ("agents:\n  critic:\n    role: planner", "team.yaml:3: .*belongs to the default agent"),
        ("agents:\n  a:\n    output: {facts: [Bigg]}", "team.yaml:3: .* Did you mean 'Big'"),
        ("agents:\n  a:\n    budget: {cost: 1}", "team.yaml:3: .*`prices`"),
        ("agents:\n  a:\n    reads: {clearance: personal}", "team.yaml:3: .*above memory.clearance"),
        ("output:\n  x:\n    ask: sise(?task, ?value)", "team.yaml:3: output.x.ask: .*size"),
        ("output:\n  x:\n    ask: Big(?task)", r"team.yaml:2: output.x: the ask must bind \?value"),
        ("output:\n  x: {choices: [a], default: b}", "team.yaml:2: output.x: the default"),
        ("output:\n  x:\n    choices: [yes, no]", "team.yaml:3: .*quotes"),
        ("ROUTE: team", "team.yaml:1: .*Did you mean 'route'"),
        ("route: team\ndescription: a\x1b", "team.yaml:2: .*plain text"),
        ("x: " + "[" * 50 + "]" * 50, "team.yaml:1:53: nested more than 50 deep"),
        ("x: " + "[" * 5000, "team.yaml:1:.*nest"),
        ("x: &x [*x]", "team.yaml:1:8: more than 1,000,000 characters"),
        ("a0: &a0 {x: 1}" + "".join(f"\na{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}" for n in range(60)), "alias"),
        (yaml.safe_dump({"agents": {f"a{n}": {} for n in range(201)}}), "team.yaml:1: agents: .*at most 200"),
    ],
    ids=lambda value: value[:40],
)
def test_a_fault_names_its_file_and_line(config, message):
    with pytest.raises(CannotStart, match=message):
        _ = team_of(config).tools


def test_a_file_from_windows_means_the_same():
    config = "agents:\n  a:\n    objective: Prüfe alles.\n"
    assert team_of("\ufeff" + config.replace("\n", "\r\n")).config == team_of(config).config


def test_agents_can_share_settings_and_override_them():
    config = "agents:\n  a:\n    budget: &a {<<: {steps: 2, tokens: 500}, steps: 3}\n  b: {budget: {<<: *a}}"
    budget = team_of(config).config.roster["b"].budget
    assert (budget.steps, budget.tokens) == (3, 500)


@pytest.mark.parametrize(
    ("name", "meant"), [("team.yml", "team.yaml"), ("Team.yaml.txt", "team.yaml"), ("rules.swrl.txt", "rules.swrl")]
)
def test_a_misnamed_file_is_not_ignored(tmp_path, name, meant):
    (tmp_path / name).touch()
    with pytest.raises(CannotStart, match=f"Rename it to {meant}"):
        load_team(tmp_path)


def test_links_that_lead_round_in_a_circle_give_each_file_once(tmp_path):
    (tmp_path / "t.ttl").write_text(ONTOLOGY)
    for name in ("again", "and-again"):
        (tmp_path / name).symlink_to(tmp_path)
    assert [*load_team(tmp_path).files] == ["t.ttl"]


def test_a_team_past_its_size_is_refused_by_name(tmp_path):
    with (tmp_path / "huge.nt").open("wb") as file:
        file.truncate(MOST_BYTES + 1)
    with pytest.raises(CannotStart, match=r"huge\.nt: .*64 MiB"):
        load_team(tmp_path)


def test_a_copy_under_a_bundled_name_is_not_passed_over(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "support").mkdir()
    assert load_team("support").config.output
    (tmp_path / "support/team.yaml").write_text("description: Mine.")
    assert load_team("support").config.description == load_team("./support").config.description == "Mine."
    (tmp_path / "expenses").mkdir()
    (tmp_path / "expenses/t.ttl").write_text(ONTOLOGY)
    assert [*load_team("expenses").files] == ["t.ttl"]


def test_the_version_follows_the_rules_in_any_folder_and_nothing_else(tmp_path):
    (tmp_path / "t.ttl").write_text(ONTOLOGY)
    first = load_team(tmp_path).version
    for name in ("tasks.jsonl", ".git/old.swrl", "rules/t.swrl"):
        assert load_team(tmp_path).version == first
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(RULES)
    assert load_team(tmp_path).version != first


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def f(:", "tools.py:2:7"),
        ("import no_such_package", "tools.py:2: ModuleNotFoundError"),
        ("@tool\ndef f(x: int): ...", "tools.py:2: .*needs a docstring"),
        ("@tool\ndef f(x): 'Does.'", "tools.py:2: .*must give `x` a type"),
        ("@tool\ndef ask_rules(): 'Does.'", "name of a built-in tool"),
    ],
)
def test_a_fault_in_tools_py_stops_the_start(tmp_path, code, message):
    (tmp_path / "tools.py").write_text(f"from veche_pipeline.tools import tool\n{code}")
    with pytest.raises(CannotStart, match=message):
        load_team(tmp_path)


def test_a_stored_teams_code_runs_only_when_its_tool_is_needed_and_allowed(tmp_path, monkeypatch):
    ran = tmp_path / "ran"
    code = f"open({str(ran)!r}, 'w').close()\nfrom veche_pipeline.tools import tool\n@tool\ndef f(): 'Does.'"
    team = team_of("agents: {a: {tools: [f]}, b: {tools: [ask_rules, python_tests]}}", **{"tools.py": code})
    assert team.tools_of(team.config.roster["b"])
    monkeypatch.setenv("VECHE_TEAM_CODE", "false")
    with pytest.raises(Failure, match="VECHE_TEAM_CODE"):
        team.tools_of(team.config.roster["a"])
    assert not ran.exists()
    monkeypatch.delenv("VECHE_TEAM_CODE")
    assert team.tools_of(team.config.roster["a"])
    assert ran.exists()


@pytest.mark.parametrize("name", bundled_teams())
def test_a_bundled_team_tests_every_rule_and_meets_the_editors_schema(name):
    team = load_team(name)
    report = check_team(team, hermit=False)
    assert (report.errors, report.warnings) == ([], [])
    jsonschema.validate(yaml.safe_load(team.files["team.yaml"]), json.loads(json.dumps(TeamConfig.model_json_schema())))


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("given: size(a, 3)\n  expect:\n    Big(a): true", "rule-tests.yaml:4: .*expected true, but it is unknown"),
        ("given: size(a, 30)\n  expect:\n    Big(a): unknown", "rule-tests.yaml:4: .*it is true, by big"),
        ("given: size(a, 3)\n  expect: inconsistent", "rule-tests.yaml:3: .*the facts are consistent"),
        ("given: sise(a, 3)\n  expect: inconsistent", "rule-tests.yaml:2: .*size"),
        ("given: size(?a, 3)\n  expect: inconsistent", "rule-tests.yaml:2: .*plain facts"),
        ("expect:\n    Big(a): unknown\n    Bigg(a): unknown", "rule-tests.yaml:4: .*Big"),
        ("expect: {}", "rule-tests.yaml:1: .*expects nothing"),
    ],
)
def test_a_failing_rule_test_makes_a_team_unsound(test, message):
    with pytest.raises(CannotStart, match=message):
        require_sound(team_of(**{"rule-tests.yaml": f"one:\n  {test}"}))


def test_rule_tests_keep_the_types_of_their_values():
    asks = ['due(a, "2027-03-01"^^xsd:date)', "size(a, 0.1)", 'size(b, "7")', "size(c, true)"]
    tests = {"one": {"given": " ^ ".join(asks), "expect": dict.fromkeys(asks, True) | {"size(b, 7)": "unknown"}}}
    files = {"rule-tests.yaml": yaml.safe_dump(tests), "t.swrl": "late: due(?x, ?d) ^ Big(?x) -> size(?x, 0)"}
    report = check_team(team_of(**files), hermit=False)
    assert (report.errors, report.warnings) == ([], ["No test fires the rule late."])


def test_a_no_break_space_from_a_web_page_is_named_as_the_cause():
    with pytest.raises(CannotStart, match="no-break spaces"):
        Team.from_files("pasted", {"team.yaml": "route:\N{NO-BREAK SPACE}team\nmax_parts: 2".encode()})
