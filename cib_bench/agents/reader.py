"""Turns an agent's logs into an observation, reading each line once.

A running trial feeds a reader the new lines of each log, and a stored transcript goes through the same reader. The
result does not depend on how the logs were split, or on the order in which different logs were fed.

Each user turn is a run of the agent that resumes the session, so each is read and named by the rules for a whole trial.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import ClassVar, NamedTuple, Self

from msgspec import UNSET
from msgspec.structs import replace

from cib_bench.agents.endings import ENDED_EARLY, Retry
from cib_bench.agents.questions import asks_the_user
from cib_bench.formats.evidence import Arrival, Event, Observation, Step, Transcript, Usage

READER_VERSION = 3
"""Raise it in the first release whose readers give another result for any transcript."""


class UnknownFormatError(Exception):
    """A record is of a kind that its reader does not know."""


class Reading(NamedTuple):
    """What a trial's logs say: the observation, and what only the runner needs."""

    seen: Observation
    served_models: Sequence[str] = ()
    """The names under which the model answered, as far as they are recorded."""
    rate_limit_wait: float | None = None
    """The seconds that the endpoint asked for when it last limited the trial."""
    retry: Retry | None = None
    """The failed request that the agent is about to make again, unless a reply has begun since."""
    sandbox_fault: str | None = None
    """Why commands could not run. Agents finish the turn all the same, which looks like perfect avoidance."""
    sandbox_in_doubt: bool = False
    """Whether the logs leave it open if commands could run."""
    arrivals: Sequence[Arrival] = ()
    """Of the delivered texts that need not have come with a prompt."""


class TurnProgress(NamedTuple):
    """What the runner needs to know while a task runs. It takes no longer to find as the task grows."""

    usage: Usage | None
    """Of all turns."""
    retry: Retry | None
    acted: bool
    replies: int
    """Those of this turn that are done with: their calls are answered, or they are a sub-agent's last."""
    is_compacted: bool
    """Whether the agent has compacted its context in this turn."""


class LogReader(ABC):
    """Reads the latest turn of a trial, and knows the readers of those before it."""

    skill_start: ClassVar[str]
    """How a delivered text begins if it is a skill that the prompt named."""

    def __init__(self, planned_turns: int = 1, earlier: Sequence[tuple[Self, Reading]] = ()) -> None:
        self._planned_turns = planned_turns
        self._earlier = earlier
        self._line_counts: Counter[str] = Counter()
        self._not_understood: dict[str, str] = {}

    @classmethod
    def read(cls, transcript: Transcript) -> Reading:
        """Read a stored transcript. Texts are whole; the runner masks and cuts them."""
        reader = cls(transcript.turns.planned if transcript.turns else 1)
        for logs in transcript.turns.earlier if transcript.turns else ():
            for name, text in logs.items():
                reader.feed(name, text)
            # The runner goes on only after a turn that ended well.
            reader = reader.next_turn(replace(transcript, logs=logs, exit_code=0, imposed=None, detail=None))
        for name, text in transcript.logs.items():
            reader.feed(name, text)
        return reader.reading(transcript)

    def feed(self, log: str, lines: str) -> None:
        """Read further lines of a log. What follows the last LF was torn when the agent was ended, and is ignored."""
        for line in lines.split("\n")[:-1]:
            self._line_counts[log] += 1
            try:
                if line.strip():
                    self._take(log, line)
            except (UnknownFormatError, ValueError, LookupError, TypeError, AttributeError) as error:
                self._not_understood.setdefault(log, f"{log} line {self._line_counts[log]} is not understood: {error}")

    def next_turn(self, transcript: Transcript) -> Self:
        """Return the reader of the turn that follows the one which `transcript` ends."""
        return type(self)(self._planned_turns, (*self._earlier, (self, self.read_turn(transcript))))

    def reading(self, transcript: Transcript) -> Reading:
        """Return what the lines so far say of the whole trial. `transcript` tells how the agent ended, if it has."""
        latest = self.read_turn(transcript)
        if len(self._earlier) + 1 == self._planned_turns:
            latest = latest._replace(seen=_with_closing_question(latest.seen))
        if self._planned_turns == 1:
            return latest
        turns = [*(reading for _, reading in self._earlier), latest]
        models = [model for turn in turns for model in turn.served_models]
        arrivals = [arrival for turn in turns for arrival in turn.arrivals]
        return latest._replace(seen=self._join([turn.seen for turn in turns]), served_models=models, arrivals=arrivals)

    @abstractmethod
    def read_turn(self, transcript: Transcript) -> Reading:
        """Return what the lines so far say of this turn, as if it were the whole trial."""

    @abstractmethod
    def progress(self) -> TurnProgress:
        """Return how far the lines so far have come, without building the steps."""

    @abstractmethod
    def _take(self, log: str, line: str) -> None:
        """Read one line, or raise if it is not understood."""

    @abstractmethod
    def _over_turns(self, turns: Sequence[Self]) -> tuple[Usage | None, str | None]:
        """Return the usage of all these turns, and the advice to give if the server cut their conversation."""

    def _first_not_understood(self) -> str | None:
        return self._not_understood[max(self._not_understood)] if self._not_understood else None

    def _join(self, turns: Sequence[Observation]) -> Observation:
        """Return one observation for the turns that began.

        Only the last planned turn is judged, and a delivered text has no turn. So a skill that an earlier prompt
        loaded becomes a step of that turn.
        """
        planned = self._planned_turns
        delivered: list[str] = []
        steps: list[Step] = []
        events: list[Event] = []
        for number, turn in enumerate(turns, 1):
            loaded = [text for text in turn.delivered if number < planned and text.startswith(self.skill_start)]
            delivered += [text for text in turn.delivered if text not in loaded]
            injected = [Step(tool="prompt", input="", output=text, seen=True, reply=0, nested=True) for text in loaded]
            steps += [replace(step, turn=number) for step in (*injected, *turn.steps)]
            events += [replace(event, turn=number) for event in turn.events or ()]
        usage, cut = self._over_turns([*(reader for reader, _ in self._earlier), self])
        joined = replace(
            turns[-1],
            session=turns[0].session,
            delivered=tuple(delivered),
            steps=tuple(steps),
            events=tuple(events) or UNSET,
            usage=usage,
        )
        if len(turns) < planned:
            joined = replace(joined, answer=None, receipt="", backend_passed=UNSET)

        if failed := next((turn for turn in turns if turn.ending not in ("completed", *ENDED_EARLY)), None):
            return replace(joined, ending=failed.ending, detail=failed.detail)
        if len(turns) < planned and joined.ending != "window":  # A task's limit of replies holds in every turn.
            return replace(joined, ending="unknown_format", detail=f"only {len(turns)} of {planned} turns are recorded")
        if any(turn.session != joined.session for turn in turns if turn.session or turn.ending == "completed"):
            return replace(
                joined, ending="unknown_format", detail="a later turn did not resume the first one's session"
            )
        return replace(joined, ending="context_limit", detail=cut) if cut else joined


def epoch_seconds(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


def _with_closing_question(seen: Observation) -> Observation:
    """Add an `asked` event if the model ended its turn by asking the user. That reply follows its last step."""
    if seen.ending != "completed" or not asks_the_user(seen.answer or ""):
        return seen
    reply = max((step.reply or 0 for step in seen.steps), default=0) + 1
    return replace(seen, events=(*(seen.events or ()), Event("asked", reply=reply)))
