"""A check against an earlier one: which cases the two share, the repeats of those that flipped, and the verdict."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple, TypeVar, cast

from msgspec.structs import replace

from cib_bench.check.design import CheckDesign
from cib_bench.check.regression import (
    ENOUGH_TO_CLEAR,
    REPEATS,
    ROUNDS,
    CaseRates,
    Group,
    judge_flips,
    judge_new,
    with_rates_before,
)
from cib_bench.check.rules import cut_in_words, rules_in_words
from cib_bench.check.verdict import EXIT_CODES, retry_advice
from cib_bench.formats.canonical import json_lines, sha256
from cib_bench.formats.design import AgentRow, DesignFile
from cib_bench.formats.errors import InputError
from cib_bench.formats.evidence import MODELS_ENDINGS
from cib_bench.formats.files import read_file
from cib_bench.formats.gate import AgainstBaseline, Decision, Flip, Gate, NewCase, Verdict
from cib_bench.formats.outcome import SUCCESSES, OutcomeRow
from cib_bench.report.wording import natural, plural
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.options import Progress
from cib_bench.runner.run import Run
from cib_bench.stats.rates import grouped
from cib_bench.stats.seeded import opaque
from cib_bench.suites import recognized
from cib_bench.trials.case_key import CaseKey
from cib_bench.trials.judgments import CUTS, as_cases, is_idle
from cib_bench.trials.report import Report
from cib_bench.trials.trial import Trial, read_trials

_MODEL = ("backend", "model", "reasoning_effort", "scripted")
_SET_UP = (*_MODEL, "version")
_MOST_NAMED = 5
_OLD, _NEW = 0, 1
"""The sides of a comparison: the baseline's files, and today's."""
_OUT_OF_TOKENS = "The token cap stopped the check. Raise max_tokens, and --resume."

_Repeated = TypeVar("_Repeated", Flip, NewCase)


class _RepeatsFailedError(Exception):
    """The repeats give no verdict. Its text says why."""


class _Case(NamedTuple):
    example: Trial
    """Any one of its trials."""
    trials: list[OutcomeRow]
    """Those that are judged."""
    skipped: bool
    """Whether the check stopped before any trial of it."""
    name: str
    part: int
    """Which of the cases in its trial it is. A task has one for each rule."""

    @property
    def group(self) -> Group:
        question = self.example.question
        if not question.task:
            return Group(question.expect, question.expected or question.avoided or ())
        rule = question.task.rules[self.part]
        # As in the check's own rates, `only` is a matter of avoidance in a task in which its `when` did not happen.
        is_avoidance = rule.never or {trial.expect for trial in self.trials} == {"avoid"}
        return Group("avoid" if is_avoidance else "use", (rule.name,))

    @property
    def rate(self) -> Fraction:
        return Fraction(sum(trial.outcome in SUCCESSES for trial in self.trials), len(self.trials))


class _Repeats:
    """The rounds of repeats in a check's folder. A case that is in a stored round is not run again for that round."""

    def __init__(self, run: Run, baseline: Run, cases: Sequence[Mapping[str, _Case]], progress: Progress) -> None:
        """`cases` has each side's, by today's names."""
        self._run, self._cases, self._progress = run, cases, progress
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

        def row_name(name: str) -> str:
            return self._cases[_NEW][name].example.case_id

        # More cases may have flipped since a round was begun, once an outage has been made up for.
        for record in sorted(self._run.folder.repeats.glob(f"{side}-*/run.json")):
            stored = Run.open(record.parent).design.held()
            cases = Counter(row.case_id for row in stored.load_as(stored.agent_record())[0])
            if any(cases[row_name(name)] == times for name in missing()):
                self._finish(side, times, len(cases), stored._replace(attachments=self._folders[side].workspaces))
        if rows := {row_name(name): self._cases[side][name].example.row for name in missing()}:
            self._finish(side, times, len(rows), _round_design(self._folders[side], rows, times))
        trials = (row for name in names for row in self._rows[side, times, name])
        return Counter(row.case_id for row in trials if row.outcome in SUCCESSES or (or_unjudged and not row.judged))

    def flip_as_seen(self, flip: Flip) -> Flip:
        """The flip with only those repeats counted as right that were seen to be."""
        on_baseline = None if flip.right_on_baseline is None else self._seen_right(_OLD, flip.case, [REPEATS])
        return replace(self.as_seen(flip), right_on_baseline=on_baseline)

    def as_seen(self, case: _Repeated) -> _Repeated:
        rounds = [times for times, total in zip(ROUNDS, accumulate(ROUNDS), strict=True) if total <= case.repeats]
        return replace(case, repeats_right=self._seen_right(_NEW, case.case, rounds))

    def _seen_right(self, side: int, name: str, rounds: Sequence[int]) -> int:
        return sum(row.outcome in SUCCESSES for times in rounds for row in self._rows[side, times, name])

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
        repeated = grouped(report.rows, lambda row: row.case_id)
        for name, case in self._cases[side].items():
            if rows := repeated.get(self._cases[_NEW][name].example.case_id):
                parts = [replace([*as_cases([row])][case.part], case_id=name) for row in rows]
                self._rows.setdefault((side, times, name), parts)


