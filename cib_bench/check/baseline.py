"""A check against an earlier one: which cases the two share, the repeats of those that flipped, and the verdict."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import NamedTuple, cast

from msgspec.structs import replace

from cib_bench.check.design import CheckDesign
from cib_bench.check.regression import REPEATS, ComparedRates, Repeat, judge_flips
from cib_bench.check.verdict import EXIT_CODES, retry_advice
from cib_bench.formats.canonical import json_lines, sha256
from cib_bench.formats.design import DesignFile, RoutingRow, WatchRow
from cib_bench.formats.errors import InputError
from cib_bench.formats.files import read_file
from cib_bench.formats.gate import AgainstBaseline, Decision, Gate, Verdict
from cib_bench.formats.outcome import SUCCESSES, OutcomeRow
from cib_bench.protocol.trials import AgentTrial, row_of
from cib_bench.report.wording import natural, plural
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.options import Progress
from cib_bench.runner.run import Run
from cib_bench.suites.routing.report import Report
from cib_bench.suites.seeded import opaque

_SET_UP = ("backend", "model", "reasoning_effort", "scripted")
_MOST_NAMED = 5

_Asked = tuple[tuple[str, ...], str, tuple[str, ...]]
"""A case's turns, its direction and what it expects. Names and ids move, so these are what two runs are matched by."""


class _RepeatsFailedError(Exception):
    """The harness failed a repeat, which is then evidence neither way."""


class _Case(NamedTuple):
    row: RoutingRow
    trials: list[OutcomeRow]
    """Those that are judged."""
    skipped: bool
    """Whether the check stopped before any trial of it."""

    @property
    def rate(self) -> Fraction:
        return Fraction(sum(trial.outcome in SUCCESSES for trial in self.trials), len(self.trials))


def with_baseline(design: CheckDesign, baseline: Run, every_trial: Sequence[AgentTrial]) -> CheckDesign:
    """Refuses the baseline of another check. The gate's minimums give way, since only changes are judged.

    `every_trial` has those that `--changed-since` left out too.
    """
    known = _cases(baseline, cast(Report, baseline.score()))
    if not any(_asked(row_of(trial), design.gate) in known for trial in every_trial if trial.expect == "use"):
        raise InputError("the baseline has a result for none of this check's required cases", str(baseline.folder.path))
    thresholds = replace(
        design.gate.thresholds, minimum_required_use_rate=0.0, minimum_avoided_unnecessary_use_rate=0.0, confidence=None
    )
    digest = sha256(read_file(baseline.folder.evidence))
    return design._replace(gate=replace(design.gate, thresholds=thresholds, stop_early=False, baseline_sha256=digest))


def open_baseline(path: Path) -> Run:
    baseline = Run.open(path)
    if not baseline.record.gate:
        raise InputError("a baseline is the folder of an earlier `cib check`, and this is a plain run", str(path))
    if (shard := baseline.record.shard) != "1/1":
        raise InputError(f"this is shard {shard} of a check; run the baseline without --shard", str(path))
    return baseline


def baseline_files(baseline: Run, folder: RunFolder) -> dict[Path, bytes]:
    """A run keeps its own copy, so that its verdict can be worked out again."""
    old = baseline.folder
    paths = (old.record, old.design, old.evidence, *old.workspaces.glob("*"))
    return {folder.baseline / path.relative_to(old.path): read_file(path) for path in paths}


def against_baseline(run: Run, report: Report, decision: Decision, progress: Progress) -> tuple[Decision, list[Report]]:
    """The decision on what got worse, and the reports of the repeats that it took."""
    baseline = Run.open(run.folder.baseline)
    if sha256(read_file(baseline.folder.evidence)) != _gate(run).baseline_sha256:
        raise InputError("it was edited after the run began", str(baseline.folder.evidence))
    if report.counts.skipped:
        return _decided(decision, "invalid", "The token cap stopped the check. Raise max_tokens, and --resume."), []
    before, now = _cases(baseline, cast(Report, baseline.score())), _cases(run, report)
    differs = [key for key in _SET_UP if getattr(baseline.record.agent, key) != getattr(run.record.agent, key)]
    known = {asked for asked, case in before.items() if case.trials or (case.skipped and not differs)}
    shared = {case.row.case_id: (before[asked], case) for asked, case in now.items() if asked in known and case.trials}
    if not shared and not before.keys().isdisjoint(now):
        return _decided(decision, "invalid", "No case has a result in both runs, so there is no verdict."), []
    reports: list[Report] = []

    def repeat(side: int, names: Sequence[str], times: int) -> Counter[str]:
        if run.options:
            where = "the baseline's files" if side == 0 else "today's files"
            progress.note(f"Running {plural(len(names), 'case')} that failed, {plural(times, 'time')} on {where}")
        design = _repeats((baseline, run)[side].folder, {name: shared[name][side].row for name in names}, times)
        place = run.folder.repeats / f"{side}-{sha256(design.content or b'')[:12]}"
        reports.append(cast(Report, run.beside(place, design, progress).score(from_transcripts=True)))
        if not all(row.judged for row in reports[-1].rows):
            raise _RepeatsFailedError
        return Counter(row.case_id for row in reports[-1].rows if row.outcome in SUCCESSES)

    # They cannot flip, but they count among their skill's cases.
    not_run = [
        ComparedRates("", _skills(case.row), Fraction(0), Fraction(0))
        for asked, case in before.items()
        if asked not in now
    ]
    try:
        rates = _rates(shared, partial(repeat, 0))
        flips = judge_flips([*rates, *not_run], partial(repeat, 1), None if differs else partial(repeat, 0))
    except _RepeatsFailedError:
        headline = (
            f"The harness failed in the repeats of a case, so there is no verdict. {retry_advice(reports[-1].rows)}"
        )
        return _decided(decision, "invalid", headline), reports
    found = AgainstBaseline(
        run_id=baseline.record.run_id,
        differs=tuple(differs),
        compared=len(shared),
        better=sum(case.now > case.before for case in rates),
        failed_before=tuple(case.name for case in rates if case.before <= case.now < 1),
        not_compared=tuple(case.row.case_id for case in now.values() if case.row.case_id not in shared),
        flips=tuple(flips),
    )
    return _verdict(replace(decision, baseline=found), found), reports


