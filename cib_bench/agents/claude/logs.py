"""Reads Claude Code's two records of a trial.

The event stream says how the turn ended. The session has what the model was given, which the stream leaves out.
Each sub-agent, and each forked skill, has a session of its own.
"""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, Self

import orjson
from msgspec import UNSET
from msgspec.structs import replace

from cib_bench.agents.claude.counts import MessageCounts, total
from cib_bench.agents.claude.session import Session, sandbox_complaint
from cib_bench.agents.claude.stream import ClaudeStream
from cib_bench.agents.cut_prompts import COMPACTED, cut_conversation
from cib_bench.agents.endings import (
    ENDED_EARLY,
    ENDPOINT_FAULTS,
    Failure,
    Turn,
    ending_of,
    fault_of_status,
    fault_of_words,
    other_model,
    with_beginning,
)
from cib_bench.agents.lost_calls import is_asking
from cib_bench.agents.model_names import different_claudes
from cib_bench.agents.reader import LogReader, Reading, TurnProgress
from cib_bench.formats.evidence import Arrival, Event, Fault, Observation, Step, Transcript, Usage
from cib_bench.models.messages import SKILL_BODY

SESSION, FORK = "session", "fork-"
"""The names of its logs."""

_CHOSEN_ENDS = {"end_turn", "stop_sequence", "stop"}


class ClaudeReader(LogReader):
    skill_start = "Base directory for this skill: "

    def __init__(self, planned_turns: int = 1, earlier: Sequence[tuple[Self, Reading]] = ()) -> None:
        super().__init__(planned_turns, earlier)
        self._stream, self._main = ClaudeStream(), Session()
        self._forks: dict[str, Session] = {}

    def _take(self, log: str, line: str) -> None:
        if log == "stdout":
            self._stream.take(orjson.loads(line))
        elif log == SESSION:
            self._main.take(orjson.loads(line))
        elif log.startswith(FORK):
            self._forks.setdefault(log, Session()).take(orjson.loads(line))

    def _sessions(self) -> list[Session]:
        """Return the main session, and then its forks in the order in which they began."""
        forks = sorted(self._forks.items(), key=lambda named: (named[1].began or 0, named[0]))
        return [self._main, *(fork for _, fork in forks)]

    def progress(self) -> TurnProgress:
        main, forks = self._main, self._forks.values()
        spent = [counts for each in (main, *forks) for counts in each.spent.by_model.values()]
        replies = sum(each.finished_replies(is_sub_agent=each is not main) for each in (main, *forks))
        acted = bool(self._earlier or main.replies)
        return TurnProgress(self._usage(spent), self._stream.retry, acted, replies, bool(main.compactions))

    def read_turn(self, transcript: Transcript) -> Reading:
        stream, main, sessions = self._stream, self._main, self._sessions()
        starts = sorted(reply.began for each in sessions for reply in each.replies.values())
        delivered, steps, arrivals = self._in_order(sessions, starts)
        calls = [step for step in steps if not step.nested]
        ending, detail = ending_of(transcript, _turn(stream, sessions, calls, self._first_not_understood()))
        has_finished = stream.result and transcript.exit_code is not None  # Until it exits, the session may lag.
        if not has_finished and transcript.imposed not in ENDED_EARLY:
            steps = _left_open(steps, sessions, starts)
        bodies = [index for index, text in enumerate(delivered) if SKILL_BODY.match(text)]
        if main.typed.startswith("/") and bodies:
            # Such a prompt is delivered as the skill that it names. It goes first, since a turn begins at its prompt.
            delivered.insert(bodies[0], main.typed)
        failed_hooks = sorted(failure for each in sessions for failure in each.failed_hooks)
        first_failures = {name: at for at, name in reversed(failed_hooks)}
        events = [Event("hook_failed", name, reply=bisect_right(starts, at)) for name, at in first_failures.items()]
        events += [Event("asked", reply=call.reply or 0) for call in calls if is_asking(call)]
        events += [Event("compacted", reply=bisect_right(starts, at)) for at in main.compactions]
        # A forked skill that the prompt names is the only one to speak.
        answer = next((each.closing for each in sessions if each.replies), [])
        seen = Observation(
            session=stream.session,
            ending=ending,
            detail=detail,
            delivered=tuple(dict.fromkeys(delivered)),
            steps=tuple(steps),
            receipt=transcript.receipt,
            answer="\n\n".join(answer) or None,
            usage=self._own_total() or total(self._counts()),
            events=tuple(sorted(events, key=lambda event: (event.reply, event.name))) or UNSET,
        )
        at_start = None if main.replies else sandbox_complaint(transcript.logs.get("stderr", ""))
        return Reading(
            with_beginning(seen, replied=stream.thought or bool(starts)),
            served_models=tuple(main.models),
            rate_limit_wait=stream.rate_limit_wait,
            retry=stream.retry,
            sandbox_fault=next((each.sandbox_fault for each in sessions if each.sandbox_fault), at_start),
            arrivals=arrivals,
        )

    def _over_turns(self, turns: Sequence[Self]) -> tuple[Usage | None, str | None]:
        return self._usage(self._counts()), _cut([turn._main for turn in turns])

    def _own_total(self) -> Usage | None:
        """Return the usage of the whole session, if Claude Code has ended and given it."""
        return total(self._stream.totals if self._stream.result else self._main.last_totals)

    def _usage(self, of_this_turn: list[MessageCounts]) -> Usage | None:
        """Return the usage of all turns. Until Claude Code gives it, it is its last total and the replies since."""
        before = self._stream.totals or (self._earlier[-1][0]._stream.totals if self._earlier else [])
        return self._own_total() or total([*before, *of_this_turn])

    def _counts(self) -> list[MessageCounts]:
        replies = [reply for each in self._sessions() for reply in each.replies.values()]
        recorded = {reply.id for reply in replies}
        only_streamed = [counts for message, counts in self._stream.counts.items() if message not in recorded]
        return [*(reply.counts for reply in replies), *only_streamed]

    def _in_order(self, sessions: list[Session], starts: list[float]) -> tuple[list[str], list[Step], list[Arrival]]:
        """Return the delivered texts, steps and arrivals of all sessions, with replies numbered by their `starts`.

        A delivered text has no reply, so the body of a forked skill that the model called, which is
        that fork's prompt, becomes a step.
        """
        delivered: list[str] = []
        steps: list[Step] = []
        arrivals: list[Arrival] = []
        for session in sessions:
            opening = 0 if session is self._main else bisect_right(starts, session.began or 0)
            numbers = [opening, *(bisect_right(starts, reply.began) for reply in session.replies.values())]
            is_sub_agent = bool(opening) and self._stream.has_sub_agents
            own: list[Step] = []
            for text in session.delivered:
                if opening and SKILL_BODY.match(text):
                    own.append(Step(tool="prompt", input="", output=text, seen=True, reply=opening, nested=True))
                elif not (is_sub_agent and text in session.prompts):  # The model wrote it, and it begins no turn.
                    delivered.append(text)
            own += [replace(step, reply=numbers[step.reply or 0]) for step in session.steps]
            steps += [replace(step, sub_agent=True) for step in own] if is_sub_agent else own
            arrivals += [(len(self._earlier) + 1, numbers[reply], text) for text, reply in session.attached.items()]
        return delivered, sorted(steps, key=lambda step: step.reply or 0), arrivals


