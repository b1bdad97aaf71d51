"""From graded trials to each skill's gain, its finding and the reason for it. It runs nothing.

A trial's score is the weighted share that passed of the assertions that both arms were graded on. A case is one
cluster, and its score in an arm is the mean over the repetitions that both arms have a grade for.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from math import fsum
from statistics import fmean

from msgspec.structs import asdict, replace

from cib_bench.authoring.evaluation.grading import UNGRADED, GradedWork
from cib_bench.authoring.evaluation.plan import WORK_DONE
from cib_bench.formats.assertions import OutputAssertion
from cib_bench.formats.evaluation import (
    Arm,
    AssertionFigures,
    Contrasted,
    EvaluationPlan,
    Finding,
    PerTrial,
    PlannedCase,
    SkillEffect,
)
from cib_bench.formats.report import Estimate
from cib_bench.report.wording import percent, plural, points
from cib_bench.stats.intervals import Cluster, clustered, paired
from cib_bench.stats.rates import grouped

Pair = tuple[GradedWork, GradedWork]
"""A trial with the skill, and one of the same case without it."""
Scores = Sequence[tuple[float, float]]
"""Each case's score with the skill and without it."""

_MOST_CASES = 500
_AT_WORST = "If the grades that only one arm lacks went against it,"
_UNKNOWN = Estimate(rate=None, low=None, high=None, cases=0)


def effect_of(plan: EvaluationPlan, name: str, trials: Sequence[GradedWork]) -> SkillEffect:
    cases = [case for case in plan.cases if case.skill == name]
    pairs = compared(trials)
    scores = _scores(pairs, lambda _: True)
    overall = contrast(scores)
    calling = grouped((t for t in trials if t.arm == "with" and t.case.should_fire and not t.fault), _case_name)
    fired = _mean([fmean(trial.fired for trial in each) for each in calling.values()])
    exact, judged = _scores(pairs, lambda each: not each.is_sentence), _scores(pairs, lambda each: each.is_sentence)
    demanded = _scores([pair for pair in _pairs(trials, "demanded") if pair[0].fired], lambda _: True)
    finding = finding_of(overall.gain, fired) if scores or fired.rate == 0 else "not_run"
    at_worst = contrast(_scores(_pairs(trials, "with", _at_worst), lambda _: True)) if scores else overall
    if is_doubted := finding == "helped" and finding_of(at_worst.gain, fired) != "helped":
        finding = "too_few_cases"
    missed = list(_missed(plan, overall)) or [f"{_AT_WORST} {s[0].lower()}{s[1:]}" for s in _missed(plan, at_worst)]
    effect = SkillEffect(
        **asdict(overall),
        name=name,
        finding=finding,
        why="",
        fired=fired,
        model_judged=bool(judged),
        exact=contrast(exact) if exact else None,
        judged=contrast(judged) if judged else None,
        demanded=contrast(demanded) if demanded else None,
        more_cases=cases_to_settle(scores) if finding == "too_few_cases" and not is_doubted else None,
        tokens=_per_trial(pairs, tokens_of),
        seconds=_per_trial(pairs, lambda trial: trial.finished.outcome.seconds),
        assertions=list(_assertions(plan, cases, trials)),
        not_run={case.name: case.not_run for case in cases if case.not_run},
        missed=missed,
    )
    return replace(effect, why=" ".join(_why(effect, plan, trials)))


def contrast(scores: Scores) -> Contrasted:
    if not scores:
        return Contrasted(with_skill=_UNKNOWN, without_skill=_UNKNOWN, gain=_UNKNOWN)
    gain, low, high = paired([ours - theirs for ours, theirs in scores])
    ours, theirs = (_mean(each) for each in zip(*scores, strict=True))
    return Contrasted(
        with_skill=ours, without_skill=theirs, gain=Estimate(rate=gain, low=low, high=high, cases=len(scores))
    )


def finding_of(gain: Estimate, fired: Estimate) -> Finding:
    """A loss comes first, since a new description that never fires is one way to lose to the old version."""
    if gain.high is not None and gain.high < 0:
        return "hurt"
    if fired.rate == 0:
        return "never_fired"
    return "helped" if gain.low is not None and gain.low > 0 else "too_few_cases"


