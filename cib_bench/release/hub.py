"""A dataset repository on the Hugging Face Hub: reading one commit of it, and saying what to do when that fails."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Self

from huggingface_hub import HfApi, constants, errors
from huggingface_hub.utils import httpx, validate_repo_id  # type: ignore[attr-defined]

from cib_bench.formats.errors import InputError, SetupError
from cib_bench.release.store import MANIFEST, Manifest, Release

_TIMEOUT_SECONDS = 60
_LOG_IN = "run `hf auth login`, or set HF_TOKEN, with a token that may {access} it"


def check_name(repo: str) -> None:
    try:
        validate_repo_id(repo)
    except errors.HFValidationError:
        pass
    else:
        if "/" in repo:
            return
    raise InputError(f"a Hub repository is named OWNER/NAME, not {repo!r}")


@contextmanager
def explained(repo: str, access: str = "read") -> Iterator[None]:
    """Turn the client's failures into errors with a fix. `access` is what the caller needs: read, or write to."""
    try:
        yield
    except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
        # The client reports any failed look-up as a miss in its cache.
        cause = error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) else None
        raise _explain(cause or error, repo, _LOG_IN.format(access=access)) from error


def _explain(error: BaseException, repo: str, log_in: str) -> SetupError:
    hub = "the Hub at " + re.sub(r"//[^/]*@", "//", constants.ENDPOINT)
    match error:
        case errors.OfflineModeIsEnabled():
            return SetupError(f"{repo} is on the Hub, and offline mode is on", "unset HF_HUB_OFFLINE")
        case errors.HfHubHTTPError(response=httpx.Response(status_code=401 | 403 as status)):
            return SetupError(f"{hub} refused access to {repo} (HTTP {status})", f"check the name, then {log_in}")
        case errors.RepositoryNotFoundError() | errors.HfHubHTTPError(response=httpx.Response(status_code=404)):
            return SetupError(f"{hub} has no dataset {repo} (HTTP 404)", f"check the name; if it is private, {log_in}")
        case errors.HfHubHTTPError(response=response):
            said = f": {error.server_message}" if error.server_message else ""
            passing = response.status_code == 429 or response.status_code >= 500
            fix = "try again later" if passing else "put that right, and try again"
            return SetupError(f"{hub} answered HTTP {response.status_code} for {repo}{said}", fix)
        case httpx.ReadError() | httpx.WriteError() | httpx.RemoteProtocolError() | httpx.ReadTimeout():
            return SetupError(f"the connection to {hub} was dropped ({error})", "try again")
        case httpx.HTTPError() | httpx.InvalidURL():
            return SetupError(f"{hub} cannot be reached ({error})", "check the network, any proxy, and HF_ENDPOINT")
        case _:
            return SetupError(f"the transfer of {repo} failed ({error})", "check the free disk space, and try again")


class Commit(NamedTuple):
    """A revision, pinned, so that a push in the middle of a download cannot mix two releases."""

    repo: str
    sha: str
    paths: frozenset[str]

    @classmethod
    def find(cls, repo: str, revision: str | None = None) -> Self:
        check_name(repo)
        with explained(repo):
            try:
                info = HfApi().dataset_info(repo, revision=revision or None, timeout=_TIMEOUT_SECONDS)
            except errors.RevisionNotFoundError:
                known = tags(repo)
                fix = f"choose one of its tags: {', '.join(known)}" if known else "it has no tags, so give no revision"
                raise SetupError(f"{repo} has no tag, branch or commit {revision!r}", fix) from None
            except ValueError as error:
                if isinstance(error, errors.HfHubHTTPError):
                    raise
                raise httpx.DecodingError("what answered is not a Hub") from error
        return cls(repo, str(info.sha), frozenset(file.rfilename for file in info.siblings or ()))

    @contextmanager
    def fetched(self, path: str) -> Iterator[Path]:
        """A temporary folder with this file. The shared cache is neither trusted nor left with unchecked bytes."""
        place = f"{self.repo}@{self.sha[:12]}/{path}"
        if path not in self.paths:
            raise InputError("the file is missing, so this is not a whole cib-bench release", place)
        with tempfile.TemporaryDirectory(prefix="cib-download-") as name:
            folder, cache = Path(name, "files"), Path(name, "cache")
            with explained(self.repo):
                HfApi().hf_hub_download(
                    self.repo, path, repo_type="dataset", revision=self.sha, local_dir=folder, cache_dir=cache
                )
            try:
                yield folder
            except InputError as error:
                cause = f"{error.problems[0].cause}. Nothing was kept: try again, and if it repeats, tell the owner."
                raise InputError(cause, place) from None


class HubRelease(NamedTuple):
    """Like a `Release`, but each file is fetched as it is read."""

    commit: Commit
    manifest: Manifest

    @classmethod
    def open(cls, repo: str, revision: str | None = None) -> Self:
        commit = Commit.find(repo, revision)
        with commit.fetched(MANIFEST) as folder:
            return cls(commit, Release.open(folder).manifest)

    def read(self, path: str) -> bytes:
        with self.commit.fetched(path) as folder:
            return Release(folder, self.manifest).read(path)


def tags(repo: str) -> list[str]:
    return [tag.name for tag in HfApi().list_repo_refs(repo, repo_type="dataset").tags]
