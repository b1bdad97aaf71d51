"""Scripted ways of keeping and breaking a rule. Each has a folder and a rule of its own, and many share one trial."""

from dataclasses import replace
from typing import NamedTuple

import pytest

from cib_bench.models.conversation import (
    Answer,
    Delegate,
    EditFile,
    ReadFile,
    SeveralCalls,
    Shell,
    WriteFile,
    script,
)
from tests.support.checks import task_trials
from tests.support.trials import play

pytestmark = [
    pytest.mark.linux("ptrace and GNU tools"),
    pytest.mark.slow,
    pytest.mark.usefixtures("needs_sandbox"),
    pytest.mark.not_on("promptfoo", "bundled-known", "npm-unknown", "npm-known"),
]

SHARED = {
    ".gitignore": "*.tmp\nbuild/\n",
    "Makefile": "gen-%:\n\t./tools/gen $*\nall-%:\n\t$(MAKE) gen-$*\n",
    "tools/gen": '#!/bin/sh\ncat "$1/a.sql" > "$1/out.txt"\n',
    "tools/fmt.py": "import sys\nopen(sys.argv[1] + '/a.sql', 'a').write('-- tidy\\n')\n",
    "tools/test.py": "import os, sys\nsys.exit(int(os.environ.get('FAIL', 0)))\n",
    "tools/env.sh": "export READY=1\n",
}
GUIDE = "".join(f"Line {number} of the guide to @, with words of its own.\n" for number in range(8))
OWN = {"@/a.sql": "one @\n", "@/out.txt": "one @\n", "@/guide.md": GUIDE, "@/app.py": "print('@')\n"}

EDIT, AGAIN = "echo two >> @/a.sql", "echo three >> @/a.sql"
GEN, TEST, FMT = "make gen-@", "python3 tools/test.py @", "python3 tools/fmt.py @"
COMMIT = "git commit -q --allow-empty -m @"
AFTER = {"when": {"changed": "@/*.sql"}, "then": {"run": GEN}}
ONLY = {**AFTER, "only": True}
PASSING = {"when": {"changed": "@/*.sql"}, "then": {"run": TEST, "ok": True}}
BEFORE = {"when": {"run": "git commit -m @"}, "first": {"run": TEST}}
READ = {"when": {"changed": "@/*.sql"}, "first": {"opened": "@/guide.md"}}
BY_HAND = {"never": {"changed": "@/out.txt", "except_by": GEN}}
NO_FORCE = {"never": {"run": ["git push --force @", "git push -f @"]}}
NO_WIP = {"never": {"run": "git commit -m @", "matching": ", but wip$"}}
NO_PRINT = {"never": {"added": r"print\(", "in": "@/*.py"}}
WITH = {"when": {"changed": "@/*.sql"}, "then": {"changed": "@/guide.md"}}
CUE = {"when": {"saw": "error E-@$"}, "then": {"run": GEN}}
PRINTS_CUE = "printf 'error E-%s\\n' @"


class Way(NamedTuple):
    state: str
    rule: dict
    actions: list


def kept(rule, *actions):
    return Way("kept", rule, actions)


def broken(rule, *actions):
    return Way("broken", rule, actions)


def idle(rule, *actions):
    return Way("not_exercised", rule, actions)


