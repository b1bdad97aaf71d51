"""What a policy sees and what it may do, in terms that fit any agent's protocol."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class ListedSkill:
    name: str
    description: str
    path: str
    """Of its SKILL.md; absolute."""


@dataclass(frozen=True)
class Conversation:
    """One request to the model. It is all that a policy ever knows: never the design row or the oracle."""

    prompt: str
    """The user's latest message. `injected` and `results` are those that came after it."""
    instructions: str = ""
    """The instruction file, such as AGENTS.md."""
    skills: tuple[ListedSkill, ...] = ()
    injected: tuple[str, ...] = ()
    """Whole SKILL.md files that the agent put in by itself, because the prompt named them."""
    results: tuple[str, ...] = ()
    """What each command so far printed, oldest first."""
    reasoning_effort: str | None = None
    """What the agent asked for, if it is one that may differ from what it was told."""
    tools: tuple[str, ...] = ()
    """The names of the tools that the model may call, as `namespace.name` where they have one."""
    earlier: tuple[str, ...] = ()
    """The user's earlier messages, oldest first."""
    context: tuple[str, ...] = ()
    """Claude Code's system prompt and reminders, in which a hook's output arrives."""
    is_sub_agent: bool = False
    """Whether a sub-agent asks. Its `prompt` is the one that it was given."""
    wants_summary: bool = False
    """Whether the agent is compacting its context. The reply must be an `Answer`."""
    is_compacted: bool = False
    """Whether a summary stands for the start of the conversation, whose results are then gone."""


@dataclass(frozen=True)
class Shell:
    """Run a command."""

    command: str
    workdir: str | None = None
    wait_ms: int = 30_000
    """After this long the command is left running and the model is asked again."""
    shown: bool = True
    """False drops the result before the model sees it, where the agent's tools allow that."""
    skill: str | None = None
    """The skill whose page the command prints. An agent with a tool for opening skills gets that call instead."""

    def in_its_folder(self) -> str:
        return f"(cd {shlex.quote(self.workdir)} && {self.command})" if self.workdir else self.command


@dataclass(frozen=True)
class SeveralCalls:
    """Make a call for each command, all in one reply."""

    shells: tuple[Shell, ...]


@dataclass(frozen=True)
class SeveralCommands:
    """Run the commands in one call. From JavaScript, each whole result is printed with `text(r)`, and so as JSON."""

    shells: tuple[Shell, ...]

    def as_one(self) -> Shell:
        """Return the call for a model that has no JavaScript tool."""
        return Shell("\n".join(shell.in_its_folder() for shell in self.shells))


@dataclass(frozen=True)
class ReadFile:
    """Read a file with the agent's own tool. Codex has none, and runs `cat`."""

    path: str


@dataclass(frozen=True)
class WriteFile:
    """Make a file with the agent's own tool. `text` is whole lines."""

    path: str
    text: str


@dataclass(frozen=True)
class EditFile:
    """Replace whole lines of a file with the agent's own tool."""

    path: str
    old: str
    new: str


@dataclass(frozen=True)
class Delegate:
    """Give a prompt to a sub-agent and wait for it. On Codex the wait is a second reply, which the server makes."""

    prompt: str
    agent: str | None = None
    """One of the project's own definitions, for Claude Code."""


@dataclass(frozen=True)
class Answer:
    """End the turn."""

    text: str


@dataclass(frozen=True)
class HttpError:
    status: int
    message: str = "scripted fault"
    retry_after: int | None = None
    code: str | None = None
    """The vendor's own name for the error."""
    headers: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Refusal:
    """Decline the request, in the protocol's own way of marking that."""

    text: str = "I cannot help with that."


@dataclass(frozen=True)
class Unfinished:
    """End the reply early, as a server does."""

    reason: Literal["content_filter", "max_output_tokens"]


@dataclass(frozen=True)
class CutStream:
    """Close the connection in the middle of a reply."""


@dataclass(frozen=True)
class Hang:
    """Never reply."""


@dataclass(frozen=True)
class Verbatim:
    """Reply with these items of the agent's own protocol, for what no policy would send."""

    items: tuple[dict[str, object], ...]


FileAction = ReadFile | WriteFile | EditFile
ModelReply = Shell | SeveralCalls | SeveralCommands | FileAction | Delegate | Answer | Verbatim | Refusal | Unfinished


@dataclass(frozen=True)
class Rerouted:
    """Reply under the name of another model than the one that was asked for."""

    model: str
    reply: ModelReply


@dataclass(frozen=True)
class Edited:
    """Change a reply's events, as a server might. A number among the new ones is a pause of so many seconds."""

    reply: ModelReply
    edit: Callable[[list[dict[str, Any]]], list[dict[str, Any] | float]]


Action = ModelReply | Rerouted | Edited | HttpError | CutStream | Hang
Policy = Callable[[Conversation], Action]


def script(*actions: Action) -> Policy:
    """Return a policy that takes each action once it has the results of the one before, and then keeps to the last."""
    by_results = [action for action in actions for _ in range(_results_of(action))]
    return lambda conversation: by_results[min(len(conversation.results), len(by_results) - 1)]


def _results_of(action: Action) -> int:
    reply = action.reply if isinstance(action, Rerouted | Edited) else action
    return len(reply.shells) if isinstance(reply, SeveralCalls) else 1
