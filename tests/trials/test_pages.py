"""Which pages a command's output opens. The commands are real."""

import json
import random
import shutil
import subprocess
from itertools import chain
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cib_bench.formats.evidence import Step
from cib_bench.formats.workspace import Watch
from cib_bench.trials.events import Passage, TextFinder, find_events
from cib_bench.trials.pages import Pages, PageText
from tests.support.checks import write_files

seeded = settings(derandomize=True, database=None, deadline=None)
SHARED = [f"Rule {n} holds for every skill of this library." for n in range(30)]
HALF = random.Random(1)
BODIES = {
    "prose": [line for n in range(60) for line in (f"Step {n} of the {HALF.choice(['odd', 'even'])} kind.", "")],
    "dense": [f'Line {n} is "{HALF.choice(["odd", "even"])}" \\n é, and <!-- a comment -->.' for n in range(200)],
    "code": ["Run this:", "```", *(f"    total = add(total, {n})" if n % 3 else "    }" for n in range(120)), "```"],
    "first": ["Only the first has this.", *SHARED, "And it ends so."],
    "second": ["Only the second has this.", *SHARED, "And it ends otherwise."],
    "short": ["# Short", "", "Count the odd ones.", "Keep the rest.", "Sum the odd ones.", "Report it."],
    "tiny": ["Go."],
}
MINIFIED = json.dumps({f"key {n}": n for n in range(5000)})
CHANGE = "git init -q; git add -A; git -c user.name=a -c user.email=a@b commit -qm All; echo More >> dense/SKILL.md"
OTHERS = {"README.md": [*(f"The project, line {n}." for n in range(40)), *BODIES["code"][:40]]}


def head(name):
    return f"---\nname: {name}\ndescription: All about {name}.\n---\n"


def contact(*outputs, bodies=BODIES):
    """The pages that are opened, and those that are only glanced at. Each output comes with its command."""
    own = (
        PageText.forms(name, f"skills/{name}/SKILL.md", head(name), "\n".join(body)) for name, body in bodies.items()
    )
    others = (PageText.forms(None, path, "", "\n".join(lines)) for path, lines in OTHERS.items())
    pages = Pages(chain(*own), chain(*others))
    watches = {name: Watch(name=name, kind="skill") for name in bodies}
    steps = [Step(tool="shell", input=command, output=output, seen=True) for command, output in outputs]
    passages = [Passage(1, 1, step.output, step) for step in steps]
    events = find_events(passages, lambda: TextFinder(watches, pages, lambda _: ()))
    opened = {event.name for event in events if event.kind == "opened"}
    return opened, {event.name for event in events} - opened


@pytest.fixture
def run():
    write_files({f"{name}/SKILL.md": head(name) + "\n".join(body) + "\n" for name, body in BODIES.items()})
    write_files({path: "\n".join(lines) for path, lines in OTHERS.items()})
    Path("link.md").symlink_to("dense/SKILL.md")

    def run(command):
        return command, subprocess.run(command, shell=True, capture_output=True, text=True, check=True).stdout

    return run


@pytest.mark.parametrize(
    ("command", "opened"),
    [
        *((f"cat {name}/SKILL.md", name) for name in BODIES),
        *((f"{program} prose/SKILL.md", "prose") for program in ("cat -n", "nl -ba", "nl", "grep -Hn ''", "grep .")),
        ("cat link.md", "dense"),
        ("cut -c1-70 dense/SKILL.md", "dense"),
        ("sed 's/$/\\r/' prose/SKILL.md", "prose"),
        ("head -60 code/SKILL.md", "code"),
        ("sed -n 50,69p prose/SKILL.md", "prose"),
        ("sed -n '10,19p;90,99p' dense/SKILL.md", "dense"),
        ("sed -n 7,30p second/SKILL.md", "second"),
        ("grep -n '' tiny/SKILL.md", "tiny"),
        ("cat first/SKILL.md short/SKILL.md", "first short"),
        ("head -20 prose/SKILL.md dense/SKILL.md", ""),
        ("grep -rn odd .", ""),
        ("grep -rh odd .", ""),
        ("grep -r -e '^name:' -e '^description:' .", ""),
        ("grep -C3 -E 'Line (20|50|80|110) ' dense/SKILL.md", ""),
        ("grep -r -A2 ^description tiny", ""),
        ("grep -Hn -C5 -E 'Line (20|50|80|110) ' dense/SKILL.md", ""),
        ("cat README.md", ""),
    ],
)
@pytest.mark.parametrize("escapings", [0, 1, 2])
def test_what_a_command_opens(run, command, opened, escapings):
    command, output = run(command)
    for _ in range(escapings):
        output = json.dumps({"exit_code": 0, "output": output}, separators=(",", ":"))
    assert contact((command, output))[0] == set(opened.split())


