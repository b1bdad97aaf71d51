"""What the runner needs of an agent."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, Protocol, runtime_checkable
from urllib.parse import urlsplit

from cib_bench.agents.reader import LogReader
from cib_bench.formats.design import File, Placement
from cib_bench.formats.run_record import CloudConfigRecord
from cib_bench.models.conversation import Conversation, ListedSkill
from cib_bench.sandbox.toolchain import Toolchain
from cib_bench.sandbox.trace import StandIns
from cib_bench.system.folders import TrialFolder
from cib_bench.system.process import Launch
from cib_bench.trials.trial import Trial

_PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY")
_CERTIFICATE_FILES = (
    *("SSL_CERT_FILE", "CODEX_CA_CERTIFICATE", "NODE_EXTRA_CA_CERTS"),
    *("CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CLIENT_KEY"),
)
_TLS_SETTINGS = ("SSL_CERT_DIR", "CLAUDE_CODE_CERT_STORE", "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE")


@dataclass(frozen=True)
class Endpoint:
    """Where the model is, and how to get in. With no `base_url` it is the agent's own service."""

    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    login: Path | None = None
    """The agent's own credentials file."""
    variables: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    """Further credentials, as variables of the agent's."""
    label: str | None = field(default=None, compare=False)
    """The server in words, with why it was chosen."""
    note: str | None = field(default=None, compare=False)
    """What the user should know of a credential that they have, and that is not used."""


class Setting(NamedTuple):
    value: str
    source: str | None = None
    """Where it came from, in words, unless the run was given it."""


class ModelChoice(NamedTuple):
    model: Setting
    effort: Setting | None
    alternatives: tuple[str, ...] | None = None
    """If the model has a name like the vendor's own and the agent does not know it: those that it offers."""


class Absence(NamedTuple):
    """Why a skill is not in the agent's first list."""

    cause: str
    kind: Literal["dropped", "manual", "later"] = "dropped"
    """The user can still invoke one that is `manual`, and the agent lists one that is `later` as the work goes on."""


class Gateway(NamedTuple):
    """A server that the user has set up in place of the vendor's."""

    url: str
    source: str
    """The variable or setting that names it."""
    api_key: str | None
    login: Literal["sent", "preferred", "unused"]
    """What the user's agent does with a login: sends it here, takes it to the vendor instead, or leaves it."""
    variables: tuple[tuple[str, str], ...] = ()
    fault: str | None = None
    """Why its own key cannot be used."""


@dataclass(frozen=True)
class CloudConfig:
    """A managed workspace's settings, which the agent would otherwise fetch in every trial."""

    content: bytes = field(repr=False)
    record: CloudConfigRecord


@dataclass(frozen=True)
class Capabilities:
    placements: tuple[Placement, ...]
    evidence: tuple[str, ...]
    gaps: tuple[str, ...]


@dataclass(frozen=True)
class Settings:
    """What every trial of a run has in common."""

    endpoint: Endpoint
    model: str
    reasoning_effort: str | None
    sandboxed: bool
    hidden: tuple[Path, ...]
    """Paths that commands must not read, even where they lie inside a system folder."""
    cloud_config: CloudConfig | None = None
    shared: Path | None = None
    """A hidden folder that lasts as long as the run, for what an adapter makes only once."""
    project: Path | None = None
    """The user's own folder, with links resolved. In a task's sandbox this path also leads to the workspace."""


@dataclass(frozen=True)
class Desk:
    """How one trial's workspace is put before the agent. Its paths are relative to the workspace."""

    writable: bool = False
    cwd: str = ""
    """The folder that the agent starts in."""
    everyday: bool = False
    """Whether the agent has its bundled skills, its usual file tools and the project's own settings."""
    project_settings: bool = False
    """Whether it has the project's settings even without `everyday`."""
    plugins: tuple[str, ...] = ()
    """Folders to load as plugins, for an agent that has such."""
    hooks: bool = False
    """Whether the hooks of the project and its plugins run."""
    turns: int = 1
    whole_listing: bool = False
    """Whether the list of skills gets more room than the agent would give it."""
    trace: StandIns | None = None
    """If it is given, the model's commands are recorded in the trial's trace."""
    tools: Toolchain | None = None
    """What the commands of a task can use. Only a desk that is set up on this machine has it."""
    has_tools: bool = True
    """False for a request that the model is only to answer."""
    is_task: bool = False
    """Whether the agent is to do real work, with the project's tools and with sub-agents."""

    @property
    def has_settings(self) -> bool:
        return self.everyday or self.project_settings


