from pathlib import Path

import pytest

from cib_bench.agents.scripted.conversation import Conversation, ListedSkill, Shell
from cib_bench.agents.scripted.policies import POLICIES
from cib_bench.check.load import load_config
from cib_bench.cli import main
from cib_bench.formats.config import POLICY_ARMS
from cib_bench.suites.routing.layout import USE_SKILL, helper_description
from cib_bench.suites.routing.wordings import STANDARD_WORDINGS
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
