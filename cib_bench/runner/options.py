"""What a caller gives a run: its options, and somewhere to report progress."""

import math
import operator
import os
import re
from collections.abc import Callable, Collection
from dataclasses import Field, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

import msgspec
from msgspec import UNSET

from cib_bench.agents import BACKENDS, PROVIDERS
from cib_bench.formats.errors import InputError
from cib_bench.formats.evidence import SHARD_PATTERN, Agent, EvidenceRow, Timeouts
from cib_bench.formats.fields import is_name
from cib_bench.formats.money import Price
from cib_bench.formats.run_record import RunRecord

_START_UP_SECONDS = 60
_MOST_OUTPUT_TOKENS = 1_000_000_000

OptionalPath = str | os.PathLike[str] | None
Respond = Callable[[list[dict[str, str]]], str]


class Flag(NamedTuple):
    """How an option is given on the command line. Its name is the option's own."""

    group: str
    metavar: str | None = None
    help: str | None = None
    """`{}` stands for the default."""
    type: Callable[[str], object] = str
    choices: Collection[str] | None = None


Tag = Literal["agent", "chat", "endpoint", "coordinator"]
"""An option is only for suites of one kind, says how a model is reached, or means nothing to a cluster's worker."""

RUN, LIMITS, AGENT, MODEL = "the run", "limits", "the agent", "the model"
CHAT, SHARD, CLUSTER, CLOUD = "single-turn suites", "a part of the run", "a cluster", "Codex's cloud config"
"""The groups of flags."""


def price(written: str) -> Price:
    """As a flag gives it. A third number is for cached input."""
    numbers = dict(zip(("input", "output", "cached_input", "too_many"), map(float, written.split(",")), strict=False))
    return msgspec.convert(numbers, Price)