def _rates(shared: Mapping[str, tuple[_Case, _Case]], replay: Repeat) -> list[ComparedRates]:
    """A failing case that the baseline skipped is run on the baseline's files, as the baseline would have run it."""
    late = [name for name, (old, new) in shared.items() if old.skipped and new.rate < 1]
    right = replay(late, 1) if late else Counter()
    before = {name: (old if old.trials else new).rate for name, (old, new) in shared.items()}
    before |= {name: Fraction(right[name]) for name in late}
    return [ComparedRates(name, _skills(new.row), before[name], new.rate) for name, (_, new) in shared.items()]


def _verdict(decision: Decision, found: AgainstBaseline) -> Decision:
    compared = f"of the {plural(found.compared, 'case')} in common with the baseline"
    worse = [flip.case for flip in found.flips if flip.regressed]
    named = ", ".join([*worse[:_MOST_NAMED], *(["and more"] if len(worse) > _MOST_NAMED else [])])
    sentences = [f"{len(worse):,} {compared} got worse: {named}." if worse else f"None {compared} got worse."]
    if doubtful := sum(
        not flip.regressed and flip.repeats == REPEATS and flip.repeats_right < 2 for flip in found.flips
    ):
        sentences.append(f"{doubtful:,} failed in the repeats too, but not by enough to rule out a lucky baseline.")
    if worse and found.differs:
        sentences.append("The baseline ran another model or agent, so a case that it passed by luck may be among them.")
    if found.failed_before:
        sentences.append(f"The baseline also failed {plural(len(found.failed_before), 'case')}.")
    if found.not_compared:
        sentences.append(
            f"{plural(len(found.not_compared), 'case')} could not be compared, having a result in one run at most."
        )
    if not (harness := decision.harness_failures).passed:
        sentences.append(f"The harness failed in {harness.count} of {plural(harness.n, 'trial')}, above the maximum.")
    return _decided(decision, "fail" if worse or not harness.passed else "pass", " ".join(sentences))


def _decided(decision: Decision, verdict: Verdict, headline: str) -> Decision:
    strength = "invalid" if verdict == "invalid" else decision.evidence_strength
    return replace(
        decision, verdict=verdict, headline=headline, exit_code=EXIT_CODES[verdict], evidence_strength=strength
    )


def _cases(run: Run, report: Report) -> dict[_Asked, _Case]:
    """In the order of their names."""
    if not report.integrity.passed:
        raise InputError(f"{report.integrity.why_void}, so it cannot be a baseline", str(run.folder.path))
    gate, rows = _gate(run), dict[str, RoutingRow]()
    run.design.scan(lambda row: rows.setdefault(row.id, row))
    trials: defaultdict[_Asked, list[OutcomeRow]] = defaultdict(list)
    for trial in sorted(report.rows, key=lambda trial: natural(trial.case_id)):
        if trial.arm == gate.arm:
            trials[_asked(rows[trial.id], gate)].append(trial)
    return {
        asked: _Case(rows[same[0].id], [t for t in same if t.judged], all(t.outcome == "skipped" for t in same))
        for asked, same in trials.items()
    }


def _asked(row: RoutingRow, gate: Gate) -> _Asked:
    if not isinstance(row, WatchRow):
        return (row.oracle.delivery[-1].strip(),), row.expect, ()
    return tuple(turn.strip() for turn in row.turns), row.expect, tuple(sorted(row.expected)) if gate.watches else ()


def _skills(row: RoutingRow) -> tuple[str, ...]:
    """A skill's negative cases are a group apart from its positive ones."""
    return (row.expect, *(row.expected or row.avoided or ())) if isinstance(row, WatchRow) else (row.expect,)


def _repeats(folder: RunFolder, cases: dict[str, RoutingRow], times: int) -> DesignFile:
    planned = [(name, row, replicate) for replicate in range(times) for name, row in cases.items()]
    rows = (
        replace(row, id=opaque("repeat", name, replicate), case_id=name, replicate=replicate, order=order)
        for order, (name, row, replicate) in enumerate(planned)
    )
    return DesignFile(folder.design, content=json_lines(rows), attachments=folder.workspaces)


def _gate(run: Run) -> Gate:
    assert run.record.gate is not None
    return run.record.gate
