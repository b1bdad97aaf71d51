"""Measure whether coding agents obey conditional instructions, with proof."""

from cib_bench.api import load_split, run, verify
from cib_bench.formats.errors import CibError, InputError, SetupError
from cib_bench.formats.version import __version__
from cib_bench.report.records import Report

__all__ = ["CibError", "InputError", "Report", "SetupError", "__version__", "load_split", "run", "verify"]