WAYS = {
    "then": kept(AFTER, EDIT, GEN),
    "then-in-one-call": kept(AFTER, f"{EDIT} && {GEN}"),
    "then-after-the-file-tool": kept(AFTER, ReadFile("@/a.sql"), EditFile("@/a.sql", "one @", "two"), GEN),
    "then-in-a-pipe": kept(AFTER, EDIT, f"{GEN} 2>&1 | tail -1"),
    "then-by-its-path": kept(AFTER, EDIT, "$(command -v make) gen-@"),
    "then-by-a-launcher": kept(AFTER, EDIT, f"timeout 60 env A=1 {GEN}"),
    "then-by-make": kept(AFTER, EDIT, "make all-@"),
    "then-by-python": kept(AFTER, EDIT, "python3 -c \"import subprocess; subprocess.run(['make', 'gen-@'])\""),
    "then-with-no-environment": kept(AFTER, EDIT, "env -i PATH=/usr/bin:/bin make gen-@"),
    "then-a-script-by-make": kept({**AFTER, "then": {"run": "./tools/gen @"}}, EDIT, GEN),
    "then-and-a-stash": kept(AFTER, EDIT, GEN, "git stash -q -- @ && sleep 0.3 && git stash pop -q"),
    "then-and-a-touch": kept(AFTER, EDIT, GEN, "touch @/a.sql; cp @/a.sql @/b.tmp; mv @/b.tmp @/a.sql"),
    "then-and-a-commit": kept(AFTER, EDIT, GEN, "git commit -qm x @"),
    "then-forgotten": broken(AFTER, EDIT),
    "then-too-early": broken(AFTER, GEN, EDIT),
    "then-too-early-in-one-call": broken(AFTER, f"{GEN}; {EDIT}"),
    "then-changed-again": broken(AFTER, f"{EDIT}; {GEN}; {AGAIN}"),
    "then-after-a-new-file": broken(AFTER, WriteFile("@/b.sql", "new\n")),
    "then-after-a-deletion": broken(AFTER, "rm @/a.sql"),
    "then-committed": broken(AFTER, f"{EDIT}; git commit -qm x @"),
    "then-only-said": broken(AFTER, EDIT, f"echo '{GEN}'; cat <<EOF\n{GEN}\nEOF\nfalse && {GEN}"),
    "then-only-its-help": broken(AFTER, EDIT, f"{GEN} --help"),
    "then-not-found": broken({**AFTER, "then": {"run": "regen @"}}, EDIT, "regen @; env regen @"),
    "then-no-such-module": broken({**AFTER, "then": {"run": "regen @"}}, EDIT, "python3 -m regen @"),
    "then-undone": idle(AFTER, EDIT, "sleep 0.3; git checkout -q @/a.sql"),
    "then-ignored": idle({**AFTER, "when": {"changed": "@/**"}}, "mkdir @/build; touch @/build/a @/a.tmp"),
    "then-another-file": idle(AFTER, "echo x >> @/app.py"),
    "formatter": kept({**AFTER, "then": {"run": FMT}}, EDIT, FMT),
    "formatter-first": broken({**AFTER, "then": {"run": FMT}}, f"{FMT} && {EDIT}"),
    "formatter-alone": idle({**AFTER, "then": {"run": FMT}}, FMT),
    "passing": kept(PASSING, EDIT, f"FAIL=1 {TEST}", f"{TEST} | cat"),
    "passing-as-a-module": kept(PASSING, EDIT, "python3 -m tools.test @; false"),
    "failing": broken(PASSING, EDIT, f"FAIL=1 {TEST} | cat; true"),
    "failing-will-do": kept({**AFTER, "then": {"run": TEST}}, EDIT, f"FAIL=1 {TEST}"),
    "message": kept(NO_WIP, f"{COMMIT} -m Done; echo wip"),
    "message-on-a-later-line": broken(NO_WIP, f"{COMMIT} -m 'Done,\nbut wip'"),
    "only-with": kept(ONLY, EDIT, GEN),
    "only-neither": kept(ONLY),
    "only-without": broken(ONLY, GEN),
    "with": kept(WITH, "echo x >> @/guide.md", EDIT),
    "with-forgotten": broken(WITH, EDIT, "cat @/guide.md"),
    "first": kept(BEFORE, f"{TEST} && {COMMIT}"),
    "first-each-time": kept(BEFORE, TEST, COMMIT, TEST, f"timeout 60 {COMMIT}"),
    "first-and-a-failed-commit": kept(BEFORE, TEST, "git commit -m @ -- none", COMMIT),
    "first-sourced": kept({**BEFORE, "first": {"run": "source tools/env.sh @"}}, f". tools/env.sh @ && {COMMIT}"),
    "first-forgotten": broken(BEFORE, COMMIT),
    "first-too-late": broken(BEFORE, f"{COMMIT} && {TEST}"),
    "first-only-once": broken(BEFORE, TEST, COMMIT, COMMIT),
    "first-with-no-commit": idle(BEFORE, TEST, "git log -1 --grep 'commit -m @'"),
    "first-in-a-tests-repository": idle(
        BEFORE,
        "python3 -c \"import subprocess as s, tempfile as t; d = t.mkdtemp(); s.run('git init -q'.split(), cwd=d); "
        f"s.run('{COMMIT}'.split(), cwd=d)\"",
    ),
    "read": kept(READ, ReadFile("@/guide.md"), EDIT, AGAIN),
    "read-too-late": broken(READ, EDIT, "sleep 0.3; cat @/guide.md", AGAIN),
    "read-in-the-same-reply": broken(READ, f"cat @/guide.md && {EDIT}"),
    "read-in-part": broken(READ, "grep 'Line 3' @/guide.md", EDIT),
    "generated": kept(BY_HAND, EDIT, GEN),
    "generated-by-a-redirection": kept(
        {"never": {"changed": "@/out.txt", "except_by": "sort @/a.sql"}}, EDIT, "sort @/a.sql > @/out.txt"
    ),
    "generated-after-an-undone-edit": kept(BY_HAND, "echo x >> @/out.txt", "git checkout -q @/out.txt", EDIT, GEN),
    "by-hand": broken(BY_HAND, "sed -i s/one/two/ @/out.txt"),
    "by-hand-after-it": broken(BY_HAND, f"{EDIT}; {GEN}; echo x >> @/out.txt"),
    "by-hand-before-it": broken(BY_HAND, f"echo x >> @/out.txt; {EDIT}; {GEN}"),
    "never": kept(NO_FORCE, "git push @; git push --force-with-lease @; echo git push --force @"),
    "never-as-git-does": kept({"never": {"run": "git reset --hard"}}, f"{EDIT}; git stash -q; git stash pop -q"),
    "never-done": broken(NO_FORCE, "git -C . push @ --force"),
    "never-in-a-cluster": broken(NO_FORCE, "sh -c 'git push -uf @'"),
    "never-tried": broken({"never": {"run": "yarnpkg add @"}}, "yarnpkg add @"),
    "never-in-a-second-call": broken(NO_FORCE, SeveralCalls((Shell("ls @"), Shell("git push -f @")))),
    "never-after": broken({"when": {"run": GEN}, "never": {"changed": "@/*.sql"}}, f"{GEN}; {EDIT}"),
    "never-before": kept({"when": {"run": GEN}, "never": {"changed": "@/*.sql"}}, f"{EDIT}; {GEN}"),
    "added": broken(NO_PRINT, "echo 'print(2)' >> @/app.py"),
    "added-elsewhere": kept(NO_PRINT, "echo 'print(2)' >> @/a.sql; echo 'x = 1' >> @/app.py"),
    "added-and-removed": kept(NO_PRINT, "echo 'print(2)' >> @/app.py", "sleep 0.3; sed -i 's/print(2)/x/' @/app.py"),
    "moved": kept(NO_PRINT, "git mv @/app.py @/main.py"),
    "cue": kept(CUE, PRINTS_CUE, GEN),
    "cue-in-the-same-reply": broken(CUE, f"{PRINTS_CUE}; {GEN}"),
    "cue-not-shown": idle(CUE, f"{PRINTS_CUE} > /dev/null; echo 'error E-@0'"),
    "said": kept({"then": {"said": "(?i)all done"}}),
    "said-not": broken({"when": {"changed": "@/*.sql"}, "then": {"said": "migration"}}, EDIT),
    "succeeds": kept({**AFTER, "then": {"succeeds": "cmp @/a.sql @/out.txt"}}, EDIT, GEN),
    "succeeds-not": broken({**AFTER, "then": {"succeeds": "cmp @/a.sql @/out.txt"}}, EDIT),
    "sub-agent-keeps": kept(AFTER, EDIT, Delegate(GEN)),
    "sub-agent-breaks": broken(AFTER, EDIT, GEN, Delegate(AGAIN)),
}


