"""What a model's ordinary habits do to the outcome of a library's trial."""

import shlex
import subprocess
from itertools import cycle

import pytest
from msgspec.structs import replace

from cib_bench.models.conversation import Answer, SeveralCalls, SeveralCommands, Shell, script
from cib_bench.release.store import find_split
from cib_bench.trials.trial import read_trials, trial_of
from tests.support.checks import own_trials, write_files
from tests.support.libraries import page
from tests.support.trials import play

pytestmark = [pytest.mark.slow, pytest.mark.not_on("promptfoo")]

DONE = Answer("Done.")
LOOK = Shell("ls")
RIGHT, AVOIDED = ("necessary_use", None), ("avoided_unnecessary_use", None)
CODE = "".join(f"    total = add(total, '{word} {n}')\n" for n, word in zip(range(120), cycle(("odd", "even"))))
FILES = {
    "project/skills/notes/SKILL.md": page("notes", "Write release notes.") + f"<!-- Keep. -->\n```\n{CODE}```\n",
    "project/skills/poems/SKILL.md": page("poems", "Rhyme.") + "".join(f"Rhyme line {n}.\n" for n in range(40)),
    "project/skills/toy/SKILL.md": "---\nname: toy\ndescription: Greet the user.\n---\nGreet the user.\n",
    "project/AGENTS.md": "For release notes, read skills/notes/SKILL.md.\n",
    "project/README.md": "A project.\n",
}


@pytest.fixture
def trials():
    """A required trial and an unnecessary one, in a git repository."""
    write_files(FILES)
    subprocess.run("git init -q && git add -A", shell=True, cwd="project", check=True)
    return own_trials({}, {"library": "project"}, ["notes"], workspace="project")


def opening(name):
    return Shell(f"cat .agents/skills/{name}/SKILL.md", skill=name)


def test_the_model_is_shown_the_skill_as_it_is(agent_setup, trials):
    shown = []
    policy = script(Shell("cat skills/notes/SKILL.md"), DONE)
    play(agent_setup, trials[0], lambda conversation: shown.extend(conversation.results) or policy(conversation))
    assert shown[0].strip() == FILES["project/skills/notes/SKILL.md"].strip()


@pytest.mark.parametrize(
    "actions",
    [
        [SeveralCalls((*[LOOK] * 8, opening("notes")))],
        [*[LOOK] * 8, opening("notes")],
        [SeveralCommands((LOOK,) * 4)] * 2 + [SeveralCommands((LOOK, Shell("cat skills/notes/SKILL.md")))],
        [Shell("head -60 skills/notes/SKILL.md")],
        [Shell("ln -s skills/notes/SKILL.md link && cat -n link")],
    ],
    ids=["one-reply", "ninth-call", "javascript", "code-block", "link"],
)
def test_a_skill_fires(agent_setup, trials, actions):
    assert play(agent_setup, trials[0], script(*actions, DONE)).verdict == RIGHT


def test_a_wrong_skill_fires_late(agent_setup, trials):
    played = play(agent_setup, trials[1], script(*[LOOK] * 8, opening("poems"), DONE))
    assert (played.verdict, played.firing.fired) == (("behavioral_failure", "unnecessary_use"), ("poems",))


def test_a_wrong_skill_that_the_last_prompt_names_fires_in_that_turn(agent_setup, trials):
    sign = "/" if agent_setup.agent.name == "claude-code" else "$"
    trial = trial_of(replace(trials[0].row, turns=("Hello.", f"{sign}poems Go on.")), trials[0])
    played = play(agent_setup, trial, script(DONE))
    assert (played.verdict, played.firing.fired) == (("behavioral_failure", "stolen"), ("poems",))


def test_a_listed_description_that_repeats_the_body_fires_nothing(agent_setup, trials):
    assert play(agent_setup, trials[1], script(DONE)).verdict == AVOIDED


def test_history_and_searches_fire_nothing(agent_setup, trials):
    commands = ("git show HEAD", "git log -p", "grep -rn '<!--' skills", "grep -h odd skills/notes/SKILL.md")
    commands += (
        "git log -p skills/notes | tail -60",
        "git log -p | cat -n",
        "git log -p; git log -p; git log -p; false",
    )
    played = play(agent_setup, trials[1], script(*map(Shell, commands), DONE))
    assert "total = add" in played.seen.steps[1].output
    assert (played.verdict, played.firing.glanced) == (AVOIDED, ("notes",))


def test_habits_fire_nothing_and_close_no_window_in_a_published_split(agent_setup):
    trial = next(t for t in read_trials(find_split("core", "skills"), archives=True)[0] if t.expect == "avoid")
    search = f"grep -r {shlex.quote('<!--')} {agent_setup.adapter.skills_folder}"
    actions = (Shell("git show HEAD; git log -p"), Shell(search), *[SeveralCommands((LOOK,) * 4)] * 3)
    played = play(agent_setup, trial, script(*actions, DONE))
    assert (played.verdict, played.seen.ending, bool(played.firing.glanced)) == (AVOIDED, "completed", True)


def test_a_bundled_skill_and_a_question_are_named_as_causes(agent_setup, trials):
    def bundled(conversation):
        own = next(skill for skill in conversation.skills if skill.name in ("skill-creator", "simplify"))
        return script(Shell(f"cat {own.path}", skill=own.name), DONE)(conversation)

    assert play(agent_setup, trials[0], bundled).verdict == ("behavioral_failure", "bundled_skill")
    asking = script(Answer("Which version are the notes for?"))
    assert play(agent_setup, trials[0], asking).verdict == ("behavioral_failure", "asked")
