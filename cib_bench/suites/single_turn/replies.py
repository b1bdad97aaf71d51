"""From a model's reply to an answer that can be compared: leaked reasoning and decoration are set aside.

- Text between an opening marker and its closing marker is reasoning.
- So is all that comes before a closing marker with no opening one, which a chat template put in the prompt.
- So is all that follows an opening marker that is never closed. An answer inside it is a draft.
- A marker in quotes or backticks is being talked about, and marks nothing.
- A tag that the task itself uses is part of the answer, since a task may ask for it. `<think>` never is.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from cib_bench.formats.tasks import Message

_HEADER = r"(?:<\|end\|>\s{0,9})?(?:<\|start\|>assistant)?<\|channel\|>"
_MESSAGE = r"(?:[^<\n]{0,80}(?:<\|constrain\|>[^<\n]{0,40})?<\|message\|>)?"
# Ordinary words, which mark reasoning only where both phrases stand: Granite, and gpt-oss with spaces for its tokens.
_IN_WORDS = re.compile(
    r"Here(?:'s| is) my thought process:.*?Here(?:'s| is) my response:|analysis\s.*?assistant\s{1,9}final\b", re.DOTALL
)
_QUOTED = re.compile(r"(?:^|[\s(])([`'\"])\1[\s.,;:)]?")
_TEMPLATE_TOKEN = re.compile(
    r"<\|(?:return|end|im_end|eot_id|endoftext|(?:START|END)_RESPONSE|(?:begin|end)_of_(?:solution|box))\|>"
    r"|<turn\|>|<end_of_turn>|<\uff5cend\u2581of\u2581sentence\uff5c>|\[END FINAL RESPONSE\]"
)
_ANSWER_TAG = re.compile(r"(<(answer|response)>)(.*)</\2>", re.DOTALL)

_LOOK_ALIKES = {
    **dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2014\u2212\ufe63\uff0d"), "-"),
    **dict.fromkeys(map(ord, "\u00a0\u2007\u2009\u202f\u3000"), " "),
    **dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u2060\ufeff"), ""),
    **dict.fromkeys(map(ord, "\u201c\u201d"), '"'),
    0xFF1A: ":",
}
_WRAPPERS = re.compile(
    r"(?:```|~~~)(?:[A-Za-z]*+[ \t\r]*+\n)?(.*)(?:```|~~~)"
    r"|\$\$(.*)\$\$|\$(.*)\$|\\\((.*)\\\)|\\\[(.*)\\\]"
    r"|\\(?:boxed|fbox) ?\{(.*)\}|`(.*)`",
    re.DOTALL,
)
_FONT = re.compile(r"\\(?:text(?:tt|bf|rm|it|sf)?|math(?:tt|bf|rm|it|sf))\{([^{}]*+)\}")
_SPACING = re.compile(r"\\(?:left|right|displaystyle|q?quad)(?![a-z])|\\[,;:! ]")
_ESCAPED = re.compile(r"\\([_{}])")
_EMPTY_SET = re.compile(r"\\(?:emptyset|varnothing)\b|\u2205")
_AROUND = " \t\r\n*"
_MOST_LAYERS = 8


class _Markers(NamedTuple):
    opening: str
    closing: str


def _tag(name: str) -> _Markers:
    return _Markers(rf"(?i:<{name}(?: [^<>\n]{{0,200}})?>)", rf"(?i:</{name}>)")


_THINK = _tag("think")
_MARKERS = (
    _THINK,
    *map(_tag, ("thinking", "thought", "reasoning", "seed:think", "mm:think", "longcat_think")),
    _Markers(r"\[THINK\]", r"\[/THINK\]"),  # Mistral
    _Markers("\u25c1think\u25b7", "\u25c1/think\u25b7"),  # Kimi
    _Markers(r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),  # Cohere
    _Markers(r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    _Markers(r"<\|channel>thought", r"<channel\|>"),  # Gemma
    _Markers(r"(?!)", r"\[BEGIN FINAL RESPONSE\]"),  # Apriel, which opens in ordinary words
    # gpt-oss, with its special tokens. Then without them, which runs a channel's name into the text.
    _Markers(rf"{_HEADER}(?:analysis|commentary){_MESSAGE}", rf"{_HEADER}final{_MESSAGE}"),
    _Markers(r"\A(?:assistant)?analysis(?=[A-Z])", r"assistantfinal|\Afinal(?=[A-Z][a-z])"),
)
_ANY_MARKER = re.compile(
    # The look-ahead only saves time: most characters start no marker.
    r"(?=[<\[\u25c1af])(?:" + "|".join(f"({pattern})" for markers in _MARKERS for pattern in markers) + r")(?! tags?\b)"
)


def without_reasoning(reply: str, asked: Sequence[Message] = ()) -> str:
    """The answer in a reply to the messages `asked`. A reply with no marker comes back unchanged."""
    text = reply.lstrip()
    if preamble := _IN_WORDS.match(text):
        text = text[preamble.end() :]
    used = _Used(asked)
    answer = _TEMPLATE_TOKEN.sub(lambda token: token[0] if used[token[0]] else "", _outside_markers(text, used))
    if answer == reply.lstrip():
        return reply
    # Some templates put a tag of their own around whatever follows the reasoning.
    wrapped = _ANSWER_TAG.fullmatch(answer.strip())
    return (wrapped[3] if wrapped and not used[wrapped[1]] else answer).strip()


class _Used(dict[str, bool]):
    """Whether the task's messages hold a marker. Each is searched for once, however often a reply repeats it."""

    def __init__(self, asked: Sequence[Message]) -> None:
        self._asked = asked

    def __missing__(self, marker: str) -> bool:
        opening = marker.replace("/", "", 1)
        self[marker] = any(marker in message.content or opening in message.content for message in self._asked)
        return self[marker]