def cases_to_settle(scores: Scores) -> int | None:
    """Return how many more cases, going as these did, would take the interval clear of zero."""
    differences = [ours - theirs for ours, theirs in scores]
    if abs(fmean(differences)) < 1e-9:
        return None
    # Only whole rounds of unlike cases keep their mean.
    one_round = differences[:1] if len(set(differences)) == 1 else differences
    for rounds in range(len(scores) // len(one_round) + 1, _MOST_CASES // len(one_round) + 2):
        _, low, high = paired(one_round * rounds)
        if low > 0 or high < 0:
            return len(one_round) * rounds - len(scores)
    return None


def score_of(trial: GradedWork, counts: Callable[[OutputAssertion], bool] = lambda _: True) -> float | None:
    """Return None if none of the assertions that count was graded."""
    both = zip(trial.case.assertions, trial.grades, strict=False)
    graded = [
        (each.weight, grade.passed)
        for each, grade in both
        if grade.passed is not None and is_in_gain(each) and counts(each)
    ]
    total = fsum(weight for weight, _ in graded)
    return fsum(weight for weight, passed in graded if passed) / total if total else None


def is_in_gain(assertion: OutputAssertion) -> bool:
    return not (assertion.with_only or assertion.unknown)


def compared(trials: Sequence[GradedWork]) -> list[Pair]:
    """Return the pairs that a gain is over."""
    return [pair for pair in _pairs(trials, "with") if None not in map(score_of, pair)]


def _pairs(trials: Sequence[GradedWork], arm: Arm, filled: Callable[[Pair], Pair] = lambda pair: pair) -> list[Pair]:
    """The one demanded trial of a case stands beside each of its trials without the skill."""
    sound = [trial for trial in trials if not trial.fault]
    others = grouped((trial for trial in sound if trial.arm == "without"), _case_name)
    return [
        _on_common_assertions(*filled((trial, other)))
        for trial in sound
        for other in (others.get(trial.case.name, ()) if trial.arm == arm else ())
        if arm == "demanded" or other.replicate == trial.replicate
    ]


def _at_worst(pair: Pair) -> Pair:
    """Count a loss wherever a grade that could not be given may hide one. A rule that did not apply hides none."""

    def filled(trial: GradedWork, other: GradedWork, *, passed: bool) -> GradedWork:
        grades = list(trial.grades)
        for at, (own, its) in enumerate(zip(trial.grades, other.grades, strict=True)):
            if own.passed is None and own != UNGRADED and its.passed is (not passed):
                grades[at] = own._replace(passed=passed)
        return trial._replace(grades=grades)

    ours, theirs = pair
    return filled(ours, theirs, passed=False), filled(theirs, ours, passed=True)


def _on_common_assertions(ours: GradedWork, theirs: GradedWork) -> Pair:
    """Drop each grade that the other trial lacks. A rule that one arm never exercised would else count for that arm."""

    def shared(trial: GradedWork, other: GradedWork) -> GradedWork:
        both = zip(trial.grades, other.grades, strict=True)
        return trial._replace(grades=[own if its.passed is not None else UNGRADED for own, its in both])

    return shared(ours, theirs), shared(theirs, ours)


def _scores(pairs: Sequence[Pair], counts: Callable[[OutputAssertion], bool]) -> Scores:
    """Cases with one prompt and the same files are one case, whatever each asserts."""
    scored = [((a.case.turns, a.finished.trial.files), score_of(a, counts), score_of(b, counts)) for a, b in pairs]
    whole = [(asked, ours, theirs) for asked, ours, theirs in scored if ours is not None and theirs is not None]
    by_case = grouped(whole, lambda each: each[0]).values()
    return [(fmean(each[1] for each in case), fmean(each[2] for each in case)) for case in by_case]


def _mean(shares: Sequence[float]) -> Estimate:
    if not shares:
        return _UNKNOWN
    _, low, high = clustered([Cluster(1, share) for share in shares], len(shares))
    return Estimate(rate=fmean(shares), low=low, high=high, cases=len(shares))


def _case_name(trial: GradedWork) -> str:
    return trial.case.name


def tokens_of(trial: GradedWork) -> int | None:
    """Of the last attempt alone, since an outage is no cost of the skill's."""
    usage = trial.finished.evidence.usage
    return usage.input_tokens + usage.output_tokens if usage else None


def _per_trial(pairs: Sequence[Pair], measure: Callable[[GradedWork], float | None]) -> PerTrial:
    known = [
        (ours, theirs) for a, b in pairs if (ours := measure(a)) is not None and (theirs := measure(b)) is not None
    ]
    if not known:
        return PerTrial(with_skill=None, without_skill=None)
    return PerTrial(with_skill=fmean(each[0] for each in known), without_skill=fmean(each[1] for each in known))


def _assertions(
    plan: EvaluationPlan, cases: Sequence[PlannedCase], trials: Sequence[GradedWork]
) -> Iterator[AssertionFigures]:
    by_case = grouped((trial for trial in trials if not trial.fault), _case_name)
    places = [
        (case, at)
        for case in cases
        for at in range(len(case.assertions))
        if case.name in by_case or case.assertions[at].unknown
    ]
    is_of_rules = plan.subject == "instructions"
    for (name, _), alike in grouped(
        places, lambda each: (None, each[0].assertions[each[1]].text) if is_of_rules else (each[0].name, each[1])
    ).items():
        assertion = alike[0][0].assertions[alike[0][1]]
        grades = [(trial.arm, trial.grades[at]) for case, at in alike for trial in by_case.get(case.name, ())]
        ours, theirs = (
            [g.passed for arm, g in grades if arm == each and g.passed is not None] for each in ("with", "without")
        )
        causes = (grade.evidence for _, grade in grades if grade.passed is None and grade.evidence)
        yield AssertionFigures(
            case=name,
            text=assertion.text,
            model_judged=assertion.is_sentence,
            in_gain=is_in_gain(assertion),
            passed_with=sum(ours),
            graded_with=len(ours),
            passed_without=sum(theirs),
            graded_without=len(theirs),
            ungraded=assertion.unknown or next(causes, None),
        )


def _missed(plan: EvaluationPlan, found: Contrasted) -> Iterable[str]:
    """A threshold that cannot be measured is not met."""
    gain, passed = found.gain.rate, found.with_skill.rate
    if plan.minimum_gain is not None and (gain is None or round(gain - plan.minimum_gain, 12) < 0):
        yield f"The gain is {points(gain)} points, and needs at least {points(plan.minimum_gain)}."
    if plan.minimum_pass_rate is not None and (passed is None or round(passed - plan.minimum_pass_rate, 12) < 0):
        yield f"The pass rate is {percent(passed)}, and needs at least {percent(plan.minimum_pass_rate)}."


def _why(effect: SkillEffect, plan: EvaluationPlan, trials: Sequence[GradedWork]) -> Iterator[str]:
    gain, cases = effect.gain.rate or 0, plural(effect.gain.cases, "case")
    if any(trial.case.is_new for trial in trials):
        yield f"It was not there at {plan.against}, so it is compared with having none."
    match effect.finding:
        case "not_run" if trials:
            yield "No assertion that counts was graded in both arms."
        case "not_run":
            yield f"It was not run, since {next(iter(effect.not_run.values()))}."
        case "never_fired":
            yield "It was offered and never opened, so these figures say nothing of its body."
        case "helped":
            yield "It made the result better, beyond chance."
        case "hurt" if effect.fired.rate == 0:
            yield "The result is worse, beyond chance, and it was never opened where a case calls for it."
        case "hurt":
            other = f"as it was at {plan.against}" if plan.against else "without it"
            yield f"It made the result worse, beyond chance. Read the assertions that pass only {other}."
        case _ if (effect.gain.low or 0) > 0:
            yield f"{_AT_WORST} no gain is shown. Read the assertions that were not graded."
        case _ if effect.more_cases:
            side = "gain" if gain > 0 else "loss"
            yield f"{cases} cannot settle a {side} of this size; about {effect.more_cases:,} more like them would."
        case _:
            yield f"Over {cases} there is next to no difference. Add cases that are hard without it."
    if lost := sum(bool(trial.fault) for trial in trials):
        yield f"Trials with no grade, which leave their pair out: {lost:,} of {len(trials):,}."
    if effect.fired.rate is not None and 0 < effect.fired.rate < 1:
        yield f"It fired in {percent(effect.fired.rate)} of the trials that call for it."
    if undescribed := any(trial.undescribed and trial.case.should_fire for trial in trials):
        yield "The agent had no room for its description, and listed it by name alone."
    if effect.demanded and (when_demanded := effect.demanded.gain.rate) is not None:
        over = f"Demanded by name where it had not fired, it gained {points(when_demanded)} points"
        trigger = "the size of the library" if undescribed else "its description"
        part = trigger if when_demanded > 0 else f"its body before {trigger}"
        yield f"{over} over {plural(effect.demanded.gain.cases, 'case')}, so look at {part}."
    elif any(trial.arm == "demanded" and not (trial.fired or trial.fault) for trial in trials):
        yield "It did not fire even when demanded by name, as happens if one of the agent's own skills has that name."
    idle = [each.text for each in effect.assertions if each.tests_nothing]
    if plan.subject == "skills" and idle:
        yield f"Assertions that passed in both arms, and so test nothing: {len(idle):,}."
    elif rules := [text for text in idle if text != WORK_DONE and not plan.against]:
        yield f"The agent keeps these unasked: {', '.join(rules)}."
    yield from effect.missed