def _left_open(steps: list[Step], sessions: Sequence[Session], starts: Sequence[float]) -> list[Step]:
    """Return the steps so that no window closes on a reply that may still bring further calls.

    Its last call counts as unanswered, and the replies of a fork that it has already started count as part of it.
    """
    latest = (each.streaming for each in sessions if each.streaming and each.streaming.began == starts[-1])
    if not (streaming := sessions[0].streaming or next(latest, None)):
        return steps
    number = bisect_right(starts, streaming.began)
    steps = [replace(step, reply=min(step.reply or 0, number)) for step in steps]
    calls = [index for index, step in enumerate(steps) if step.reply == number and not step.nested]
    return [replace(step, seen=False) if index in calls[-1:] else step for index, step in enumerate(steps)]


def _cut(parts: Sequence[Session]) -> str | None:
    """Return the advice to give if the server cut this conversation, whose parts are those of its turns."""
    counts: list[int] = []
    for reply in (reply for part in parts for reply in part.replies.values()):
        counts += [COMPACTED, reply.counts.read] if reply.follows_summary else [reply.counts.read]
    return cut_conversation(parts[0].first_request, counts)


def _turn(stream: ClaudeStream, sessions: list[Session], calls: list[Step], not_understood: str | None) -> Turn:
    result, main = stream.result or {}, sessions[0]
    speakers = [each for each in sessions if each.replies]
    lost = (each.ended_by for each in sessions[1:] if stream.has_sub_agents)
    failure = stream.failed_compaction or next((each for each in lost if each and each.fault in ENDPOINT_FAULTS), None)
    if result.get("is_error"):
        detail = str(result.get("result") or result.get("errors"))
        failure = Failure(_fault(result, detail), detail)
    elif result.get("num_turns") == 0 and not speakers and not not_understood:
        failure = Failure("rejected", f"Claude Code did not pass the prompt to the model: {result.get('result')}")
    elif not result and main.failed_request and main.failed_request.fault == "context_limit":
        failure = main.failed_request
    # A gateway may give a model any name, so only another Claude is known to be another model.
    others = (other_model(stream.model, served) for served in main.models if different_claudes(stream.model, served))
    return Turn(
        agent="Claude Code",
        other_model=next(filter(None, others), None),
        failure=failure,
        not_understood=not_understood,
        finished=result.get("subtype") == "success",
        recorded=bool(main.delivered) and stream.calls <= sum(each.calls for each in sessions),
        spoke=bool(speakers) and all(each.calls or each.closing for each in speakers),
        calls=calls,
        closing=[text for each in speakers for text in each.closing],
        cut_prompt=next(filter(None, (_cut([each]) for each in speakers)), None),
        # A forked skill that the prompt names has no stop reason in the result.
        unfinished=_unfinished(result) if main.replies else None,
    )


def _unfinished(result: dict[str, Any]) -> Failure | None:
    """Return a failure unless the model chose to stop. Claude Code reports a success whatever the reason."""
    reason = result.get("stop_reason")
    if str(reason) in _CHOSEN_ENDS:
        return None
    return Failure("unknown_format", f"its stop_reason is {reason or 'missing'}")


def _fault(result: dict[str, Any], detail: str) -> Fault:
    """Return the fault behind a failed result. A failed request has the subtype `success` too."""
    if isinstance(status := result.get("api_error_status"), int):
        return fault_of_status(status, detail)
    if result.get("subtype") != "success":
        return "crash"
    if result.get("stop_reason") == "refusal":
        return "refused"
    return fault_of_words(detail, "transport" if result.get("terminal_reason") == "api_error" else "rejected")
