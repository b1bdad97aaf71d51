"""Holds Promptfoo's results against the sealed tests and against Codex's own records, which alone are the evidence.

A trial that the runner ended has no row. In any other, one row with the trial's id leaves the ending to Codex's
records, and a row that timed out is a `trial_timeout`. No row, several, or a response that is missing, cached or from
another session is `unknown_format`. An error of Promptfoo's own, though Codex completed or never started, is a `crash`.
"""

import re

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from cib_bench.agents.codex.logs import CodexReader
from cib_bench.agents.reader import Reading
from cib_bench.formats.evidence import Observation, Transcript

TESTS, ROWS, RESPONSES = "promptfoo_tests", "promptfoo_rows", "promptfoo_responses"
FILES = {TESTS: "tests.json", ROWS: "rows.json", RESPONSES: "responses.jsonl"}

_ERROR = 2  # Promptfoo's `failureReason` for a test that it could not judge.
_TIMED_OUT = "Evaluation timed out"
# Node's errors name files of Promptfoo's installation and of ours.
_INSTALLED_AT = re.compile(r"(?<![\w>])/[^\n:'\"()]*/(?=(?:node_modules|cib_bench)/)")


class SealedTest(Struct, frozen=True, kw_only=True):
    """Written before Promptfoo starts. Its place in the list is Promptfoo's `testIdx`."""

    id: str
    nonce_expected: bool
    nonce_sha256: str
    timeout_ms: int


class _Row(Struct, rename="camel"):
    test_idx: int
    success: bool
    failure_reason: int
    trial: str | None = None
    error: str | None = None

    @property
    def timed_out(self) -> bool:
        return self.failure_reason == _ERROR and (self.error or "").startswith(_TIMED_OUT)


class _Response(Struct, rename="camel"):
    session_id: str | None = None
    cached: bool = False


class _Archived(Struct, rename="camel"):
    test_idx: int
    response: _Response


class _MismatchError(Exception):
    pass


class PromptfooReader(CodexReader):
    def read_turn(self, transcript: Transcript) -> Reading:
        reading = super().read_turn(transcript)
        seen = reading.seen
        # A Promptfoo that is still running, or that the runner ended, has written no row.
        if transcript.exit_code is not None and not transcript.imposed:
            try:
                seen = _with_result(seen, transcript)
            except (_MismatchError, msgspec.DecodeError) as error:
                seen = replace(seen, ending="unknown_format", detail=f"Promptfoo's results cannot be used: {error}")
        return reading._replace(seen=replace(seen, detail=seen.detail and _INSTALLED_AT.sub("<backend>/", seen.detail)))


def _with_result(seen: Observation, transcript: Transcript) -> Observation:
    row = _matched_row(transcript)
    if row.timed_out:
        return replace(seen, ending="trial_timeout", detail=row.error)
    if row.failure_reason == _ERROR and (seen.ending == "completed" or not seen.session):
        return replace(seen, ending="crash", detail=f"Promptfoo failed: {(row.error or '').strip()[:1000]}")
    if seen.ending != "completed":
        return seen
    archived = msgspec.json.Decoder(_Archived).decode_lines(transcript.logs.get(RESPONSES, ""))
    if archived != [_Archived(row.test_idx, _Response(seen.session))]:
        raise _MismatchError(f"expected one fresh response, from the session {seen.session}")
    return replace(seen, backend_passed=row.success)


def _matched_row(transcript: Transcript) -> _Row:
    if not transcript.logs.get(ROWS):
        said = transcript.logs["stderr"].strip()[-1000:]
        raise _MismatchError(f"it wrote no row, and exited with code {transcript.exit_code}: {said}")
    tests = msgspec.json.decode(transcript.logs.get(TESTS, ""), type=tuple[SealedTest])
    rows = msgspec.json.decode(transcript.logs[ROWS], type=list[_Row])
    if len(rows) != len(tests):
        raise _MismatchError(f"expected one row, found {len(rows)}")
    (row,) = rows
    if not 0 <= row.test_idx < len(tests):
        raise _MismatchError(f"no sealed test has the testIdx {row.test_idx}")
    sealed = tests[row.test_idx].id
    # A row that timed out keeps only its index.
    if row.trial != sealed and not (row.trial is None and row.timed_out):
        raise _MismatchError(f"expected a row for the trial {sealed}, found one for {row.trial}")
    return row
