"""The task sets that a server offers, each read at the start, and which of them a submission is for."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, NamedTuple, cast

from cib_bench.formats import limits
from cib_bench.formats.canonical import sha256
from cib_bench.formats.design import DesignFile
from cib_bench.formats.errors import InputError, TooLargeError
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.reader import Source, read_lines
from cib_bench.release.store import Release, split_path, with_release_workspaces
from cib_bench.serve.records import Offer, ServiceError
from cib_bench.suites import SUITES, get_suite, recognized
from cib_bench.suites.single_turn.suite import single_turn_suite
from cib_bench.trials.trial import TrialReader
from cib_bench.verify.decoders import AnswerDecoder
from cib_bench.verify.opening import open_submission

SERVED_SUITE, SERVED_SPLIT = "hierarchy", "core"

FilePath = str | os.PathLike[str]

SUBMISSION_BYTES = 64 * limits.MIB
"""As it is sent, and again once it is decompressed."""

_OWN_REPORT = (
    "A check, like any run, has its own report: open report/report.html in the folder of this evidence.jsonl, "
    "or run `cib report .` there. To serve a task file, the operator adds it with --tasks."
)


@dataclass(frozen=True)
class TaskSet:
    design: DesignFile
    offer: Offer

    @cached_property
    def rows(self) -> dict[str, Any]:
        rows: list[Any] = _load(self.design)[0]
        # A hidden file's order could tell which tasks are twins.
        return {row.id: row for row in (sorted(rows, key=lambda row: row.id) if self.offer.hidden else rows)}

    @property
    def name(self) -> str:
        return self.offer.tasks or f"{self.offer.suite} {self.offer.split}"

    @property
    def versions(self) -> dict[str, DesignFile]:
        """By digest, with those that it replaced."""
        return {**{old.checksum or "": old for old in self.design.replaced}, self.offer.sha256: self.design}


class Catalog:
    def __init__(self, release: Release, task_files: Iterable[FilePath], hidden_files: Iterable[FilePath]) -> None:
        self.published = [
            _task_set(_held(release, release.design(split, suite)))
            for suite in SUITES
            for split in release.splits(suite)
        ]
        self._files: dict[str, TaskSet] = {}
        for files, hidden in ((task_files, False), (hidden_files, True)):
            for file in files:
                self._allow(Path(file).expanduser(), release, hidden=hidden)

    def __iter__(self) -> Iterator[TaskSet]:
        return iter([*self.published, *self._files.values()])

    def choose(self, suite: str | None, split: str | None, tasks: str | None) -> TaskSet:
        require_known(suite)
        if tasks is not None:
            chosen = self._file(tasks)
            if split is not None:
                raise ServiceError("INVALID_REQUEST", "give either a split or a task file")
            if suite not in (None, chosen.offer.suite):
                raise ServiceError("INVALID_REQUEST", f"these tasks are of {chosen.offer.suite}, not of {suite}")
            return chosen
        suite, split = suite or SERVED_SUITE, SERVED_SPLIT if split is None else split
        splits = {each.design.split or "": each for each in self.published if each.offer.suite == suite}
        if split not in splits:
            raise ServiceError("NOT_FOUND", f"unknown split {split!r}; the {suite} splits are {', '.join(splits)}")
        return splits[split]

    def with_workspace(self, digest: str) -> DesignFile:
        """A design whose rows name this workspace."""
        for each in self:
            if isinstance(held := each.design.attachments, Mapping) and f"{digest}.json" in held:
                return each.design
        raise ServiceError("NOT_FOUND", f"no task that is served has the workspace {digest[:256]!r}")

    def _file(self, tasks: str) -> TaskSet:
        try:
            found = self._files.get(os.path.realpath(tasks))
        except (OSError, ValueError):
            found = None
        if found := found or next((each for each in self._files.values() if each.offer.tasks == tasks), None):
            return found
        # The same words whether or not the file exists.
        raise ServiceError("TASKS_NOT_ALLOWED", "that task file is not served; the operator allows one with --tasks")

    def _allow(self, path: Path, release: Release, *, hidden: bool) -> None:
        design = with_release_workspaces(recognized(DesignFile(path).held()), release.root)
        rows, digest = _load(design)
        if hidden and not single_turn_suite(design.suite):
            raise InputError(
                f"a {design.suite} design cannot be hidden, since running it takes the whole row", str(path)
            )
        if hidden and any(digest in each.versions and not each.offer.hidden for each in self):
            raise InputError("cannot be hidden, since the same tasks are served with their answers", str(path))
        if (real := os.path.realpath(path)) not in self._files:
            taken = {each.offer.tasks for each in self}
            names = (path.name if number == 1 else f"{path.name}-{number}" for number in count(1))
            name = next(name for name in names if name not in taken)
            design = design._replace(path=Path(name), attachments=_attachments(design, rows))
            self._files[real] = _task_set(design, name, hidden=hidden)


def require_known(suite: str | None) -> None:
    if suite is not None and suite not in SUITES:
        raise ServiceError("INVALID_REQUEST", f"unknown suite {suite!r}; the suites are {', '.join(SUITES)}")


def _load(design: DesignFile) -> tuple[list[Any], str]:
    return design.load_as(get_suite(design.suite).record_in(design))


def _attachments(design: DesignFile, rows: Iterable[Any]) -> dict[str, bytes]:
    """Read the files of the workspaces that the rows name."""
    workspaces = TrialReader(design)
    names = {name for row in rows if hasattr(row, "workspace") for name in workspaces.trial(row).attachment_names()}
    return {name: design.attachment(name) for name in sorted(names)}


def _held(release: Release, design: DesignFile) -> DesignFile:
    path = PurePosixPath(split_path(design.suite, design.split or ""))
    replaced = tuple(_held(release, old) for old in design.replaced)
    attachments = dict(design.attachments) if isinstance(design.attachments, Mapping) else {}
    return design._replace(path=Path(path), content=release.read(str(path)), replaced=replaced, attachments=attachments)


def _task_set(design: DesignFile, name: str | None = None, *, hidden: bool = False) -> TaskSet:
    assert design.content is not None
    rows, digest = design.content.count(b"\n"), design.checksum or sha256(design.content)
    offer = Offer(suite=design.suite, split=design.split, tasks=name, hidden=hidden, task_count=rows, sha256=digest)
    return TaskSet(design, offer)


class Unpacked(NamedTuple):
    file: BinaryIO
    first_line: bytes
    first_number: int


@contextmanager
def unpacked(source: Source) -> Iterator[Unpacked]:
    """Plain UTF-8 in a temporary file, with each line at its own number."""
    if isinstance(source, str | os.PathLike):
        source = Path(source)  # A server's standard input is never a submission, so `-` is a name like any other.
    with tempfile.TemporaryFile() as file:
        first, last = None, 0
        try:
            for number, line in read_lines(source, SUBMISSION_BYTES):
                file.writelines((b"\n" * (number - last - 1), line, b"\n"))
                first, last = first or (line, number), number
        except TooLargeError as error:
            raise ServiceError.of(error, "REQUEST_TOO_LARGE") from None
        if first is None:
            raise InputError("there is no evidence in it")
        submission = Unpacked(cast(BinaryIO, file), *first)
        _refuse_other_kinds(submission.file)
        yield submission


def _refuse_other_kinds(file: BinaryIO) -> None:
    """Say what the file is, if it is no submission. The command's own advice offers a folder, which cannot be sent."""
    file.seek(0)
    try:
        open_submission(file)
    except InputError as error:
        what_it_is = error.problems[0].cause.partition("; ")[0]
        raise InputError(f"{what_it_is}; send the run's evidence.jsonl, or predictions") from None
    file.seek(0)


