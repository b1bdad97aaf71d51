"""Finds tool calls that the model made and that reached no tool.

A server turns the model's own markup into a call. When its parser or chat template does not fit the model, the markup
arrives as text, or a part of it sticks to the tool's name. A model may also call a tool that the agent does not
have. Either way it wanted a tool and could not use it.
"""

import re
from collections.abc import Sequence

from cib_bench.formats.evidence import Step

_FENCE = re.compile(r"^[ \t]*(`{3,}|~{3,})[^`\n]*\n.*?^[ \t]*\1", re.DOTALL | re.MULTILINE)
_SPAN = re.compile(r"(?<!`)(`+)(?!`)[^\n]+?(?<!`)\1(?!`)")

_OPENER = r"(?:<(?:\w+:)?(?:tool_calls?|function_calls?|tool_use)>|\[TOOL_CALLS\]|\[TOOL_REQUEST\])"
_CALL = re.compile(
    "|".join(
        (
            # A sentence may name an opener, so it must start a line, end the text, or be followed by a call.
            rf"^[ \t]*{_OPENER}",
            rf"{_OPENER}\s*(?:[<{{\[]|[\w.]+\s*(?:[({{\[]|<arg_key>)|\Z)",
            r"<function=[\w.-]+>|<invoke name=|\bto=(?:functions|container)\.\w",
            r"<[|\uff5c](?:python_tag|tool[_\u2581]calls?)",
            r'^[ \t]*\[?\s{0,20}\{\s*(?:"type":\s*"function",\s*)?"name":\s*"[^"\n]+",\s*"(?:arguments|parameters)":'
            r'(?!\s*\{\s*"type":\s*"object")',  # That would be a tool's definition.
            r'\{\s*"name":\s*"[^"\n]+",\s*"arguments":[^\n]*\}\s*\Z',
            r'^[ \t]*\{\s*"arguments":\s*\{[^\n]*\},\s*"name":',
        )
    ),
    re.MULTILINE,
)
_TEMPLATE_MARKUP = re.compile(r"<[|\uff5c]|</?(?:tool_call|function|parameter|arg_)|\[(?:TOOL_CALLS|ARGS)\]")


ASKING_TOOLS = ("AskUserQuestion", "request_user_input")
"""How Claude Code and Codex let a model ask the user. Trials have no user, so both reject the call."""

_UNSUPPORTED = re.compile(
    r"\A(?:unsupported (?:custom tool )?call|<tool_use_error>Error: No such tool available): "
    r"|\AScript failed\n.*^Script error:\nTypeError: (tools\.\w+) is not a function",
    re.DOTALL | re.MULTILINE,
)
_SWITCHED_OFF = " is disabled for this session"


def without_code(text: str) -> str:
    return _SPAN.sub("code", _FENCE.sub("code", text))


def call_in_text(text: str) -> str | None:
    """The start of a tool call that is written out in the text. One that is quoted as code is none."""
    prose = without_code(text)
    found = _CALL.search(prose)
    return " ".join(prose[found.start() :][:120].split()) if found else None


def garbled_name(calls: Sequence[Step]) -> str | None:
    """A tool's name that holds markup of the template's, unless the same call also came under a clean name."""
    clean = {call.input for call in calls if not _TEMPLATE_MARKUP.search(call.tool)}
    return next((call.tool for call in calls if call.input not in clean), None)


def is_asking(call: Step) -> bool:
    """Whether the call is to the agent's tool for asking the user, directly or from JavaScript."""
    return call.tool in ASKING_TOOLS or (call.tool == "exec" and "tools.request_user_input(" in call.input)


def unsupported_name(calls: Sequence[Step], *, ended_early: bool) -> str | None:
    """Return a tool that the agent rejected as unknown, unless the model found its way to a real one.

    It did so if the same call worked under another name, or any call of a later reply did. An earlier call will do too
    if the trial had switched the tool off, or was ended before the model could reply to the rejection.
    """
    answered = [(call, _UNSUPPORTED.match(call.output)) for call in calls if call.seen and not is_asking(call)]
    worked = [call for call, rejection in answered if not rejection]
    for call, rejection in answered:
        is_our_doing = _SWITCHED_OFF in call.output or (ended_early and call.reply == answered[-1][0].reply)
        if not rejection or (worked and is_our_doing):
            continue
        if not any(other.input == call.input or (other.reply or 0) > (call.reply or 0) for other in worked):
            return rejection[1] or call.tool
    return None
