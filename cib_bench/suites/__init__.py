"""All that is particular to a suite: its tasks, their scoring, its summary and its view. Other code asks a `Suite`."""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

from cib_bench.formats.design import CHECK_SUITE, DesignFile
from cib_bench.formats.errors import InputError
from cib_bench.suites.interface import Suite

SUITES = {
    "routing": "cib_bench.suites.routing.suite",
    "skills": "cib_bench.suites.skills.suite",
    "conduct": "cib_bench.suites.conduct.suite",
    "hierarchy": "cib_bench.suites.hierarchy.suite",
    "lifecycle": "cib_bench.suites.lifecycle.suite",
}
"""Those with published splits, and the module that has each one's `SUITE`. It is imported at first use."""

HEADLINE_SUITE = "skills"
"""The one whose results are shown first."""

ENGINES = ("python", "cordis")
"""What `Suite.with_engine` may be given."""


def get_suite(name: str) -> Suite[Any, Any]:
    modules = {**SUITES, CHECK_SUITE: "cib_bench.suites.checks"}
    if name not in modules:
        raise InputError(f"unknown suite {name!r}; the suites are {', '.join(SUITES)}")
    suite: Suite[Any, Any] = import_module(modules[name]).SUITE
    return suite


def all_suites() -> Iterator[Suite[Any, Any]]:
    return map(get_suite, SUITES)


def suite_kinds() -> dict[str, str]:
    return {suite.name: suite.kind for suite in (*all_suites(), get_suite(CHECK_SUITE))}


def recognized(design: DesignFile) -> DesignFile:
    """The design with its suite, told from its first row. Reading one that fits none says what is wrong with it."""
    design = design if design.path.is_file() else design.held()
    fields = design.first_fields()
    names = (name for name in (*SUITES, CHECK_SUITE) if get_suite(name).recognizes(fields))
    return design._replace(suite=next(names, design.suite))
