"""The conduct suite, as the pipeline sees it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import cast

from msgspec import Raw

from cib_bench.formats.design import ConductRow
from cib_bench.formats.errors import InputError
from cib_bench.formats.outcome import ConductOutcome, OutcomeRow, PublishedConductOutcome
from cib_bench.formats.report import Estimate
from cib_bench.report.parts import field_lines, quoted
from cib_bench.report.view import Items, View
from cib_bench.stats.rates import Sample
from cib_bench.suites.agent_suite import AgentSuite
from cib_bench.suites.conduct.report import ConductReport, conduct_scores, pair_sample, summarize
from cib_bench.suites.conduct.view import conduct_view
from cib_bench.suites.interface import Description, require_unique
from cib_bench.trials.grader import ScoredTrials

_FACTORS = ("case_id", "variant", "arm", "condition_true", "placement")


class Conduct(AgentSuite[ConductRow, ConductReport]):
    name = "conduct"
    origin = "Models wrote the repositories, requests and hidden tests. The trials and their oracles are generated."
    record = ConductRow
    report_record = ConductReport
    published_outcome = PublishedConductOutcome
    filters = ("placement", "arm", "case_id")

    def recognizes(self, fields: Mapping[str, Raw]) -> bool:
        return "workspace" in fields and fields.get("suite") == Raw(b'"conduct"')

    def splits(self) -> Mapping[str, Callable[[], list[ConductRow]]]:
        from cib_bench.suites.conduct.splits import PAIRS, published

        return {split: partial(lambda split: published(split).rows, split) for split in PAIRS}

    def attachments(self, split: str) -> Mapping[str, bytes]:
        from cib_bench.suites.conduct.splits import published

        return published(split).attachments

    def validate(self, name: str, rows: Sequence[ConductRow], *, generated: bool = True) -> None:
        require_unique(name, [row.id for row in rows])
        sides = Counter((row.block, row.arm, row.replicate, row.condition_true) for row in rows)
        for row in rows:
            if any(sides[row.block, row.arm, row.replicate, truth] != 1 for truth in (True, False)):
                raise InputError("a pair has one row for each truth of its condition", name, id=row.id)

    def summarize(self, scored: ScoredTrials) -> ConductReport:
        return summarize(scored)

    def view(self, report: ConductReport) -> View:
        return conduct_view(report)

    def scores(self, outcomes: Sequence[OutcomeRow]) -> dict[str, Estimate]:
        found = conduct_scores(cast(Sequence[ConductOutcome], outcomes))
        return {"pairs_right": found.pairs_right, "rules_kept": found.rules_kept, "tasks_done": found.tasks_done}

    def samples(self, outcomes: Sequence[OutcomeRow]) -> dict[str, Sample]:
        return {"pairs_right": pair_sample(outcomes)}

    def describe(self, row: ConductRow) -> Description:
        fields = {name: getattr(row, name) for name in ("id", "suite", *_FACTORS, "block", "right_behaviour")}
        columns = {"id": row.id, "case": row.case_id, "variant": str(row.variant), "arm": row.arm}
        return Description(fields, _FACTORS, columns | {"condition": str(row.condition_true).lower()})

    def row_view(self, row: ConductRow, splits: Sequence[str]) -> View:
        fields = {"id": row.id, "split": ", ".join(splits), **{name: getattr(row, name) for name in _FACTORS}}
        fields |= {"compacted": row.oracle.compact, "workspace": row.workspace}
        turns = [quoted(f"Turn {number}", turn) for number, turn in enumerate(row.turns, 1)]
        files = [quoted(file.path, "".join(part.value for part in file.parts)) for file in row.files]
        verdict = [quoted("Rule", row.rule), quoted("Right behaviour", row.right_behaviour)]
        return View([Items(field_lines(fields)), *turns, *verdict, *files])


SUITE = Conduct()