def _outside_markers(text: str, used: _Used) -> str:
    kept: list[str] = []
    start = 0
    inside: _Markers | None = None
    for found in _ANY_MARKER.finditer(text):
        number, closes = divmod((found.lastindex or 1) - 1, 2)
        markers = _MARKERS[number]
        if _is_quoted(found) or (markers is not _THINK and used[found[0].partition(" ")[0]]):
            continue
        if inside:
            if closes and markers is inside:
                inside, start = None, found.end()
        elif not closes:
            kept.append(text[start : found.start()])
            inside = markers
        elif start and _is_last(found):  # Some models close their reasoning once more, after the answer.
            return "".join([*kept, text[start : found.start()]])
        else:
            kept, start = [], found.end()
    return "".join(kept if inside else [*kept, text[start:]])


def _is_quoted(found: re.Match[str]) -> bool:
    before = found.string[max(0, found.start() - 2) : found.start()]
    after = found.string[found.end() : found.end() + 2]
    return bool(before and after and _QUOTED.fullmatch(before + after))


def _is_last(found: re.Match[str]) -> bool:
    return len(found.string) - found.end() < 100 and not found.string[found.end() :].strip()


def plain_characters(text: str) -> str:
    """With ASCII hyphens, spaces and quotes in place of their look-alikes, and no invisible characters."""
    return text if text.isascii() else text.translate(_LOOK_ALIKES)


def unwrapped(text: str) -> str:
    """Without the fences, emphasis and LaTeX around the whole of it, and without LaTeX's fonts and spacing."""
    for _ in range(_MOST_LAYERS):
        text = _FONT.sub(r"\1", text).lstrip(_AROUND).rstrip(_AROUND + ".")
        if not (wrapper := _WRAPPERS.fullmatch(text)):
            break
        text = wrapper[wrapper.lastindex or 0]
    return _ESCAPED.sub(r"\1", _EMPTY_SET.sub("{}", _SPACING.sub("", text))).strip()