class Adapter(Protocol):
    name: ClassVar[str]
    vendor: ClassVar[str]
    vendor_models: ClassVar[re.Pattern[str]]
    """Matches the start of the names that the vendor gives its models."""
    update_command: ClassVar[str]
    api_key_variable: ClassVar[str]
    login_command: ClassVar[str]
    """What gives a subscriber a credential that trials can use."""
    token_variable: ClassVar[str | None]
    """The variable for that credential. If there is one, trials never use the agent's saved login."""
    skills_folder: ClassVar[str]
    """Where in a workspace skills are installed for the agent."""
    skill_folders: ClassVar[tuple[str, ...]]
    """All those in which it looks for them."""
    skill_sign: ClassVar[str]
    """What a user types before a skill's name to call it."""
    loads_plugins: ClassVar[bool]
    runs_tasks: ClassVar[bool]
    capabilities: ClassVar[Capabilities]
    reader: ClassVar[type[LogReader]]
    binary: Path
    version: str
    install_folder: Path
    bubblewrap: Path | None
    """The one that its sandbox uses."""

    def __init__(self, binary: Path | None) -> None:
        """Find the agent and ask its version, or raise `SetupError`."""

    @staticmethod
    def is_installed() -> bool:
        """Whether the agent can be found without --agent-bin."""

    def choose_model(self, model: str | None, effort: str | None, endpoint: Endpoint) -> ModelChoice:
        """Fill in what is None as the user's own agent would: from their settings, else from its defaults."""

    @staticmethod
    def default_login() -> Path:
        """Where the agent keeps the user's credentials."""

    @classmethod
    def own_gateway(cls) -> Gateway | None:
        """The server that the user's environment or own settings name, if it is not the vendor's."""

    @staticmethod
    def read_cloud_config(path: Path, min_validity_seconds: float) -> CloudConfig:
        """Read a seed once, or raise `InputError`."""

    def everyday_warnings(self) -> list[tuple[str, str]]:
        """Where the user's own agent would not do as it does in trials: each cause, with its fix."""

    @staticmethod
    def place(file: File) -> str:
        """The file's path within the workspace."""

    def prepare(self, folder: TrialFolder, settings: Settings, desk: Desk) -> Launch:
        """Configure the agent in a trial's fresh folders. The command that it returns reads the prompt on stdin."""

    def next_turn(self, launch: Launch, session: str) -> Launch:
        """The command that sends a further prompt to the session. `launch` is the one that `prepare` returned."""

    def compaction(self, launch: Launch, session: str) -> tuple[Launch, str]:
        """The command that has the agent compact the session's context, and what goes on its stdin."""

    @staticmethod
    def as_typed(prompt: str, folder: TrialFolder) -> str:
        """What to put on stdin so that the model gets the prompt."""

    @staticmethod
    def prompt_fault(prompt: str) -> str | None:
        """Why no trial may be given this prompt, and what to write in its place."""

    def own_logs(self, folder: TrialFolder) -> dict[str, Path]:
        """The files, besides its output, in which the agent recorded the trial. A later turn only appends to each."""

    def probe_sandbox(self, launch: Launch) -> str | None:
        """Return why no command can run in this trial's sandbox. It is asked if the logs leave that in doubt."""

    @staticmethod
    def review_delivery(files: Mapping[str, bytes], request: Conversation, stderr: str) -> Iterator[str]:
        """What the agent dropped or cut of the workspace's `files` in its first `request`, and why."""

    @staticmethod
    def why_unlisted(pages: Mapping[str, bool], files: Mapping[str, bytes], stderr: str) -> Absence:
        """Explain why the agent did not list a skill. `pages` says of each path to its SKILL.md if that is a link."""

    @staticmethod
    def listed_skills(delivered: Iterable[str]) -> list[ListedSkill]:
        """The skills that the model was told of, in the texts that the reader found delivered."""

    @staticmethod
    def usual_differences(desk: Desk) -> Iterator[str]:
        """One sentence for each way in which any trial at such a desk differs from the user's own agent."""

    @staticmethod
    def differences(files: Mapping[str, bytes], desk: Desk) -> Iterator[str]:
        """One sentence for each thing in `files` that a trial ignores or changes, compared with the user's own agent.

        `files` are by path in the workspace: at least the instruction files, settings, hooks, manifests and skills.
        """


@runtime_checkable
class Evaluator(Protocol):
    """An adapter whose backend is a test framework, with a version and assertions of its own."""

    backend_version: str

    def seal_test(self, folder: TrialFolder, row: Trial, nonce: str, timeout: float) -> None:
        """After `prepare`, write down the test that the framework is to run."""


def network_environment(base_url: str | None) -> dict[str, str]:
    """Return the user's variables that an agent needs to reach this server: those for proxies and for TLS."""
    url = urlsplit(base_url or "")
    is_local = url.hostname in ("127.0.0.1", "localhost", "::1")
    if is_local and url.scheme == "http":
        return {}
    names = _TLS_SETTINGS if is_local else (*_TLS_SETTINGS, *_PROXIES, *map(str.lower, _PROXIES))
    files = {name: os.path.abspath(os.environ[name]) for name in _CERTIFICATE_FILES if os.environ.get(name)}
    return files | {name: os.environ[name] for name in names if name in os.environ}
