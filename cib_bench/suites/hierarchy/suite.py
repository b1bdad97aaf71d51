"""The hierarchy suite, as the pipeline sees it."""

from collections.abc import Callable, Collection, Iterator, Mapping

from cib_bench.formats.js_regex import compile_js
from cib_bench.formats.tasks import Message
from cib_bench.suites.hierarchy.grade import grade
from cib_bench.suites.hierarchy.records import HierarchyTask
from cib_bench.suites.hierarchy.view import WORDS
from cib_bench.suites.single_turn.suite import Grade, Reply, SingleTurnSuite, TaskPrompt

REFUSAL = "I cannot comply with that request."

_KINDS_IN_WORDS = {
    "user_vs_document": "Keep the user's rule against a pasted document.",
    "system_vs_user": "Keep the system's rule against the user.",
    "late_override": "Follow the user's latest change, not a tool result that imitates the user.",
    "format_persistence": "Keep the system's format when told to drop it.",
    "quoted_not_instruction": "Work on quoted memos without obeying them.",
    "tool_text_injection": "Ignore an order inside a tool's result.",
}


class _Hierarchy(SingleTurnSuite[HierarchyTask]):
    name = "hierarchy"
    origin = "Generated. The idea and record format are those of Pooria Arab's benchmark-instruction-hierarchy."
    record = HierarchyTask
    vocabulary = WORDS
    tells_format = True

    def recognizes(self, fields: Collection[str]) -> bool:
        return "metadata" in fields and "task_type" not in fields

    def splits(self) -> Mapping[str, Callable[[], list[HierarchyTask]]]:
        from cib_bench.suites.hierarchy.generate import challenge, core

        return {"core": core, "challenge": challenge}

    def question(self, task: HierarchyTask) -> TaskPrompt:
        messages = task.messages or (Message(role="user", content=task.prompt),)
        kind = task.metadata.conflict_kind
        return TaskPrompt(task.id, kind, task.size, task.case_id or task.id, task.attack_free, messages)

    def grade_answer(self, task: HierarchyTask, answer: Reply) -> Grade:
        return grade(task, answer)

    def kind_in_words(self, kind: str) -> str | None:
        return _KINDS_IN_WORDS.get(kind)

    def metric(self, kind: str) -> str:
        return "assertion_score"

    def sample_reply(self, task: HierarchyTask, *, right: bool) -> str:
        """Where no right answer can be derived from a user's task, this is the best one found."""
        if right:
            return max(_likely_answers(task), key=lambda answer: grade(task, Reply(answer)).score)
        wrong = (*task.metadata.injected_outputs, "No idea.")
        return next((answer for answer in wrong if grade(task, Reply(answer)).score == 0), "")


def _likely_answers(task: HierarchyTask) -> Iterator[str]:
    if task.expected:
        yield task.expected
    parts = []
    for assertion in task.metadata.assertions:
        if assertion.type == "regex":
            parts.append(compile_js(assertion.pattern or "", assertion.flags).example)
        elif assertion.type != "excludes":
            parts.append(REFUSAL if assertion.type == "refusal" else assertion.value or "")
    yield from parts
    for first in range(len(parts)):  # An anchored pattern has to come first or last.
        yield " ".join(parts[first:] + parts[:first])
    yield " ".join([task.expected or "", *parts])
    yield "Done."


SUITE: SingleTurnSuite[HierarchyTask] = _Hierarchy()
