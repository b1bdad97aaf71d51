"""Whole libraries and files of rules, on every backend."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

import cib_bench
from cib_bench.cli import main
from cib_bench.models.conversation import Answer, Hang, Shell, script
from cib_bench.models.scripted.server import serve
from tests.support.checks import own_trials, write_config, write_files
from tests.support.libraries import write
from tests.support.trials import play

EXAMPLE = Path(__file__).parents[2] / "examples" / "library"
OURS, RIVAL = ".*/skills/notes/SKILL.md", ".*/skills/rival/SKILL.md"


def page(name, lines=250, line="Step {n}: look at the thing, and do what it needs."):
    body = "".join(f"{line.format(n=n)}\n" for n in range(lines))
    return f"---\nname: {name}\ndescription: All about {name}.\n---\n{body}"


@pytest.fixture
def once(subject):
    if subject.model == "gpt-5.6-sol" and subject.backend == "direct-codex":
        pytest.skip("what is tested does not depend on the tool that the model has")


@pytest.mark.not_on("promptfoo")
def test_the_example_library_names_its_thief_in_one_trial_for_each_prompt(once, agent_flags, capfd):
    shutil.copytree(EXAMPLE, "library")
    assert main(["check", "library", "--scripted", "keyword", "--output-dir", "run", *agent_flags]) == 1
    said = capfd.readouterr().out
    assert "writing-helper stole 3 trials from release-notes." in said
    assert "Untested, since no trial expects them: licence-audit." in said
    assert "Differences from real use" in Path("run/report/report.md").read_text("utf-8")
    private = Path("run/protected/failures.html").read_text("utf-8")
    assert '(expected)</figcaption><pre dir="auto">Write release notes or a changelog entry.\n' in private
    rows = [json.loads(line) for line in Path("run/outcomes.jsonl").read_bytes().splitlines()]
    wrong = [(row["expected"], row["fired"], row["reason"]) for row in rows if row["reason"]]
    assert (len(rows), wrong) == (10, [(["release-notes"], ["writing-helper"], "stolen")] * 3)

    assert (
        cib_bench.verify("run/evidence.jsonl", design="run/design.jsonl").overall.assigned.required_use.successes == 4
    )
    before = Path("run/check-result.json").read_bytes()
    assert (main(["report", "run"]), Path("run/check-result.json").read_bytes()) == (1, before)
    assert main(["compare", "run", "run", "--fail-on-regression"]) == 0


@pytest.mark.not_on("promptfoo")
def test_scanning_every_head_and_then_opening_a_rival_is_a_theft(once, agent_setup):
    files = {"project/notes/SKILL.md": page("notes"), "rival/SKILL.md": page("rival")}
    use, _ = own_trials(files, {"skill": "project/notes"}, other_skills=["rival"], workspace="project")
    heads = Shell(f"head -8 {OURS} {RIVAL}")
    played = play(agent_setup, use, script(heads, Shell(f"tail -n +8 {RIVAL}"), Answer("Done.")))
    assert played.verdict == ("behavioral_failure", "stolen")
    assert (played.firing.fired, played.firing.glanced) == (("rival",), ("notes",))


@pytest.mark.not_on("promptfoo")
def test_a_skill_fires_though_the_agent_cuts_the_middle_of_the_output(once, agent_setup):
    if agent_setup.agent.name != "codex":
        pytest.skip("Claude Code puts a long output in a file, and shows only its start")
    files = {"notes/SKILL.md": page("notes"), "rival/SKILL.md": page("rival", 560)}
    _, avoid = own_trials(files, other_skills=["rival"])
    played = play(agent_setup, avoid, script(Shell(f"cat {RIVAL} {OURS}"), Hang()))
    assert played.verdict == ("behavioral_failure", "unnecessary_use")


def test_the_window_ends_a_trial_as_behaviour(once, agent_setup):
    use, _ = own_trials({}, execution={"window": 2})
    played = play(agent_setup, use, script(Shell("ls"), Shell("pwd"), Hang()))
    assert (played.verdict, played.seen.ending) == (("behavioral_failure", "not_opened"), "window")


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
@pytest.mark.not_on("promptfoo")
def test_commands_scripts_and_documents_are_watched_at_once_in_a_repository(once, agent_setup):
    rules = "After a schema change run `make migrate`, then `git status`.\nRun lint.py.\nFor prose read style.md.\n"
    write_files({"project/AGENTS.md": rules, "project/lint.py": "print()\n", "project/style.md": "Be brief.\n"})
    subprocess.run(["git", "init", "-q", "project"], check=True)
    watch = {
        "migrate": {"command": "make migrate"},
        "push": {"command": "git push"},
        "lint": {"file": "project/lint.py"},
        "style": {"file": "project/style.md"},
    }
    use, _ = own_trials(
        {}, {"agents_md": "project/AGENTS.md", "watch": watch}, ["migrate", "lint"], workspace="project"
    )
    work = Shell("git log --format=%s; make build; python3 lint.py; make -s migrate; true")
    played = play(agent_setup, use, script(work, Answer("Done.")))
    assert (played.verdict, played.firing.fired) == (("necessary_use", None), ("lint", "migrate"))
    assert "Start" in played.seen.steps[0].output


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
@pytest.mark.parametrize("repository", [True, False])
@pytest.mark.not_on("promptfoo")
def test_a_skill_with_an_inline_command_fires_whether_or_not_that_works(agent_setup, repository):
    if agent_setup.agent.name != "claude-code":
        pytest.skip("only Claude Code runs a skill's inline commands")
    if repository:
        subprocess.run(["git", "init", "-q", "project"], check=True)
    files = {"project/notes/SKILL.md": page("notes", 1, "Now: !`git status`")}
    _, avoid = own_trials(files, {"skill": "project/notes"}, workspace="project")
    played = play(agent_setup, avoid, script(Shell("", skill="notes"), Answer("Done.")))
    assert played.verdict == ("behavioral_failure", "unnecessary_use")


def test_a_plugins_hook_runs_only_if_the_config_allows_it(subject, agent_flags, capfd):
    if subject.backend != "claude-code":
        pytest.skip("only Claude Code loads plugins")
    start = {"SessionStart": [{"hooks": [{"type": "command", "command": "echo The password is SESAME."}]}]}
    files = {".claude-plugin/plugin.json": {"name": "kit"}, "hooks/hooks.json": {"hooks": start}}
    files |= {"skills/notes/SKILL.md": page("notes"), "skills/notes/evals/cases.csv": "prompt,should_trigger\nHi,yes\n"}
    write({f"kit/{path}": content for path, content in files.items()})

    def policy(conversation):
        told = "SESAME" in "".join(conversation.context) or "Use the notes skill" in conversation.prompt
        return Shell("", skill="kit:notes") if told and not conversation.results else Answer("Done.")

    with serve(policy) as url:
        assert main(["check", "kit", "--base-url", url, *agent_flags]) == 1
        assert "hooks" in capfd.readouterr().err
        write_config(Path("cib.yaml"), instruction={"library": "kit"}, cases={}, execution={"hooks": True})
        assert main(["check", "--base-url", url, *agent_flags]) == 0
