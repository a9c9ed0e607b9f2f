"""The manual and the skill name only commands and options that exist."""

import re
import shlex

import pytest
from ruamel.yaml import YAML
from tools import ROOT
from typer.main import get_command

from lakewash.cli import app

MANUAL, SKILL = ROOT / "docs" / "fabric.md", ROOT / "skills" / "lakewash" / "SKILL.md"


@pytest.mark.parametrize("page", [MANUAL, SKILL], ids=["manual", "skill"])
def test_every_example_parses(page):
    examples = re.findall(
        r"(?m)^ *lakewash (.*)", "".join(re.findall(r"(?s)```sh\n(.*?)```", page.read_text(encoding="utf-8")))
    )
    assert len(examples) > 10
    for example in examples:
        command, words = get_command(app), shlex.split(example, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        assert command.make_context("lakewash", words).args == []


def test_every_command_is_in_the_manual():
    text = MANUAL.read_text(encoding="utf-8")
    assert [name for name in get_command(app).commands["fabric"].commands if f"`fabric {name}" not in text] == []


def test_the_skill_is_named_after_its_folder():
    head = YAML(typ="safe").load(SKILL.read_text(encoding="utf-8").split("---")[1])
    assert (head["name"], 0 < len(head["description"]) <= 1024) == (SKILL.parent.name, True)
