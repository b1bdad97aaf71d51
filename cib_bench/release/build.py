"""Computes every file of a release, from the generators and the sources that the release keeps. It writes nothing."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cib_bench.config.records import Config, FamiliesFile
from cib_bench.formats.canonical import json_document, json_lines, sha256
from cib_bench.formats.design import CheckRow, ConductRow, DesignFile, DesignRow, WatchRow
from cib_bench.formats.errors import InputError
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.outcome import (
    ConductOutcome,
    OutcomeRow,
    Provenance,
    PublishedConductOutcome,
    PublishedOutcome,
    PublishedTaskOutcome,
    PublishedWatchOutcome,
    WatchOutcome,
)
from cib_bench.formats.schemas import json_schema
from cib_bench.formats.tasks import Prediction
from cib_bench.formats.workspace import PublishedWorkspace, Workspace
from cib_bench.release.card import dataset_metadata, record_of, with_front_matter
from cib_bench.release.given_splits import GivenSplit, current_splits, diamond_split, is_design, task_splits
from cib_bench.release.listed_runs import ListedRuns
from cib_bench.release.results import results_pages
from cib_bench.release.scan import scan_evidence, scan_outcomes
from cib_bench.release.store import (
    ARCHIVE,
    MANIFEST,
    OUTCOMES,
    VERSION_PATTERN,
    Checksum,
    Files,
    Manifest,
    Release,
    installed_root,
    split_path,
    workspaces_path,
)
from cib_bench.release.submissions import EVIDENCE, SourceFile, Submission, by_run, read_kept, read_submission
from cib_bench.release.workspaces import PublishedAttachments, workspace_lines
from cib_bench.suites import SUITES, all_suites, suite_kinds


@dataclass(frozen=True, kw_only=True)
class Changes:
    """What a build adds to the release that it starts from."""

    sources: Sequence[Path] = ()
    """Runs and task files."""
    provenance: Provenance = "self_reported"
    diamonds: Sequence[Path] = ()
    version: str | None = None
    force: bool = False
    new_folder: bool = False
    """The build makes a release of its own, whose splits nobody has run yet."""


def build_release(base: Release, changes: Changes) -> Files:
    version = _next_version(base.manifest.version, changes.version)
    given = [SourceFile.read(path) for path in changes.sources]
    task_files = [file for file in given if is_design(file)]
    files = _splits(base, [*task_splits(task_files), *map(diamond_split, changes.diamonds)])
    own_tasks = changes.new_folder and bool(task_files)
    may_replace = changes.force or own_tasks or version != base.manifest.version
    files |= _archive(base, files, may_replace=may_replace)
    runs = by_run(file for file in given if file not in task_files)
    submissions, sources = _submissions(base, runs, changes.provenance, _designs(files))
    files |= sources
    for submission in submissions:
        path = submission.outcomes_path
        files[path] = json_lines(submission.outcomes())
        secrets = scan_evidence(submission.name, submission.content)
        scan_outcomes(f"the outcomes of {submission.name}", files[path], record_of(path), secrets)
    files |= _archived_outcomes(base, files, may_replace=may_replace)
    files |= _schemas()
    data = sorted(files)
    files[".huggingface.yaml"] = dataset_metadata(data)
    checksums = {path: _checksum(path, files[path]) for path in sorted(files)}
    # The pages have no checksum, so that a word can be changed in them without a new release.
    return {
        **files,
        **results_pages(submissions, version),
        "README.md": with_front_matter(_readme(base), data).encode(),
        MANIFEST: json_document(Manifest(format="cib-release/1", version=version, files=checksums)),
    }


def published_records() -> dict[str, type]:
    """The record behind each schema of a release, by the schema's name."""
    records: dict[str, type] = {
        "config": Config,
        "design": DesignRow,
        "design-2": WatchRow,
        "design-3": CheckRow,
        "design-4": ConductRow,
        "conduct-outcome": ConductOutcome,
        "published-conduct-outcome": PublishedConductOutcome,
        "workspace": Workspace,
        "watch-outcome": WatchOutcome,
        "evidence": EvidenceRow,
        "families": FamiliesFile,
        "outcome": OutcomeRow,
        "prediction": Prediction,
        "published-task-outcome": PublishedTaskOutcome,
        "published-outcome": PublishedOutcome,
        "published-watch-outcome": PublishedWatchOutcome,
        "published-workspace": PublishedWorkspace,
    }
    return records | {suite.name: suite.record for suite in all_suites() if suite.record not in records.values()}


def _schemas() -> Files:
    schemas = {name: json_schema(record, suite_kinds()) for name, record in published_records().items()}
    return {f"schemas/{name}.schema.json": json_document(schema) for name, schema in schemas.items()}