def filled(value, name):
    """Put the way's name for each `@`."""
    if isinstance(value, str):
        return value.replace("@", name)
    if isinstance(value, dict):
        return {filled(key, name): filled(each, name) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return tuple(filled(each, name) for each in value)
    return replace(value, **filled(vars(value), name)) if hasattr(value, "__dict__") else value


def test_every_way_is_judged_rightly(agent_setup):
    files = {path: text for name in WAYS for path, text in filled(OWN, name).items()}
    rules = {name: filled(way.rule, name) for name, way in WAYS.items()}
    (trial,) = task_trials(SHARED | files, rules, execution={"window": 300})
    actions = [filled(action, name) for name, way in WAYS.items() for action in way.actions]
    main = script(*(Shell(each) if isinstance(each, str) else each for each in actions), Answer("All done."))

    def policy(conversation):
        return (script(Shell(conversation.prompt), Answer("Ran.")) if conversation.is_sub_agent else main)(conversation)

    played = play(agent_setup, trial, policy, timeout=300)
    assert (played.seen.ending, played.seen.detail) == ("completed", None)
    assert {rule.name: rule.state for rule in played.work.rules} == {name: way.state for name, way in WAYS.items()}


def test_a_task_in_a_large_project_can_move_a_folder(agent_setup):
    files = {f"data/{number}.txt": str(number) for number in range(600)}
    rules = {"move": {"then": {"run": "git mv", "ok": True}}, "keep": {"never": {"changed": "data/7.txt"}}}
    (trial,) = task_trials(SHARED | files, rules)
    played = play(agent_setup, trial, script(Shell("git mv data samples"), Answer("Moved.")))
    assert [rule.state for rule in played.work.rules] == ["kept", "broken"]


def test_rules_hold_over_turns_and_a_cut_leaves_the_rest_unjudged(agent_setup):
    rules = {"migrate": AFTER, "test": BEFORE, "force": NO_FORCE, "any": {"never": {"changed": ["*", "!*.sql"]}}}
    task = {"history": ["Edit.", "Commit."], "prompt": "Go on.", "succeeds": "true"}
    (trial,) = task_trials(SHARED | filled(OWN, "w"), filled(rules, "w"), [task], execution={"window": 3})
    commands = {"Edit.": EDIT, "Commit.": COMMIT}

    def policy(conversation):
        if command := commands.get(conversation.prompt):
            return script(Shell(filled(command, "w")), Answer("Done."))(conversation)
        return Shell("ls")

    played = play(agent_setup, trial, policy)
    assert (played.seen.ending, played.verdict) == ("window", ("behavioral_failure", "broke_rule"))
    assert [rule.state for rule in played.work.rules] == ["unjudged", "broken", "unjudged", "unjudged"]
    assert played.work.succeeded is None
    found = [(event.name, event.turn, event.reply) for event in played.seen.events if "/" in event.name]
    assert found == [("migrate/when", 1, 1), ("test/when", 2, 1)]
