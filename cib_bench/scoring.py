"""A submission and a frozen design in, a report out, for any suite."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from cib_bench.formats.design import DesignFile
from cib_bench.formats.errors import InputError
from cib_bench.formats.reader import Source
from cib_bench.suites.routing.records import Report
from cib_bench.suites.routing.summary import summarize
from cib_bench.verify.submission import verify_evidence

if TYPE_CHECKING:
    from cib_bench.suites.single_turn.report import TaskReport

ENGINES = ("python", "cordis")


def score_submission(sources: Iterable[Source], design: DesignFile, *, engine: str = "python") -> "Report | TaskReport":
    """Raises `InputError`, and gives no partial score, unless `sources` are complete and consistent with the design."""
    if engine not in ENGINES:
        raise InputError(f"unknown engine {engine!r}; the engines are {', '.join(ENGINES)}")
    if engine != "python" and design.suite != "lifecycle":
        raise InputError(f"an engine is for the lifecycle suite, and this design is of {design.suite}")
    if design.suite == "routing":
        return summarize(verify_evidence(sources, design))

    # Imported here, so that routing never pays for them.
    from cib_bench.suites.single_turn.grader import verify_tasks
    from cib_bench.suites.single_turn.report import summarize_tasks
    from cib_bench.suites.single_turn.suite import single_turn_suite

    if engine == "python":
        return summarize_tasks(verify_tasks(sources, design, single_turn_suite(design.suite)))

    from cib_bench.suites.lifecycle.cordis import cordis_engine
    from cib_bench.suites.lifecycle.suite import Lifecycle

    with cordis_engine() as cordis:
        return summarize_tasks(verify_tasks(sources, design, Lifecycle(engine=cordis)))
