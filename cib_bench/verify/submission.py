"""Reads a submission's rows into a `Verifier`, and lists their faults or returns the report."""

from collections.abc import Iterable
from typing import Any

from cib_bench.formats import limits
from cib_bench.formats.design import DesignFile
from cib_bench.formats.errors import InputError, Problem
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.reader import Source
from cib_bench.formats.tasks import Prediction
from cib_bench.suites import get_suite
from cib_bench.suites.interface import Suite, SuiteReport
from cib_bench.verify.decoders import AnswerDecoder, EvidenceDecoder
from cib_bench.verify.opening import OpenedFile, open_submission
from cib_bench.verify.trust import Verifier


def score_submission(
    sources: Iterable[Source | OpenedFile], design: DesignFile, suite: Suite[Any, Any] | None = None
) -> SuiteReport:
    """Score evidence or predictions. `suite` is by default the design's.

    Raises an `InputError` that lists what is wrong, and gives no partial score, unless `sources` are complete and
    consistent with the design.
    """
    suite = suite or get_suite(design.suite)
    decoder = AnswerDecoder if suite.kind == "chat" else EvidenceDecoder
    verifier: Verifier | None = None
    problems: list[Problem] = []
    names = []
    for file in map(open_submission, sources):
        names.append(name := file.name)
        decode = decoder(name)
        for number, line in file.lines:
            try:
                row = decode(line, number)
                verifier = verifier or _verifier_for(row, design, suite)
                verifier.add(row, name, number)
            except InputError as error:
                problems += error.problems
                # If the very first row is at fault, it is likely the wrong file, and the rest would only echo it.
                if not verifier or not verifier.first or len(problems) >= limits.PROBLEMS:
                    raise InputError.of(problems) from None
    if problems:
        raise InputError.of(problems)
    if not verifier:
        raise InputError("there is no evidence in it", ", ".join(names))
    report: SuiteReport = suite.summarize(verifier.finish(", ".join(names)))
    return report


def _verifier_for(first: Prediction | EvidenceRow, design: DesignFile, suite: Suite[Any, Any]) -> Verifier:
    """Load the design, in the version that the first row names."""
    if isinstance(first, EvidenceRow):
        design = design.version(first.run.design_sha256)
    return Verifier(suite.grader(design), suite.name, design.split)
