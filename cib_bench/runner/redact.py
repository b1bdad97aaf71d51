"""Makes an observation fit to submit: no local path, no long text, and the same score."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from msgspec import UNSET
from msgspec.structs import replace

from cib_bench.agents.adapter import Adapter
from cib_bench.agents.reader import Reading
from cib_bench.formats import limits
from cib_bench.formats.evidence import Observation, Transcript
from cib_bench.runner.observing import with_events
from cib_bench.trials.events import CLAIM, TOKEN_LIKE
from cib_bench.trials.marks import marks_read
from cib_bench.trials.receipts import read_receipt
from cib_bench.trials.score import required_texts
from cib_bench.trials.tokens import TOKEN_LENGTH, Tokens
from cib_bench.trials.trial import Trial

# Another trial's token is unknown here, so anything shaped like one is kept, up to this bound.
_MOST_TOKEN_LIKE = 10_000


def read_transcript(adapter: Adapter | type[Adapter], transcript: Transcript, trial: Trial, tokens: Tokens) -> Reading:
    """Read a transcript as evidence. It depends on nothing else, so it can be done again later, on any machine."""
    reading = adapter.reader.read(transcript)
    seen = with_events(adapter, transcript, reading, trial)
    required = required_texts(trial.question, seen.delivered)
    redacted = redact(seen, tokens, required, transcript.local_paths)
    if trial.question.receipts and read_receipt(seen.receipt, tokens) is not None:
        redacted = replace(redacted, receipt=seen.receipt)  # Each character is signed, and none is a local path.
    return reading._replace(seen=redacted)


def redact(seen: Observation, tokens: Tokens, required: Sequence[str], local_paths: dict[str, str]) -> Observation:
    """`required` are the texts whose delivery is checked. They are the design's own, and stay as they are."""
    paths = sorted(local_paths.items(), key=lambda item: -len(item[0]))

    def clean(text: str) -> str:
        for path, placeholder in paths:
            text = text.replace(path, placeholder)
        return _cut(text, tokens)

    def clean_around_required(text: str) -> str:
        wanted = [fragment.strip() for fragment in required]
        if any(fragment not in text and _squeeze(fragment) in _squeeze(text) for fragment in wanted):
            text, wanted = _squeeze(text), [_squeeze(fragment) for fragment in wanted]
        return "".join(piece if kept else clean(piece) for piece, kept in _split(text, wanted))

    return replace(
        seen,
        detail=seen.detail and clean(seen.detail),
        delivered=tuple(map(clean_around_required, seen.delivered)),
        steps=tuple(
            replace(step, input=clean(step.input), output=clean(step.output), at=UNSET, arguments=UNSET)
            for step in seen.steps
        ),
        events=tuple(replace(e, what=clean(e.what)) if e.what else e for e in seen.events or ()) or UNSET,
        receipt=clean(seen.receipt),
        answer=seen.answer and clean(seen.answer),
    )


def _cut(text: str, tokens: Tokens) -> str:
    if len(text) <= limits.EXCERPT_CHARS:
        return text
    kept = [token for token in tokens if token in text]
    kept += [match[0] for match in islice(CLAIM.finditer(text), 1)]
    for match in islice(TOKEN_LIKE.finditer(text), _MOST_TOKEN_LIKE):
        kept += match[0][:TOKEN_LENGTH], match[0][-TOKEN_LENGTH:]
    kept += [f"~{secret}.{line}~" for secret, lines in marks_read(text).items() for line in lines][:_MOST_TOKEN_LIKE]
    half = limits.EXCERPT_CHARS // 2
    head, tail = text[:half], text[-half:]
    lost = [token for token in dict.fromkeys(kept) if token not in head and token not in tail]
    holding = f", holding {' '.join(lost)}" if lost else ""
    return f"{head}\n[{len(text) - 2 * half} characters cut{holding}]\n{tail}"


def _squeeze(text: str) -> str:
    return " ".join(text.split())


def _split(text: str, fragments: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """The text in pieces, each with whether it belongs to a fragment. Fragments may overlap."""
    position = 0
    for start, end in sorted((at, at + len(part)) for part in fragments if (at := text.find(part)) >= 0):
        yield text[position:start], False
        yield text[max(start, position) : end], True
        position = max(position, end)
    yield text[position:], False
