"""Measure whether coding agents obey conditional instructions, with proof."""

from importlib import import_module
from typing import TYPE_CHECKING

from cib_bench.api import load_split, run, verify
from cib_bench.formats.errors import CibError, InputError, SetupError
from cib_bench.formats.version import __version__
from cib_bench.suites.routing.records import Report

__all__ = [
    "CibError",
    "InputError",
    "Report",
    "RunResult",
    "SetupError",
    "TaskReport",
    "__version__",
    "load_split",
    "run",
    "verify",
]

if TYPE_CHECKING:
    from cib_bench.pipeline import RunResult
    from cib_bench.suites.single_turn.report import TaskReport
else:
    # Imported on first use, so that verifying never pays for them. Type checkers do not see this, and so catch typos.
    _LAZY = {"RunResult": "cib_bench.pipeline", "TaskReport": "cib_bench.suites.single_turn.report"}

    def __getattr__(name: str) -> type:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_LAZY[name]), name)