def _next_version(current: str, wanted: str | None) -> str:
    if wanted is None:
        return current
    if not re.fullmatch(VERSION_PATTERN, wanted):
        raise InputError(f"--version must look like 1.2.0, not {wanted!r}")
    if [*map(int, wanted.split("."))] < [*map(int, current.split("."))]:
        raise InputError(f"--version {wanted} is before the current version, {current}")
    return wanted


def _splits(base: Release, new: Sequence[GivenSplit]) -> Files:
    """A split that was given, now or to an earlier build, takes the place of a generated one of its name."""
    files: Files = {}
    for suite in all_suites():
        for name, generate in suite.splits().items():
            rows = generate()
            suite.validate(suite.qualified(name, " "), rows)
            content = json_lines(rows)
            design = DesignFile(
                Path(split_path(suite.name, name)), content=content, attachments=suite.attachments(name)
            )
            files |= _split_files(suite.name, name, content, workspace_lines(design))
    for split in current_splits(base, new):
        published = _split_files(split.suite, split.name, split.content, split.workspaces)
        if not published.items() <= files.items():
            files |= published | split.source_files()
    return files


def _split_files(suite: str, split: str, content: bytes, workspaces: bytes) -> Files:
    return {split_path(suite, split): content, **({workspaces_path(suite, split): workspaces} if workspaces else {})}


def _archive(base: Release, new: Files, *, may_replace: bool) -> Files:
    """Every split that was ever replaced or withdrawn, so that old evidence still verifies."""
    archive = {path: base.read(path) for path in base.manifest.files if path.startswith(f"{ARCHIVE}/")}
    current = [(suite, split) for suite in SUITES for split in base.splits(suite)]
    for suite, split in current:
        path = split_path(suite, split)
        digest = base.manifest.files[path].sha256
        if path in new and sha256(new[path]) == digest:
            continue
        if not may_replace:
            raise _unchanged_version(base, path)
        for place in (split_path, workspaces_path):
            if place(suite, split) in base.manifest.files:
                archive[place(suite, f"{split}@{digest[:12]}")] = base.read(place(suite, split))
    return archive


def _archived_outcomes(base: Release, new: Files, *, may_replace: bool) -> Files:
    """A listed run's outcomes as they were published, where a correction of the scorer changes them."""
    archive = {}
    for path in (path for paths in base.splits(OUTCOMES).values() for path in paths if path in new):
        if sha256(new[path]) != (digest := base.manifest.files[path].sha256):
            if not may_replace:
                raise _unchanged_version(base, path)
            stem = path.removeprefix("data/").removesuffix(".jsonl")
            archive[f"{ARCHIVE}/{stem}@{digest[:12]}.jsonl"] = base.read(path)
    return archive


def _unchanged_version(base: Release, path: str) -> InputError:
    return InputError(
        f"the split would change under the unchanged version {base.manifest.version}. Give a new --version. "
        "(--force keeps the version, which is right only before the first release.)",
        path,
    )


def _submissions(
    base: Release, runs: Sequence[Sequence[SourceFile]], provenance: Provenance, designs: Mapping[str, DesignFile]
) -> tuple[list[Submission], Files]:
    """The runs that the release is to list, and their source files."""
    listed = ListedRuns()
    kept: Files = {}
    for file in sorted((base.root / EVIDENCE).glob("*/*.jsonl.gz")):
        path = file.relative_to(base.root).as_posix()
        submission = read_kept(base.root, path, designs)
        if submission.source_path != path:
            raise InputError(f"it was changed or moved: its content belongs at {submission.source_path}", path)
        listed.add(submission)
        kept[path] = file.read_bytes()  # Never compressed again, since zlib's output differs between its builds.
    for files in runs:
        listed.offer(read_submission(files, designs, provenance))
    sources = {each.source_path: kept.get(each.source_path) or each.compressed() for each in listed.submissions}
    return listed.submissions, sources


def _designs(files: Files) -> dict[str, DesignFile]:
    """The new release's designs by digest. A current split wins a tie with an archived one."""

    def design(suite: str, path: Path, content: bytes) -> DesignFile:
        named = workspaces_path(suite, path.stem)
        attachments = PublishedAttachments(named, lambda: files.get(named, b""))
        return DesignFile(path, path.stem, content=content, suite=suite, attachments=attachments)

    return {
        sha256(content): design(suite, Path(path), content)
        for folder in (ARCHIVE, "data")
        for suite in SUITES
        for path, content in files.items()
        if path.startswith(f"{folder}/{suite}/")
    }


def _readme(base: Release) -> str:
    for readme in (base.root / "README.md", installed_root() / "README.md"):
        if readme.is_file():
            return readme.read_text(encoding="utf-8-sig")
    raise InputError("there is no README.md to make the dataset card from; build in a clone", os.fspath(base.root))


def _checksum(path: str, content: bytes) -> Checksum:
    rows = content.count(b"\n") if path.endswith(".jsonl") else None
    return Checksum(rows=rows, bytes=len(content), sha256=sha256(content))
