"""Uploads a release to the Hub: an allow-list of files in one commit, then a tag that is never moved."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi
from huggingface_hub.errors import HfHubHTTPError

from cib_bench.formats.canonical import json_document
from cib_bench.formats.errors import InputError, SetupError
from cib_bench.release.hub import Commit, check_name, explained, tags
from cib_bench.release.results import RESULTS_PAGE, RESULTS_PLOT
from cib_bench.release.scan import scan_release
from cib_bench.release.store import MANIFEST, VERSION_PATTERN, Release

_CARD = "README.md"
_PAGES = ("LICENSE", "CITATION.cff")
_LINKED_PAGE = re.compile(r"""(?:\]\(|\]: *|src=")(?:\./)?(docs(?:/\w[\w.-]*)+\.(?:md|png|svg))(?![\w.])""")
_OWNED_FOLDERS = ("data/", "schemas/")
_NEW_REPOSITORY = {".gitattributes", _CARD}


class Upload(NamedTuple):
    """What is to be published. The bytes that were checked are the bytes that are sent."""

    repo: str
    version: str
    files: dict[str, bytes]
    left_out: list[str]
    """Pages that belong with the card, but are not in the release's folder."""

    @property
    def tag(self) -> str:
        return f"v{self.version}"


class Published(NamedTuple):
    commit: str
    deleted: list[str]


def prepare_upload(release: Release, repo: str) -> Upload:
    """Gather and check the files. It needs no network."""
    check_name(repo)
    files = {path: release.read(path) for path in release.manifest.files}
    scan_release(release)
    files[MANIFEST] = json_document(release.manifest)
    if not _is_inside(release.root, _CARD):
        raise InputError(f"there is no {_CARD} to be the dataset's card; publish from a clone", os.fspath(release.root))
    try:
        card = (release.root / _CARD).read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise InputError("the text is not UTF-8; save the file as UTF-8", os.fspath(release.root / _CARD)) from None
    files[_CARD] = card.encode()
    linked = _LINKED_PAGE.findall(card)
    plot = [RESULTS_PLOT] if RESULTS_PAGE in linked else []
    pages = sorted({*_PAGES, *linked, *plot} - files.keys())
    files |= {path: (release.root / path).read_bytes() for path in pages if _is_inside(release.root, path)}
    return Upload(repo, release.manifest.version, files, [path for path in pages if path not in files])


def publish(upload: Upload) -> Published:
    """Safe to repeat after any failure: the client skips a commit that would change nothing."""
    api, repo = HfApi(), upload.repo
    with explained(repo, "write to"):
        api.create_repo(repo, repo_type="dataset", exist_ok=True)
        _require_new_version(upload, tags(repo))
        head = Commit.find(repo)
        if MANIFEST not in head.paths and not head.paths <= _NEW_REPOSITORY:
            raise SetupError(f"{repo} holds another dataset, which this would overwrite", "name a new repository")
        deleted = sorted(path for path in head.paths - upload.files.keys() if path.startswith(_OWNED_FOLDERS))
        commit = _commit(upload, deleted, head)
        # The Hub drops without a word whatever the repository's .gitignore names, and a tag is for good.
        if dropped := sorted(upload.files.keys() - Commit.find(repo, commit).paths):
            raise SetupError(f"{repo} did not take {', '.join(dropped)}", "remove its .gitignore, and try again")
        api.create_tag(repo, repo_type="dataset", tag=upload.tag, revision=commit)
    return Published(commit, deleted)


def _commit(upload: Upload, deleted: list[str], parent: Commit) -> str:
    additions = [CommitOperationAdd(path, content) for path, content in upload.files.items()]
    try:
        commit = HfApi().create_commit(
            upload.repo,
            [*additions, *map(CommitOperationDelete, deleted)],
            repo_type="dataset",
            commit_message=f"Release {upload.version}",
            parent_commit=parent.sha,
        )
    except ValueError as error:
        # This is how the client reports a card that the Hub rejects.
        if isinstance(error.__cause__, HfHubHTTPError):
            raise InputError(str(error), _CARD) from None
        raise
    return commit.oid


def _require_new_version(upload: Upload, existing: list[str]) -> None:
    fix = "build the release under a new version, with `python build_release.py --version X.Y.Z`"
    if upload.tag in existing:
        raise SetupError(f"{upload.repo} already has the tag {upload.tag}, and a tag is never moved", fix)
    if later := [tag for tag in existing if _numbers(tag) > _numbers(upload.tag)]:
        raise SetupError(f"{upload.repo} already has {max(later, key=_numbers)}, which {upload.tag} would undo", fix)


def _numbers(tag: str) -> list[int]:
    found = re.fullmatch(VERSION_PATTERN, tag.removeprefix("v"))
    return [*map(int, found.groups())] if found else []


def _is_inside(root: Path, path: str) -> bool:
    """Whether it is a file within the folder. A link that leads out would publish one that is not allowed."""
    return (root / path).is_file() and (root / path).resolve().is_relative_to(root.resolve())
