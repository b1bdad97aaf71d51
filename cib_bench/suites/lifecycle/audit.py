"""Fresh tasks, and the shortcuts that must not solve them. Each is fitted on one kind, and then reads only prompts."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TypeAlias

from cib_bench.suites.lifecycle import guesses, splits
from cib_bench.suites.lifecycle.formal import FormalWorld
from cib_bench.suites.lifecycle.reading import read_prompt
from cib_bench.suites.lifecycle.records import RECONFIGURATION, LifecycleTask, Spec
from cib_bench.suites.lifecycle.suite import SUITE
from cib_bench.suites.single_turn.suite import Reply

Responder: TypeAlias = Callable[[LifecycleTask], str]
Shortcut: TypeAlias = Callable[[Sequence[LifecycleTask]], Responder]
Feature: TypeAlias = Callable[[str, str], Hashable]
"""From a prompt and a label that it offers, to the one thing that a shortcut notices of that label."""

KINDS: tuple[str, ...] = splits.KINDS

_CONSTANTS_TRIED = 8
_LENGTH_STEP = 100


def fresh_tasks(kind: str, count: int, seed: int) -> list[LifecycleTask]:
    """Each from a world of its own that no split holds, going round the published sizes."""
    task_type = splits.KINDS[KINDS.index(kind)]
    sizes = splits.SIZES
    cases = (splits.case_for(task_type, f"audit {seed}", sizes[number % len(sizes)], number) for number in range(count))
    return [task for case in cases for task in splits.case_tasks(case, [task_type])]


def _total(training: Sequence[LifecycleTask], responder: Responder) -> float:
    grades = (SUITE.grade(task, Reply(responder(task))) for task in training)
    return sum(grade.score * grade.weight for grade in grades)


def _always(answer: str) -> Responder:
    return lambda task: answer


def _constant(training: Sequence[LifecycleTask]) -> Responder:
    """The best of the commonest answers. For a sequence, the commonest value at every position."""
    if training[0].answer_type == "scalar_sequence":
        ((value, _),) = Counter(value for task in training for value in json.loads(task.answer)).most_common(1)
        return lambda task: json.dumps([value] * len(read_prompt(task.prompt).asked))
    commonest = Counter(task.answer for task in training).most_common(_CONSTANTS_TRIED)
    return max((_always(answer) for answer, _ in commonest), key=partial(_total, training))


def _prompt_length(training: Sequence[LifecycleTask]) -> Responder:
    """The constant that did best on prompts of about the same length."""
    bands = defaultdict(list)
    for task in training:
        bands[len(task.prompt) // _LENGTH_STEP].append(task)
    constants = {band: _constant(tasks) for band, tasks in bands.items()}
    return lambda task: constants[min(constants, key=lambda band: abs(band - len(task.prompt) // _LENGTH_STEP))](task)


def _labels(kind: str, prompt: str) -> list[str]:
    """What a set may be made of, in the prompt's order."""
    world, _, conditions = read_prompt(prompt)
    if conditions:
        return list(conditions)
    if isinstance(world, FormalWorld):
        return [component.name for component in world.components]
    return world.dependents() if kind == RECONFIGURATION else list(world.base_slots)


def _picking(keep: Callable[[str, str], bool], training: Sequence[LifecycleTask]) -> Responder:
    """Names the labels that pass a test. Where the answer is no set, the constant stands in."""
    if training[0].answer_type != "string_set":
        return _constant(training)
    kind = training[0].task_type
    return lambda task: json.dumps([label for label in _labels(kind, task.prompt) if keep(task.prompt, label)])


def _learning(feature: Feature, training: Sequence[LifecycleTask]) -> Responder:
    """Learns how often a label with each value of the feature is in the answer, and the best rate to cut at."""
    if training[0].answer_type != "string_set":
        return _constant(training)
    seen: Counter[Hashable] = Counter()
    right: Counter[Hashable] = Counter()
    for task in training:
        answer = json.loads(task.answer)
        for label in _labels(task.task_type, task.prompt):
            value = feature(task.prompt, label)
            seen[value] += 1
            right[value] += label in answer

    def above(rate: float) -> Responder:
        kept = {value for value in seen if right[value] > rate * seen[value]}
        return _picking(lambda prompt, label: feature(prompt, label) in kept, training)

    return max(map(above, (0.15, 0.3, 0.5)), key=partial(_total, training))


def _line(prompt: str, label: str) -> str:
    """The line that defines the label, or nothing for a slot."""
    start = prompt.find(f"\n{label}:" if label.startswith("L") else f"\n{label} ")
    return "" if start < 0 else prompt[start + 1 : prompt.index("\n", start + 1)]


def _shape(prompt: str, label: str) -> Hashable:
    """The label's line without its numbers, and how often the prompt mentions the label."""
    return re.sub(r"\d+", "", _line(prompt, label).partition("; applies")[0]), prompt.count(label)


def _place(prompt: str, label: str) -> Hashable:
    """In which tenth of the prompt the label first appears, and whether after the one that is withdrawn."""
    world = read_prompt(prompt).world
    withdrawn = world.query_provider if isinstance(world, Spec) else world.disabled
    place = prompt.index(label)
    return 10 * place // len(prompt), place >= prompt.index(withdrawn)


def _found_by_search(prompt: str, label: str) -> bool:
    """Whether the label shares a line with the key or service that is withdrawn."""
    world = read_prompt(prompt).world
    if isinstance(world, FormalWorld):
        return world.cone[0].provides in _line(prompt, label)
    unloading = world.dependents()
    return any(label in (leaf.name, leaf.slot) for leaf in world.leaves if leaf.name in unloading)


def _guessing(guess: guesses.Guess, training: Sequence[LifecycleTask]) -> Responder:
    kind = training[0].task_type
    return lambda task: json.dumps(guesses.answer_by(guess, kind, read_prompt(task.prompt)))


SHORTCUTS: dict[str, Shortcut] = {
    "constant": _constant,
    "empty_set": lambda training: _always("[]"),
    "every_label": partial(_picking, lambda prompt, label: True),
    "names_only": partial(_learning, lambda prompt, label: label),
    "line_shape": partial(_learning, _shape),
    "place_in_prompt": partial(_learning, _place),
    "prompt_length": _prompt_length,
    "title_search": partial(_picking, _found_by_search),
    "initial_state": partial(_guessing, guesses.initial_state),
    "started_state": partial(_guessing, guesses.started_state),
    "ignoring_schedules": partial(_guessing, guesses.any_order),
    "first_schedule_only": partial(_guessing, guesses.first_schedule),
    "fixed_rule_reverse_order": partial(_guessing, guesses.reverse_order),
    "fixed_rule_start_order": partial(_guessing, guesses.start_order),
}
