import json
import re
from dataclasses import replace

import msgspec
import pytest

from cib_bench.agents.adapter import Desk
from cib_bench.agents.codex import adapter
from cib_bench.agents.codex.config import home_of_codex
from cib_bench.formats.design import File
from cib_bench.models import responses
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.system.folders import fresh_folder
from cib_bench.trials.tokens import text
from tests.support.designs import pick
from tests.support.trials import play, run_and_report


def skill(name):
    page = f"---\nname: {name}\ndescription: Use this for {name}.\n---\nThe page of {name}.\n"
    return File(role="skill", path=f"{name}/SKILL.md", parts=(text(page),))


def given_to_the_model(agent_setup, row, monkeypatch):
    """The first request, less the names and times that differ between any two trials."""
    requests, read = [], responses.read_request
    with monkeypatch.context() as patch:
        patch.setattr(responses, "read_request", lambda request: requests.append(request) or read(request))
        play(agent_setup, row, POLICIES["never"])
    given = json.dumps([requests[0].get(key) for key in ("instructions", "tools", "input")], indent=1)
    return re.sub(r'\.x7d/w\w{8}|codex-arg0\w+|[0-9a-f]{8}-[0-9a-f-]{27}|"create_time": [\d.]+', "", given)


@pytest.mark.usefixtures("needs_sandbox")
def test_the_model_is_sent_the_same_as_when_codex_searches_the_project(any_agent_setup, monkeypatch):
    agent_setup = replace(any_agent_setup, settings=replace(any_agent_setup.settings, model="gpt-5.6-sol"))
    files = (skill("zips"), skill("buttons"), File(role="instructions", path="AGENTS.md", parts=(text("Be brief."),)))
    row = msgspec.structs.replace(pick(placement="skill_body"), prompt="Use $zips now.", files=files)
    quick = given_to_the_model(agent_setup, row, monkeypatch)
    monkeypatch.setattr(adapter, "home_of_codex", lambda folder, desk: folder.home)
    assert quick == given_to_the_model(agent_setup, row, monkeypatch)
    assert [quick.count(part) for part in ("Use this for buttons.", "The page of zips.", "Be brief.")] == [1, 1, 1]


def test_commands_keep_a_home_apart_from_the_workspace(any_agent_setup):
    played = play(any_agent_setup, pick(placement="skill_body"), run_and_report('echo "[${HOME##*/}]"'))
    assert "[home]" in played.seen.answer


@pytest.mark.parametrize("obstacle", [None, "writable", "project/.gitconfig", "../.claude-plugin"])
def test_the_workspace_is_home_only_where_that_changes_nothing(tmp_path, obstacle):
    with fresh_folder(tmp_path) as folder:
        (folder.workspace / ".agents").mkdir()
        if obstacle and "/" in obstacle:
            (folder.root / obstacle).touch()
        home = home_of_codex(folder, Desk(writable=obstacle == "writable"))
    assert home == (folder.home if obstacle else folder.workspace)
