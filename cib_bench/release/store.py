"""A release on disk: its manifest, where its files lie, and which splits it has."""

import os
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, NamedTuple, Self

from msgspec import Meta, Struct

from cib_bench.formats.canonical import sha256
from cib_bench.formats.design import DEFAULT_SUITE, WORKSPACES, ConductRow, DesignFile, WatchRow
from cib_bench.formats.errors import InputError
from cib_bench.formats.fields import Count, Hex256, whole
from cib_bench.formats.files import read_file
from cib_bench.formats.reader import read_document
from cib_bench.release.workspaces import PublishedAttachments
from cib_bench.suites import get_suite

VERSION_PATTERN = whole(r"(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)")

# A manifest may come from anyone's repository, so no path in it can leave the release's folder.
ReleasePath = Annotated[str, Meta(pattern=whole(r"(\.?[A-Za-z0-9][A-Za-z0-9._@-]*)(/[A-Za-z0-9][A-Za-z0-9._@-]*)*"))]

MANIFEST = "checksums.json"
OUTCOMES = "outcomes"
"""The dataset config of published results. Every other config is a suite, or `WORKSPACES`."""

_SIGNS_OF_A_CLONE = (MANIFEST, "build_release.py", "cib_bench/__init__.py")

SOURCES = "data/sources"
ARCHIVE = "data/archive"

Files = dict[str, bytes]
"""Contents by path from the release's root."""


class Checksum(Struct, frozen=True, kw_only=True):
    rows: Count | None
    """Null for a file that is not JSON Lines."""
    bytes: Count
    sha256: Hex256


class Manifest(Struct, frozen=True, kw_only=True):
    format: Literal["cib-release/1"]
    version: Annotated[str, Meta(pattern=VERSION_PATTERN)]
    files: dict[ReleasePath, Checksum]
    """By path from the release's root."""


def split_path(suite: str, split: str) -> str:
    """A split that was replaced is named `<split>@<the start of its digest>`, and lies in the archive."""
    return f"{ARCHIVE}/{suite}/{split}.jsonl" if "@" in split else f"data/{suite}/{split}.jsonl"


def workspaces_path(suite: str, split: str) -> str:
    return split_path(WORKSPACES, f"{suite}_{split}")


def config_files(config: str, paths: list[str]) -> dict[str, list[str]]:
    """The current splits of a dataset config, each with its files. Outcomes have a file for each submission."""
    splits: dict[str, list[str]] = {}
    for path in paths:
        if path.startswith(f"data/{config}/"):
            splits.setdefault(path.split("/")[2].removesuffix(".jsonl"), []).append(path)
    return splits


def installed_root() -> Path:
    """The copy inside the wheel, or else the checkout that the package is imported from."""
    package = Path(__file__).parent.parent
    return package / "_release" if (package / "_release").is_dir() else package.parent


def default_root() -> Path:
    """The clone that the working folder is in, whose release may differ from the one that was installed from it."""
    here = Path(os.path.abspath(""))
    clones = (each for each in (here, *here.parents) if all((each / name).is_file() for name in _SIGNS_OF_A_CLONE))
    return next(clones, installed_root())


class Release(NamedTuple):
    root: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: str | os.PathLike[str] | None = None) -> Self:
        """The release in a folder, or else the default one."""
        root = default_root() if folder is None else Path(os.path.expanduser(folder))
        if not (root / MANIFEST).is_file():
            raise InputError(f"not a release: it has no {MANIFEST}", os.fspath(root))
        return cls(root, read_document(root / MANIFEST, Manifest))

    def splits(self, config: str) -> dict[str, list[str]]:
        return config_files(config, list(self.manifest.files))

    def read(self, path: str) -> bytes:
        """A file's content, which must match its checksum."""
        file, expected = self.root / path, self.manifest.files[path].sha256
        content = read_file(file)
        if (actual := sha256(content)) != expected:
            # Text that a checkout has given CRLF endings is still the same text.
            if sha256(content := content.replace(b"\r\n", b"\n")) == expected:
                return content
            raise InputError(f"fails its checksum: expected {expected}, found {actual}", os.fspath(file))
        return content

    def design(self, split: str, suite: str = DEFAULT_SUITE) -> DesignFile:
        files, path = self.manifest.files, split_path(get_suite(suite).name, split)
        if path not in files:
            raise InputError(f"unknown split {split!r}; the {suite} splits are {', '.join(self.splits(suite))}")
        replaced = [PurePosixPath(name).stem for name in files if name.startswith(f"{ARCHIVE}/{suite}/{split}@")]
        earlier = tuple(self.design(old, suite) for old in replaced)
        named = workspaces_path(suite, split)
        attachments = PublishedAttachments(named, lambda: self.read(named)) if named in files else None
        return DesignFile(self.root / path, split, files[path].sha256, earlier, suite=suite, attachments=attachments)

    def attachments(self, suite: str) -> Files:
        """The workspaces of all the suite's splits, by the names that design rows give them."""
        held = (self.design(split, suite).attachments for split in self.splits(suite))
        return {name: content for each in held if isinstance(each, Mapping) for name, content in each.items()}


def with_release_workspaces(design: DesignFile, release: str | os.PathLike[str] | None = None) -> DesignFile:
    """A split's file, or rows that were picked from splits, find their workspaces where a release keeps them."""
    file = design.path.parent.parent / WORKSPACES / f"{design.suite}_{design.path.name}"
    if file.is_file():
        return design._replace(attachments=PublishedAttachments(os.fspath(file), lambda: read_file(file)))
    record = design.agent_record()
    if not issubclass(record, WatchRow | ConductRow) or any((design.path.parent / WORKSPACES).glob("*.json")):
        return design
    named = {f"{row.workspace}.json" for row in design.load_as(record)[0]}
    published = Release.open(release).attachments(design.suite)
    return design._replace(attachments=published) if named <= published.keys() else design


def find_split(split: str, suite: str = DEFAULT_SUITE, release: str | os.PathLike[str] | None = None) -> DesignFile:
    return Release.open(release).design(split, suite)
