"""What happened in each failed trial, for the author's eyes only: it shows prompts, commands and answers."""

from typing import NamedTuple

from cib_bench.formats.design import DesignFile, DesignRow
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.outcome import REASONS, OutcomeRow
from cib_bench.formats.reader import read_records
from cib_bench.report import escape
from cib_bench.report.render import template_environment
from cib_bench.report.wording import natural
from cib_bench.runner.folder import RunFolder
from cib_bench.suites.routing.records import Report


class FailedTrial(NamedTuple):
    outcome: OutcomeRow
    prompt: str
    evidence: EvidenceRow
    counts: bool
    """False for a miss in a wording that the check does not judge."""

    @property
    def why(self) -> str:
        reason = self.outcome.reason
        return f"{REASONS[reason]} ({reason})" if reason else ""


def failed_trials(folder: RunFolder, report: Report, arm: str | None) -> list[FailedTrial]:
    """Those that count towards the verdict come first."""
    failed = {row.id: row for row in report.rows if row.reason}
    if not failed:
        return []
    prompts: dict[str, str] = {}

    def keep_prompt(row: DesignRow) -> None:
        prompts[row.id] = row.prompt

    DesignFile(folder.design).scan(keep_prompt)
    trials = [
        FailedTrial(outcome, prompts[row.id], row, outcome.arm == arm or outcome.outcome == "harness_failure")
        for row in read_records(folder.evidence, EvidenceRow)
        if (outcome := failed.get(row.id))
    ]

    def rank(trial: FailedTrial) -> tuple[object, ...]:
        row = trial.outcome
        return not trial.counts, row.outcome, row.expect != "use", natural(row.case_id), row.arm or "", row.replicate

    return sorted(trials, key=rank)


def failures_page(report: Report, trials: list[FailedTrial]) -> bytes:
    environment = template_environment(__package__, "templates", escape.html, also="templates/html")
    return environment.get_template("failures.html.j2").render(report=report, trials=trials).encode()