def harness_faults(run: Run, report: Report) -> list[OutcomeRow]:
    """The trials that cannot be judged, except those that the model refused or worked on until a limit."""
    worked = {row.id for row in run.folder.evidence_rows() if row.ending in MODELS_ENDINGS and not row.blameless}
    return [row for row in report.rows if not row.judged and row.id not in worked and row.reason not in CUTS]


def with_baseline(design: CheckDesign, baseline: Run, every_trial: Sequence[Trial]) -> CheckDesign:
    """Return the design with a gate whose minimums hold only for new cases. The baseline of another check is refused.

    `every_trial` has those that `--changed-since` left out too.
    """
    gates = _gate(baseline), design.gate
    known = _cases(baseline, cast(Report, baseline.score()), gates)
    required = (key.between(*gates) for each in every_trial if each.expect == "use" for key in CaseKey.all_of(each))
    if (name := _gate(baseline).name) != design.gate.name and known.keys().isdisjoint(required):
        cause = f"the baseline is of the check {name!r}, and has none of this check's required cases"
        raise InputError(cause, str(baseline.folder.path))
    thresholds = replace(
        design.gate.thresholds, minimum_required_use_rate=0.0, minimum_avoided_unnecessary_use_rate=0.0, confidence=None
    )
    gate = replace(
        design.gate,
        thresholds=thresholds,
        new_case_thresholds=design.gate.thresholds,
        stop_early=False,
        baseline_sha256=sha256(read_file(baseline.folder.evidence)),
    )
    return design._replace(gate=gate)


def open_baseline(path: Path) -> Run:
    baseline = Run.open(path)
    if not baseline.record.gate:
        raise InputError("a baseline is the folder of an earlier `cib check`, and this is a plain run", str(path))
    if (shard := baseline.record.shard) != "1/1":
        raise InputError(f"this is shard {shard} of a check; run the baseline without --shard", str(path))
    return baseline


def baseline_files(baseline: Run, folder: RunFolder) -> dict[Path, bytes]:
    """Return the baseline's files for a run to keep, so that its verdict can be worked out again."""
    old = baseline.folder
    paths = (old.record, old.design, old.evidence, *old.workspaces.glob("*"))
    return {folder.baseline / path.relative_to(old.path): read_file(path) for path in paths}


def against_baseline(run: Run, report: Report, decision: Decision, progress: Progress) -> tuple[Decision, list[Report]]:
    """The decision on what got worse or is new, and the reports of the repeats that it took."""
    baseline = Run.open(run.folder.baseline)
    if sha256(read_file(baseline.folder.evidence)) != _gate(run).baseline_sha256:
        raise InputError("it was edited after the run began", str(baseline.folder.evidence))
    if report.counts.skipped:
        return _decided(decision, "invalid", _OUT_OF_TOKENS), []
    gates, limits = (_gate(baseline), _gate(run)), _gate(run).new_case_thresholds
    before, now = _cases(baseline, cast(Report, baseline.score()), gates), _cases(run, report, gates)
    now = {key: case for key, case in now.items() if not case.trials or not all(map(is_idle, case.trials))}
    set_up = _SET_UP if limits else _MODEL
    differs = tuple(key for key in set_up if getattr(baseline.record.agent, key) != getattr(run.record.agent, key))
    # Both are for a stored check that began under the first rule.
    can_replay = bool(limits) or not differs
    known = {key for key, case in before.items() if limits or case.trials or (case.skipped and can_replay)}

    today = {case.name: case for case in now.values() if case.trials}
    earlier = {case.name: before[key] for key, case in now.items() if key in known and case.trials}
    if not earlier and not before.keys().isdisjoint(now):
        return _decided(decision, "invalid", "No case has a result in both runs, so there is no verdict."), []
    stands = {name: case.rate for name, case in earlier.items() if case.trials and not (differs and can_replay)}
    rates = [CaseRates(name, case.group, case.rate, stands.get(name)) for name, case in today.items()]
    shared = [case for case in rates if case.name in earlier]
    added = [case for case in rates if case.name not in earlier]
    # They cannot flip, but they count among their skill's cases.
    not_run = [CaseRates("", case.group, Fraction(0)) for key, case in before.items() if key not in now]
    repeats = _Repeats(run, baseline, (earlier, today), progress)

    def judge(favoured: int) -> AgainstBaseline:
        replay, repeat = (partial(repeats.right, side, or_unjudged=side == favoured) for side in (_OLD, _NEW))
        compared = with_rates_before(shared, replay)
        flips = judge_flips([*compared, *not_run], repeat, replay if can_replay else None)
        flipped = {flip.case for flip in flips}
        return AgainstBaseline(
            run_id=baseline.record.run_id,
            differs=differs,
            compared=len(compared),
            better=sum(case.now > (case.before or 0) for case in compared),
            failed_before=tuple(case.name for case in compared if case.now < 1 and case.name not in flipped),
            not_compared=tuple(case.name for case in now.values() if case.name not in earlier),
            flips=tuple(map(repeats.flip_as_seen, flips)),
            new=tuple(map(repeats.as_seen, judge_new(added, shared, limits, repeat) if limits else ())),
        )

    # A repeat that cannot be judged could have gone either way, so a verdict must hold both ways.
    try:
        found = judge(favoured=_OLD)
        if repeats.unjudged and found.failures:
            found = judge(favoured=_NEW)
            if not found.failures:
                raise _RepeatsFailedError(_no_verdict(repeats.unjudged))
    except _RepeatsFailedError as error:
        return _decided(decision, "invalid", str(error)), repeats.reports
    sentences = list(_findings(found, len(repeats.unjudged), replayed=can_replay))
    if not (harness := decision.harness_failures).passed:
        sentences.append(f"The harness failed in {harness.count} of {plural(harness.n, 'trial')}, above the maximum.")
    verdict: Verdict = "fail" if found.failures or not harness.passed else "pass"
    if decision.rules:
        verdict = "inconclusive" if decision.cut and verdict == "pass" else verdict
        sentences += [*rules_in_words(decision.rules, decision.tasks), *cut_in_words(decision.cut)]
    return _decided(replace(decision, baseline=found), verdict, " ".join(sentences)), repeats.reports


