"""Reads Codex's two records of a trial. Neither is complete.

The event stream says how the turn ended, and has the output of commands that the model never saw. The rollout has
what the model was given: the instructions, and the results of commands that the stream leaves out. Each sub-agent has
a rollout of its own, and no stream.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import orjson
from msgspec import UNSET
from msgspec.structs import replace

from cib_bench.agents.codex.debug_log import DebugLog, ReplyLog, without_items
from cib_bench.agents.codex.rollout import (
    DEAD_SANDBOX,
    EndedCommand,
    Rollout,
    as_text,
    failure_of,
    steps_of_thread,
    usage_of,
)
from cib_bench.agents.cut_prompts import cut_conversation
from cib_bench.agents.endings import (
    ENDPOINT_FAULTS,
    Failure,
    Retry,
    Turn,
    ending_of,
    other_model,
    with_beginning,
)
from cib_bench.agents.lost_calls import is_asking
from cib_bench.agents.reader import LogReader, Reading, TurnProgress, UnknownFormatError
from cib_bench.formats.evidence import Event, ModelUsage, Observation, Step, Transcript, Usage

SUB_AGENT = "sub-agent-"
"""How the name of a sub-agent's rollout begins."""

_KNOWN_ITEMS = {
    "agent_message",
    "command_execution",
    "reasoning",
    "error",
    "file_change",
    "todo_list",
    "web_search",
    "mcp_tool_call",
    "collab_tool_call",
}
_RETRY = re.compile(r"Reconnecting\.\.\. \d+/\d+ \((.*)\)", re.DOTALL)
# With a login Codex tries a WebSocket a few times and then HTTPS, so a failure of the first is no fault yet.
_OVER_WEBSOCKET = re.compile(r"url: wss?://|websocket", re.IGNORECASE)
_REROUTED = re.compile(r"model rerouted: (.+?) -> (.+?)(?: \(\w+\))?")


@dataclass
class _CodexStream:
    session: str | None = None
    completed: bool = False
    failure: Failure | None = None
    retry: Retry | None = None
    """The failed request that Codex is about to make again, if that is the last event."""
    refusal: str | None = None
    """One that Codex did not take as the end."""
    other_model: Failure | None = None
    usage: Usage | None = None
    commands: list[EndedCommand] = field(default_factory=list)
    successes: list[str] = field(default_factory=list)
    """The output of each command that exited with 0."""
    sandbox_complaints: list[str] = field(default_factory=list)

    def take(self, event: dict[str, Any]) -> None:
        kind, self.retry = event["type"], None
        if kind == "thread.started":
            self.session = as_text(event["thread_id"])
        elif kind == "turn.completed":
            self.completed = True
            self.usage = usage_of(event.get("usage"))
        elif kind == "turn.failed":
            self.failure = failure_of(as_text(event["error"]["message"]))
        elif kind == "error":
            self._take_error(event.get("message", ""))
        elif kind in ("item.started", "item.updated", "item.completed"):
            self._take_item(event["item"], finished=kind == "item.completed")
        elif kind != "turn.started":
            raise UnknownFormatError(f"event {kind!r}")

    def _take_error(self, message: str) -> None:
        if (retried := _RETRY.search(message)) and not _OVER_WEBSOCKET.search(retried[1]):
            self.retry = Retry(failure_of(retried[1]), message)
            if self.retry.failure.fault == "refused":
                self.refusal = self.refusal or retried[1]

    def _take_item(self, item: dict[str, Any], *, finished: bool) -> None:
        if item["type"] not in _KNOWN_ITEMS:
            raise UnknownFormatError(f"item {item['type']!r}")
        if finished and item["type"] == "command_execution":
            output = as_text(item["aggregated_output"])
            self.commands.append(EndedCommand(as_text(item["command"]), output))
            self.sandbox_complaints += DEAD_SANDBOX.findall(output)[:1]
            self.successes += [output] if item["exit_code"] == 0 else []
        elif item["type"] == "error" and (rerouted := _REROUTED.fullmatch(item["message"])):
            self.other_model = self.other_model or other_model(*rerouted.groups())


