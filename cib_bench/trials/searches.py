"""Grades the exact assertions that no event expresses."""

from cib_bench.formats.assertions import Search
from cib_bench.trials.work import Work


def grade_search(search: Search, work: Work) -> tuple[bool | None, str]:
    """Return whether it holds, and the evidence in words. None if this work cannot show it, with the cause."""
    raise NotImplementedError
