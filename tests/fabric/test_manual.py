"""The manual has every command, and the skill is well formed."""

from ruamel.yaml import YAML
from tools import ROOT
from typer.main import get_command

from lakewash.cli import app

MANUAL, SKILL = ROOT / "docs" / "fabric.md", ROOT / "skills" / "lakewash" / "SKILL.md"


def test_every_command_is_in_the_manual():
    text = MANUAL.read_text(encoding="utf-8")
    assert [name for name in get_command(app).commands["fabric"].commands if f"`fabric {name}" not in text] == []


def test_the_skill_is_named_after_its_folder():
    head = YAML(typ="safe").load(SKILL.read_text(encoding="utf-8").split("---")[1])
    assert (head["name"], 0 < len(head["description"]) <= 1024) == (SKILL.parent.name, True)