def _no_verdict(failed: Sequence[OutcomeRow]) -> str:
    return f"The harness failed in the repeats of a case, so there is no verdict. {retry_advice(failed)}"


def _findings(found: AgainstBaseline, unjudged: int, *, replayed: bool) -> Iterator[str]:
    """The sentences of the headline. What fails the check comes first."""
    compared = f"of the {plural(found.compared, 'case')} in common with the baseline"
    new = plural(len(found.new), "new or changed case")
    if worse := [flip.case for flip in found.flips if flip.regressed]:
        yield f"{len(worse):,} {compared} got worse: {_named(worse)}."
    if failed := [case.case for case in found.new if case.failed]:
        yield f"The {new} did not meet the thresholds. Still wrong when repeated: {_named(failed)}."
    if found.compared and not worse:
        yield f"None {compared} got worse."
    if found.new and not failed:
        yield f"The {new} met the thresholds."
    if doubtful := sum(not flip.regressed and flip.repeats_right < ENOUGH_TO_CLEAR for flip in found.flips):
        yield f"{doubtful:,} failed in the repeats too, but not by enough to rule out a lucky baseline."
    if unjudged:
        yield f"{plural(unjudged, 'repeat')} could not be judged, which cannot change the verdict."
    if found.differs and replayed and (found.flips or found.failed_before):
        yield "The baseline ran another model or agent, so its files were run again with today's."
    elif found.differs and worse:
        yield "The baseline ran another model or agent, so a case that it passed by luck may be among them."
    if found.failed_before:
        yield f"{plural(len(found.failed_before), 'case')} also failed on the baseline's files."
    if unpaired := len(found.not_compared) - len(found.new):
        yield f"{plural(unpaired, 'case')} could not be compared, having a result in one run at most."


def _named(cases: Sequence[str]) -> str:
    return ", ".join([*cases[:_MOST_NAMED], *(["and more"] if len(cases) > _MOST_NAMED else [])])


def _decided(decision: Decision, verdict: Verdict, headline: str) -> Decision:
    strength = "invalid" if verdict == "invalid" else decision.evidence_strength
    return replace(
        decision, verdict=verdict, headline=headline, exit_code=EXIT_CODES[verdict], evidence_strength=strength
    )


def _cases(run: Run, report: Report, gates: tuple[Gate, Gate]) -> dict[CaseKey, _Case]:
    """The run's cases in the order of their names, keyed for a match between the checks with these `gates`."""
    if not report.integrity.passed:
        raise InputError(f"{report.integrity.why_void}, so it cannot be a baseline", str(run.folder.path))
    gate, rows = _gate(run), {trial.id: trial for trial in read_trials(run.design)[0]}
    cases: dict[CaseKey, _Case] = {}
    for trial in sorted((row for row in report.rows if row.arm == gate.arm), key=lambda row: natural(row.case_id)):
        example = rows[trial.id]
        for part, (key, row) in enumerate(zip(CaseKey.all_of(example), as_cases([trial]), strict=True)):
            case = cases.setdefault(key.between(*gates), _Case(example, [], True, row.case_id, part))
            case.trials.extend([row] if row.judged else [])
            cases[key.between(*gates)] = case._replace(skipped=case.skipped and row.outcome == "skipped")
    return cases


def _round_design(folder: RunFolder, cases: dict[str, AgentRow], times: int) -> DesignFile:
    planned = [(name, row, replicate) for replicate in range(times) for name, row in cases.items()]
    rows = (
        replace(row, id=opaque("repeat", name, replicate), case_id=name, replicate=replicate, order=order)
        for order, (name, row, replicate) in enumerate(planned)
    )
    return recognized(DesignFile(folder.design, content=json_lines(rows), attachments=folder.workspaces))


def _gate(run: Run) -> Gate:
    assert run.record.gate is not None
    return run.record.gate
