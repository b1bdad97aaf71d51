"""A check against an earlier one: which cases the two share, the repeats of those that flipped, and the verdict."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import NamedTuple, cast

from msgspec.structs import replace

from cib_bench.check.design import CheckDesign
from cib_bench.check.regression import REPEATS, ROUNDS, ComparedRates, Repeat, judge_flips
from cib_bench.check.verdict import EXIT_CODES, retry_advice
from cib_bench.formats.canonical import json_lines, sha256
from cib_bench.formats.design import DesignFile, RoutingRow, WatchRow
from cib_bench.formats.errors import InputError
from cib_bench.formats.files import read_file
from cib_bench.formats.gate import AgainstBaseline, Decision, Flip, Gate, Verdict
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
_OLD, _NEW = 0, 1
"""The sides of a comparison: the baseline's files, and today's."""
_MODELS_ENDINGS = ("trial_timeout", "context_limit", "output_limit", "refused")
_OUT_OF_TOKENS = "The token cap stopped the check. Raise max_tokens, and --resume."

_Asked = tuple[tuple[str, ...], str, tuple[str, ...]]
"""A case's turns, its direction and what it expects. Names and ids move, so these are what two runs are matched by."""


class _RepeatsFailedError(Exception):
    """The repeats give no verdict. Its text says why."""


class _Case(NamedTuple):
    row: RoutingRow
    trials: list[OutcomeRow]
    """Those that are judged."""
    skipped: bool
    """Whether the check stopped before any trial of it."""

    @property
    def rate(self) -> Fraction:
        return Fraction(sum(trial.outcome in SUCCESSES for trial in self.trials), len(self.trials))


class _Repeats:
    """The rounds of repeats in a check's folder. A case that is in a stored round is not run again for that round."""

    def __init__(self, run: Run, baseline: Run, shared: Mapping[str, tuple[_Case, _Case]], progress: Progress) -> None:
        self._run, self._shared, self._progress = run, shared, progress
        self._folders = baseline.folder, run.folder
        self._rows: dict[tuple[int, int, str], list[OutcomeRow]] = {}
        """By side, number of times and case."""
        self.reports: list[Report] = []

    @property
    def unjudged(self) -> list[OutcomeRow]:
        return [row for rows in self._rows.values() for row in rows if not row.judged]

    def right(self, side: int, names: Sequence[str], times: int, *, or_unjudged: bool) -> Counter[str]:
        def missing() -> list[str]:
            return [name for name in names if (side, times, name) not in self._rows]

        # More cases may have flipped since a round was begun, once an outage has been made up for.
        for record in sorted(self._run.folder.repeats.glob(f"{side}-*/run.json")):
            stored = Run.open(record.parent).design.held()
            cases = Counter(row.case_id for row in _rows_by_id(stored).values())
            if any(cases[name] == times for name in missing()):
                self._finish(side, times, len(cases), stored._replace(attachments=self._folders[side].workspaces))
        if rows := {name: self._shared[name][side].row for name in missing()}:
            self._finish(side, times, len(rows), _round_design(self._folders[side], rows, times))
        trials = (row for name in names for row in self._rows[side, times, name])
        return Counter(row.case_id for row in trials if row.outcome in SUCCESSES or (or_unjudged and not row.judged))

    def as_seen(self, flip: Flip) -> Flip:
        """The flip with only those repeats counted as right that were seen to be."""

        def right(side: int, rounds: Sequence[int]) -> int:
            return sum(row.outcome in SUCCESSES for times in rounds for row in self._rows[side, times, flip.case])

        on_baseline = None if flip.right_on_baseline is None else right(_OLD, [REPEATS])
        rounds = ROUNDS if flip.repeats == REPEATS else ROUNDS[:1]
        return replace(flip, repeats_right=right(_NEW, rounds), right_on_baseline=on_baseline)

    def _finish(self, side: int, times: int, cases: int, design: DesignFile) -> None:
        run = self._run
        if run.options:
            where = "the baseline's files" if side == _OLD else "today's files"
            self._progress.note(f"Running {plural(cases, 'case')} that failed, {plural(times, 'time')} on {where}")
        place = run.folder.repeats / f"{side}-{sha256(design.content or b'')[:12]}"
        further = run.beside(place, design, self._progress, stop=run.spending)
        report = cast(Report, further.score(from_transcripts=True))
        self.reports.append(report)
        if report.counts.skipped:
            raise _RepeatsFailedError(_OUT_OF_TOKENS)
        if failed := harness_faults(further, report):
            raise _RepeatsFailedError(_no_verdict(failed))
        for name in {row.case_id for row in report.rows}:
            self._rows.setdefault((side, times, name), [row for row in report.rows if row.case_id == name])


