"""The Python API. The command line is a thin layer over it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cib_bench.formats.design_file import DesignFile
from cib_bench.formats.errors import InputError
from cib_bench.formats.reader import Source
from cib_bench.release.store import find_split
from cib_bench.report.records import Report
from cib_bench.report.summary import summarize
from cib_bench.verifier.verify import verify_evidence

if TYPE_CHECKING:
    from datasets import Dataset

    from cib_bench.pipeline import RunResult

OptionalPath = str | os.PathLike[str] | None


def verify(
    evidence: Source | Sequence[Source],
    split: str | None = None,
    *,
    suite: str = "routing",
    design: OptionalPath = None,
    release: OptionalPath = None,
) -> Report:
    """Score evidence against a published `split` or a `design` file.

    `evidence` is a path or an open binary file, or a list of them that together hold one run.
    `release` is the folder of a downloaded release, to use in place of the installed one.
    Raises `InputError`, and gives no partial score, unless it is complete and consistent with the design.
    """
    sources = list(evidence) if isinstance(evidence, Sequence) and not isinstance(evidence, str) else [evidence]
    return summarize(verify_evidence(sources, choose_design(split, suite, design, release)))


def run(
    split: str | None = None,
    *,
    suite: str = "routing",
    design: OptionalPath = None,
    release: OptionalPath = None,
    **options: Any,
) -> "RunResult":
    """Execute a published `split` or a `design` file, and return the run's folder and its report.

    `options` are the flags of `cib run`, such as `model="..."`, `jobs=8` or `scripted="logic"`.
    """
    # Imported here, so that verifying never pays for the runner.
    from cib_bench.pipeline import run_design
    from cib_bench.runner.options import RunOptions
    from cib_bench.runner.progress import Progress

    return run_design(choose_design(split, suite, design, release), RunOptions(**options), Progress())


def load_split(
    split: str,
    config: str = "routing",
    *,
    release: OptionalPath = None,
    repo: str | None = None,
    revision: str | None = None,
) -> "Dataset":
    """A checksum-verified split of the config `routing` (designs) or `outcomes` (published results).

    It comes from the installed release, from the folder `release`, or from the Hub repository `repo` at `revision`.
    Raises `InputError` for an unknown name or a damaged file, and `SetupError` if the Hub cannot be used.
    """
    from cib_bench.release.dataset import load_dataset_split

    return load_dataset_split(split, config, release, repo, revision)


def choose_design(split: str | None, suite: str, design: OptionalPath, release: OptionalPath) -> DesignFile:
    if design is not None and split is None:
        return DesignFile(Path(design)).recognized()
    if split is not None and design is None:
        return find_split(split, suite, release)
    raise InputError("give either a split or a design file")
