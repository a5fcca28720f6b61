import os
import shlex
from pathlib import Path

import yaml

from tests.manual.pages import blocks
from tests.support.deployment import veche
from veche_pipeline.teams.config import TeamConfig
from veche_pipeline.teams.contract import Budget, Contract, Output, Readable
from veche_pipeline.teams.inputs.config import FactField, InputConfig
from veche_pipeline.teams.output import OutputField


def test_the_tutorial_does_what_it_says(tmp_path, dsn):
    settings = {"VECHE_DATA": str(tmp_path / "data"), "VECHE_POSTGRES": dsn, "COLUMNS": "160"}
    (tmp_path / "expenses").mkdir()
    commands = 0
    for block in blocks("docs/guides/tutorial.md"):
        if block.file:
            (tmp_path / block.file).write_text(block.text)
            continue
        command, *shown = block.text.splitlines()
        done = veche(*shlex.split(command.removeprefix("$ veche ")), cwd=tmp_path, env=os.environ | settings)
        assert done.returncode == 0, done.stdout + done.stderr
        assert not [line for line in shown if line not in done.stdout], done.stdout
        commands += 1
    assert commands == 5


def test_the_examples_of_team_yaml_are_valid():
    examples = [yaml.safe_load(block.text) for block in blocks("docs/reference/teams.md") if block.language == "yaml"]
    assert [TeamConfig.model_validate(each) for each in examples if each.keys() & TeamConfig.model_fields]


def test_the_reference_of_inputs_names_every_key_and_its_example_is_valid():
    page = "docs/reference/inputs.md"
    keys = [field.alias or name for section in (InputConfig, FactField) for name, field in section.model_fields.items()]
    assert not [key for key in keys if f"`{key}`" not in (Path(__file__).parents[3] / page).read_text()]
    assert [TeamConfig.model_validate(yaml.safe_load(block.text)) for block in blocks(page)]


def test_the_reference_names_every_key():
    sections = {"reads": Readable, "output": Output, "budget": Budget}
    keys = {*TeamConfig.model_fields, *OutputField.model_fields, *Contract.model_fields} - sections.keys()
    keys |= {f"{name}.{key}" for name, section in sections.items() for key in section.model_fields}
    reference = (Path(__file__).parents[3] / "docs/reference/teams.md").read_text()
    assert not [key for key in keys if f"`{key}`" not in reference]
