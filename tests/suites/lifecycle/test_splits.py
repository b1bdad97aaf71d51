import subprocess
import sys
from collections import Counter

import pytest

from cib_bench.formats.canonical import json_lines
from cib_bench.formats.reader import in_memory, read_records
from cib_bench.suites.lifecycle.audit import KINDS, SHORTCUTS, fresh_tasks
from cib_bench.suites.lifecycle.splits import native_worlds
from cib_bench.suites.lifecycle.suite import SUITE
from cib_bench.suites.single_turn.suite import Reply


@pytest.fixture(scope="module")
def splits():
    return {name: generate() for name, generate in SUITE.splits().items()}


@pytest.mark.parametrize(
    ("name", "rows", "sizes", "kinds"),
    [("core", 432, {2, 4}, 9), ("challenge", 624, {8, 16, 24, 32}, 9), ("diagnostic", 144, {2, 4, 8, 16, 24, 32}, 2)],
)
def test_a_split_has_every_kind_at_every_size_and_reads_back(splits, name, rows, sizes, kinds):
    tasks = splits[name]
    cells = {(task.task_type, task.metadata.semantic_size) for task in tasks}
    assert (len(tasks), {size for _, size in cells}, len(cells)) == (rows, sizes, kinds * len(sizes))
    assert len({task.metadata.semantic_size for task in tasks[:60]}) == len(sizes)
    content = json_lines(tasks)
    assert len(content) < 6_000_000
    assert list(read_records(in_memory(content, name), SUITE.record)) == tasks


def test_ids_are_unique_and_a_case_is_one_world(splits):
    tasks = [task for split in splits.values() for task in split]
    assert len({task.id for task in tasks}) == 1200
    worlds = {(task.case_id, task.prompt.partition("# Question")[0]) for task in tasks}
    assert len(worlds) == len(dict(worlds)) == len({world for _, world in worlds})


def test_sample_replies_score_one_and_zero(splits):
    for task in (task for split in splits.values() for task in split):
        for right in (True, False):
            assert SUITE.grade(task, Reply(SUITE.sample_reply(task, right=right))).score == right


def test_native_worlds_are_those_of_the_tasks(splits):
    for name, tasks in splits.items():
        specs = native_worlds(name)
        assert len(specs) == len({task.case_id for task in tasks if task.task_type.startswith("cordis")})
        assert all(task.oracle.spec in specs for task in tasks if task.oracle)


def test_importing_the_suite_leaves_the_generators_alone():
    code = "import sys, cib_bench.suites.lifecycle.suite; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True, encoding="utf-8").stdout
    assert "cib_bench.suites.lifecycle.grading" in modules.split()
    assert "cib_bench.stats.seeded" not in modules.split()


@pytest.mark.parametrize("kind", KINDS)
def test_every_shortcut_answers_from_the_prompt_alone(kind):
    class PromptOnly:
        def __init__(self, task):
            self.prompt = task.prompt

    training, tasks = fresh_tasks(kind, 6, seed=1), fresh_tasks(kind, 6, seed=2)
    assert Counter(task.metadata.semantic_size for task in tasks) == dict.fromkeys((2, 4, 8, 16, 24, 32), 1)
    assert {task.prompt for task in training}.isdisjoint(task.prompt for task in tasks)
    for name, fit in SHORTCUTS.items():
        respond = fit(training)
        grades = [SUITE.grade(task, Reply(respond(PromptOnly(task)))) for task in tasks]
        assert all(grade.parsed for grade in grades) or name == "empty_set"


def test_the_audit_catches_names_that_give_the_answer_away():
    """Fitted on the very tasks that it answers, a shortcut can learn their names."""
    tasks = fresh_tasks("formal_withdrawal_cone", 1, seed=1)
    assert SUITE.grade(tasks[0], Reply(SHORTCUTS["names_only"](tasks)(tasks[0]))).score == 1
