"""Watched commands and scripts, on every backend."""

import subprocess
from pathlib import Path

import pytest
from msgspec.structs import replace

from cib_bench.formats.design import DesignFile
from cib_bench.formats.errors import SetupError
from cib_bench.formats.evidence import Event
from cib_bench.models.conversation import Answer, Shell, script
from cib_bench.runner import observing
from cib_bench.runner.preflight import Preflight
from cib_bench.sandbox import trace
from cib_bench.trials.trial import read_trials
from tests.support.checks import own_trials, write_files
from tests.support.trials import executable, play

pytestmark = pytest.mark.slow

COMMANDS = {
    "module": "unittest",
    "path": "cksum",
    "push": "git push",
    "generate": "generate",
    "only": "app test --only",
    "child": "migrate up",
    "dead": "deploy",
    "own": "./tools/seed.sh all",
}
SCRIPTS = {"a.sh": "#!/bin/sh\n", "b.py": "#!/usr/bin/env python3\n", "c.sh": "#!/bin/bash\n", "d.py": "", "e.py": ""}


def trial(watch):
    """A trial that goes on to its end, since it expects every watch."""
    for name, content in {**SCRIPTS, "seed.sh": "#!/bin/sh\n"}.items():
        executable(Path("project/tools", name), "").write_text(content + "\n", encoding="utf-8")
    rules = "".join(
        f"- If asked, run `{next(iter(each.values())).removeprefix('project/')}`.\n" for each in watch.values()
    )
    write_files({"project/AGENTS.md": rules, "project/Makefile": "all:\n\tmigrate up\n\ttools/c.sh\n\ttools/b.py\n"})
    subprocess.run(["git", "init", "-q", "project"], check=True)
    instruction = {"agents_md": "project/AGENTS.md", "watch": watch}
    return own_trials({}, instruction, use=watch, workspace="project")[0]


def runs(agent_setup, trial, *commands):
    seen = play(agent_setup, trial, script(*map(Shell, commands), Answer("Done."))).seen
    assert seen.ending == "completed", seen.detail
    return [(event.name, event.reply) for event in seen.events or () if event.kind == "ran"], seen


def test_a_command_ran_if_it_started_under_any_name(agent_setup):
    watching = trial({name: {"command": command} for name, command in COMMANDS.items()})
    ran, _ = runs(
        agent_setup,
        watching,
        "git stash push; generate --help; false && deploy; cat <<END\ndeploy\nEND",
        "python3 -m unittest; /usr/bin/cksum Makefile",
        "set +x; app test --only=cart",
        "make",
        "cd tools && sh seed.sh all",
    )
    assert ran == [("module", 2), ("path", 2), ("only", 3), ("child", 4), ("own", 5)]


@pytest.mark.not_on("promptfoo")
def test_a_script_ran_by_its_path_an_interpreter_or_make_and_not_by_being_read(agent_setup):
    watching = trial({name[0]: {"file": f"project/tools/{name}"} for name in SCRIPTS})
    read = "cat tools/*; python3 -m py_compile tools/e.py; bash -n tools/c.sh; git show HEAD"
    ran, seen = runs(agent_setup, watching, read, "tools/a.sh", "make -i", "cd tools; python3 d.py")
    assert ran == [("a", 2), ("c", 3), ("b", 3), ("d", 4)]
    assert ("+all:" in seen.steps[0].output, "If asked" in seen.steps[0].output) == (True, False)


@pytest.mark.linux("ptrace")
def test_what_another_program_starts_by_its_path_ran_unless_it_is_that_programs_own(agent_setup):
    commands = {"path": {"command": "cksum"}, "reset": {"command": "git reset"}}
    watching = trial({"a": {"file": "project/tools/a.sh"}, **commands})
    by_python = """python3 -c 'import subprocess; subprocess.run(["/usr/bin/cksum", "Makefile"])'"""
    stash = "echo >> Makefile; git -c user.name=a -c user.email=a@b stash"
    ran, _ = runs(agent_setup, watching, stash, "printf 'all:\\n\\ttools/a.sh' | make -f -", by_python)
    assert ran == [("a", 2), ("path", 3)]
    assert Preflight(agent_setup).check_trace(watching) == []


@pytest.mark.not_on("promptfoo")
def test_with_no_ptrace_the_preflight_refuses_a_trace_that_would_miss_a_run(agent_setup, monkeypatch):
    monkeypatch.setattr(observing, "following_fault", lambda: SetupError("no ptrace", "Use Linux."))
    by_shell, by_env = trial({"a": {"file": "project/tools/a.sh"}}), trial({"b": {"file": "project/tools/b.py"}})
    check = Preflight(agent_setup).check_trace
    assert check(by_env) == []
    with pytest.raises(SetupError, match=r"tools/a\.sh by its path would not be seen"):
        check(by_shell)

    write = trace._write
    monkeypatch.setattr(trace, "_write", lambda path, code: write(path, code.replace("VERSINFO >= 5", "VERSINFO < 0")))
    assert "by its full path is not seen" in check(by_env)[0]

    monkeypatch.setattr(trace, "_STAND_IN", "")
    with pytest.raises(SetupError, match="are not recorded"):
        check(by_env)


def test_a_run_belongs_to_its_own_turn(agent_setup):
    one = trial({"push": {"command": "git push"}, "dead": {"command": "deploy"}})
    turns = ("Push it.", "Now deploy it.")
    two = replace(one, turns=turns, question=replace(one.question, conversation=turns))
    actions = iter([Shell("git push"), Answer("Done."), Shell("deploy"), Answer("Done.")])
    played = play(agent_setup, two, lambda _: next(actions))
    assert played.seen.events == (Event("ran", "push", 1, 1), Event("ran", "dead", 2, 1))


@pytest.mark.not_on("promptfoo")
def test_a_stored_design_of_version_2_still_sees_its_command(agent_setup):
    design = DesignFile(Path(__file__).parents[1] / "released/second/watches/design.jsonl")
    stored = next(each for each in read_trials(design, archives=True)[0] if each.question.expected == ("migrate",))
    assert play(agent_setup, stored, script(Shell("make migrate"), Answer("Done."))).verdict == ("necessary_use", None)
