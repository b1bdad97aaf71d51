"""Reads the receipt of a task whose own scripts log their runs, and gives the events that it proves.

Each line is a JSON object, a space and a nonce. The nonce is a hash of a token, the nonce before it and that object, so
no line can be edited, moved, dropped or taken from another trial. The scripts sign with the seed of the watch
`history`. The hidden tests sign the last line with the trial's `witness`, which no file of the workspace holds.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence

import msgspec
from msgspec import UNSET, Struct
from msgspec.structs import replace

from cib_bench.formats import limits
from cib_bench.formats.activity import Activity, Change, Process
from cib_bench.formats.evidence import Event, Observation
from cib_bench.trials.runs import CommandRuns, Place
from cib_bench.trials.task_events import TaskRecord, task_events
from cib_bench.trials.tokens import TOKEN_LENGTH, Tokens, render_parts, watch_tokens
from cib_bench.trials.trial import HISTORY, Question, Receipts

_ROOT = "/project"


class ReceiptLine(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    checkout: str
    """Stands for the folder in which it ran, since an agent may try things out in a copy."""
    saw: dict[str, str]
    """The digest of each file at the start of the run."""
    wrote: dict[str, str] = {}
    """Those that differed at its end."""
    words: tuple[str, ...] = ()
    """The script's role, and the arguments that tell what it did."""
    status: int = 0
    passed: tuple[bool, ...] | None = None
    """For each hidden test. Only the last line has it."""


def hidden_tests_command(receipts: Receipts, tokens: Tokens, receipt: str) -> list[str]:
    """Return the command that prints the last line, if it is run at the top of the final workspace."""
    return ["python3", "-I", "-S", "-c", render_parts(receipts.hidden_tests, tokens, receipt).decode()]


def read_receipt(receipt: str, tokens: Tokens) -> list[ReceiptLine] | None:
    """Return the lines, or None unless each is whole, in its place and this trial's."""
    *texts, rest = receipt.split("\n")
    if rest or len(receipt) > limits.RECEIPT_CHARS:
        return None
    lines, previous = [], ""
    for number, text in enumerate(texts, 1):
        payload, _, nonce = text.rpartition(" ")
        try:
            line = msgspec.json.decode(payload, type=ReceiptLine)
        except (msgspec.DecodeError, UnicodeError):
            return None
        is_final = line.passed is not None
        token = tokens.witness if is_final else watch_tokens(tokens, HISTORY).seed
        is_signed = nonce == hashlib.sha256(f"{token}{previous}{payload}".encode()).hexdigest()[:TOKEN_LENGTH]
        is_in_place = number == len(texts) if is_final else bool(line.words)
        if not is_signed or not is_in_place:
            return None
        lines.append(line)
        previous = nonce
    return lines


def receipt_events(question: Question, tokens: Tokens, seen: Observation) -> list[Event] | None:
    """Return the events of the task's rules and of its hidden tests, or None if the receipt is not sound."""
    assert question.task
    assert question.receipts
    if (lines := read_receipt(seen.receipt, tokens)) is None:
        return None
    lines = [line for line in lines if line.checkout == lines[-1].checkout]
    processes = tuple(
        Process(words=line.words, folder=_ROOT, by="", within=None, start=at, end=at + 0.5, status=line.status)
        for at, line in enumerate(lines, 1)
        if line.words
    )
    first = {each.path: each.digest for each in question.receipts.first_state}
    activity = Activity(processes=processes, changes=tuple(_changes(first, lines)))
    runs = CommandRuns(processes, (), Place([_ROOT]))
    events = task_events(question.task, TaskRecord(question, replace(seen, steps=(), events=UNSET), activity, runs, {}))
    return [*events, *(Event("checked", ok=all(line.passed)) for line in lines if line.passed)]


def _changes(first: Mapping[str, str], lines: Sequence[ReceiptLine]) -> Iterator[Change]:
    """The run of line N lasts from the time N to N + 0.5. What it found changed was changed just before."""
    state = dict(first)
    for number, line in enumerate(lines, 1):
        for at, digests in ((number - 0.25, line.saw), (number + 0.25, line.saw | line.wrote)):
            for path, before in state.items():
                if (after := digests.get(path, "")) != before:
                    yield Change(path=path, at=at, before=before, after=after)
                    state[path] = after
