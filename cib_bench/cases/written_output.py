"""An output case as its file gives it, before its skill and its files are looked up."""

from pathlib import Path
from typing import NamedTuple

from cib_bench.cases.attached import WrittenFile
from cib_bench.formats.assertions import OutputAssertion


class WrittenOutput(NamedTuple):
    """With neither turns nor a fault, it says nothing of the result, and is at most a trigger case."""

    label: str
    source: Path
    line: int | None = None
    skill: str = ""
    """The one that its file says that it is for."""
    expected_skills: tuple[str, ...] = ()
    """Those that it says should fire."""
    turns: tuple[str, ...] = ()
    assertions: tuple[OutputAssertion, ...] = ()
    expected_output: str = ""
    scripts: tuple[str, ...] = ()
    """Those that must run."""
    files: tuple[WrittenFile, ...] = ()
    should_fire: bool = True
    fault: str = ""
    unused: tuple[str, ...] = ()
    """Its keys that are not understood. One may name what its trials need, such as a fixture."""
