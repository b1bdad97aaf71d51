"""Each answer is worked out again from the prompt alone, by brute force."""

import itertools
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from cib_bench.suites.lifecycle.execution import run_model
from cib_bench.suites.lifecycle.reading import read_prompt
from cib_bench.suites.lifecycle.splits import KINDS, case_for, case_tasks

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)
numbers = st.integers(0, 10**6)


def tasks_of(family, size, number):
    kinds = [kind for kind in KINDS if kind.startswith(family)]
    tasks = case_tasks(case_for(kinds[0], "test", size, number), kinds)
    return {task.task_type.removeprefix(f"{family}_"): task for task in tasks}


def forward(step, state, modulus):
    x, y = state[step.target], state.get(step.other)
    if step.kind == "swap":
        return state | {step.target: y, step.other: x}
    value = x * step.amount if step.kind == "scale" else x + step.amount * (y if step.kind == "shear" else 1)
    return state | {step.target: value % modulus}


def stop(component, state, modulus):
    """Undoes each operation by searching for the state that it came from."""
    for step in reversed(component.operations):
        guesses = (state | {step.target: value} for value in range(modulus))
        if step.kind == "swap":
            guesses = [forward(step, state, modulus)]
        state = next(guess for guess in guesses if forward(step, guess, modulus) == state)
    return state


def brute_force(world):
    """The cone, the started state and the end of every legal order of the whole system, knowing nothing of groups."""
    started = world.initial
    for step in (step for component in world.components for step in component.operations):
        started = forward(step, started, world.modulus)
    cone = {one for one in world.components if one.name == world.disabled}
    for _ in world.components:
        cone |= {one for one in world.components if any(other.provides in one.requires for other in cone)}
    # Orders that have come to the same point are followed together.
    points = {(frozenset(cone), tuple(started.items()))}
    for _ in cone:
        points = {
            (left - {one}, tuple(stop(one, dict(state), world.modulus).items()))
            for left, state in points
            for one in left
            if not any(one.provides in other.requires for other in left)
        }
    return cone, started, [dict(state) for _, state in points]


def check_conditions(tasks, finals):
    for kind, quantifier in (("guaranteed_conditions", all), ("reachable_conditions", any)):
        true = [
            label
            for label, (variables, points, negated) in read_prompt(tasks[kind].prompt).conditions.items()
            if quantifier((tuple(final[name] for name in variables) in points) != negated for final in finals)
        ]
        assert true
        assert json.loads(tasks[kind].answer) == true


@seeded
@given(st.sampled_from([2, 3, 4]), numbers)
def test_the_formal_oracle_agrees_with_brute_force_over_all_legal_orders(size, number):
    tasks = tasks_of("formal", size, number)
    prediction = tasks["schedule_prediction"]
    world, asked, _ = read_prompt(prediction.prompt)
    cone, state, finals = brute_force(world)
    assert json.loads(tasks["withdrawal_cone"].answer) == sorted(one.name for one in cone)
    assert int(tasks["outcome_count_diagnostic"].answer) == len(finals)
    check_conditions(tasks, finals)

    left = {one.name: one for one in cone}
    for name in prediction.prompt.partition("this legal order: ")[2].partition("\n")[0].split(", "):
        component = left.pop(name)
        assert not any(component.provides in other.requires for other in left.values())
        state = stop(component, state, world.modulus)
    assert not left
    assert json.loads(prediction.answer) == [state[name] for name in asked]


@seeded
@given(st.sampled_from([2, 4, 8, 32]), numbers)
def test_the_native_oracle_agrees_with_executing_the_prompt(size, number):
    tasks = tasks_of("cordis", size, number)
    prediction = tasks["schedule_prediction"]
    spec, asked, _ = read_prompt(prediction.prompt)
    by_label = {label: final.slots for label, final in run_model(spec, []).items()}
    finals = list(by_label.values())
    assert len(spec.dependents()) == size
    label = prediction.prompt.partition("follow schedule ")[2][0]
    assert json.loads(prediction.answer) == [by_label[label][slot] for slot in asked]
    sensitive = [slot for slot in spec.base_slots if any(final[slot] != finals[0][slot] for final in finals)]
    assert json.loads(tasks["order_sensitive_slots"].answer) == sensitive
    assert int(tasks["outcome_count_diagnostic"].answer) == len(set(map(str, finals)))
    check_conditions(tasks, finals)


@seeded
@given(st.sampled_from([2, 4, 8, 10]), numbers)
def test_no_smaller_set_of_plugins_reaches_the_target(size, number):
    task = tasks_of("cordis", size, number)["reconfiguration_set"]
    spec = read_prompt(task.prompt).world
    assert spec == task.oracle.spec

    def reaches(names):
        wanted = (spec.target.slots, set(spec.target.active))
        return all(final == wanted for final in run_model(spec, sorted(names)).values())

    assert reaches(json.loads(task.answer))
    actions = [spec.decoy, *spec.startup_order]
    for count in range(task.oracle.minimum_predisposals):
        assert not any(map(reaches, itertools.combinations(actions, count)))
