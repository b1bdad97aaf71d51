"""Grades the exact assertions that no event expresses."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice

import regex
from msgspec.structs import replace

from cib_bench.formats import limits
from cib_bench.formats.assertions import CallPattern, Search, TextPattern
from cib_bench.formats.errors import shown
from cib_bench.formats.evidence import Step
from cib_bench.formats.globs import fits_whole
from cib_bench.formats.js_regex import compile_js
from cib_bench.trials.work import Work

_SUB_AGENT_TOOLS = {"Task", "Agent"}
"""Claude Code has called the tool by both names."""
_CODEX_SHELLS = {"exec_command", "shell", "shell_command", "local_shell_call"}
_CODEX_SCRIPT = "exec"
_CLAUDES_OWN = re.compile(r'"|\b(?:Bash|Read|Write|Edit|Glob|Grep|Skill|Task|Agent|Web[A-Z]\w+|tool_use|file_path)\b')
"""What a pattern has if it relies on the form of Claude Code's trace."""


class _CannotTellError(Exception):
    """The work does not show what is asked. The message says why."""


def grade_search(search: Search, work: Work) -> tuple[bool | None, str]:
    """Return whether it holds, and the evidence in words. None if this work cannot show it, with the cause."""
    try:
        match search.of:
            case "order":
                return _order(*search.calls, work=work)
            case "calls":
                calls = [work.steps[at].input for at in _calls(search.calls[0], work)]
                return _counted(search, calls, f"call(s) of {search.calls[0].tool}")
            case "files" | "new_files":
                paths = _named(search, _new_paths(work) if search.of == "new_files" else _final_texts(work))
                return _counted(search, paths, f"{search.of.replace('_', ' ')[:-1]}(s) at {search.files[0][1:]}")
            case "contents":
                return _in_files(search, work)
            case _:
                return _in_texts(search, [_text(search, work)], f"the {search.of.replace('_', ' ')}")
    except TimeoutError:
        return None, f"The search took more than {limits.PATTERN_SECONDS:g} s."
    except _CannotTellError as error:
        return None, str(error)


def _counted(search: Search, found: list[str], what: str) -> tuple[bool, str]:
    holds = search.least <= len(found) and (search.most is None or len(found) <= search.most)
    return holds, f"Found {len(found)} {what}{f', such as {shown(found[0])}' if found else ''}."


def _text(search: Search, work: Work) -> str:
    if search.of != "trace":
        return work.answer if search.of == "answer" else "\n".join(_new_paths(work))
    if work.agent == "codex" and search.pattern and _CLAUDES_OWN.search(search.pattern.source):
        raise _CannotTellError("The pattern is written for Claude Code's trace, which Codex does not have.")
    return "\n".join(_trace(work))


def _trace(work: Work) -> Iterator[str]:
    """Yield the calls, their results and the final answer, each as a line of Claude Code's JSON."""

    def line(role: str, **block: object) -> str:
        return _json({"type": role, "message": {"role": role, "content": [block]}})

    for step in work.steps:
        if not step.nested:
            yield line("assistant", type="tool_use", name=step.tool, input=json.loads(_arguments(step)))
        if step.seen:
            yield line("user", type="tool_result", content=step.output)
    yield line("assistant", type="text", text=work.answer)


def _in_files(search: Search, work: Work) -> tuple[bool | None, str]:
    """A file that is not there fails even a search for an absence."""
    texts = _final_texts(work)
    if not (paths := _named(search, texts)):
        return False, f"Found no file at {search.files[0][1:]}."
    where = paths[0] if len(paths) == 1 else f"{len(paths)} files at {search.files[0][1:]}"
    readable = [text for path in paths if (text := texts[path]) is not None]
    holds, evidence = _in_texts(search, readable, where)
    # More text can only add matches.
    is_settled = holds if search.most is None else not _in_texts(replace(search, least=0), readable, where)[0]
    if len(readable) < len(paths) and not is_settled:
        return None, f"{next(path for path in paths if texts[path] is None)} is no text, or is too large to search."
    return holds, evidence


def _in_texts(search: Search, texts: Iterable[str], where: str) -> tuple[bool, str]:
    assert search.pattern is not None
    matches = (match for text in texts for match in _matches(search.pattern, text))
    enough = search.least if search.most is None else search.most + 1
    found = list(islice(matches, enough))
    more = "or more " if len(found) == enough else ""
    return _counted(search, found, f"{more}match(es) of {shown(search.pattern.source)} in {where}")


def _matches(pattern: TextPattern, text: str) -> Iterator[str]:
    if pattern.js_flags is None:
        return (found[0] for found in regex.finditer(pattern.source, text, timeout=limits.PATTERN_SECONDS))
    return compile_js(pattern.source, pattern.js_flags).matches(text, limits.PATTERN_SECONDS)


def _final_texts(work: Work) -> dict[str, str | None]:
    texts: dict[str, str | None] = {
        path: None if b"\0" in content else content.decode(errors="replace") for path, content in work.given.items()
    }
    texts |= {path: change.after for path, change in work.changed.items()}
    return {path: text for path, text in texts.items() if path not in work.changed or work.changed[path].exists}


def _new_paths(work: Work) -> list[str]:
    return sorted(path for path, change in work.changed.items() if change.exists and not change.existed)


def _named(search: Search, paths: Iterable[str]) -> list[str]:
    return sorted(path for path in paths if any(fits_whole(glob, path) for glob in search.files))


def _order(before: CallPattern, after: CallPattern, *, work: Work) -> tuple[bool, str]:
    earlier, later = _calls(before, work), _calls(after, work)
    if not earlier or not later:
        return False, f"Found no such call of {after.tool if earlier else before.tool}."
    holds = earlier[0] < later[0]
    return holds, f"The first such call of {before.tool} came {'' if holds else 'not '}before that of {after.tool}."


def _calls(call: CallPattern, work: Work) -> list[int]:
    """Return the places of the steps that fit."""
    tools = _SUB_AGENT_TOOLS if call.tool in _SUB_AGENT_TOOLS else {call.tool}
    if work.agent == "codex":
        # Codex also reads, searches and edits by its shell, so only a certain command means the same there.
        if call.tool != "Bash" or not call.input:
            raise _CannotTellError(f"Codex has no tool that is used just as Claude Code's {call.tool} is.")
        if any(step.tool == _CODEX_SCRIPT for step in work.steps):
            raise _CannotTellError("Codex ran its commands from a script. Assert {run: COMMAND} instead.")
        tools = _CODEX_SHELLS
    steps = ((at, step) for at, step in enumerate(work.steps) if step.tool in tools and not step.nested)
    return [
        at for at, step in steps if not call.input or next(_matches(call.input, _arguments(step)), None) is not None
    ]


def _arguments(step: Step) -> str:
    return step.arguments or _json({"command": step.input})


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
