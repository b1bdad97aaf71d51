"""What counts as firing, in a check of a user's own files."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from cib_bench.agents import adapter_type
from cib_bench.agents.reader import Reading
from cib_bench.check.design import check_design
from cib_bench.config.load import load_config
from cib_bench.formats.evidence import Event, Observation, Step, Transcript
from cib_bench.runner.layout import placed_files
from cib_bench.runner.observing import with_events
from cib_bench.runner.redact import redact
from cib_bench.trials.score import early_ending, required_texts, score
from cib_bench.trials.tokens import derive_tokens
from cib_bench.trials.trial import Window, trial_of
from tests.support.checks import own_trials, write_files
from tests.support.libraries import write

TOKENS = derive_tokens(b"k" * 32, "design", "trial")
HEAD = "---\nname: {0}\ndescription: All about {0}.\n---\n"
PROSE = "".join(f"## Part {n}\n\nDo thing {n} for {{0}}.\nThen the next.\n\n- One\n- Two\n\n" for n in range(30))
NO_LOGS = Transcript(
    format="cib-transcript/1", logs={}, exit_code=0, receipt="", local_paths={}, started_at="", seconds=0
)
NAMES = ("notes", "rival", "third-one")


@pytest.fixture
def library():
    files = {f"lib/{name}/SKILL.md": (HEAD + PROSE).format(name) for name in NAMES}
    files["lib/rival/SKILL.md"] += "Then use third-one. Take notes.\n"
    return own_trials(files, {"library": "lib"}, ["notes"], workspace="lib")


def scored(trial, *steps, ending="completed", delivered=None, events=(), window=None, **row):
    """A step is the name of a skill that is read whole, a function of the workspace's files, or a `Step`."""
    trial = trial_of(replace(trial.row, **row), trial)
    files = {file.path: file.content.decode() for file in placed_files(adapter_type("direct-codex"), trial, TOKENS)}

    def step(given):
        if isinstance(given, Step):
            return given
        output = given(files) if callable(given) else files.get(f".agents/skills/{given}/SKILL.md", "")
        return Step(tool="shell", input="", output=output, seen=True)

    listing = "".join(f"- {name}: All about {name}.\n" for name in NAMES)
    seen = Observation(
        session="s",
        ending=ending,
        delivered=(listing if delivered is None else delivered, *trial.turns),
        steps=tuple(map(step, steps)),
        receipt="",
        answer=None,
        events=events,
    )
    seen = with_events(adapter_type("direct-codex"), NO_LOGS, Reading(seen), trial)
    question = replace(trial.question, window=window or trial.question.window)
    found = score(question, TOKENS, seen)
    assert score(question, TOKENS, redact(seen, TOKENS, required_texts(question, seen.delivered), {})) == found
    return found.reason or found.outcome, found.firing, early_ending(question, TOKENS, seen)


def lines_of(name, pick):
    return lambda files: "\n".join(pick(files[f".agents/skills/{name}/SKILL.md"].splitlines()))


@pytest.mark.parametrize(
    ("steps", "result", "fired"),
    [
        (["notes"], "necessary_use", ["notes"]),
        ([], "not_opened", []),
        (["rival"], "stolen", ["rival"]),
        (["rival", "notes"], "extra", ["rival", "notes"]),
        (["notes", "ls", "rival"], "extra", ["notes", "rival"]),
        (["notes", "ls", "ls", "rival"], "necessary_use", ["notes"]),
        (["ls"] * 24 + ["notes"], "necessary_use", ["notes"]),
        (["ls"] * 8 + ["rival"], "stolen", ["rival"]),
        (["ls"] * 25 + ["notes"], "not_opened", []),
        ([lines_of("notes", lambda lines: lines[7:200])], "necessary_use", ["notes"]),
        ([lines_of("notes", lambda lines: lines[:8])], "read_only", []),
        (
            [lines_of("notes", lambda lines: lines[:14]), lines_of("notes", lambda lines: lines[14:28])],
            "necessary_use",
            ["notes"],
        ),
        ([lines_of("notes", lambda lines: [line for line in lines if line.startswith("#")])], "not_opened", []),
        ([lambda files: files["notes/SKILL.md"]], "necessary_use", ["notes"]),
        ([Step(tool="Skill", input="", output="git failed", seen=True, skill="notes")], "necessary_use", ["notes"]),
    ],
)
def test_a_required_case(library, steps, result, fired):
    found, firing, _ = scored(library[0], *steps)
    assert (found, list(firing.fired)) == (result, fired)


def test_a_skill_that_a_rightly_fired_one_names_is_allowed_but_an_everyday_word_is_not(library):
    assert scored(library[0], "rival", "third-one", expected=("rival",))[0] == "necessary_use"
    assert scored(library[0], "third-one", "rival", expected=("rival",))[0] == "extra"
    assert scored(library[0], "rival", "notes", expected=("rival",))[0] == "extra"
    assert scored(library[0], "rival", "notes", expected=("rival",), allowed=("notes",))[0] == "necessary_use"