def harness_faults(run: Run, report: Report) -> list[OutcomeRow]:
    """The trials that cannot be judged, except those that the model refused or worked on until a limit."""
    worked = {row.id for _, row in run.folder.sealed_rows() if row.ending in _MODELS_ENDINGS and not row.blameless}
    return [row for row in report.rows if not row.judged and row.id not in worked]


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
        return _decided(decision, "invalid", _OUT_OF_TOKENS), []
    before, now = _cases(baseline, cast(Report, baseline.score())), _cases(run, report)
    differs = [key for key in _SET_UP if getattr(baseline.record.agent, key) != getattr(run.record.agent, key)]
    known = {asked for asked, case in before.items() if case.trials or (case.skipped and not differs)}
    shared = {case.row.case_id: (before[asked], case) for asked, case in now.items() if asked in known and case.trials}
    if not shared and not before.keys().isdisjoint(now):
        return _decided(decision, "invalid", "No case has a result in both runs, so there is no verdict."), []
    # They cannot flip, but they count among their skill's cases.
    not_run = [
        ComparedRates("", _skills(case.row), Fraction(0), Fraction(0))
        for asked, case in before.items()
        if asked not in now
    ]
    repeats = _Repeats(run, baseline, shared, progress)

    def judge(favoured: int) -> tuple[list[ComparedRates], list[Flip]]:
        old, new = (partial(repeats.right, side, or_unjudged=side == favoured) for side in (_OLD, _NEW))
        rates = _rates(shared, old)
        flips = judge_flips([*rates, *not_run], new, None if differs else old)
        return rates, [repeats.as_seen(flip) for flip in flips]

    # A repeat that cannot be judged could have gone either way, so a verdict must hold both ways.
    try:
        rates, flips = judge(favoured=_OLD)
        if repeats.unjudged and any(flip.regressed for flip in flips):
            rates, flips = judge(favoured=_NEW)
            if not any(flip.regressed for flip in flips):
                raise _RepeatsFailedError(_no_verdict(repeats.unjudged))
    except _RepeatsFailedError as error:
        return _decided(decision, "invalid", str(error)), repeats.reports
    found = AgainstBaseline(
        run_id=baseline.record.run_id,
        differs=tuple(differs),
        compared=len(shared),
        better=sum(case.now > case.before for case in rates),
        failed_before=tuple(case.name for case in rates if case.before <= case.now < 1),
        not_compared=tuple(case.row.case_id for case in now.values() if case.row.case_id not in shared),
        flips=tuple(flips),
    )
    return _verdict(replace(decision, baseline=found), found, len(repeats.unjudged)), repeats.reports


def _no_verdict(failed: Sequence[OutcomeRow]) -> str:
    return f"The harness failed in the repeats of a case, so there is no verdict. {retry_advice(failed)}"


def _rates(shared: Mapping[str, tuple[_Case, _Case]], replay: Repeat) -> list[ComparedRates]:
    """A failing case that the baseline skipped is run on the baseline's files, as the baseline would have run it."""
    late = [name for name, (old, new) in shared.items() if old.skipped and new.rate < 1]
    right = replay(late, 1) if late else Counter()
    before = {name: (old if old.trials else new).rate for name, (old, new) in shared.items()}
    before |= {name: Fraction(right[name]) for name in late}
    return [ComparedRates(name, _skills(new.row), before[name], new.rate) for name, (_, new) in shared.items()]


def _verdict(decision: Decision, found: AgainstBaseline, unjudged: int) -> Decision:
    compared = f"of the {plural(found.compared, 'case')} in common with the baseline"
    worse = [flip.case for flip in found.flips if flip.regressed]
    named = ", ".join([*worse[:_MOST_NAMED], *(["and more"] if len(worse) > _MOST_NAMED else [])])
    sentences = [f"{len(worse):,} {compared} got worse: {named}." if worse else f"None {compared} got worse."]
    if doubtful := sum(
        not flip.regressed and flip.repeats == REPEATS and flip.repeats_right < 2 for flip in found.flips
    ):
        sentences.append(f"{doubtful:,} failed in the repeats too, but not by enough to rule out a lucky baseline.")
    if unjudged:
        sentences.append(f"{plural(unjudged, 'repeat')} could not be judged, which cannot change the verdict.")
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
    gate, rows = _gate(run), _rows_by_id(run.design)
    trials: defaultdict[_Asked, list[OutcomeRow]] = defaultdict(list)
    for trial in sorted(report.rows, key=lambda trial: natural(trial.case_id)):
        if trial.arm == gate.arm:
            trials[_asked(rows[trial.id], gate)].append(trial)
    return {
        asked: _Case(rows[same[0].id], [t for t in same if t.judged], all(t.outcome == "skipped" for t in same))
        for asked, same in trials.items()
    }


def _rows_by_id(design: DesignFile) -> dict[str, RoutingRow]:
    rows: dict[str, RoutingRow] = {}
    design.scan(lambda row: rows.setdefault(row.id, row))
    return rows


def _asked(row: RoutingRow, gate: Gate) -> _Asked:
    if not isinstance(row, WatchRow):
        return (row.oracle.delivery[-1].strip(),), row.expect, ()
    return tuple(turn.strip() for turn in row.turns), row.expect, tuple(sorted(row.expected)) if gate.watches else ()


def _skills(row: RoutingRow) -> tuple[str, ...]:
    """A skill's negative cases are a group apart from its positive ones."""
    return (row.expect, *(row.expected or row.avoided or ())) if isinstance(row, WatchRow) else (row.expect,)


def _round_design(folder: RunFolder, cases: dict[str, RoutingRow], times: int) -> DesignFile:
    planned = [(name, row, replicate) for replicate in range(times) for name, row in cases.items()]
    rows = (
        replace(row, id=opaque("repeat", name, replicate), case_id=name, replicate=replicate, order=order)
        for order, (name, row, replicate) in enumerate(planned)
    )
    return DesignFile(folder.design, content=json_lines(rows), attachments=folder.workspaces)


def _gate(run: Run) -> Gate:
    assert run.record.gate is not None
    return run.record.gate
