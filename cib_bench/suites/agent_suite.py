"""What the suites of an agent's trials have in common: rows of either version, and the one scorer."""

from typing import Any

from cib_bench.formats.design import DesignFile, DesignRow, RoutingRow, WatchRow
from cib_bench.formats.evidence import Observation
from cib_bench.formats.outcome import COMPLETED, Reason
from cib_bench.suites.explaining import explain
from cib_bench.suites.interface import AnyReport, Assignment, Row, Suite
from cib_bench.trials.grader import TrialGrader
from cib_bench.trials.score import score_trial
from cib_bench.trials.tokens import Tokens, check_runnable
from cib_bench.trials.trial import AgentTrial, Workspaces


class AgentSuite(Suite[Row, AnyReport]):
    kind = "agent"

    def assignment(self, row: Any, order: int, file: str) -> Assignment:
        assert isinstance(row, DesignRow)  # One of version 2 needs its workspace, which `assignments` has.
        check_runnable(row, file)
        return row

    def record_in(self, design: DesignFile) -> type[RoutingRow]:
        return design.routing_record()

    def assignments(self, design: DesignFile) -> tuple[list[Assignment], str]:
        if design.routing_record() is DesignRow:
            return super().assignments(design)
        rows, digest = design.load_as(WatchRow)
        return [*map(Workspaces(design, archives=True).trial, rows)], digest

    def fault(self, trial: AgentTrial, tokens: Tokens, seen: Observation) -> Reason | None:
        found = score_trial(trial, tokens, seen)
        return None if found.outcome in COMPLETED else found.reason

    def explain(self, row: Any) -> str:
        return explain(row)

    def grader(self, design: DesignFile) -> TrialGrader:
        return TrialGrader(design)