class CodexReader(LogReader):
    skill_start = "<skill>"

    def __init__(self, planned_turns: int = 1, earlier: Sequence[tuple[Self, Reading]] = ()) -> None:
        super().__init__(planned_turns, earlier)
        self._stream, self._rollout, self._log = _CodexStream(), Rollout(), DebugLog()
        self._sub_agents: dict[str, Rollout] = {}

    def _take(self, log: str, line: str) -> None:
        if log == "stdout":
            self._stream.take(orjson.loads(line))
        elif log == "rollout":
            self._rollout.take(orjson.loads(line))
        elif log == "stderr":
            self._log.take(line)
        elif log.startswith(SUB_AGENT):
            if log not in self._sub_agents:
                self._sub_agents[log] = Rollout(is_sub_agent=True)
            self._sub_agents[log].take(orjson.loads(line))

    def _threads(self) -> list[Rollout]:
        """Return the main agent's rollout, and then those of the sub-agents."""
        return [self._rollout, *(self._sub_agents[name] for name in sorted(self._sub_agents))]

    def progress(self) -> TurnProgress:
        usage = _usage_over([*(reader for reader, _ in self._earlier), self])
        replies = sum(each.finished_replies for each in self._threads())
        acted = bool(self._earlier or self._rollout.calls or self._rollout.closing)
        return TurnProgress(usage, self._retry(), acted, replies, bool(self._rollout.compactions))

    def read_turn(self, transcript: Transcript) -> Reading:
        """Codex records no model's name. It reports only a header that names another, which ends the trial."""
        stream, rollout = self._stream, self._rollout
        stderr = without_items(transcript.logs.get("stderr", ""))
        threads = self._threads()
        starts = sorted((at, place) for place, each in enumerate(threads) for at in each.reply_starts)
        steps = self._steps(starts)
        events = [Event("asked", reply=step.reply or 0) for step in steps if is_asking(step)]
        events += [Event("compacted", reply=bisect_left(starts, (at, 0))) for at in rollout.compactions]
        turn = _turn(stream, threads, self._log, self._first_not_understood())
        ending, detail = ending_of(replace(transcript, logs={"stderr": stderr}), turn)
        seen = Observation(
            session=stream.session,
            ending=ending,
            detail=detail,
            delivered=tuple(rollout.delivered),
            steps=tuple(steps),
            receipt=transcript.receipt,
            answer="\n\n".join(rollout.closing) or None,
            usage=_usage_over([self]) if self._sub_agents else stream.usage or rollout.usage,
            events=tuple(events) or UNSET,
        )
        server_fault = next((each.server_fault for each in threads if each.server_fault), None)
        return Reading(
            with_beginning(seen, replied=bool(rollout.last_items or self._log.reply_log().kinds)),
            rate_limit_wait=self._log.rate_limit_wait,
            retry=self._retry(),
            sandbox_fault=self._log.lost_server or server_fault or self._sandbox_complaint(stderr),
            # A script that drops a command's result leaves no trace of its failure.
            sandbox_in_doubt=bool(rollout.calls) and not self._successes(),
        )

    def _over_turns(self, turns: Sequence[Self]) -> tuple[Usage | None, str | None]:
        rollouts = [turn._rollout for turn in turns]
        counts = {total: count for rollout in rollouts for total, count in rollout.counts.items()}
        return _usage_over(turns), cut_conversation(rollouts[0].first_request, list(counts.values()))

    def _steps(self, starts: Sequence[tuple[float, int]]) -> list[Step]:
        """Return the steps of all threads. `starts` has the time and thread of each reply, in order."""
        main, *others = self._threads()
        steps = list(steps_of_thread(main, self._stream.commands))
        if not others:
            return steps
        numbers = [[0] for _ in (main, *others)]
        for number, (_, place) in enumerate(starts, 1):
            numbers[place].append(number)
        steps = [replace(step, reply=numbers[0][step.reply or 0]) for step in steps]
        for thread, own in zip(others, numbers[1:], strict=True):
            for step in steps_of_thread(thread, thread.commands):
                steps.append(replace(step, reply=own[step.reply or 0], sub_agent=True))
        return sorted(steps, key=lambda step: step.reply or 0)

    def _successes(self) -> list[str]:
        return [*self._stream.successes, *(output for each in self._threads() for output in each.successes)]

    def _retry(self) -> Retry | None:
        retry = self._stream.retry
        if not retry or self._log.is_trying_websocket:
            return None
        # A refusal ends the trial, whatever the next try brings.
        return retry if retry.failure.fault == "refused" or not self._log.replied_since_retry else None

    def _sandbox_complaint(self, stderr: str) -> str | None:
        """Return the sandbox's first complaint. A command that worked may have printed such words from a file."""
        at_start = [] if self._stream.session else DEAD_SANDBOX.findall(stderr)
        recorded = [complaint for each in self._threads() for complaint in each.sandbox_complaints]
        complaints, successes = (*self._stream.sandbox_complaints, *recorded, *at_start), self._successes()
        return next((each for each in complaints if not any(each in output for output in successes)), None)


