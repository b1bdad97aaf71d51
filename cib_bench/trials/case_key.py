"""What makes a case of one run the same case in another: only what its author wrote, since names and ids move."""

from typing import NamedTuple

from cib_bench.formats.design import Expectation, File
from cib_bench.formats.gate import Gate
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

    @staticmethod
    def of(trial: Trial) -> "CaseKey":
        question = trial.question
        if question.one_resource:
            # Our designs deliver the rule and then the case. One from elsewhere may list only its rule.
            (*rule, text), (prompt,) = question.delivery, trial.turns
            return CaseKey(((text if rule and text in prompt else prompt).strip(),), trial.expect)
        workspace = trial.workspace_digest if trial.factors.suite == "skills" else None
        turns, expected = tuple(map(str.strip, trial.turns)), tuple(sorted(question.expected))
        return CaseKey(turns, trial.expect, expected, workspace, trial.files)

    def between(self, a: Gate | None, b: Gate | None) -> "CaseKey":
        """The key by which runs with these gates are matched. A check of one thing may rename that thing."""
        names_matter = a and b and (a.watches or b.watches)
        return self if names_matter else self._replace(expected=())
