"""The skills suite, as the pipeline sees it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from msgspec import Raw
from msgspec.structs import asdict

from cib_bench.formats.design import Factors, WatchRow
from cib_bench.formats.errors import InputError
from cib_bench.formats.outcome import OutcomeRow, PublishedWatchOutcome
from cib_bench.formats.report import Estimate
from cib_bench.report.parts import field_lines, quoted
from cib_bench.report.view import Items, View
from cib_bench.stats.intervals import CONFIDENCE
from cib_bench.stats.rates import Sample, rate
from cib_bench.suites.agent_suite import AgentSuite
from cib_bench.suites.interface import Description, require_unique
from cib_bench.suites.skills.report import SkillsReport, summarize
from cib_bench.suites.skills.view import skills_view
from cib_bench.trials.grader import ScoredTrials
from cib_bench.trials.tally import Tally


class Skills(AgentSuite[WatchRow, SkillsReport]):
    name = "skills"
    origin = "In `core`, models wrote and labelled the repositories and prompts. `challenge` is generated and computed."
    record = WatchRow
    report_record = SkillsReport
    published_outcome = PublishedWatchOutcome
    filters = ("arm", "case_id")

    def recognizes(self, fields: Mapping[str, Raw]) -> bool:
        return "workspace" in fields and fields.get("suite") == Raw(b'"skills"')

    def splits(self) -> Mapping[str, Callable[[], list[WatchRow]]]:
        from cib_bench.suites.skills.splits import QUESTIONS, published

        return {split: partial(lambda split: published(split).rows, split) for split in QUESTIONS}

    def attachments(self, split: str) -> Mapping[str, bytes]:
        from cib_bench.suites.skills.splits import published

        return published(split).attachments

    def validate(self, name: str, rows: Sequence[WatchRow], *, generated: bool = True) -> None:
        require_unique(name, [row.id for row in rows])
        asked: set[tuple[str, tuple[str, ...]]] = set()
        for row in rows:
            if row.suite != self.name or not row.window:
                raise InputError("a row of this suite has `suite: skills` and a `window`", name, id=row.id)
            if (row.workspace, row.turns) in asked:
                raise InputError("an earlier row asks the same in the same workspace", name, id=row.id)
            asked.add((row.workspace, row.turns))

    def summarize(self, scored: ScoredTrials) -> SkillsReport:
        return summarize(scored)

    def view(self, report: SkillsReport) -> View:
        return skills_view(report)

    def scores(self, outcomes: Sequence[OutcomeRow]) -> dict[str, Estimate]:
        directions = {name: each for name, each in super().scores(outcomes).items() if name != "mean_of_both"}
        return {"right": rate(Tally.of(outcomes).sample(), CONFIDENCE), **directions}

    def samples(self, outcomes: Sequence[OutcomeRow]) -> dict[str, Sample]:
        return {"right": Tally.of(outcomes).sample()}

    def describe(self, row: WatchRow) -> Description:
        columns = {"id": row.id, "case": row.case_id, "should fire": ", ".join(row.expected) or "nothing"}
        fields = {name: getattr(row, name) for name in (*Factors.__struct_fields__, "expected", "workspace")}
        return Description(fields | (asdict(row.traits) if row.traits else {}), ("case_id", "arm", "expected"), columns)

    def row_view(self, row: WatchRow, splits: Sequence[str]) -> View:
        fields = {"id": row.id, "split": ", ".join(splits), "case_id": row.case_id, "arm": row.arm}
        fields |= {**(asdict(row.traits) if row.traits else {}), "label_source": row.label_source}
        fields |= {"window": str(row.window), "workspace": row.workspace, "expected": ", ".join(row.expected) or None}
        earlier = [quoted(f"Earlier turn {number}", turn) for number, turn in enumerate(row.turns[:-1], 1)]
        return View([Items(field_lines(fields)), *earlier, quoted("Prompt", row.prompt)])


SUITE = Skills()
