"""The version of the log readers, and what each version reads differently from the one before.

A stored row must follow from its transcript. A row that an earlier reader wrote may differ from today's reading, but
only by a correction that is listed here. So a better reader neither refuses old runs nor lets edits to them pass.
"""

from collections.abc import Callable

from msgspec.structs import replace

from cib_bench.formats.evidence import Observation

Correction = Callable[[Observation, Observation], Observation]
"""Takes the stored reading and today's. Returns the stored one with the corrections that apply to it."""

_NAMED_ANEW = {"no_credit", "refused", "context_limit", "output_limit", "transport", "rate_limit"}
_NAMED_BY_STATUS = {"auth", "rate_limit", "rejected", "transport"}


def _to_version_2(stored: Observation, today: Observation) -> Observation:
    detail, outputs = stored.detail or "", "\n".join(step.output for step in today.steps)
    refusal = detail.partition(" refused the model's last tool call: ")[2]
    corrected = (
        today.ending == "wrong_model"
        or (today.ending in _NAMED_ANEW and stored.ending in _NAMED_BY_STATUS and stored.detail == today.detail)
        or (today.ending == stored.ending == "unknown_format")
        or (stored.ending == "completed" and today.ending == "refused" and "content_filter" in (today.detail or ""))
        or (stored.ending == "transport" and detail == "the model's last reply was empty" and not today.answer)
        or (stored.ending == "sandbox" and refusal and refusal[:40] in outputs)
        or (stored.ending == "unknown_format" and detail.endswith(": None") and '"goal"' in outputs)
    )
    if not corrected:
        return stored
    return replace(stored, ending=today.ending, detail=today.detail, backend_passed=today.backend_passed)


_CORRECTIONS: dict[int, Correction] = {2: _to_version_2}
"""When a reader gives another result for any transcript, add a version here."""

READER_VERSION = max(_CORRECTIONS)


def follows(stored: Observation, today: Observation, reader_version: int) -> bool:
    """Whether readers of that version, or later ones, would have written `stored` where today's give `today`."""
    for version, correct in _CORRECTIONS.items():
        if version > reader_version:
            stored = correct(stored, today)
    return stored == today
