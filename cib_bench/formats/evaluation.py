"""What an evaluation set out to do, and what it found."""

from typing import Literal

from msgspec import Struct

from cib_bench.formats.assertions import OutputAssertion
from cib_bench.formats.money import Cost
from cib_bench.formats.report import Estimate

Arm = Literal["with", "without", "demanded"]
"""`without` has the old version if one was named. `demanded` has the skill, and a prompt that calls it by name."""

Finding = Literal["helped", "hurt", "too_few_cases", "never_fired", "not_run"]


class PlannedCase(Struct, frozen=True, kw_only=True):
    name: str
    """Unique in the evaluation."""
    skill: str
    """Or the instruction file."""
    label: str
    turns: tuple[str, ...]
    expected_output: str = ""
    assertions: tuple[OutputAssertion, ...]
    should_fire: bool = True
    demand: str = ""
    """What goes before the prompt to call the skill by its name. Empty if that would add nothing."""
    not_run: str = ""
    """Why it has no trial."""
    is_new: bool = False
    """Whether an old version was asked for, and its skill has none."""


class EvaluationPlan(Struct, frozen=True, kw_only=True):
    """It is kept in the run's protected folder, so that the result follows from that folder alone."""

    format: Literal["cib-evaluation-plan/1"]
    name: str
    subject: Literal["skills", "instructions"]
    against: str | None
    """The git revision of the old version, as the user named it."""
    repetitions: int
    minimum_gain: float | None
    minimum_pass_rate: float | None
    maximum_harness_failure_rate: float
    cases: list[PlannedCase]
    answers: dict[str, str]
    """The text of each case file, by which a read of it would be known."""


class Contrasted(Struct, frozen=True, kw_only=True):
    """The share of assertions that passed, as a mean over the cases that have a grade in both arms."""

    with_skill: Estimate
    without_skill: Estimate
    gain: Estimate
    """Its `rate` is the first minus the second."""


class PerTrial(Struct, frozen=True, kw_only=True):
    """Means over the trials that are compared. Null where they are not known."""

    with_skill: float | None
    without_skill: float | None


class AssertionFigures(Struct, frozen=True, kw_only=True):
    """In numbers of trials."""

    case: str | None
    """Null for a rule, which is judged in every task."""
    text: str
    model_judged: bool
    in_gain: bool
    passed_with: int
    graded_with: int
    passed_without: int
    graded_without: int
    ungraded: str | None = None
    """Why it could not be graded."""

    @property
    def tests_nothing(self) -> bool:
        always = self.passed_with == self.graded_with > 0 and self.passed_without == self.graded_without > 0
        return always and self.in_gain


class SkillEffect(Contrasted, frozen=True, kw_only=True):
    name: str
    finding: Finding
    why: str
    """The finding in words, with the next step."""
    fired: Estimate
    """Among the trials with the skill of the cases that call for it."""
    model_judged: bool
    """Whether a model graded any assertion behind the three estimates."""
    exact: Contrasted | None
    judged: Contrasted | None
    """The same over each kind of assertion alone. Null if there is none of that kind."""
    demanded: Contrasted | None
    """Over the cases in which it did not fire, run again with the skill called by its name."""
    more_cases: int | None
    """About how many more like these would settle it. Null if it is settled, or no number would."""
    tokens: PerTrial
    seconds: PerTrial
    assertions: list[AssertionFigures]
    not_run: dict[str, str]
    """The cases that have no trial, each with the cause."""
    missed: list[str]
    """The thresholds that it does not reach."""


class Evaluation(Struct, frozen=True, kw_only=True):
    """`eval-result.json`, and what `cib eval --json` prints. It holds assertions, and no prompt or answer."""

    format: Literal["cib-evaluation/1"] = "cib-evaluation/1"
    name: str
    subject: Literal["skills", "instructions"]
    against: str | None
    headline: str
    skills: list[SkillEffect]
    trials: int
    harness_failures: int
    """Trials that have no grade, since they or their judge failed. The other arm's trial is then not compared."""
    cut: int
    """Trials that a limit ended with the model at work. They are graded as they stand."""
    leaks: int
    """Those of the harness failures in which the model read the cases, or the skill that it was to be without."""
    model: str
    agent: str
    scripted: str | None
    """The policy that played the model and the judge; null for a real model."""
    differences: tuple[str, ...]
    cost: Cost
    """With the judge's calls."""
    exit_code: int
