"""What a caller gives a run: its options, and somewhere to report progress."""

import math
import operator
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from cib_bench.agents import DEFAULT_BACKEND
from cib_bench.formats.errors import InputError
from cib_bench.formats.evidence import SHARD_PATTERN, EvidenceRow, Timeouts
from cib_bench.formats.fields import is_name
from cib_bench.formats.run_record import RunRecord

_START_UP_SECONDS = 60

Respond = Callable[[list[dict[str, str]]], str]


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """Each field is the command-line flag of the same name."""

    run_id: str | None = None
    output_dir: str | os.PathLike[str] | None = None
    resume: bool = False
    shard: str = "1/1"
    key_file: str | os.PathLike[str] | None = None
    backend: str = DEFAULT_BACKEND
    model: str | None = None
    reasoning_effort: str | None = "medium"
    jobs: int = 4
    scheduler: str | None = None
    retries: int = 3
    trial_timeout_seconds: float = 300
    study_timeout_seconds: float | None = None
    auth: str | os.PathLike[str] | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    agent_bin: str | os.PathLike[str] | None = None
    scripted: str | None = None
    provider: str | None = None
    respond: Respond | None = None
    """From Python alone: the model of a single-turn suite, as a function from messages to text."""
    no_sandbox: bool = False
    cloud_config_seed: str | os.PathLike[str] | None = None
    cloud_config_min_validity_seconds: float = 300

    def __post_init__(self) -> None:
        for name in ("jobs", "trial_timeout_seconds", "study_timeout_seconds"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"--{name.replace('_', '-')} must be a number above 0, not {value}")
        for name in ("model", "reasoning_effort"):
            if not (getattr(self, name) or "").isprintable():
                raise InputError(f"--{name.replace('_', '-')} must be printable text, not {getattr(self, name)!r}")
        if self.run_id is not None and not is_name(self.run_id):
            raise InputError(
                f"--run-id takes up to 128 letters, digits, dots, dashes and underscores, not {self.run_id!r}"
            )
        if not 0 <= self.cloud_config_min_validity_seconds < math.inf:
            raise InputError("--cloud-config-min-validity-seconds must be a number, 0 or above")
        if self.retries < 0:
            raise InputError(f"--retries must be 0 or more, not {self.retries}")
        if not re.fullmatch(SHARD_PATTERN, self.shard) or operator.gt(*map(int, self.shard.split("/"))):
            raise InputError(f"--shard must be I/N with I from 1 to N, such as 2/4, not {self.shard!r}")
        if self.shard != "1/1" and not self.key_file:
            raise InputError(
                "--shard needs --key-file, with one key for all shards; make it with `openssl rand -hex 32`"
            )
        if self.scripted and (self.auth or self.base_url or self.api_key_env):
            raise InputError("--scripted plays the model itself, so it takes no --auth, --base-url or --api-key-env")
        if self.auth and self.api_key_env:
            raise InputError("give either --auth or --api-key-env, not both")
        if self.base_url is not None:
            check_url(self.base_url, "--base-url")

    def timeouts(self, trials: int) -> Timeouts:
        """By default the study has time for every trial to reach its own limit, once."""
        enough = math.ceil(trials / self.jobs) * self.trial_timeout_seconds + _START_UP_SECONDS
        return Timeouts(
            trial_seconds=float(self.trial_timeout_seconds), study_seconds=float(self.study_timeout_seconds or enough)
        )


def suite_defaults(suite: str) -> dict[str, Any]:
    """An agent always has a reasoning effort, but many chat models refuse a request that names one."""
    return {} if suite == "routing" else {"reasoning_effort": None}


def optional_path(path: str | os.PathLike[str] | None) -> Path | None:
    return None if path is None else Path(os.path.expanduser(path))


def check_url(url: str, source: str) -> None:
    """`source` is the flag, variable or setting that gave it."""
    try:
        parts = urlsplit(url)
    except ValueError as error:
        raise InputError(f"{source} is not a URL: {error}") from None
    if parts.username or parts.password or parts.query or parts.fragment:
        raise InputError(
            f"{source} must not hold a credential or a query, which error messages would repeat; use --api-key-env"
        )
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise InputError(f"{source} must look like http://HOST:PORT/v1, not {url!r}")


class Progress:
    """Says nothing. The command line has a subclass that does."""

    def note(self, message: str) -> None:
        pass

    def warn(self, message: str) -> None:
        self.note(f"warning: {message}")

    def begin(self, record: RunRecord, trials: int, jobs: int) -> None:
        """`trials` are those of the run's that have no row yet."""

    def trial_ended(self, row: EvidenceRow) -> None:
        pass

    def end(self) -> None:
        pass
