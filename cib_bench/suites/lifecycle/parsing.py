"""Finding the answer in a reply. Nothing is guessed from prose: an answer stands alone, fenced, or after "Answer:"."""

import re
from collections.abc import Iterator

import msgspec

from cib_bench.formats.lifecycle import ANSWER_SHAPES, Answer, AnswerType, decode_answer
from cib_bench.suites.single_turn import Reply

_LABEL = re.compile(r"answer\*{0,2}:", re.IGNORECASE)
_LANGUAGE = re.compile(r"[A-Za-z]*")
_BRACKETED = re.compile(r"[\s*`$]*(\[[^][]*\]|\{[^{}]*\})\$?[ \t]*(\n|\Z|\()")
_DECORATION = " \t\r\n*`"


def parse_reply(reply: Reply, answer_type: AnswerType) -> Answer | None:
    """The reply's answer, or None if it holds none of this type."""
    if reply.parsed_answer is None:
        return _parse_text(reply.response or "", answer_type)
    if isinstance(reply.parsed_answer, str):  # As a row's own `answer` is.
        return _parse_text(reply.parsed_answer, answer_type)
    try:
        return msgspec.convert(reply.parsed_answer, ANSWER_SHAPES[answer_type])
    except msgspec.ValidationError:
        return None


def _parse_text(text: str, answer_type: AnswerType) -> Answer | None:
    for candidate in _candidates(text):
        bare = candidate.lstrip(_DECORATION).rstrip(_DECORATION + ".")
        if answer_type == "string_set" and bare.startswith("{") and bare.endswith("}"):
            bare = f"[{bare[1:-1]}]"
        if (answer := decode_answer(bare, answer_type)) is not None:
            return answer
    return None


def _candidates(text: str) -> Iterator[str]:
    """Where the answer may be. Only the last label and the last fence count, so that a draft is never scored."""
    yield (text := text.rpartition("</think>")[2])
    *before, text = _LABEL.split(text)
    if before:
        yield text
        yield text.lstrip(_DECORATION).partition("\n")[0]
        if closed := _BRACKETED.match(text):
            yield closed[1]
    if blocks := text.split("```")[1:-1:2]:
        yield _LANGUAGE.sub("", blocks[-1], count=1)
