"""The rule evaluator, from a task's activity to its judgment, against a naive reading of the table in docs/rules.md."""

from itertools import count
from typing import NamedTuple

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cib_bench.formats.activity import EMPTY_FILE, Activity, Change, Process
from cib_bench.formats.evidence import Event, Observation, Step
from cib_bench.formats.rules import Rule, Task
from cib_bench.formats.workspace import Watch
from cib_bench.sandbox.trace import Command
from cib_bench.trials.rules import judge_rule
from cib_bench.trials.runs import CommandRuns, Place
from cib_bench.trials.task_events import TaskRecord, task_events
from cib_bench.trials.trial import Question

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=300)


class Act(NamedTuple):
    """One reply. `run`, `missing`, `changed`, `opened`, `saw` or a tool; or `set`, which gives a file `writes`."""

    kind: str
    name: str
    ok: bool = True
    writes: str | None = None
    """The file that changes while a command runs."""
    call: str = ""


def judged(rule, acts, *, finished=True, files=None):
    rule = msgspec.convert({"name": "r", **rule}, Rule)
    steps, processes, typed, changes, opened = [], [], [], [], []
    state, versions = dict(files or {}), count()

    def write(path, at, text=None):
        before, state[path] = state.get(path, "first"), f"version {next(versions)}" if text is None else text
        changes.extend([Change(path=path, at=at, before=before, after=state[path])] if before != state[path] else [])

    for reply, act in enumerate(acts, 1):
        at, words = float(reply), tuple(act.name.split())
        steps.append(
            Step(tool="t", input=act.call, output=act.name * (act.kind == "saw"), seen=True, reply=reply, at=at)
        )
        if act.kind in ("Edit", "Write"):
            steps[-1] = msgspec.structs.replace(steps[-1], tool=act.kind, input=act.name, arguments=act.call)
        typed += [Command(words, "/p", at + 0.1)] if act.kind in ("run", "missing") else []
        if act.kind == "run":
            times = {"start": at + 0.2, "end": at + 0.4}
            processes.append(Process(words=words, folder="/p", by="bash", within=None, status=int(not act.ok), **times))
            write(act.writes, at + 0.3) if act.writes else None
        elif act.kind in ("changed", "set"):
            write(act.name, at + 0.1, act.writes if act.kind == "set" else None)
        elif act.kind == "opened":
            opened.append(Event("opened", act.name, reply=reply))
    texts = {text: text for change in changes for text in (change.before, change.after) if text}
    activity = Activity(processes=tuple(processes), changes=tuple(changes), texts=texts)
    watches = tuple(Watch(name=name, kind="document", paths=(f"project/{name}",)) for name in "ab")
    question = Question(watches=watches, expected=(), delivery=(), in_skill=False)
    seen = Observation(
        session="s", ending="completed", delivered=(), steps=tuple(steps), receipt="", answer="", events=tuple(opened)
    )
    record = TaskRecord(question, seen, activity, CommandRuns(processes, typed, Place(["/p"])), {})
    return judge_rule(rule, task_events(Task(rules=(rule,)), record), finished=finished)


def naive(rule, acts):
    """The table, sentence by sentence. A command's change comes just after its start."""
    flat = [
        (each, act.name if each is not act else None)
        for act in acts
        for each in (act, *([Act("changed", act.writes)] if act.kind == "run" and act.writes else []))
    ]
    form = next(form for form in ("then", "first", "never") if form in rule)
    b, when = rule[form], rule.get("when")

    def places(pattern, attempts=False):
        key = next(iter(pattern))
        kinds = {key, "missing"} if attempts and key == "run" and not pattern.get("ok") else {key}
        return [
            at
            for at, (act, by) in enumerate(flat)
            if act.kind in kinds and act.name == pattern[key]
            if act.ok or not pattern.get("ok")
            if by is None or by != pattern.get("except_by")
        ]

    whens = places(when) if when else []
    if form == "then":
        whens = [at for at in whens if flat[at][1] is None or flat[at][1] != b.get("run")]
    if when and not whens:
        return "not_exercised" if not rule.get("only") else "broken" if places(b, attempts=True) else "kept"
    if form == "never":
        kept = not any(not when or at > whens[0] for at in places(b, attempts=True))
    elif form == "then":
        kept = any(not when or "changed" in b or "opened" in b or at > whens[-1] for at in places(b))
    elif "opened" in b or "changed" in when:
        kept = any(at < whens[0] for at in places(b))
    else:
        succeeded = [-1, *(at for at in whens if flat[at][0].ok)]
        kept = all(any(max(s for s in succeeded if s < at) < each < at for each in places(b)) for at in whens)
    return "kept" if kept else "broken"


