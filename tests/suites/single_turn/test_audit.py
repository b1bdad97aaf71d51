import json
from types import SimpleNamespace

import msgspec
import pytest

from cib_bench.cli import main
from cib_bench.suites.lifecycle import audit as lifecycle
from cib_bench.suites.single_turn import audit
from cib_bench.suites.single_turn.suite import Grade, TaskPrompt

COUNT = "cordis_outcome_count_diagnostic"


def toy_audit(fresh_tasks, fit, splits=()):
    """A task is (answer, weight, attack-free), and all are of one kind."""
    suite = SimpleNamespace(
        splits=lambda: dict(splits),
        question=lambda task: TaskPrompt("id", "kind", None, "id", task[2], ()),
        grade=lambda task, reply: Grade(float(reply.response == task[0]), True, task[1]),
        metric=lambda kind: "exact",
    )
    shortcuts = SimpleNamespace(KINDS=["kind"], SHORTCUTS={"guess": fit}, fresh_tasks=fresh_tasks)
    return list(audit.audit_kinds("toy", suite, shortcuts, 2, with_splits=True))


def first_answer(training):
    return lambda task: training[0][0]


def test_scores_are_pooled_by_weight_and_twins_are_left_out():
    (found,) = toy_audit(lambda *_: [("a", 1, False), ("b", 3, False), ("a", 9, True)], first_answer)
    assert found.fresh == audit.ShortcutScores(tasks=2, shortcuts={"guess": 0.25})


def test_a_shortcut_is_graded_on_other_tasks_than_it_was_fitted_on():
    (found,) = toy_audit(lambda kind, count, seed: [(str(seed), 1, False)], first_answer)
    assert found.fresh.shortcuts == {"guess": 0}


def test_a_released_split_is_reported_but_not_judged():
    splits = {"easy": lambda: [("a", 1, False)], "twins": lambda: [("a", 1, True)]}
    kinds = toy_audit(lambda *_: [("a", 1, False), ("b", 1, False)], first_answer, splits)
    assert kinds[0].splits == {"easy": audit.ShortcutScores(tasks=1, shortcuts={"guess": 1})}
    assert audit.judge(kinds, 0).passed


@pytest.mark.parametrize(("right", "allowance", "passed"), [(55, 0, True), (56, 0, False), (56, 0.1, True)])
def test_only_a_score_above_the_limit_and_allowance_fails(right, allowance, passed):
    kinds = toy_audit(lambda *_: [("a", right, False), ("b", 100 - right, False)], first_answer)
    assert audit.judge(kinds, allowance).passed is passed


@pytest.fixture
def one_kind(monkeypatch):
    real = lifecycle.fresh_tasks
    tasks = {seed: real(COUNT, 30, seed) for seed in (audit.TRAINING_SEED, audit.FRESH_SEED)}
    monkeypatch.setattr(lifecycle, "KINDS", (COUNT,))
    monkeypatch.setattr(lifecycle, "fresh_tasks", lambda kind, count, seed: tasks[seed])
    return tasks


QUICK = ["audit", "--suite", "lifecycle", "--quick", "--count", "30"]


def test_a_quick_audit_passes_and_states_its_allowance(one_kind, capsys):
    assert main(QUICK) == 0
    assert "no shortcut scores above 0.55 + 0.228 for sampling error" in capsys.readouterr().out


def test_a_generator_that_leaks_through_prompt_length_is_caught(one_kind, capsys):
    for tasks in one_kind.values():
        longest = max(len(task.prompt) for task in tasks)
        for number, task in enumerate(tasks):
            answer = number % 3
            prompt = task.prompt.ljust(longest + 1000 * answer)
            tasks[number] = msgspec.structs.replace(task, prompt=prompt, answer=str(answer))
    assert main(QUICK) == 1
    assert f"Failed: prompt_length scores 1.000 on lifecycle {COUNT}" in capsys.readouterr().out
    assert main([*QUICK, "--json"]) == 1
    result = json.loads(capsys.readouterr().out)
    assert not result["passed"]
    assert result["kinds"][0]["fresh"]["shortcuts"]["constant"] == pytest.approx(1 / 3)


@pytest.mark.parametrize("flags", [["--count", "0"], ["--quick", "--count", "5"]])
def test_too_few_tasks_to_judge_are_refused(flags, capsys):
    assert main(["audit", *flags]) == 2
    assert "--count" in capsys.readouterr().err
