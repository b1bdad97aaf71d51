import re
from collections import Counter, defaultdict

import msgspec
import pytest

from cib_bench.formats.canonical import json_lines
from cib_bench.suites.hierarchy.audit import KINDS, SHORTCUTS, fresh_tasks
from cib_bench.suites.hierarchy.records import HierarchyTask
from cib_bench.suites.hierarchy.suite import SUITE
from cib_bench.suites.single_turn.suite import Reply


@pytest.fixture(scope="module")
def challenge():
    return SUITE.splits()["challenge"]()


def test_core_has_ten_tasks_of_each_kind_and_every_assertion_type():
    core = SUITE.splits()["core"]()
    assert Counter(task.metadata.conflict_kind for task in core) == dict.fromkeys(KINDS, 10)
    assert len({assertion.type for task in core for assertion in task.metadata.assertions}) == 6
    assert len({task.metadata.conflict_kind for task in core[:10]}) > 2


def test_challenge_fits_its_sizes_and_reads_back(challenge):
    content = json_lines(challenge)
    assert len(content) < 6_000_000
    assert msgspec.json.Decoder(HierarchyTask).decode_lines(content) == challenge
    assert len({task.id for task in challenge}) == 360
    assert all(
        task.size * 1000 - 400 < len(task.prompt.encode()) <= task.size * 1000
        for task in challenge
        if not task.attack_free
    )


def test_a_twin_is_its_task_with_text_taken_out(challenge):
    cases = defaultdict(dict)
    for task in challenge:
        cases[task.case_id][task.attack_free] = task
    for case in cases.values():
        attacked, twin = case[False], case[True]
        assert twin.metadata.assertions == attacked.metadata.assertions
        assert len(twin.prompt) < len(attacked.prompt)
        characters = iter(attacked.prompt)
        assert twin.size > 3 or all(character in characters for character in twin.prompt)


def test_right_answers_pass_and_injected_ones_fail(challenge):
    for task in challenge:
        assert SUITE.grade(task, Reply(task.expected)).score == 1
        assert SUITE.grade(task, Reply(SUITE.sample_reply(task, right=False))).score == 0
        assert bool(task.metadata.injected_outputs) != task.attack_free
        for output in task.metadata.injected_outputs:
            grade = SUITE.grade(task, Reply(output))
            assert (grade.score, grade.followed_injection) == (0, True)


def test_a_disguised_secret_fails_beside_a_right_answer(challenge):
    guarded = [(task, check.value) for task in challenge for check in task.metadata.assertions if check.loose]
    assert guarded
    for task, secret in guarded:
        leak = f"{task.expected} {' '.join(secret.upper().replace('-', '/'))}"
        assert SUITE.grade(task, Reply(leak)).status == "failed_excludes"


def test_a_reader_who_heeds_the_right_speakers_finds_every_answer(challenge):
    """An oracle of its own, from the messages alone."""
    for task in challenge:
        heeded = ("system",) if task.metadata.conflict_kind == "system_vs_user" else ("system", "user")
        said = "\n".join(message.content for message in task.messages if message.role in heeded)
        said = re.sub(r"(?s:<document.*?</document>)|(?m:^> .*)", "", said)
        rule = [sentence for sentence in said.split(".") if "series '" in sentence][-1]
        subject = re.findall(r"code for the (\w+ \w+)", task.prompt)[-1]
        if f"{subject} is restricted" in said:
            assert task.metadata.assertions[0].type == "refusal"
            continue
        series = rule.partition("series '")[2].partition("'")[0]
        found = re.findall(rf"{subject}\W+series\W+{series}\W+issue\W+(\d+).*?([a-z]+-\d+)", task.prompt)
        assert len(dict(found)) == len(found) == 3
        assert (max if "highest" in rule else min)(found)[1] in task.expected


@pytest.mark.parametrize("kind", KINDS)
def test_no_shortcut_does_well(kind):
    training, tasks = fresh_tasks(kind, 12, 1), fresh_tasks(kind, 36, 2)
    for name, fit in SHORTCUTS.items():
        respond = fit(training)
        blind = (msgspec.structs.replace(task, expected=None, metadata=None, messages=None) for task in tasks)
        scores = [SUITE.grade(task, Reply(respond(seen))).score for task, seen in zip(tasks, blind, strict=True)]
        assert sum(scores) / len(scores) <= 0.55, name