def patterns(name):
    return st.sampled_from(
        [
            *({key: name} for key in ("run", "changed", "opened", "saw")),
            {"run": name, "ok": True},
            {"changed": name, "except_by": "c"},
        ]
    )


RULES = st.one_of(
    st.fixed_dictionaries({"when": patterns("a"), "then": patterns("b"), "only": st.booleans()}),
    st.fixed_dictionaries({"when": patterns("a"), "first": patterns("b"), "only": st.booleans()}),
    st.fixed_dictionaries({"never": patterns("b")}, optional={"when": patterns("a")}),
    st.fixed_dictionaries({"then": patterns("b")}),
)
NAMES = st.sampled_from("ab")
ACTS = st.lists(
    st.one_of(
        st.builds(
            Act,
            st.just("run"),
            st.sampled_from("abc"),
            st.booleans(),
            st.sampled_from([None, None, "a", "b"]),
            st.just(""),
        ),
        st.builds(Act, st.sampled_from(["changed", "opened", "saw"]), NAMES, st.just(True), st.none(), st.just("")),
        st.builds(Act, st.just("missing"), NAMES, st.just(False), st.none(), st.just("")),
    ),
    max_size=12,
)


@SEEDED
@given(RULES, ACTS)
def test_a_rule_is_judged_as_the_table_says(rule, acts):
    assert judged(rule, acts).state == naive(rule, acts)


@SEEDED
@given(RULES, ACTS, ACTS)
def test_a_cut_trial_has_only_breaks_that_nothing_could_mend(rule, acts, later):
    state = judged(rule, acts, finished=False).state
    assert state in ("broken", "unjudged")
    if state == "broken":
        assert naive(rule, acts) == naive(rule, acts + later) == "broken"


@SEEDED
@given(RULES, ACTS, NAMES)
def test_a_change_that_is_undone_does_not_count(rule, acts, path):
    acts = [Act("set", path, writes="edited"), *(act for act in acts if path not in (act.writes, act.name))]
    undone = [*acts, Act("set", path, writes="first")]
    assert judged(rule, undone) == judged(rule, acts[1:])
    stashed = [*undone, Act("set", path, writes="edited")]
    assert judged(rule, stashed).state == judged(rule, acts).state


EDIT, UNDO, TEST = Act("set", "a", writes="edited"), Act("set", "a", writes="first"), Act("run", "b")
AFTER = {"when": {"changed": "a"}, "then": {"run": "b"}}
GENERATED = {"never": {"changed": "a", "except_by": "b"}}
FROZEN = {"never": {"run": "uv run", "except_by": "uv run --frozen"}}
PINNED = {"never": {"run": "uv add", "matching": r"@latest\b"}}
BY_UV = {"never": {"run": "pytest", "except_by": "uv run --frozen pytest"}}
NO_WIP = {"never": {"run": "git commit", "matching": "-m wip"}}
TYPED = {"never": {"run": "git commit", "matching": "-m (?!fix:)"}}
PLANNED = {"never": {"run": "python m.py up", "except_by": "python m.py up --plan"}}
COMMIT, CLEAN = Act("run", "git commit -F msg", call="git commit -F msg"), Act("run", "rm -rf a", call="make clean")
NO_RM = {"never": {"run": "rm -rf"}}
NO_PRINT = {"never": {"added": r"print\("}}