def sandbox_complaint(output: str) -> str | None:
    return match[1] if (match := DEAD_SANDBOX.search(output)) else None


def _usage_over(turns: Sequence[CodexReader]) -> Usage | None:
    """Add up the latest total of each thread. A sub-agent may use another model than the run's."""
    threads = [each for turn in turns for each in (("", turn._rollout), *sorted(turn._sub_agents.items()))]
    totals = {name: thread.usage for name, thread in threads if thread.usage}
    if not any(totals):
        return totals.get("")
    models = {name: thread.model for name, thread in threads if thread.model}
    by_model: defaultdict[str, list[Usage]] = defaultdict(list)
    for name, usage in totals.items():
        by_model[models.get(name, "")].append(usage)
    parts = tuple(ModelUsage(model=model, **_sums(usages)) for model, usages in by_model.items())
    return Usage(**_sums(list(totals.values())), by_model=parts)


def _sums(usages: Sequence[Usage]) -> dict[str, Any]:
    return {
        "input_tokens": sum(each.input_tokens for each in usages),
        "cached_input_tokens": sum(each.cached_input_tokens for each in usages),
        "cache_write_tokens": sum(each.cache_write_tokens or 0 for each in usages) or UNSET,
        "output_tokens": sum(each.output_tokens for each in usages),
    }


def _turn(stream: _CodexStream, threads: Sequence[Rollout], log: DebugLog, not_understood: str | None) -> Turn:
    rollout = threads[0]
    lost = (each.ended_by for each in threads if each.ended_by and each.ended_by.fault in ENDPOINT_FAULTS)
    refusal = stream.refusal
    dropped = _dropped_an_item(rollout, log.reply_log(after=rollout.last_call_at))
    if dropped and not rollout.closing:
        refusal = refusal or "the model's last reply was a refusal, or another kind of message that Codex drops"
    return Turn(
        agent="Codex",
        other_model=stream.other_model,
        failure=stream.failure or next(lost, None),
        refusal=refusal,
        not_understood=not_understood,
        finished=stream.completed,
        recorded=bool(rollout.delivered),
        spoke=bool(rollout.calls or rollout.closing),
        calls=rollout.calls,
        closing=rollout.closing,
        cut_prompt=cut_conversation(rollout.first_request, list(rollout.counts.values())),
        unfinished=_unfinished(rollout, dropped=dropped),
    )


def _dropped_an_item(rollout: Rollout, log: ReplyLog) -> bool:
    """Whether the last reply lost more than its reasoning. That is lost if it began or was counted, and is missing."""
    reasoned = "reasoning" in log.kinds or rollout.reasoning_tokens > 0
    harmless = 1 if reasoned and rollout.closing and "reasoning" not in rollout.last_items else 0
    return log.dropped > harmless or log.kinds[-1:] == ["other"]


def _unfinished(rollout: Rollout, *, dropped: bool) -> Failure | None:
    if dropped:
        return Failure("unknown_format", "Codex dropped a part that it could not read, such as a malformed tool call")
    if rollout.last_items[-1:] == ["reasoning"] and not rollout.closing:
        return Failure("output_limit", "it holds only reasoning; check the server's token limit and reasoning parser")
    return None
