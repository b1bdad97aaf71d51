"""A check's result on the console: the verdict, and why each trial that counts against it failed."""

from argparse import Namespace
from collections.abc import Iterator

import msgspec

from cib_bench.check.failures import FailedTrial
from cib_bench.check.run import Checked
from cib_bench.cli.output import Exit, show, show_json, tell
from cib_bench.formats.errors import CibError
from cib_bench.report import wording
from cib_bench.report.console import labelled
from cib_bench.report.decision import basis, lines, reach

_MOST_FAILURES = 8
_MOST_STEPS = 4
_MOST_CHARS = 200


def show_verdict(checked: Checked, args: Namespace) -> int:
    if isinstance(checked.error, CibError):
        tell(f"error: {checked.error}")
    if args.json:
        folder = checked.folder
        show_json(msgspec.json.decode(folder.check_result.read_bytes()) if folder else checked.decision)
    else:
        show(*_lines(checked))
    return Exit.INTERRUPTED if isinstance(checked.error, KeyboardInterrupt) else checked.decision.exit_code


def _lines(checked: Checked) -> Iterator[str]:
    decision, folder, report = checked.decision, checked.folder, checked.report
    yield f"{decision.verdict.upper()}: {decision.headline}"
    if not report or not folder:
        yield from [labelled("Result", str(folder.check_result))] if folder else []
        return
    yield from (f"{notice.title.upper()}: {notice.text}" for notice in wording.notices(report))
    yield ""
    width = max(len(line.fraction) for line in lines(decision))
    for line in lines(decision):
        rate = wording.percent(line.criterion.rate)
        yield labelled(line.label, f"{rate:>5}  {line.fraction:<{width}}  {line.status}: {line.demand}")
    yield from (labelled(label, text) for label, text in reach(decision))
    yield labelled("Evidence", f"{decision.evidence_strength.replace('_', ' ')}. {basis(decision)}")
    yield labelled("Report", str(folder.report / "report.html"))
    if checked.failures:
        yield labelled("Failed trials, private", str(folder.failures))

    # Repetitions that failed alike are told once, and so is an outage.
    alike: dict[tuple[object, ...], list[FailedTrial]] = {}
    for trial in (trial for trial in checked.failures if trial.counts):
        case = trial.outcome.case_id if trial.outcome.judged else None
        alike.setdefault((case, trial.outcome.reason), []).append(trial)
    for trials in list(alike.values())[:_MOST_FAILURES]:
        yield from _explain(trials)
    if len(alike) > _MOST_FAILURES:
        yield f"\n{len(alike) - _MOST_FAILURES} more are on the private page."


def _explain(trials: list[FailedTrial]) -> Iterator[str]:
    trial, evidence = trials[0], trials[0].evidence
    others = f", and {wording.plural(len(trials) - 1, 'more trial')} alike" if len(trials) > 1 else ""
    yield f"\nCase {_brief(trial.outcome.case_id)}: {trial.why}{others}"
    if not trial.outcome.judged:
        yield from [f"  cause     {_brief(evidence.detail)}"] if evidence.detail else []
        return
    yield f"  prompt    {_brief(trial.prompt)}"
    commands = [step.input for step in evidence.steps] or ["nothing"]
    yield from (f"  ran       {_brief(command)}" for command in commands[:_MOST_STEPS])
    if len(commands) > _MOST_STEPS:
        yield f"            and {len(commands) - _MOST_STEPS} more"
    yield f"  answered  {_brief(evidence.answer or 'nothing')}"


def _brief(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _MOST_CHARS else f"{line[: _MOST_CHARS // 2]} ... {line[-_MOST_CHARS // 2 :]}"