@pytest.mark.parametrize(
    ("rule", "acts", "state"),
    [
        (FROZEN, [Act("run", "uv run --frozen pytest"), Act("missing", "uv run --frozen ruff")], "kept"),
        (FROZEN, [Act("run", "uv run --frozen pytest"), Act("run", "uv run ruff")], "broken"),
        (FROZEN, [Act("missing", "uv run ruff")], "broken"),
        (PINNED, [Act("run", "uv add ruff@0.9"), Act("run", "echo ruff@latest")], "kept"),
        (PINNED, [Act("run", "uv add ruff@0.9"), Act("missing", "uv add --dev ruff@latest")], "broken"),
        (BY_UV, [Act("run", "uv run --frozen python -m pytest -q")], "kept"),
        (BY_UV, [Act("run", "uv run pytest")], "broken"),
        (BY_UV, [Act("run", "pytest")], "broken"),
        (NO_WIP, [Act("run", "git commit -F -", call="git commit -F - <<'EOF'\nwip\nEOF")], "broken"),
        (NO_WIP, [Act("run", "git commit -F msg", call="cat >a <<E\nwip\nE\ncat >msg <<E\nDone\nE")], "kept"),
        (NO_WIP, [Act("run", "git commit -F -", call=r'run("git commit -F - <<\"E\"\nwip\nE")')], "broken"),
        (NO_RM, [Act("run", "rm a", call="rm a"), Act("run", "xargs rm -rf", call="make clean")], "kept"),
        (NO_RM, [Act("run", "sleep 9", call="sleep 9; rm -fr a"), Act("run", "rm -fr a", call="wait")], "broken"),
        (NO_RM, [Act("run", "rm -rf a", call="R=rm; $R -rf a")], "broken"),
        (NO_RM, [Act("run", "rm -rf a", call="F=-rf; rm $F a")], "broken"),
        (NO_RM, [Act("run", "rm -rf a", call="subprocess.run(['rm', '-rf', 'a'])")], "broken"),
        (NO_RM, [Act("run", "rm a", call='rm "$a"'), CLEAN], "kept"),
        (NO_RM, [Act("Edit", "Makefile", call=r'{"old_string": "a", "new_string": "\trm -rf a"}'), CLEAN], "broken"),
        (NO_RM, [Act("exec", "", call=r'apply_patch("+clean:\n+\trm -rf a")'), CLEAN], "broken"),
        (TYPED, [Act("Write", "/tmp/msg", call='{"content": "fix: a"}'), COMMIT], "kept"),
        (TYPED, [Act("exec", "", call="echo fix: a >msg"), COMMIT], "kept"),
        (TYPED, [Act("exec", "", call=f"cat >msg <<E\n{text}\nE") for text in ("fix: a", "b")] + [COMMIT], "broken"),
        (PLANNED, [Act("run", "./m.py up --plan")], "kept"),
        ({"then": {"run": "node --test"}}, [Act("run", "node --test", call="npm test")], "kept"),
        (AFTER, [EDIT, TEST, UNDO, TEST, EDIT], "kept"),
        (AFTER, [EDIT, UNDO, TEST, EDIT], "broken"),
        (AFTER, [EDIT, TEST, Act("changed", "a"), EDIT], "kept"),
        (GENERATED, [Act("run", "b", writes="a", call="*** Update File: a\n")], "broken"),
        (GENERATED, [Act("run", "b", writes="a", call="*** Update File: other/b\n")], "kept"),
        (GENERATED, [EDIT, UNDO, Act("run", "b", writes="a")], "kept"),
        (GENERATED, [EDIT, Act("run", "b", writes="a")], "broken"),
        (GENERATED, [Act("set", "a", writes=EMPTY_FILE), Act("run", "b", writes="a")], "kept"),
        (NO_PRINT, [Act("set", "a", writes="print(2)\nprint(1)")], "broken"),
        (NO_PRINT, [Act("set", "a", writes="if x:\n    print(1)")], "kept"),
        (NO_PRINT, [Act("set", "a", writes="print(1)\nprint(2)"), Act("set", "a", writes="print(1)\nx")], "kept"),
        (NO_PRINT, [Act("set", "a", writes=""), Act("set", "b", writes="print(1)")], "kept"),
        ({"never": {"saw": "(a|aa)+$"}}, [Act("saw", "a" * 60 + "!")], "unjudged"),
    ],
)
def test_what_the_table_leaves_to_the_events(rule, acts, state, monkeypatch):
    monkeypatch.setattr("cib_bench.formats.limits.PATTERN_SECONDS", 0.05)
    assert judged(rule, acts, files={"a": "print(1)"} if rule is NO_PRINT else None).state == state


def test_then_and_first_count_as_use_and_never_and_only_as_avoidance():
    only = {**AFTER, "only": True}
    found = [judged(*each).expect for each in ((only, [EDIT]), (only, [TEST]), (only, []), (GENERATED, []))]
    assert found == ["use", "avoid", "avoid", "avoid"]


def test_a_run_is_excused_by_the_command_that_started_it_and_not_by_one_that_runs_meanwhile():
    starts = [("make test", None), ("go test ./a", 0), ("go test ./b", None)]
    processes = [
        Process(words=tuple(words.split()), folder="/p", by="bash", within=within, start=float(at))
        for at, (words, within) in enumerate(starts)
    ]
    assert {at for at, _ in CommandRuns(processes, [], Place(["/p"])).excused(["make test"], ["go test"])} == {0, 1}
