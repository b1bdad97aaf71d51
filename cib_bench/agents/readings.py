"""The version of the log readers, and what each version reads differently from the one before.

A stored row must follow from its transcript. A row that an earlier reader wrote may differ from today's reading, but
only by a correction that is listed here. So a better reader neither refuses old runs nor lets edits to them pass.
"""

import re
from collections.abc import Callable

from msgspec import UNSET
from msgspec.structs import replace

from cib_bench.agents.cut_prompts import PROMPT_WAS_CUT
from cib_bench.agents.endings import EMPTY_REPLY, FALSE_FINISHES
from cib_bench.formats.evidence import EvidenceRow, Observation

Correction = Callable[[Observation, Observation], Observation]
"""Takes the stored reading and today's. Returns the stored one with the corrections that apply to it."""

_NAMED_ANEW = {"no_credit", "refused", "context_limit", "output_limit", "transport", "rate_limit"}
_NAMED_BY_STATUS = {"auth", "rate_limit", "rejected", "transport"}

_LEADING_REASONING = re.compile(r"\A\s*<think>.*?</think>\s*", re.DOTALL)


def _to_version_2(stored: Observation, today: Observation) -> Observation:
    if stored.began is UNSET:
        stored = replace(stored, began=today.began)
    if today.usage and stored.usage == replace(today.usage, cache_write_tokens=UNSET):
        stored = replace(stored, usage=today.usage)
    if stored.steps == tuple(replace(step, skill=UNSET) for step in today.steps):
        stored = replace(stored, steps=today.steps)
    if not _is_corrected_ending(stored, today) and not _was_a_false_finish(stored, today):
        return corrected_reply(stored, today)
    return replace(stored, ending=today.ending, detail=today.detail, backend_passed=today.backend_passed)


def _was_a_false_finish(stored: Observation, today: Observation) -> bool:
    """Whether `stored` is what the first reader wrote for a turn that only today's checks find incomplete."""
    if today.session is None or not (today.detail or "").startswith(FALSE_FINISHES):
        return False
    if stored.ending == "completed":
        return stored.detail is None and bool(today.answer)
    return _is_corrected_ending(stored, replace(today, ending="completed", detail=None))


def _is_corrected_ending(stored: Observation, today: Observation) -> bool:
    detail, outputs = stored.detail or "", "\n".join(step.output for step in today.steps)
    match stored.ending, today.ending:
        case (_, "wrong_model") | ("unknown_format", "unknown_format"):
            return True
        case "unknown_format", _:  # Codex's note of a goal answers no call.
            return detail.endswith(": None") and '"goal"' in outputs
        case "completed", "refused":  # Codex made a filtered request again, and went on.
            return bool(today.answer) and "content_filter" in (today.detail or "")
        case "transport", "completed":
            return detail == EMPTY_REPLY and not today.answer
        case "sandbox", "completed":
            refusal = detail.partition(" refused the model's last tool call: ")[2]
            return bool(refusal) and refusal[:40] in outputs
        case was, now:
            return was in _NAMED_BY_STATUS and now in _NAMED_ANEW and stored.detail == today.detail


_CORRECTIONS: dict[int, Correction] = {2: _to_version_2}
"""When a reader gives another result for any transcript, add a version here."""

READER_VERSION = max(_CORRECTIONS)


def follows(stored: Observation, today: Observation, reader_version: int) -> bool:
    """Whether readers of that version, or later ones, would have written `stored` where today's give `today`."""
    for version, correct in _CORRECTIONS.items():
        if version > reader_version:
            stored = correct(stored, today)
    return stored == today


def corrected_reply(stored: Observation, today: Observation) -> Observation:
    """Today's reading of a single-turn reply if the first reader would have written `stored` for it, else `stored`."""
    if not isinstance(stored, EvidenceRow) or stored.agent.name != "chat" or not _was_misread(stored, today):
        return stored
    corrected = replace(stored, ending=today.ending, detail=today.detail, answer=today.answer)
    return replace(corrected, usage=today.usage) if stored.ending == "unknown_format" else corrected


def _was_misread(stored: Observation, today: Observation) -> bool:
    was, now = stored.detail or "", today.detail or ""
    if now.startswith("the reply is longer than"):
        return True
    if stored.ending == "unknown_format":
        return "`$.usage" in was
    if stored.ending != "completed":
        return was.startswith("the reply did not finish") and today.ending in ("refused", "output_limit")
    if today.ending == "completed":
        return stored.answer == _LEADING_REASONING.sub("", today.answer or "")
    if now.startswith(("the reply has no content", "the reply has reasoning but")):
        return stored.answer is not None and not stored.answer.strip()
    return now.startswith(PROMPT_WAS_CUT)
