from pathlib import Path

import pytest

from cib_bench.cli import main
from cib_bench.config.load import load_config
from cib_bench.config.records import POLICY_ARMS
from cib_bench.models.conversation import Conversation, ListedSkill, Shell
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.trials.conditions.family import STANDARD_WORDINGS
from cib_bench.trials.conditions.layout import USE_SKILL, helper_description
from tests.support.checks import SKILL, write_files
from tests.support.designs import ROOT

EXAMPLE = ROOT / "cib.example.yaml"


@pytest.mark.parametrize(("arguments", "path"), [([], "cib.yaml"), (["checks/new.yaml"], "checks/new.yaml")])
def test_init_writes_the_example(arguments, path):
    assert main(["init", *arguments]) == 0
    assert Path(path).read_bytes() == EXAMPLE.read_bytes(), "copy the example to cib_bench/check/starter.yaml"


def test_init_never_overwrites(capsys):
    Path("cib.yaml").write_bytes(b"mine")
    assert main(["init"]) == 2
    assert "already exists" in capsys.readouterr().err
    assert Path("cib.yaml").read_bytes() == b"mine"


@pytest.mark.parametrize("policy", ["keyword", "logic"])
def test_the_scripted_policies_route_the_example_as_it_asks(policy):
    config, warnings, *_ = load_config(EXAMPLE)
    assert not warnings
    wording = next(each for each in STANDARD_WORDINGS if each.arm == POLICY_ARMS[config.instruction.policy])
    description = helper_description(wording.rule(config.instruction.condition, USE_SKILL))
    skill = ListedSkill(name="kit", description=description, path="kit/SKILL.md")
    for name, prompt, required in config.cases.named():
        conversation = Conversation(prompt=prompt, instructions="", skills=(skill,), injected=(), results=())
        assert isinstance(POLICIES[policy](conversation), Shell) == required, name


@pytest.mark.parametrize("folder", ["skills/notes", "it's: #1 {ü}", "no", "a\u2028b"])
def test_a_skills_config_has_paths_relative_to_itself(folder):
    page = SKILL.replace("name: notes", "name: 'Café Notes: v2'")
    write_files({f"{folder}/SKILL.md": page, "evals.csv": "should_trigger,prompt\nyes,a\nno,b\n"})
    assert main(["init", "checks/new.yaml", "--skill", folder, "--cases", "evals.csv"]) == 0
    config, warnings, *_ = load_config(Path("checks/new.yaml"))
    assert (config.name, config.instruction.skill, config.cases.file) == (
        "cafe-notes-v2",
        f"../{folder}",
        "../evals.csv",
    )
    assert (len(config.cases.named()), warnings) == (2, [])


def test_placeholder_cases_are_told_now_and_at_every_check(capsys):
    write_files({"SKILL.md": SKILL})
    assert main(["init", "--skill", "."]) == 0
    assert "placeholders" in capsys.readouterr().out
    (warning,) = load_config(Path("cib.yaml")).warnings
    assert "the verdict means nothing" in warning.cause
    assert main(["init", "--skill", "."]) == 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--skill", "notes", "--cases", "bad.csv"], "bad.csv, line 2: should_trigger is 'maybe'"),
        (["--skill", "note"], "did you mean notes?"),
        (["--skill", "."], "it has no SKILL.md"),
        (["--cases", "bad.csv"], "--cases needs --skill"),
    ],
)
def test_nothing_is_written_from_bad_input(arguments, words, capsys):
    write_files({"notes/SKILL.md": SKILL, "bad.csv": "should_trigger,prompt\nmaybe,a\n"})
    assert main(["init", *arguments]) == 2
    assert words in capsys.readouterr().err
    assert not Path("cib.yaml").exists()