def _option(default: object, flag: Flag | None, *tags: Tag) -> Any:
    return field(default=default, metadata={"flag": flag, "tags": tags})


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The one table of options. The command line, configs, plans, recovery and clusters all read it."""

    output_dir: OptionalPath = _option(
        None, Flag(RUN, "DIR", "a new or empty folder (default: under results/)"), "coordinator"
    )
    resume: bool = _option(False, Flag(RUN, help="finish the run that this command began"))
    run_id: str | None = _option(
        None, Flag(RUN, "NAME", "names the run in its evidence (default: made from the time)"), "coordinator"
    )
    scheduler: str | None = _option(
        None, Flag(CLUSTER, "ADDRESS", "run the trials on the workers of this Dask scheduler"), "agent", "coordinator"
    )
    retries: int = _option(3, Flag(RUN, "N", "of a trial, after an outage or a rate limit (default: {})", int))

    jobs: int = _option(4, Flag(LIMITS, "N", "trials at a time (default: {})", int))
    trial_timeout_seconds: float = _option(300, Flag(LIMITS, "S", "(default: {})", float))
    study_timeout_seconds: float | None = _option(
        None, Flag(LIMITS, "S", "(default: enough for every trial to time out)", float)
    )
    max_cost_usd: float | None = _option(
        None, Flag(LIMITS, "N", "stop once so many dollars are spent; --resume goes on", float), "coordinator"
    )

    backend: str | None = _option(
        None, Flag(AGENT, help="(default: the agent that you have a credential for)", choices=BACKENDS)
    )
    agent_bin: OptionalPath = _option(
        None, Flag(AGENT, "PATH", "(default: the agent on PATH, else the bundled one)"), "agent"
    )
    no_sandbox: bool = _option(False, Flag(AGENT, help="run commands unconfined; the evidence records it"), "agent")
    project: Path | None = _option(None, None, "agent")
    """The folder whose dependencies the tasks of a check use. It is this machine's, so it is no part of a design."""
    cloud_config_seed: OptionalPath = _option(
        None, Flag(CLOUD, "FILE", "a copy of Codex's cloud-config cache, for every trial's home"), "agent"
    )
    cloud_config_min_validity_seconds: float = _option(
        300, Flag(CLOUD, "S", "refuse a seed that expires sooner (default: {})", float)
    )

    model: str | None = _option(None, Flag(MODEL, "NAME", "(default: as your agent is set, else its own default)"))
    reasoning_effort: str | None = _option(None, Flag(MODEL, "LEVEL", "(default: as for --model)"))
    price: Price | None = _option(
        None, Flag(MODEL, "IN,OUT", "dollars for a million tokens (default: the list price)", price), "coordinator"
    )
    auth: OptionalPath = _option(
        None,
        Flag(MODEL, "FILE", "the agent's login file (default: your own login, else its API key)"),
        "agent",
        "endpoint",
    )
    base_url: str | None = _option(None, Flag(MODEL, "URL", "any compatible endpoint; needs no login"), "endpoint")
    api_key_env: str | None = _option(
        None, Flag(MODEL, "NAME", "the variable that holds the endpoint's key"), "endpoint"
    )
    scripted: str | None = _option(
        None,
        Flag(
            MODEL, "POLICY", "no model, but a script: logic, keyword, always, heedless, never, claim, hasty or parrot"
        ),
        "agent",
    )

    provider: str | None = _option(
        None, Flag(CHAT, help="for the single-turn suites; `mock` is no model", choices=PROVIDERS), "chat"
    )
    temperature: float | None = _option(
        None, Flag(CHAT, "T", "of a single-turn suite's model (default: the endpoint's)", float), "chat"
    )
    max_output_tokens: int | None = _option(
        None, Flag(CHAT, "N", "of its reply, with any reasoning (default: the endpoint's)", int), "chat"
    )
    respond: Respond | None = _option(None, None, "chat")
    """From Python alone: the model of a single-turn suite, as a function from messages to text."""

    shard: str = _option(
        "1/1", Flag(SHARD, "I/N", "run every Nth trial; the shards' evidence files verify together"), "coordinator"
    )
    key_file: OptionalPath = _option(
        None, Flag(SHARD, "FILE", "the run's key, which all its shards must share"), "coordinator"
    )

    def __post_init__(self) -> None:
        for each in fields(self):  # From Python, a value may be written as its flag takes it.
            if isinstance(written := getattr(self, each.name), str) and each.metadata["flag"]:
                try:
                    object.__setattr__(self, each.name, each.metadata["flag"].type(written))
                except ValueError:
                    raise InputError(f"{flag_name(each.name)} cannot be {written!r}") from None
        if not isinstance(self.price, Price | None):
            raise InputError(f'--price must be text such as "1.25,10", not {self.price!r}')
        for name in ("jobs", "trial_timeout_seconds", "study_timeout_seconds", "max_cost_usd"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"{flag_name(name)} must be a number above 0, not {value}")
        for name in ("model", "reasoning_effort"):
            if not (getattr(self, name) or "").isprintable():
                raise InputError(f"{flag_name(name)} must be printable text, not {getattr(self, name)!r}")
        if self.run_id is not None and not is_name(self.run_id):
            raise InputError(
                f"--run-id takes up to 128 letters, digits, dots, dashes and underscores, not {self.run_id!r}"
            )
        if not 0 <= self.cloud_config_min_validity_seconds < math.inf:
            raise InputError("--cloud-config-min-validity-seconds must be a number, 0 or above")
        if self.temperature is not None and not 0 <= self.temperature < math.inf:
            raise InputError(f"--temperature must be a number, 0 or above, not {self.temperature}")
        limit = self.max_output_tokens
        if limit is not None and (type(limit) is not int or not 0 < limit <= _MOST_OUTPUT_TOKENS):
            raise InputError(f"--max-output-tokens must be a whole number from 1 to a billion, not {limit}")
        if self.retries < 0:
            raise InputError(f"--retries must be 0 or more, not {self.retries}")
        if not re.fullmatch(SHARD_PATTERN, self.shard) or operator.gt(*map(int, self.shard.split("/"))):
            raise InputError(f"--shard must be I/N with I from 1 to N, such as 2/4, not {self.shard!r}")
        if self.shard != "1/1" and not self.key_file:
            raise InputError(
                "--shard needs --key-file, with one key for all shards; make it with `openssl rand -hex 32`"
            )
        if self.scripted and self.given("endpoint"):
            raise InputError("--scripted plays the model itself, so it takes no --auth, --base-url or --api-key-env")
        if self.auth and self.api_key_env:
            raise InputError("give either --auth or --api-key-env, not both")
        if self.base_url is not None:
            check_url(self.base_url, "--base-url")

    def given(self, tag: Tag) -> list[str]:
        """The names of the options with this tag that are set."""
        return [each.name for each in _tagged(tag) if getattr(self, each.name) != each.default]

    def without(self, tag: Tag) -> "RunOptions":
        defaults: dict[str, Any] = {each.name: each.default for each in _tagged(tag)}
        return replace(self, **defaults)

    def timeouts(self, trials: int) -> Timeouts:
        """By default the study has time for every trial to reach its own limit, once."""
        enough = math.ceil(trials / self.jobs) * self.trial_timeout_seconds + _START_UP_SECONDS
        return Timeouts(
            trial_seconds=float(self.trial_timeout_seconds), study_seconds=float(self.study_timeout_seconds or enough)
        )


def options_in(record: object, *, but: Collection[str] = ()) -> dict[str, Any]:
    """The options that a config, a plan or parsed flags have set, under the options' own names."""
    values = {each.name: getattr(record, each.name, None) for each in fields(RunOptions) if each.name not in but}
    return {name: value for name, value in values.items() if value is not None}


def sampling_in(source: RunOptions | Agent) -> dict[str, Any]:
    """The settings of a chat model that are set, under the names that options and evidence share."""
    values = {name: getattr(source, name) for name in ("temperature", "max_output_tokens")}
    return {name: value for name, value in values.items() if value not in (None, UNSET)}


def flag_name(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def _tagged(tag: Tag) -> list[Field[Any]]:
    return [each for each in fields(RunOptions) if tag in each.metadata["tags"]]


def optional_path(path: OptionalPath) -> Path | None:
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
    """Keeps the warnings, and says nothing. The command line has a subclass that does."""

    def __init__(self) -> None:
        self.warnings: list[str] = []

    def note(self, message: str) -> None:
        pass

    def warn(self, message: str) -> None:
        self.warnings.append(message)
        self.note(f"warning: {message}")

    def begin(self, record: RunRecord, trials: int, jobs: int) -> None:
        """`trials` are those of the run's that have no row yet."""

    def trial_ended(self, row: EvidenceRow) -> None:
        pass

    def end(self) -> None:
        pass
