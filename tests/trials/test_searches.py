import json

from hypothesis import given, settings
from hypothesis import strategies as st

from cib_bench.formats import limits
from cib_bench.formats.assertions import CallPattern, Search, TextPattern
from cib_bench.formats.evidence import Step
from cib_bench.formats.globs import Globs
from cib_bench.trials.searches import grade_search
from cib_bench.trials.work import FileChange, Work

QUICK = settings(max_examples=100, derandomize=True, deadline=None)
BOUNDS = st.tuples(st.integers(0, 3), st.none() | st.integers(0, 3))
PATHS = st.lists(st.sampled_from(["a", "b.md"]), min_size=1, max_size=3).map("/".join)
NOTHING = Work("claude-code", "", (), {}, {})


def js(source):
    return TextPattern(source=source, js_flags="")


def call(tool, **arguments):
    return Step(tool=tool, input="", output="", seen=True, arguments=json.dumps(arguments))


def made(text):
    return FileChange(False, True, None, text)


@QUICK
@given(texts=st.lists(st.text("ab\n", max_size=4), min_size=1, max_size=3), bounds=BOUNDS, data=st.data())
def test_matches_are_counted_and_an_unreadable_file_never_changes_a_verdict(texts, bounds, data):
    (least, most), count = bounds, sum(text.count("a") for text in texts)
    pattern = data.draw(st.sampled_from([js("a"), TextPattern(source="a")]))
    search = Search(of="contents", files=("/*",), pattern=pattern, least=least, most=most)
    changed = {str(at): made(text) for at, text in enumerate(texts)}
    holds = least <= count and (most is None or count <= most)
    assert grade_search(search, NOTHING._replace(changed=changed))[0] is holds
    assert grade_search(search, NOTHING._replace(changed=changed | {"0": made(None)}))[0] in (holds, None)


@QUICK
@given(parts=st.lists(st.sampled_from(["a", "*", "**", "*.md", "{a,b.md}"]), min_size=1, max_size=3), path=PATHS)
def test_a_file_that_a_search_finds_is_one_that_the_trial_keeps_for_it(parts, path):
    search = Search(of="files", files=("/" + "/".join([*parts, "*"]),))
    if grade_search(search, NOTHING._replace(given={path: b""}))[0]:
        assert path in Globs(search.files)
    assert grade_search(Search(of="files", files=(f"/{path}",)), NOTHING._replace(given={path: b""}))[0]


@QUICK
@given(tools=st.lists(st.sampled_from(["Read", "Bash", "Edit"]), max_size=5))
def test_first_calls_are_compared(tools):
    search = Search(of="order", calls=(CallPattern(tool="Read"), CallPattern(tool="Edit")))
    holds = {"Read", "Edit"} <= set(tools) and tools.index("Read") < tools.index("Edit")
    assert grade_search(search, NOTHING._replace(steps=list(map(call, tools))))[0] is holds


def test_a_given_file_is_not_new_and_a_deleted_one_is_gone():
    work = NOTHING._replace(given={"a": b"x", "b": b"x"}, changed={"b": FileChange(True, False, "x", None)})
    searches = [
        Search(of="files", files=("/a",)),
        Search(of="new_files", files=("/a",)),
        Search(of="files", files=("/b",)),
    ]
    assert [grade_search(each, work)[0] for each in searches] == [True, False, False]


def test_a_tool_is_claude_codes_and_on_codex_only_a_certain_command_is_graded():
    def graded(work, tool, source=None):
        return grade_search(Search(of="calls", calls=(CallPattern(tool=tool, input=source and js(source)),)), work)[0]

    claude = NOTHING._replace(steps=[call("Write", file_path="a", content="TODO"), call("Agent")])
    assert [graded(claude, "Write", "TODO"), graded(claude, "Task"), graded(claude, "Edit")] == [True, True, False]
    codex = Work("codex", "", [Step(tool="exec_command", input="npm test", output="", seen=True)], {}, {})
    assert graded(codex, "Bash", '"command":"npm test') is True
    assert [graded(codex, "Bash", "make"), graded(codex, "Bash"), graded(codex, "Read", "a")] == [False, None, None]


def test_a_pattern_that_runs_out_of_time_gives_no_verdict(monkeypatch):
    monkeypatch.setattr(limits, "PATTERN_SECONDS", 0.01)
    search = Search(of="answer", pattern=js("^(a|aa)+$"), least=0, most=0)
    assert grade_search(search, NOTHING._replace(answer="a" * 60 + "!"))[0] is None
