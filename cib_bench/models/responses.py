"""The Responses protocol, as Codex speaks it: a request becomes a conversation, and an action a reply."""

import re
import secrets
import shlex
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import msgspec
import orjson

from cib_bench.models.conversation import (
    Answer,
    Conversation,
    Delegate,
    EditFile,
    ListedSkill,
    ModelReply,
    ReadFile,
    Refusal,
    SeveralCalls,
    SeveralCommands,
    Shell,
    Unfinished,
    Verbatim,
    WriteFile,
)
from cib_bench.models.token_counts import rough_tokens

_AGENTS_MD = re.compile(r"# AGENTS\.md instructions.*?<INSTRUCTIONS>\n(.*)\n</INSTRUCTIONS>", re.DOTALL)
_INJECTED = re.compile(r"<skill>\n.*?</path>\n(.*)\n</skill>", re.DOTALL)
_STARTED = re.compile(r'\{"(agent_id|task_name)":"(.+?)"')
_SUMMARY = "Another language model started to solve this problem"
_NOTES = ("<environment_context>", "<subagent_notification>", _SUMMARY)
_LISTING = "<skills_instructions>"
_SKILL_ROOT = re.compile(r"^- `(\w+)` = `(.*)`$", re.MULTILINE)
_SKILL = re.compile(r"^- (.+?)(?::(?= )| (?=\(file: )) ?(.*\S|) *\(file: ([^\n]*SKILL\.md)\)$", re.MULTILINE)


def read_request(request: dict[str, Any]) -> Conversation:
    instructions = ""
    prompts: list[str] = []
    skills: list[ListedSkill] = []
    injected: list[str] = []
    results: list[str] = []
    about = orjson.loads(request.get("client_metadata", {}).get("x-codex-turn-metadata", "{}"))
    for item in request["input"]:
        if item.get("type", "").endswith("call_output") and item.get("call_id") and not _started(item):
            output = "".join(texts(item["output"]))
            results.append(output if item["call_id"].endswith("_agent") else output.partition("Output:\n")[2])
        elif item.get("type") == "agent_message":
            heading, _, payload = "".join(map(_message_text, item["content"])).partition("Payload:\n")
            if "NEW_TASK" in heading:
                prompts.append(payload)
                injected, results = [], []
            elif results:
                results[-1] += payload
        for text in texts(item.get("content") or []):
            if text.startswith(_LISTING):
                skills = listed_skills([text])
            elif item.get("role") != "user" or text.startswith(_NOTES):
                continue
            elif match := _AGENTS_MD.match(text):
                instructions = match[1]
            elif match := _INJECTED.match(text):
                injected.append(match[1])
            else:
                prompts.append(text)
                injected, results = [], []
    *earlier, prompt = prompts or [""]
    return Conversation(
        prompt,
        instructions,
        tuple(skills),
        tuple(injected),
        tuple(results),
        tools=_tools(request),
        earlier=tuple(earlier),
        is_sub_agent=about.get("thread_source") == "subagent",
        wants_summary=about.get("request_kind") == "compaction",
        is_compacted=bool(about.get("window_number")),
    )


def _message_text(part: dict[str, Any]) -> str:
    """Return a part of a message between agents. Only OpenAI's server would have encrypted it."""
    return str(part.get("text") or part.get("encrypted_content", ""))


def reply(request: dict[str, Any], action: ModelReply) -> list[dict[str, Any]]:
    """The server-sent events of one reply."""
    items = _items(request, action)
    read, written = rough_tokens(request["input"]), rough_tokens(items)
    usage = {"input_tokens": read, "output_tokens": written, "total_tokens": read + written}
    response = {"id": f"resp_{secrets.token_hex(8)}", "usage": usage}
    last = {"type": "response.completed", "response": response}
    if isinstance(action, Unfinished):
        last = {
            "type": "response.incomplete",
            "response": {**response, "incomplete_details": {"reason": action.reason}},
        }
    return [*({"type": "response.output_item.done", "item": item} for item in items), last]


def _items(request: dict[str, Any], action: ModelReply) -> list[dict[str, Any]]:
    match action:
        case Shell():
            return [_call(request, action)]
        case SeveralCalls(shells):
            return [_call(request, shell) for shell in shells]
        case SeveralCommands() if _has_shell_tool(request):
            return [_call(request, action.as_one())]
        case SeveralCommands(shells):
            lines = [f"text({_awaited(shell)});" if shell.shown else f"{_awaited(shell)};" for shell in shells]
            return [_javascript_call("\n".join(lines), sum(shell.wait_ms for shell in shells))]
        case ReadFile(path):
            return [_call(request, Shell(f"cat {shlex.quote(path)}"))]
        case WriteFile(path, text):
            return [_patch(request, f"*** Add File: {path}\n{_marked('+', text)}")]
        case EditFile(path, old, new):
            return [_patch(request, f"*** Update File: {path}\n@@\n{_marked('-', old)}{_marked('+', new)}")]
        case Delegate(prompt):
            return [_spawn(request, prompt)]
        case Answer(text) if request["input"][-1].get("type") == "compaction_trigger":  # As OpenAI's server is asked.
            return [{"type": "compaction", "encrypted_content": text}]
        case Answer(text):
            return [message(text)]
        case Refusal(text):
            return [{**message(""), "content": [{"type": "refusal", "refusal": text}]}]
        case Verbatim(items):
            return list(items)
        case Unfinished():
            return []


