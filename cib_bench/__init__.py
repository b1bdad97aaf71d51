"""Measure whether coding agents obey conditional instructions, with proof."""

from importlib import import_module
from typing import TYPE_CHECKING

from cib_bench.api import CheckOutcome, EvaluationOutcome, RunResult, check, evaluate, load_split, run, scan, verify
from cib_bench.formats.errors import CibError, InputError, SetupError
from cib_bench.formats.version import __version__
from cib_bench.trials.report import Report

__all__ = [
    "CheckOutcome",
    "CibError",
    "EvaluationOutcome",
    "InputError",
    "Report",
    "RunResult",
    "SetupError",
    "TaskReport",
    "__version__",
    "check",
    "evaluate",
    "load_split",
    "run",
    "scan",
    "verify",
]

if TYPE_CHECKING:
    from cib_bench.suites.single_turn.report import TaskReport
else:

    def __getattr__(name: str) -> type:
        """`TaskReport` is imported at first use. Type checkers do not see this, and so catch typos."""
        if name != "TaskReport":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module("cib_bench.suites.single_turn.report").TaskReport
