"""What the suites of an agent's trials have in common: rows of any version, and the one scorer."""

from collections.abc import Sequence
from typing import Any

from cib_bench.formats.design import AgentRow, DesignFile
from cib_bench.formats.evidence import Observation
from cib_bench.formats.outcome import COMPLETED, OutcomeRow, Reason
from cib_bench.formats.report import Estimate
from cib_bench.report.view import View
from cib_bench.stats.intervals import CONFIDENCE
from cib_bench.stats.rates import Sample
from cib_bench.suites.explaining import explain
from cib_bench.suites.interface import AnyReport, Assignment, Row, Suite
from cib_bench.trials.grader import ScoredTrials, TrialGrader
from cib_bench.trials.report import rates, summarize
from cib_bench.trials.score import score
from cib_bench.trials.tally import Tally
from cib_bench.trials.tokens import Tokens
from cib_bench.trials.trial import Trial, check_runnable, read_trials
from cib_bench.trials.view import report_view


class AgentSuite(Suite[Row, AnyReport]):
    kind = "agent"

    def record_in(self, design: DesignFile) -> type[AgentRow]:
        return design.agent_record()

    def assignments(self, design: DesignFile) -> tuple[list[Assignment], str]:
        trials, digest = read_trials(design, archives=True)
        for trial in trials:
            check_runnable(trial, str(design.path))
        return [*trials], digest

    def fault(self, trial: Trial, tokens: Tokens, seen: Observation) -> Reason | None:
        found = score(trial.question, tokens, seen)
        return None if found.outcome in COMPLETED else found.reason

    def summarize(self, scored: ScoredTrials) -> Any:
        return summarize(scored)

    def view(self, report: Any) -> View:
        return report_view(report)

    def scores(self, outcomes: Sequence[OutcomeRow]) -> dict[str, Estimate]:
        found = rates(Tally.of(outcomes), CONFIDENCE)
        return {
            "mean_of_both": found.mean,
            "required_use": found.required_use,
            "avoided_unnecessary_use": found.avoided_unnecessary_use,
        }

    def samples(self, outcomes: Sequence[OutcomeRow]) -> dict[str, Sample]:
        return {expect: tally.sample() for expect, tally in Tally.of(outcomes).by(lambda kind: kind.expect).items()}

    def explain(self, row: Any) -> str:
        return explain(row)

    def grader(self, design: DesignFile) -> TrialGrader:
        return TrialGrader(design)
