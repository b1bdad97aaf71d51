"""Finds the design that a submission is for. `verify` uses it, so it imports nothing heavy."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from cib_bench.formats.design import DEFAULT_SUITE, DesignFile
from cib_bench.formats.errors import InputError
from cib_bench.release.store import Release, split_path
from cib_bench.suites import SUITES, recognized
from cib_bench.verify.decoders import AnswerDecoder, EvidenceDecoder
from cib_bench.verify.opening import OpenedFile


class _Task(Struct, gc=False):
    id: str


def published_design(digest: str, release: Release, suites: Iterable[str] = SUITES) -> DesignFile | None:
    """The split with this digest, which may since have been replaced."""
    designs = (release.design(split, suite).version(digest) for suite in suites for split in release.splits(suite))
    return next((design for design in designs if design.checksum == digest), None)


def folder_design(path: Path, release: Release) -> DesignFile:
    """Return a run's design. Anyone can edit a folder, so it is a published split only if the release has it."""
    from cib_bench.runner.folder import RunFolder

    folder = RunFolder(path)
    record = folder.read_record()
    published = published_design(record.design_sha256, release, [record.suite]) if record.split else None
    return published or folder.design_file(record)._replace(split=None)


def own_design(file: OpenedFile, release: Release) -> DesignFile:
    """The split that a file is for: by the digest that evidence names, or by the task of the first prediction."""
    if not file.first_line:
        raise InputError("it is empty", file.name)
    if file.heading.is_prediction:
        return predicted_split(file, release)
    digest = EvidenceDecoder(file.name)(file.first_line, file.first_number).run.design_sha256
    if published := published_design(digest, release):
        return published
    if (beside := Path(file.name).with_name("design.jsonl")).is_file():
        return recognized(DesignFile(beside))
    raise InputError(f"its design, {digest}, is no split of this release; give --design or --release", file.name)


def named_split(file: OpenedFile, split: str, release: Release) -> DesignFile:
    """The split of this name, in the suite that the file is of. Evidence names its suite, and an id tells the rest."""
    suites = [suite for suite in SUITES if split_path(suite, split) in release.manifest.files]
    heading = file.heading
    if heading.is_evidence:
        suite = file.first_suite
        design = release.design(split, suite if suite and suite in SUITES else DEFAULT_SUITE)
        _refuse_other_split(file, design, release)
        return design
    if found := _holder(file, [release.design(split, suite) for suite in suites]):
        return found
    if heading.has_answer:
        actual = predicted_split(file, release)
        cause = f"this task is in the {actual.suite} split {actual.split!r}, and in no split named {split!r}"
        raise InputError(cause, file.name, file.first_number, file.first_id)
    return release.design(split)  # Scoring says what is wrong with the file.


def _refuse_other_split(file: OpenedFile, design: DesignFile, release: Release) -> None:
    """Name the split that the evidence is for, where the verifier has only digests."""
    row = EvidenceDecoder(file.name)(file.first_line, file.first_number)
    if design.version(digest := row.run.design_sha256).checksum == digest:
        return
    if actual := published_design(digest, release, [design.suite]):
        cause = f"evidence for another design: this is a run of the split {actual.split!r}, not of {design.split!r}"
        raise InputError(cause, file.name, file.first_number, row.id)


def predicted_split(file: OpenedFile, release: Release) -> DesignFile:
    """The published split that has the task of the first prediction."""
    first = AnswerDecoder(file.name)(file.first_line, file.first_number)
    if found := _holder(file, [release.design(split, suite) for suite in SUITES for split in release.splits(suite)]):
        return found
    cause = "unknown id: no published split has this task; for a task file of your own, give --design"
    raise InputError(cause, file.name, file.first_number, first.id)


def _holder(file: OpenedFile, designs: Iterable[DesignFile]) -> DesignFile | None:
    wanted = _Task(file.first_id or "")
    holders = [design for design in designs if wanted in design.load_as(_Task)[0]]
    if len(holders) > 1:
        listed = " and ".join(f"{design.suite} {design.split}" for design in holders)
        cause = f"{listed} each have this id; give one's file as --design"
        raise InputError(cause, file.name, file.first_number, wanted.id)
    return holders[0] if holders else None