def listed_skills(delivered: Iterable[str]) -> list[ListedSkill]:
    """Those in the latest list among the texts."""
    *_, listing = "", *(text for text in delivered if text.startswith(_LISTING))
    roots = dict(_SKILL_ROOT.findall(listing))
    skills = []
    for name, description, path in _SKILL.findall(listing):
        root, _, rest = path.partition("/")
        skills.append(ListedSkill(name, description, f"{roots[root]}/{rest}" if root in roots else path))
    return skills


def message(text: str) -> dict[str, Any]:
    return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}


def _has_shell_tool(request: dict[str, Any]) -> bool:
    """Whether the model may call it directly. Those that Codex knows call it from one JavaScript tool."""
    return any(tool.get("name") == "exec_command" for tool in request.get("tools") or ())


def _call(request: dict[str, Any], shell: Shell) -> dict[str, Any]:
    if _has_shell_tool(request):
        return {"type": "function_call", "call_id": _call_id(), "name": "exec_command", "arguments": _arguments(shell)}
    return _javascript_call(f"text(({_awaited(shell)}).output)" if shell.shown else _awaited(shell), shell.wait_ms)


def _patch(request: dict[str, Any], change: str) -> dict[str, Any]:
    """Return a call of `apply_patch`. A model with no such tool types it as a command, which Codex takes over."""
    patch = f"*** Begin Patch\n{change}*** End Patch"
    if _has_shell_tool(request):
        return _call(request, Shell(f"apply_patch <<'END_OF_PATCH'\n{patch}\nEND_OF_PATCH"))
    return _javascript_call(f"text(await tools.apply_patch({orjson.dumps(patch).decode()}))", 30_000)


def _marked(sign: str, text: str) -> str:
    return "".join(f"{sign}{line}\n" for line in text.splitlines())


def _spawn(request: dict[str, Any], prompt: str) -> dict[str, Any]:
    """Return the call that starts a sub-agent. Codex has two sets of tools for that, and the model decides which."""
    if "collaboration.spawn_agent" in _tools(request):
        name = f"part_{secrets.token_hex(4)}"
        return agent_call("collaboration", "spawn_agent", message=prompt, task_name=name, fork_turns="none")
    return agent_call("multi_agent_v1", "spawn_agent", message=prompt)


def pending_wait(request: dict[str, Any]) -> Verbatim | None:
    """Return the second reply of a `Delegate`, if the sub-agent has just been started."""
    acts = (item for item in reversed(request["input"]) if item.get("call_id") or item.get("role") == "assistant")
    latest = list(islice(acts, 2))
    if len(latest) < 2 or not (started := _started(latest[0])):
        return None
    targets = {"targets": [started[2]]} if started[1] == "agent_id" else {}
    return Verbatim((agent_call(latest[1]["namespace"], "wait_agent", timeout_ms=600_000, **targets),))


def _started(item: dict[str, Any]) -> re.Match[str] | None:
    """Match the item if it says that a sub-agent of the scripted model's has started."""
    is_of_spawn = str(item.get("call_id")).endswith("_spawn_agent")
    return _STARTED.match("".join(texts(item.get("output", "")))) if is_of_spawn else None


def agent_call(namespace: str, name: str, **arguments: object) -> dict[str, Any]:
    call = {"type": "function_call", "call_id": f"{_call_id()}_{name}", "namespace": namespace, "name": name}
    return {**call, "arguments": orjson.dumps(arguments).decode()}


def _javascript_call(source: str, wait_ms: int) -> dict[str, Any]:
    header = f'// @exec: {{"yield_time_ms": {wait_ms + 5000}}}\n'
    return {"type": "custom_tool_call", "call_id": _call_id(), "name": "exec", "input": header + source}


def _awaited(shell: Shell) -> str:
    return f"await tools.exec_command({_arguments(shell)})"


def _arguments(shell: Shell) -> str:
    workdir = {"workdir": shell.workdir} if shell.workdir else {}
    return orjson.dumps({"cmd": shell.command, "yield_time_ms": shell.wait_ms, **workdir}).decode()


def _call_id() -> str:
    return f"call_{secrets.token_hex(8)}"


def texts(content: str | list[dict[str, Any]]) -> Iterator[str]:
    """The texts of a Responses item, which holds either one string or a list of parts."""
    if isinstance(content, str):
        yield content
    else:
        yield from (msgspec.convert(part["text"], str) for part in content if "text" in part)


def _tools(request: dict[str, Any]) -> tuple[str, ...]:
    offered = [tool for item in (request, *request["input"]) for tool in item.get("tools") or ()]
    return tuple(name for tool in offered for name in _tool_names(tool))


def _tool_names(tool: dict[str, Any]) -> list[str]:
    """Return the names by which a tool is called: with its namespace, unless that is the usual one."""
    names = (f"{tool['name']}.{each['name']}".removeprefix("functions.") for each in tool.get("tools", ()))
    return list(names) or [tool.get("name", tool["type"])]
