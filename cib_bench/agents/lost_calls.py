"""Finds tool calls that the model made and its server failed to pass on as calls.

A server turns the model's own markup into a call. When its parser or chat template does not fit the model, the markup
arrives as text, or a part of it sticks to the tool's name. The model then wanted a tool and could not use it.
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


def call_in_text(text: str) -> str | None:
    """The start of a tool call that is written out in the text. One that is quoted as code is none."""
    prose = _SPAN.sub("code", _FENCE.sub("code", text))
    found = _CALL.search(prose)
    return " ".join(prose[found.start() :][:120].split()) if found else None


def garbled_name(calls: Sequence[Step]) -> str | None:
    """A tool's name that holds markup of the template's, unless the same call also came under a clean name."""
    clean = {call.input for call in calls if not _TEMPLATE_MARKUP.search(call.tool)}
    return next((call.tool for call in calls if call.input not in clean), None)