def require_same_design(catalog: Catalog, submission: Unpacked, chosen: TaskSet) -> None:
    """Refuse evidence for other tasks than the chosen ones by their names, where the verifier has only digests."""
    try:
        row = AnswerDecoder("")(submission.first_line, submission.first_number)
    except InputError:
        return  # The verifier says what is wrong, in the terms of the chosen suite.
    if isinstance(row, EvidenceRow) and row.run.design_sha256 not in chosen.versions:
        names = (each.name for each in catalog if row.run.design_sha256 in each.versions)
        actual = next(names, None)
        cause = f"evidence for another design: this is a run of {actual or 'other tasks'}, not of {chosen.name}"
        cause += "" if actual else f". They are not served here. {_OWN_REPORT}"
        raise InputError(cause, line=submission.first_number, id=row.id)


def recognize(catalog: Catalog, submission: Unpacked, suite: str | None, split: str | None) -> TaskSet:
    """Evidence names its design by digest. Bare predictions are told by their first id."""
    row = AnswerDecoder("")(submission.first_line, submission.first_number)
    asked = [each for each in catalog if suite in (None, each.offer.suite) and split in (None, each.offer.split)]
    if isinstance(row, EvidenceRow):
        if found := next((each for each in asked if row.run.design_sha256 in each.versions), None):
            return found
        if suite is None and split is None:
            cause = f"its design, {row.run.design_sha256}, is not served here. {_OWN_REPORT}"
            raise InputError(cause, line=submission.first_number, id=row.id)
        return catalog.choose(suite or row.suite, split, None)
    fitting = [each for each in asked if single_turn_suite(each.offer.suite) and row.id in each.rows]
    if len(fitting) > 1:
        cause = "several sets of tasks have this id, so give `suite` and `split`, or `tasks`"
        raise InputError(cause, line=submission.first_number, id=row.id)
    return fitting[0] if fitting else catalog.choose(suite or SERVED_SUITE, split, None)
