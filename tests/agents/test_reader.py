"""The log readers, on the transcripts that released runs hold."""

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from cib_bench.agents import BACKENDS, adapter_type
from cib_bench.runner.folder import RunFolder
from tests.support.designs import ROOT


@cache
def stored(backend):
    transcripts = []
    for record in sorted(ROOT.glob("tests/released/**/run.json")):
        folder = RunFolder(record.parent)
        if folder.read_record().agent.backend == backend:
            names = [path.stem.rpartition(".") for path in sorted(folder.transcripts.folder.glob("*.transcript"))]
            transcripts += [folder.transcripts.load(trial, int(attempt)) for trial, _, attempt in names]
    return [transcript for transcript, _ in filter(None, transcripts)]


def feed_in_pieces(reader, transcript, logs, random):
    """Feed a few lines of any log at a time, and look now and then, as a running trial does."""
    waiting = {name: [f"{line}\n" for line in text.split("\n")[:-1]] for name, text in logs.items()}
    while unread := [name for name, lines in waiting.items() if lines]:
        name, count = random.choice(unread), random.randint(0, 6)
        reader.feed(name, "".join(waiting[name][:count]))
        del waiting[name][:count]
        if random.random() < 0.5:
            reader.reading(replace(transcript, logs={}, exit_code=None, imposed=None))


@pytest.mark.parametrize("backend", [name for name in BACKENDS if "promptfoo" not in name])
@settings(derandomize=True, max_examples=80, deadline=None)
@given(data=st.data(), random=st.randoms(use_true_random=True), is_damaged=st.booleans())
def test_any_split_of_the_logs_gives_the_same_reading(backend, data, random, is_damaged):
    transcript = stored(backend)[data.draw(st.integers(0, len(stored(backend)) - 1))]
    if is_damaged:
        transcript = replace(transcript, logs={name: f"[]\n{text}" for name, text in transcript.logs.items()})
    reader_type = adapter_type(backend).reader
    reader = reader_type(transcript.turns.planned if transcript.turns else 1)
    for logs in transcript.turns.earlier if transcript.turns else ():
        feed_in_pieces(reader, transcript, logs, random)
        reader = reader.next_turn(replace(transcript, logs=logs, exit_code=0, imposed=None, detail=None))
    feed_in_pieces(reader, transcript, transcript.logs, random)
    assert reader.reading(transcript) == reader_type.read(transcript)


@pytest.mark.parametrize("backend", ["direct-codex", "claude-code"])
@pytest.mark.parametrize("imposed", ["window", "stopped_on_proof"])
def test_a_record_that_is_not_understood_outranks_an_early_ending(backend, imposed):
    read = adapter_type(backend).reader.read
    good = replace(next(each for each in stored(backend) if read(each).seen.ending == "completed"), imposed=imposed)
    novel = replace(good, logs=good.logs | {"stdout": f'{{"type":"novel"}}\n{good.logs["stdout"]}'})
    assert (read(good).seen.ending, read(novel).seen.ending) == (imposed, "unknown_format")


def test_a_reply_that_claude_code_streamed_and_had_not_yet_recorded_is_paid_for():
    read = adapter_type("claude-code").reader.read
    whole = next(each for each in stored("claude-code") if read(each).seen.ending == "completed" and not each.turns)
    stdout = "".join(line for line in whole.logs["stdout"].splitlines(True) if '"type":"result"' not in line)
    session = whole.logs["session"].rpartition('"type":"assistant"')[0]
    stopped = replace(whole, logs={"stdout": stdout, "session": session}, imposed="stopped_on_proof")
    assert read(stopped).seen.usage.input_tokens == read(whole).seen.usage.input_tokens
