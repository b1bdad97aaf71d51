"""What the first reader of chat replies read differently, so that its rows are not taken for edited ones."""

import re

from msgspec.structs import replace

from cib_bench.formats.evidence import EvidenceRow, Observation

_LEADING_REASONING = re.compile(r"\A\s*<think>.*?</think>\s*", re.DOTALL)


def corrected_reply(stored: Observation, today: Observation) -> Observation:
    """Today's reading of a single-turn reply if the first reader would have written `stored` for it, else `stored`."""
    if not isinstance(stored, EvidenceRow) or stored.suite == "routing" or not _was_misread(stored, today):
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
        return was.startswith("the reply did not finish") and today.ending == "refused"
    if today.ending == "completed":
        return stored.answer == _LEADING_REASONING.sub("", today.answer or "")
    if now.startswith(("the reply has no content", "the reply has reasoning but")):
        return stored.answer is not None and not stored.answer.strip()
    return now.startswith("the server cut the prompt")