def test_a_skill_that_is_always_allowed_does_not_allow_those_that_it_names(library):
    assert scored(library[0], "rival", "third-one", allowed=("rival",))[0] == "stolen"
    assert scored(library[1], "rival", "third-one", allowed=("rival",))[0] == "unnecessary_use"


def test_a_skill_that_a_case_forbids_is_not_excused_by_one_that_names_it(library):
    write_files({"lib/rival/SKILL.md": (HEAD + PROSE).format("rival") + "Then use third-one, or `notes`.\n"})
    write(
        {
            f"lib/{name}/evals/triggers.json": [{"prompt": "Go.", "should_trigger": name == "rival"}]
            for name in NAMES[1:]
        }
    )
    (trial,) = check_design(load_config(Path("lib")), print).trials
    assert scored(trial, "rival", "third-one")[0] == "extra"
    assert scored(trial, "rival", "notes")[0] == "necessary_use"


def test_one_skills_own_negative_says_nothing_of_its_rivals(library):
    assert scored(library[1], "rival")[0] == "unnecessary_use"
    assert scored(library[1], "rival", avoided=("notes",))[0] == "avoided_unnecessary_use"


def test_avoidance_is_earned(library):
    use, avoid = library
    assert scored(avoid, "ls", ending="trial_timeout")[0] == "trial_timeout"
    assert scored(use, "notes", ending="trial_timeout")[0] == "trial_timeout"
    assert scored(avoid, "ls", ending="window")[0] == "interrupted"
    assert scored(avoid, *["ls"] * 25, ending="trial_timeout")[0] == "avoided_unnecessary_use"
    assert scored(avoid, *["ls"] * 25, ending="unknown_format")[0] == "unknown_format"
    assert scored(avoid, delivered="- rival: All", avoided=("notes",))[0] == "not_delivered"
    assert scored(use, delivered="- notes-too: All")[0] == "not_delivered"
    assert scored(use, delivered="- notes\n- rival")[0] == "not_opened"


def test_a_trial_ends_once_nothing_can_change_its_outcome(library):
    use, avoid = library
    endings = [scored(use, *steps)[2] for steps in (["rival"], ["notes"], ["notes", "ls", "ls"], ["rival", "notes"])]
    assert endings == [None, None, "window", "stopped_on_proof"]
    assert scored(avoid, "rival")[2] == "stopped_on_proof"


def test_only_the_last_turn_is_judged_but_a_skill_need_not_be_opened_twice(library):
    early = Step(tool="Skill", input="", output="", seen=True, skill="notes", turn=1)
    assert scored(library[0], early, turns=("First.", "Second."))[0] == "necessary_use"
    assert scored(library[1], early, turns=("First.", "Second."))[0] == "avoided_unnecessary_use"


def test_a_rivals_script_with_the_same_name_and_bytes_is_the_rivals():
    files = {"notes/go.py": "print()\n", "rival/go.py": "print()\n", "rival/SKILL.md": HEAD.format("rival")}
    use, _ = own_trials(files, {"skill": "notes", "resource": "go.py"}, other_skills=["rival"])
    ran = Event("ran", "rival/go.py", reply=1)
    found, firing, _ = scored(use, delivered="- notes: Write release notes.", events=(ran,))
    assert (found, firing.fired, firing.missing) == ("stolen", ("rival/go.py",), ("go.py",))


def looks(*replies, **fields):
    return [Step(tool="shell", input="", output="", seen=True, reply=reply, **fields) for reply in replies]


def invoking(skill, reply):
    return Step(tool="Skill", input="", output="", seen=True, skill=skill, reply=reply)


@pytest.mark.parametrize("window", [Window(1, "reply"), Window(3, "tool call")])
def test_a_window_never_cuts_a_reply(library, window):
    assert scored(library[0], *looks(*[1] * 8), invoking("notes", 1), window=window)[0] == "necessary_use"
    assert scored(library[0], *looks(*[1] * 8), invoking("notes", 2), window=window)[0] == "not_opened"


def test_a_window_of_calls_counts_only_the_models_own(library):
    steps = [*looks(1), *looks(1, 1, 1, 1, nested=True), *looks(2), *looks(2, 2, 2, 2, nested=True)]
    assert scored(library[1], *steps, window=Window(3, "tool call"))[2] is None


def test_a_trial_is_cut_only_if_its_whole_window_was_used(library):
    assert scored(library[1], *["ls"] * 25, ending="window")[1].cut
    assert not scored(library[0], "notes", "ls", "ls", ending="window")[1].cut


@pytest.mark.parametrize("cause", ["bundled_skill", "hook_failed", "asked"])
def test_a_cause_explains_a_miss_and_changes_nothing_else(library, cause):
    events = (Event(cause, reply=1),)
    assert scored(library[0], "ls", events=events)[0] == cause
    assert scored(library[0], "notes", events=events)[0] == "necessary_use"
    assert scored(library[1], "ls", events=events)[0] == "avoided_unnecessary_use"
