"""The one definition of a contrast: which arms are compared, and how their difference is estimated."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from math import fsum
from typing import NamedTuple

from cib_bench.formats.design import Placement
from cib_bench.report.rates import Sample
from cib_bench.report.records import Contrast
from cib_bench.report.statistics import CONFIDENCE, Cluster, Interval, clustered, difference, equivalent_trials, paired
from cib_bench.report.tally import Tally

STANDARD_PAIRS = (("iff", "if"), ("if_else_not", "if"), ("iff", "if_else_not"))
"""Treatment and reference."""

Stratum = tuple[Sample, Sample]
"""The treatment's trials and the reference's, where nothing else sets them apart: in one placement, say."""


class Effect(NamedTuple):
    """One side's rate minus the other's, with families weighted equally. What cannot be estimated is None."""

    families: int
    paired: bool
    value: float | None = None
    low: float | None = None
    high: float | None = None


class ArmComparison(NamedTuple):
    """The trials behind one contrast."""

    placement: Placement | None
    condition_true: bool
    treatment: str
    reference: str
    tallies: list[tuple[Tally, Tally]]
    """The treatment's and the reference's, for each placement."""

    def strata(
        self, treatment: Callable[[Tally], Sample] = Sample.of, reference: Callable[[Tally], Sample] = Sample.of
    ) -> list[Stratum]:
        """The arguments say how each arm's trials are counted. By default it is as assigned."""
        return [(treatment(first), reference(second)) for first, second in self.tallies]

    def contrast(self, confidence: float) -> Contrast:
        found = effect(self.strata(), confidence)
        return Contrast(
            placement=self.placement,
            condition_true=self.condition_true,
            treatment=self.treatment,
            reference=self.reference,
            families=found.families,
            paired=found.paired,
            risk_difference=found.value,
            low=found.low,
            high=found.high,
        )


def comparisons(tally: Tally) -> list[ArmComparison]:
    """Each pair of arms at each truth: first pooled, where several placements have both arms, then by placement."""
    # A control has no condition, and so is no wording of one.
    worded = tally.where(lambda kind: kind.arm is not None and kind.condition_true is not None)
    pairs = arm_pairs([levels["arm"] for levels, _ in worded.groups("arm")])

    def within(levels: dict[str, object], group: Tally) -> Iterator[ArmComparison]:
        places = [place.by(lambda kind: kind.arm) for _, place in group.groups("placement")]
        kind = next(iter(group.kinds))
        placement = kind.placement if "placement" in levels else None
        for treatment, reference in pairs:
            tallies = [(arms[treatment], arms[reference]) for arms in places if treatment in arms and reference in arms]
            if len(tallies) > (0 if placement else 1):
                yield ArmComparison(placement, bool(kind.condition_true), treatment, reference, tallies)

    groups = worded.groups("condition_true") + worded.groups("placement", "condition_true")
    return [comparison for levels, group in groups for comparison in within(levels, group)]


def arm_pairs(arms: Sequence[str]) -> list[tuple[str, str]]:
    """The standard pairs, then each other wording against the first arm. In a report's order that is `if`, if any."""
    standard = [pair for pair in STANDARD_PAIRS if set(pair) <= set(arms)]
    return standard + [(arm, arms[0]) for arm in arms[1:] if {arm, arms[0]} not in map(set, standard)]


def effect(strata: Sequence[Stratum], confidence: float = CONFIDENCE) -> Effect:
    """Paired by family. Only sides that share no family at all are compared as independent samples."""
    if differences := family_differences(strata):
        return _effect(paired(list(differences.values()), confidence), [len(differences)])
    both = [stratum for stratum in strata if all(side.trials for side in stratum)]
    if not both:
        return Effect(0, paired=True)
    sides = [_merged(samples) for samples in zip(*both, strict=True)]
    treatment, reference = (_equally_weighted(side, confidence) for side in sides)
    return _effect(difference(treatment, reference), [len(side.trials) for side in sides])


def family_differences(strata: Sequence[Stratum]) -> dict[str, float]:
    """Each family's difference of rates, averaged over the strata in which it has trials on both sides."""
    found: defaultdict[str, list[float]] = defaultdict(list)
    for treatment, reference in strata:
        for family, n in treatment.trials.items():
            if m := reference.trials.get(family):
                found[family].append((treatment.successes[family] * m - reference.successes[family] * n) / (n * m))
    # Rounded, so that a family whose differences cancel is not taken to have gained or lost.
    return {family: round(fsum(values) / len(values), 14) for family, values in found.items()}


def _effect(interval: Interval, families: list[int]) -> Effect:
    """`families` has one count if the sides are paired, and otherwise one for each side."""
    # One family shows nothing of how families differ.
    ends = interval[1:] if min(families) > 1 else (None, None)
    return Effect(sum(families), len(families) == 1, interval.value, *ends)


def _merged(samples: Sequence[Sample]) -> Sample:
    trials, successes = samples[0]
    for sample in samples[1:]:
        trials, successes = trials + sample.trials, successes + sample.successes
    return Sample(trials, successes)


def _equally_weighted(sample: Sample, confidence: float) -> Interval:
    clusters = [Cluster(1, sample.successes[family] / n) for family, n in sample.trials.items()]
    return clustered(clusters, equivalent_trials(list(sample.trials.values())), confidence)
