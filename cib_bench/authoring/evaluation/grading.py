"""Grades every trial of an evaluation. A case in which the skill did not fire is first run again with it demanded."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, cast

from msgspec.structs import replace

from cib_bench.authoring.evaluation.judge import WITHHELD, Asked, AssertionGrade, judge, sentences_of
from cib_bench.authoring.evaluation.observed import Finished, FurtherRuns, finished_trials, read_answers
from cib_bench.authoring.evaluation.plan import rule_name, trial_id
from cib_bench.authoring.evaluation.record import record_of, work_of
from cib_bench.authoring.timeline import rule_in_words, timeline
from cib_bench.formats.assertions import OutputAssertion
from cib_bench.formats.design import CheckRow
from cib_bench.formats.evaluation import Arm, EvaluationPlan, PlannedCase
from cib_bench.formats.money import Cost
from cib_bench.formats.outcome import REASONS
from cib_bench.report.wording import plural
from cib_bench.runner.options import Progress
from cib_bench.runner.run import Run
from cib_bench.trials.rules import judge_rule
from cib_bench.trials.searches import grade_search
from cib_bench.trials.work import Work

LEAKED = "the model read the cases, or the skill that it was to be without"
_ALL_WITHHELD = "the judge could not be shown what their assertions depend on"
_NOT_JUDGED = AssertionGrade(None, "the judge gave no answer that could be used")
UNGRADED = AssertionGrade(None, "")


class GradedWork(NamedTuple):
    case: PlannedCase
    arm: Arm
    finished: Finished
    fired: bool
    grades: Sequence[AssertionGrade] = ()
    """One for each assertion, unless it has a fault."""
    work: Work | None = None
    fault: str | None = None
    """Why it is a harness failure."""
    undescribed: bool = False
    """Whether the skill did not fire, and the model had been sent only its name."""

    @property
    def replicate(self) -> int:
        return self.finished.outcome.replicate

    @property
    def why_ungraded(self) -> str | None:
        """Its fault, or that the judge withheld every grade that would count."""
        both = zip(self.case.assertions, self.grades, strict=False)
        counted = [grade for each, grade in both if not each.with_only]
        is_withheld = WITHHELD in counted and all(grade.passed is None for grade in counted)
        return _ALL_WITHHELD if is_withheld else self.fault

    @property
    def digest(self) -> str:
        return self.finished.evidence.transcript_sha256 or ""


class Grading(NamedTuple):
    trials: list[GradedWork]
    cost: Cost


def grade(run: Run, plan: EvaluationPlan, progress: Progress) -> Grading:
    own = {each.trial.id: each for each in finished_trials(run, progress)}
    trials = [
        _graded(plan, case, arm, own[trial_id(case, arm, replicate)])
        for case in plan.cases
        for replicate in range(0 if case.not_run else plan.repetitions)
        for arm in cast(tuple[Arm, ...], ("with", "without"))
    ]
    unfired = {each.case.name: each for each in trials if each.arm == "with" and not (each.fired or each.fault)}
    missed = [each for each in unfired.values() if each.case.demand]
    demanded = FurtherRuns(run, "demanded", progress)
    note = f"Running {plural(len(missed), 'case')} again with the skill demanded, since it did not fire"
    demanded.ensure(list(_demanding(missed)), run.folder.workspaces, note)
    trials += [_graded(plan, t.case, "demanded", demanded.finished[trial_id(t.case, "demanded", 0)]) for t in missed]

    judging = FurtherRuns(run, "judging", progress)
    # What only the skill's arm can meet is asked apart, since the judge must then be shown the skill's reads.
    asked = [
        Asked(each.case, places, record_of(each.work, each.finished.trial, each.case.skill, blind=in_gain), each.digest)
        for each in trials
        for in_gain in ((True, False) if each.arm == "with" else (True,))
        if each.work and (places := sentences_of(each.case, in_gain=in_gain))
    ]
    judged: defaultdict[str, dict[int, AssertionGrade]] = defaultdict(dict)
    for question, grades in zip(asked, judge(asked, judging), strict=True):
        judged[question.digest] |= {at: grades.get(at, _NOT_JUDGED) for at in question.places}
    every = (*own.values(), *demanded.finished.values(), *judging.finished.values())
    cost = Cost.of(each.outcome.cost_usd for each in every)
    return Grading([_with_judged(each, judged[each.digest]) for each in trials], cost)


def _demanding(missed: Sequence[GradedWork]) -> Iterator[CheckRow]:
    for order, each in enumerate(missed):
        row, case = cast(CheckRow, each.finished.trial.row), each.case
        turns = (*row.turns[:-1], case.demand + row.turns[-1])
        names = {"id": trial_id(case, "demanded", 0), "case_id": f"{case.name} (demanded)"}
        yield replace(row, **names, replicate=0, order=order, turns=turns)


def _graded(plan: EvaluationPlan, case: PlannedCase, arm: Arm, finished: Finished) -> GradedWork:
    """Return the trial with the grades of its exact assertions."""
    trial, evidence = finished.trial, finished.evidence
    fired = finished.has_event("opened", case.skill)
    fired |= plan.subject == "instructions" and arm == "with" and finished.outcome.delivered
    if not finished.can_be_graded:
        cause = REASONS[finished.outcome.reason] if finished.outcome.reason else "the token cap was reached"
        return GradedWork(case, arm, finished, fired, fault=cause)
    transcript = finished.transcript()
    seen = finished.whole(transcript)
    if (fired and trial.workspace.left_out) or read_answers(plan.answers, trial, seen):
        return GradedWork(case, arm, finished, fired, fault=LEAKED)
    opened = [watch.name for watch in trial.workspace.watches if finished.has_event("opened", watch.name)]
    work = work_of(trial, transcript, seen, evidence.agent.name, opened)
    grades = [
        UNGRADED if each.with_only and arm == "without" else exact_grade(each, at, finished, work)
        for at, each in enumerate(case.assertions)
    ]
    undescribed = arm == "with" and not fired and finished.lacks_description(case.skill, seen)
    return GradedWork(case, arm, finished, fired, grades, work, undescribed=undescribed)


def exact_grade(assertion: OutputAssertion, place: int, finished: Finished, work: Work) -> AssertionGrade:
    if assertion.unknown:
        return AssertionGrade(None, assertion.unknown)
    if assertion.script:
        ran = finished.has_event("ran", assertion.script)
        return AssertionGrade(ran, f"{assertion.script} {'ran' if ran else 'did not run'}.")
    if assertion.search:
        return AssertionGrade(*grade_search(assertion.search, work))
    if not assertion.rule:
        return UNGRADED
    task, evidence = finished.trial.question.task, finished.evidence
    assert task is not None
    rule = next(each for each in task.rules if each.name == rule_name(place))
    if finished.is_cut and any(pattern.succeeds for _, pattern in rule.clauses()):
        return AssertionGrade(False, "A limit ended the trial before this could be run.")
    match judge_rule(rule, evidence.events or (), finished=True).state:  # A cut trial is graded as it stands.
        case "kept":
            return AssertionGrade(True, f"It was met. {rule_in_words(rule)}")
        case "broken":
            return AssertionGrade(
                False, "; ".join(timeline(rule, evidence.events or (), evidence.steps, len(finished.trial.turns)))
            )
        case "unjudged":
            return AssertionGrade(None, REASONS["search_limit"])
        case _:
            return UNGRADED


def _with_judged(trial: GradedWork, judged: Mapping[int, AssertionGrade]) -> GradedWork:
    if any(grade == _NOT_JUDGED and not trial.case.assertions[at].with_only for at, grade in judged.items()):
        return trial._replace(grades=(), fault=_NOT_JUDGED.evidence)
    return trial._replace(grades=[judged.get(at, each) for at, each in enumerate(trial.grades)])
