"""Reads a trial of several user turns as one observation.

Each turn is a run of the agent that resumes the session, so each is read and named by the rules for a whole trial.
"""

from collections.abc import Callable, Sequence

from msgspec import UNSET
from msgspec.structs import replace

from cib_bench.formats.evidence import Observation, Step, Transcript, Usage


def each_turn(transcript: Transcript) -> list[Transcript]:
    """The turns that began, each as if it were a trial. The runner goes on only after one that ended well."""
    if transcript.turns is UNSET:
        return [transcript]
    latest = replace(transcript, turns=UNSET)
    ended_well = replace(latest, exit_code=0, imposed=None, detail=None, receipt="")
    return [*(replace(ended_well, logs=logs) for logs in transcript.turns.earlier), latest]


def whole_logs(transcript: Transcript) -> dict[str, str]:
    """Each log with the parts of all turns joined."""
    turns = [turn.logs for turn in each_turn(transcript)]
    names = dict.fromkeys(name for logs in turns for name in logs)
    return {name: "".join(logs.get(name, "") for logs in turns) for name in names}


def join_turns(
    seen: Sequence[Observation],
    planned: int,
    *,
    usage: Usage | None,
    is_skill: Callable[[str], object],
    cut: str | None,
) -> Observation:
    """One observation from those of the turns that began.

    Only the last planned turn is judged, and a delivered text has no turn. So a skill that an earlier prompt loaded,
    which `is_skill` recognises, becomes a step of that turn. `cut` says if the server cut the whole conversation.
    """
    delivered: list[str] = []
    steps: list[Step] = []
    for number, turn in enumerate(seen, 1):
        loaded = [text for text in turn.delivered if number < planned and is_skill(text)]
        delivered += [text for text in turn.delivered if text not in loaded]
        steps += [Step(tool="prompt", input="", output=text, seen=True, turn=number) for text in loaded]
        steps += [replace(step, turn=number) for step in turn.steps]
    joined = replace(seen[-1], session=seen[0].session, delivered=tuple(delivered), steps=tuple(steps), usage=usage)
    if len(seen) < planned:
        joined = replace(joined, answer=None, receipt="", backend_passed=UNSET)

    if failed := next((turn for turn in seen if turn.ending != "completed"), None):
        return replace(joined, ending=failed.ending, detail=failed.detail)
    if len(seen) < planned:
        return replace(joined, ending="unknown_format", detail=f"only {len(seen)} of {planned} turns are recorded")
    if any(turn.session != joined.session for turn in seen):
        return replace(joined, ending="unknown_format", detail="a later turn did not resume the first one's session")
    return replace(joined, ending="context_limit", detail=cut) if cut else joined
