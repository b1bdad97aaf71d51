"""Copies a release from the Hub to a folder. Nothing is written there until every file has passed its checksum."""

import os
from pathlib import Path
from typing import NamedTuple

from huggingface_hub.utils.tqdm import are_progress_bars_disabled, disable_progress_bars, enable_progress_bars
from tqdm import tqdm

from cib_bench.formats.canonical import json_document
from cib_bench.formats.errors import InputError
from cib_bench.release.hub import HubRelease
from cib_bench.release.store import MANIFEST, Manifest, Release
from cib_bench.release.tree import write_release


class Download(NamedTuple):
    release: Release
    commit: str
    fetched: bool
    """False if the folder already held this release, intact."""


def download_release(repo: str, revision: str | None = None, folder: Path | None = None) -> Download:
    """By default the folder is `<NAME>-<version>`. One that holds anything else is refused."""
    remote = HubRelease.open(repo, revision)
    manifest = remote.manifest
    root = (folder or Path(f"{repo.partition('/')[2]}-{manifest.version}")).expanduser()
    fetch = not _holds(root, manifest)
    if fetch:
        _require_empty(root)
        files = _read_all(remote)
        _require_empty(root)  # Again, since the transfer took a while.
        # The manifest goes last, because it is what makes a folder a release.
        write_release(root, {**files, MANIFEST: json_document(manifest)})
    return Download(Release(root, manifest), remote.commit.sha, fetch)


def _read_all(remote: HubRelease) -> dict[str, bytes]:
    quiet = are_progress_bars_disabled()
    disable_progress_bars()  # One bar for the release, in place of one for each file.
    try:
        paths = tqdm(remote.manifest.files, unit="file", leave=False, disable=quiet or None)
        return {path: remote.read(path) for path in paths}
    finally:
        if not quiet:
            enable_progress_bars()


def _holds(root: Path, manifest: Manifest) -> bool:
    try:
        release = Release.open(root)
        for path in release.manifest.files:
            release.read(path)
    except InputError:
        return False
    return release.manifest == manifest


def _require_empty(root: Path) -> None:
    if root.is_file() or any(entry.is_symlink() or not entry.is_dir() for entry in root.rglob("*")):
        raise InputError(
            "it exists, and is not an intact copy of this release. Remove it, or give another --output-dir.",
            os.fspath(root),
        )
