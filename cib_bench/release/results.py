"""The table of published results."""

from collections.abc import Sequence
from typing import get_args

import pandas as pd

from cib_bench.formats.outcome import Provenance
from cib_bench.release.submissions import Submission
from cib_bench.report import escape
from cib_bench.report.html import template_environment
from cib_bench.suites import SUITES

RESULTS_PAGE = "docs/results.md"


def ranking(submissions: Sequence[Submission]) -> pd.DataFrame:
    """A row per submission, ranked by its score among those of the same split and provenance."""
    table = pd.DataFrame(
        {
            "provenance": pd.Categorical([each.provenance for each in submissions], get_args(Provenance), ordered=True),
            "suite": pd.Categorical([each.suite for each in submissions], list(SUITES), ordered=True),
            "split": [each.run.split for each in submissions],
            # Rounded, so that equal scores tie however they were summed.
            "score": [round(each.score.rate or 0, 9) for each in submissions],
            "digest": [each.digest for each in submissions],
            "submission": list(submissions),
        }
    )
    groups = table.groupby(["provenance", "suite", "split"], observed=True)
    table["rank"] = groups["score"].rank(method="min", ascending=False).astype(int)
    return table.sort_values(["provenance", "suite", "split", "rank", "digest"], ignore_index=True)


def results_page(submissions: Sequence[Submission], version: str) -> bytes:
    groups = ranking(submissions).groupby(["provenance", "suite", "split"], observed=True)
    tables = {key: list(zip(group["rank"], group["submission"], strict=True)) for key, group in groups}
    template = template_environment(__package__, escape.markdown).get_template("results.md.j2")
    return template.render(tables=tables, version=version, provenances=get_args(Provenance)).encode()