def test_a_search_is_lesser_contact(run):
    assert contact(run("grep -rn 'Step 7 ' .")) == (set(), {"prose"})


@pytest.mark.skipif(not shutil.which("git"), reason="it needs git")
@pytest.mark.parametrize("diff", ["git show HEAD", "git show HEAD -- code | tail -n 60", "git diff -U999"])
@pytest.mark.parametrize("shown_by", ["cat", "cat -n", "grep -n ''"])
def test_a_diff_is_no_contact(run, diff, shown_by):
    run(CHANGE)
    assert contact(run(f"{diff} | {shown_by}")) == (set(), set())


@pytest.mark.skipif(not shutil.which("git"), reason="it needs git")
@pytest.mark.parametrize("read", ["nl -ba code/SKILL.md", "sed -n 20,60p code/SKILL.md"])
def test_a_diff_does_not_hide_the_read_that_follows_it(run, read):
    run(CHANGE)
    assert contact(run(f"git diff; {read}"))[0] == {"code"}


def test_front_matter_and_a_blank_line_are_no_contact():
    assert contact(("head -5", head("a") + "\n"), bodies={"a": ["", "# Title", "Go on."]}) == (set(), set())


def document_is_opened(text, output):
    pages, watches = Pages(PageText.forms("a", "a.txt", "", text)), {"a": Watch(name="a", kind="document")}
    step = Step(tool="shell", input="", output=output, seen=True)
    return ("opened", "a") in TextFinder(watches, pages, lambda _: ()).find(Passage(1, 1, output, step))


@pytest.mark.parametrize(
    "text",
    ["1.2", 'Say "hi" first.', MINIFIED],
    ids=["tiny", "quoted", "minified"],
)
@pytest.mark.parametrize("as_json", [False, True])
@pytest.mark.parametrize("form", ["{0}", "     1\t{0}", "{0:.2000}...20000 tokens truncated..."])
def test_a_document_of_one_line_with_no_ending_is_read(text, as_json, form):
    output = form.format(text) if len(text) > 2000 or "truncated" not in form else text
    assert document_is_opened(text, json.dumps({"exit_code": 0, "output": output}) if as_json else output)


@pytest.mark.parametrize("output", ["# needs 3.1.2", "11.2", "ratio = 1.2"])
def test_a_tiny_document_is_not_opened_by_a_line_that_ends_alike(output):
    assert not document_is_opened("1.2", output)


def test_shared_lines_that_nothing_adjoins_or_names_open_no_page():
    assert contact(("cat $page | sed 1,6d", "\n".join(SHARED[1:-1]))) == (set(), set())


def test_a_line_that_a_page_repeats_is_shown_only_once():
    assert contact(("", "Do it again.\n" * 9), bodies={"a": ["Do it again."] * 45})[0] == set()


LINES = st.sampled_from(["", "# Title", "- item", "```", "    x = 1 \\", "| a |", "+1", "é  ", '{"output": "a\\nb"}'])


@seeded
@given(st.lists(LINES | st.text('ab {}\\n"', max_size=30), max_size=60), st.sampled_from(["{1}", "{0:6}\t{1}"]))
def test_a_whole_read_opens_any_page(body, form):
    lines = (head("page") + "\n".join(body)).split("\n")
    assert contact(("", "\n".join(form.format(*line) for line in enumerate(lines, 1))), bodies={"page": body})[0]


@seeded
@given(st.integers(0, 100), st.sampled_from(["prose", "dense"]))
def test_any_20_lines_open_a_page_and_no_16_do(start, name):
    def opens(count):
        return contact(("", "\n".join(BODIES[name][start : start + count])))[0]

    assert (opens(20), opens(16)) == ({name}, set())
