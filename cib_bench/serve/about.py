"""What the benchmark says of itself: where its tasks come from, and its published results."""

from cib_bench.formats.design import DesignFile
from cib_bench.formats.report import Rate
from cib_bench.release.store import Release
from cib_bench.release.submissions import EVIDENCE, Submission, provenance_of, read_submission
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
            "Whether an agent uses a resource just when an instruction's condition holds (routing), whether a model "
            "keeps its rules against untrusted text (hierarchy), and whether it can predict what cleanups in "
            "different orders leave behind (lifecycle)."
        ),
        version=version,
        task_count=task_count,
        data_sources=data_sources(),
        grader="Deterministic code. No model judges an answer.",
        splits=splits,
    )


def published_results(release: Release, designs: dict[str, DesignFile]) -> list[PublishedResult]:
    """Rescored from the release's evidence, and ranked as on its results page."""
    from cib_bench.release.results import ranking  # Imported here, since it brings pandas.

    submissions = []
    for path in release.manifest.files:
        if path.startswith(f"{EVIDENCE}/"):
            release.read(path)  # For its checksum.
            submissions.append(read_submission(release.root / path, designs, provenance_of(path)))
    table = ranking(submissions)
    return [_result(rank, each) for rank, each in zip(table["rank"], table["submission"], strict=True)]


def _result(rank: int, submission: Submission) -> PublishedResult:
    report, rates = (
        submission.report,
        {name: each for name, each in submission.scores.items() if isinstance(each, Rate)},
    )
    return PublishedResult(
        rank=rank,
        suite=submission.suite,
        split=submission.run.split or "",
        provenance=submission.provenance,
        scripted=submission.provenance == "scripted",
        run=submission.run,
        integrity=report.integrity,
        confidence=report.confidence,
        score=submission.score,
        required_use=rates.get("required_use"),
        avoided_unnecessary_use=rates.get("avoided_unnecessary_use"),
        evidence_sha256=submission.digest,
    )
