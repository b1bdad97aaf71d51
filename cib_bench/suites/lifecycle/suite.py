"""The lifecycle suite as the pipeline sees it. The generators are imported only when a split is asked for."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from cib_bench.formats.errors import InputError
from cib_bench.formats.tasks import Message
from cib_bench.suites import ENGINES
from cib_bench.suites.lifecycle import grading
from cib_bench.suites.lifecycle.execution import Engine, run_model
from cib_bench.suites.lifecycle.records import LifecycleTask
from cib_bench.suites.lifecycle.view import WORDS
from cib_bench.suites.single_turn.suite import Grade, Reply, SingleTurnSuite, TaskPrompt

_WORLDS = {"formal": "a formal system", "cordis": "a Cordis application"}
_QUESTIONS = {
    "withdrawal_cone": "which components stop when one is disabled",
    "order_sensitive_slots": "which slots depend on the order of cleanups",
    "schedule_prediction": "what values does one given order of cleanups leave",
    "guaranteed_conditions": "which conditions hold after every order of cleanups",
    "reachable_conditions": "which conditions hold after some order of cleanups",
    "reconfiguration_set": "what are the fewest plugins to dispose first, so that every order reaches the target",
    "outcome_count_diagnostic": "how many different final states can the cleanups leave",
}


class Lifecycle(SingleTurnSuite[LifecycleTask]):
    name = "lifecycle"
    origin = "Generated, with computed answers. The idea and record format are those of sileod's CordisBench."
    record = LifecycleTask
    vocabulary = WORDS
    kinds_equal = True

    def __init__(self, engine: Engine = run_model) -> None:
        self._engine = engine

    @contextmanager
    def with_engine(self, engine: str) -> Iterator["Lifecycle"]:
        if engine not in ENGINES:
            raise InputError(f"unknown engine {engine!r}; the engines are {', '.join(ENGINES)}")
        if engine == "python":
            yield Lifecycle()
            return
        from cib_bench.suites.lifecycle.cordis import cordis_engine

        with cordis_engine() as cordis:
            yield Lifecycle(cordis)

    def recognizes(self, fields: Collection[str]) -> bool:
        return "task_type" in fields

    def splits(self) -> Mapping[str, Callable[[], list[LifecycleTask]]]:
        from cib_bench.suites.lifecycle import splits

        return {name: partial(splits.tasks, name) for name in splits.SPLITS}

    def split_of(self, task: LifecycleTask) -> str:
        from cib_bench.suites.lifecycle.splits import SPLITS

        if task.answer_type == "integer":
            return "diagnostic"
        return "core" if task.metadata.semantic_size <= max(SPLITS["core"].sizes) else "challenge"

    def question(self, task: LifecycleTask) -> TaskPrompt:
        messages = (Message(role="user", content=task.prompt),)
        return TaskPrompt(
            task.id, task.task_type, task.metadata.semantic_size, task.case_id or task.id, False, messages
        )

    def grade_answer(self, task: LifecycleTask, answer: Reply) -> Grade:
        return grading.grade(task, answer, self._engine)

    def kind_in_words(self, kind: str) -> str | None:
        world, _, question = kind.partition("_")
        if world in _WORLDS and question in _QUESTIONS:
            return f"In {_WORLDS[world]}, {_QUESTIONS[question]}?"
        return None

    def metric(self, kind: str) -> str:
        return grading.metric(kind)

    def sample_reply(self, task: LifecycleTask, *, right: bool) -> str:
        if right:
            return task.answer
        expected = task.expected()
        if isinstance(expected, int):
            return "1" if expected == 0 else "0"
        return "[]" if expected else '["wrong"]'


SUITE: SingleTurnSuite[LifecycleTask] = Lifecycle()
