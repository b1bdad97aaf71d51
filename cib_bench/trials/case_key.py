"""What makes a case of one run the same case in another: only what its author wrote, since names and ids move."""

from typing import NamedTuple

from msgspec.structs import replace

from cib_bench.formats.design import Expectation, File
from cib_bench.formats.gate import Gate
from cib_bench.formats.rules import Rule
from cib_bench.trials.trial import Trial


class CaseKey(NamedTuple):
    turns: tuple[str, ...]
    """The case's own words, without the rule."""
    expect: Expectation
    expected: tuple[str, ...] = ()
    """The skills or watches that must fire."""
    workspace: str | None = None
    """Where it is a part of the question. A check's is the very thing that is changed between runs."""
    files: tuple[File, ...] = ()
    """Those that a check's case brings."""
    compact: bool = False
    rule: Rule | None = None
    """Each rule of a task is a case of its own. This has neither its name nor its quote."""

    @staticmethod
    def of(trial: Trial) -> "CaseKey":
        question, task = trial.question, trial.question.task
        if question.one_resource:
            # Our designs deliver the rule and then the case. One from elsewhere may list only its rule.
            (*rule, text), (prompt,) = question.delivery, trial.turns
            return CaseKey(((text if rule and text in prompt else prompt).strip(),), trial.expect)
        workspace = trial.workspace_digest if trial.factors.suite in ("skills", "conduct") else None
        turns, expected = tuple(map(str.strip, trial.turns)), tuple(sorted(question.expected))
        return CaseKey(turns, trial.expect, expected, workspace, trial.files, bool(task and task.compact))

    @staticmethod
    def all_of(trial: Trial) -> list["CaseKey"]:
        """Return the trial's key, or for a check's task one for each of its rules."""
        key, task = CaseKey.of(trial), None if trial.question.receipts else trial.question.task
        rules = [replace(rule, name="rule", quote=None) for rule in (task.rules if task else ())]
        return [key._replace(expect="avoid" if rule.never else "use", rule=rule) for rule in rules] or [key]

    def between(self, a: Gate | None, b: Gate | None) -> "CaseKey":
        """The key by which runs with these gates are matched. A check of one thing may rename that thing."""
        names_matter = a and b and (a.watches or b.watches)
        return self if names_matter else self._replace(expected=())
