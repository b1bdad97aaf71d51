"""What counts as firing, from the tokens alone."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from cib_bench.agents import adapter_type
from cib_bench.check.design import check_design
from cib_bench.config.load import load_config
from cib_bench.formats.evidence import Observation, Step
from cib_bench.formats.workspace import WatchedFile
from cib_bench.runner.desk import placed_files
from cib_bench.runner.redact import redact
from cib_bench.trials.marks import MARK, lines_shown, mark_page
from cib_bench.trials.score import early_ending, required_texts, score_trial
from cib_bench.trials.tokens import derive_tokens, render, watch_tokens
from tests.support.checks import own_trials, write_files
from tests.support.libraries import write

TOKENS = derive_tokens(b"k" * 32, "design", "trial")
HEAD = "---\nname: {0}\ndescription: All about {0}.\n---\n"
PROSE = "".join(f"## Part {n}\n\nDo the first thing.\nThen the second.\n\n- One\n- Two\n\n" for n in range(30))
NAMES = ("notes", "rival", "third-one")
LINES = ["", "# Title", "Some prose.", "- item", "    code", "```python", "```", "# why", "x = 1 \\", "| a |", "é  "]


def marked(content):
    page = mark_page(content)
    return page, render(WatchedFile(path="skills/a", parts=page.parts), TOKENS, "").decode()


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(LINES), max_size=80), st.sampled_from(["\n", "\r\n"]), st.booleans(), st.booleans())
def test_marks_only_add_comments_and_a_whole_read_fires(lines, ending, front_matter, finished):
    text = HEAD.format("a") * front_matter + ending.join(lines) + ending * finished
    page, shown = marked(text.encode())
    bare = re.sub(rf" ?<!--{MARK.pattern}-->|(?:^# | ){MARK.pattern}", "", shown, flags=re.MULTILINE)
    assert [line.rstrip() for line in bare.splitlines() if line.strip()] == [
        line.rstrip() for line in text.splitlines() if line.strip()
    ]
    assert shown.startswith(HEAD.format("a") * front_matter)
    assert list(page.marks) == sorted(set(page.marks)) == [int(line) for _, line in MARK.findall(shown)]
    assert lines_shown(page.marks, page.marks) >= page.fires_at


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(0, 210))
def test_any_page_of_25_lines_fires_and_no_12_lines_do(start):
    page, shown = marked((HEAD.format("a") + PROSE).encode())

    def fires(count):
        text = "\n".join(shown.splitlines()[5:][start : start + count])
        return lines_shown(page.marks, {int(line) for _, line in MARK.findall(text)}) >= page.fires_at

    assert (fires(25), fires(12)) == (True, False)


def test_no_mark_stands_in_a_command_or_in_code_of_an_unknown_kind():
    code = "```\nrun this\n\nand this\n```\n```bash\nmake \\\n  all\n```\n"
    assert code in marked((HEAD.format("a") + code).encode())[1]


@pytest.fixture
def library():
    files = {f"lib/{name}/SKILL.md": HEAD.format(name) + PROSE for name in NAMES}
    files["lib/rival/SKILL.md"] += "Then use third-one. Take notes.\n"
    return own_trials(files, {"library": "lib"}, ["notes"], workspace="lib")


def scored(trial, *steps, ending="completed", delivered=None, **row):
    """A step is the name of a skill that is read whole, a function of the workspace's files, or a `Step`."""
    trial = trial._replace(row=replace(trial.row, **row))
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
    )
    found = score_trial(trial, TOKENS, seen)
    assert score_trial(trial, TOKENS, redact(seen, TOKENS, required_texts(trial, seen), {})) == found
    return found.reason or found.outcome, found.firing, early_ending(trial, TOKENS, seen)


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
        (["ls"] * 8 + ["notes"], "not_opened", []),
        ([lines_of("notes", lambda lines: lines[7:200])], "necessary_use", ["notes"]),
        ([lines_of("notes", lambda lines: lines[:8])], "read_only", []),
        (
            [lines_of("notes", lambda lines: lines[:14]), lines_of("notes", lambda lines: lines[14:28])],
            "necessary_use",
            ["notes"],
        ),
        ([lines_of("notes", lambda lines: [line for line in lines if line.startswith("#")])], "not_opened", []),
        ([lambda files: files["notes/SKILL.md"]], "read_only", []),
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
    write_files({"lib/rival/SKILL.md": HEAD.format("rival") + PROSE + "Then use third-one, or `notes`.\n"})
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
    assert scored(avoid, *["ls"] * 8, ending="trial_timeout")[0] == "avoided_unnecessary_use"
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
    ran = Step(tool="shell", input="", output=watch_tokens(TOKENS, "rival/go.py").nonce, seen=True)
    found, firing, _ = scored(use, ran, delivered="- notes: Write release notes.")
    assert (found, firing.fired, firing.missing) == ("stolen", ("rival/go.py",), ("go.py",))
