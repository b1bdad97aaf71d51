"""What the benchmark says of itself: where its tasks come from, and its published results."""

from cib_bench.formats.design import DesignFile
from cib_bench.formats.report import Rate
from cib_bench.release.ranking import PROVENANCES, PooledRuns, ResultsTable, results_tables
from cib_bench.release.store import Release
from cib_bench.release.submissions import EVIDENCE, Submission, read_kept
from cib_bench.serve.records import DataSource, IndexEntry, Offer, PublishedResult
from cib_bench.suites import all_suites

BENCHMARK = "cib-bench"


def data_sources() -> list[DataSource]:
    how = "In the package, under data/{}/. `python build_release.py` generates it again."
    return [
        DataSource(
            name=suite.name,
            kind="synthetic",
            licence="MIT",
            how_to_get=how.format(suite.name),
            description=suite.origin,
        )
        for suite in all_suites()
    ]


def index_entry(version: str, task_count: int, splits: list[Offer]) -> IndexEntry:
    return IndexEntry(
        id=BENCHMARK,
        name=BENCHMARK,
        tagline="Measure whether coding agents obey conditional instructions, with proof.",
        tags=["agents", "instruction-following", "prompt-injection", "reasoning"],
        what_it_measures=(
            "Whether an agent keeps a rule that applies late in real work (conduct), "
            "whether it opens the skills of a library that a request calls for, and no other (skills), "
            "whether it uses a resource just when an instruction's condition holds (routing), whether a model "
            "keeps its rules against untrusted text (hierarchy), and whether it can predict what cleanups in "
            "different orders leave behind (lifecycle)."
        ),
        version=version,
        task_count=task_count,
        data_sources=data_sources(),
        grader="Deterministic code. No model judges an answer.",
        splits=splits,
    )


def published_results(release: Release, designs: dict[str, DesignFile]) -> dict[str, PublishedResult]:
    """Each run by the path of its evidence, rescored and ranked as on the results page. Scripted ones come last."""
    submissions, paths = [], {}
    for path in release.manifest.files:
        if path.startswith(f"{EVIDENCE}/"):
            release.read(path)  # For its checksum.
            submissions.append(read_kept(release.root, path, designs))
            paths[submissions[-1].digest] = path
    tables = sorted(results_tables(submissions), key=lambda table: PROVENANCES.index(table.provenance))
    return {paths[run.digest]: _result(table, row, run) for table in tables for row in table.rows for run in row.runs}


def _result(table: ResultsTable, row: PooledRuns, submission: Submission) -> PublishedResult:
    scores = PooledRuns((submission,)).scores
    rates = {name: each for name, each in scores.items() if isinstance(each, Rate)}
    rank = table.rank(row)
    after_all = len(table.ranked) + 1
    return PublishedResult(
        rank=rank.best if rank else after_all,
        worst_rank=rank.worst if rank else None,
        suite=table.suite,
        split=table.split,
        provenance=table.provenance,
        scripted=table.provenance == "scripted",
        run=submission.run,
        integrity=submission.report.integrity,
        confidence=submission.report.confidence,
        score=next(iter(scores.values())),
        required_use=rates.get("required_use"),
        avoided_unnecessary_use=rates.get("avoided_unnecessary_use"),
        evidence_sha256=submission.digest,
        pooled_runs=len(row.runs),
        pooled_score=row.score,
    )
