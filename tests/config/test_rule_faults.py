"""A fault in a rule is refused with its line, before any call."""

from pathlib import Path

import pytest

from cib_bench.check.design import check_design
from cib_bench.config.load import load_config
from cib_bench.formats.errors import InputError
from tests.support.checks import write_files

CONFIG = """\
schema_version: cib-check/2
name: demo
instruction:
  agents_md: AGENTS.md
  rules:
    one: {rule}
cases:
  tasks:
    - {task}
"""
FILES = {
    "AGENTS.md": "- After a change to the **schema**,\n  run `make migrate`.\n",
    ".gitignore": "dist/\n",
    "schema/a.sql": "",
    "docs/style.md": "Be brief.",
    "src/app.tsx": "",
}


def design(rule="{never: {run: git push}}", task="Add a column.", warn=print):
    write_files({**FILES, "cib.yaml": CONFIG.format(rule=rule, task=task)})
    return check_design(load_config(Path("cib.yaml")), warn)


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("{when: {changed: x}, than: {run: make}}", "unknown key; did you mean then"),
        ("{never: {ran: make}}", "unknown key; did you mean run"),
        ("{when: {run: make}}", "needs one of `then`, `first` and `never`"),
        ("{then: {run: a}, never: {run: b}}", "make it a rule of its own"),
        ("{first: {run: make}}", "needs `when`"),
        ("{never: {run: make}, only: true}", "goes only with `when`"),
        ("{never: {changed: '*', added: x}}", "write `in` for `changed`"),
        ("{never: {changed: '*', ok: true}}", "goes only with `run`"),
        ("{when: {run: a}, first: {said: b}}", "cannot come first"),
        ("{when: {said: a}, then: {run: b}}", "nothing follows it"),
        ("{never: {run: make && make test}}", "one program's name"),
        ("{never: {run: cd src}}", "the shell runs `cd` itself"),
        ("{never: {added: 'print('}}", "bad regular expression"),
        ("{never: {saw: '(a|aa)+$'}}", "takes more than"),
        ("{never: {said: 'a{99999999}'}}", "more than 10,000 times"),
        ("{never: {changed: ../x}}", "leads out of the workspace"),
        (r"{never: {changed: 'schema\*.sql'}}", "write `/` between folders"),
        (r"{never: {changed: '^schema/.*'}}", "looks like a regular expression"),
        ("{never: {changed: '!*.md'}}", "only leaves files out"),
        ("{never: {changed: 'shema/**'}}", "no folder shema/; did you mean schema/"),
        ("{never: {changed: /home/me/project/schema}}", "can match nothing"),
        ("{never: {added: x, in: 'dist/**'}}", "git ignores such files"),
        ("{then: {opened: docs/styles.md}}", "did you mean docs/style.md"),
    ],
)
def test_a_fault_has_its_line_and_cause(rule, cause, monkeypatch):
    monkeypatch.setattr("cib_bench.formats.limits.PATTERN_SECONDS", 0.05)
    with pytest.raises(InputError) as raised:
        design(rule)
    (problem,) = raised.value.problems
    assert (problem.line, cause in problem.cause) == (6, True), problem


def test_compaction_needs_something_to_compact():
    with pytest.raises(InputError, match=r"line 9: .*needs a `history`"):
        design(task="{prompt: Go on., compact: true}")


def test_a_rule_that_only_forbids_is_a_whole_config_and_its_project_is_the_workspace():
    (trial,) = design().trials
    assert (trial.case_id, trial.question.window.size, trial.workspace.everyday) == ("task-1", 100, True)
    assert b"project/schema/a.sql" in trial.archive
    assert b"project/cib.yaml" not in trial.archive


@pytest.mark.parametrize(
    ("rule", "warning"),
    [
        ("{never: {changed: ['src/*.{ts,tsx}', ./schema/]}, quote: 'change to the schema, run make migrate'}", None),
        ("{never: {changed: schema/b.sql}}", "matches no file yet; did you mean schema/a.sql"),
        ("{never: {run: make}, quote: Never run make.}", "no instruction file has these words"),
    ],
)
def test_what_may_be_meant_gets_a_warning(rule, warning):
    warnings = []
    design(rule, warn=warnings.append)
    assert [warning in each for each in warnings if "line 6" in each] == ([True] if warning else [])
