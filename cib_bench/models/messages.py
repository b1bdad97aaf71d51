"""The Messages protocol, as Claude Code speaks it: a request becomes a conversation, and an action a reply."""

import re
import secrets
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any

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

NO_EFFORT = "none"
"""For a model that takes no reasoning effort."""

SKILL_BODY = re.compile(r"Base directory for this skill: (?P<folder>[^\n]*)\n\n(?P<body>.*)", re.DOTALL)

_ENTRY = re.compile(r"^- (.+?)(?: \(.+?\))?(?:: |$)", re.MULTILINE)

_COMMAND = re.compile(
    r"<command-message>.*?</command-message>\n<command-name>(.*?)</command-name>(?:\n<command-args>(.*)</command-args>)?",
    re.DOTALL,
)
_SUMMARY = "This session is being continued from a previous conversation"
_SUMMARY_REQUEST = "CRITICAL: Respond with TEXT ONLY."
_FORK = "<fork-boilerplate>"
_NOTES = ("<system-reminder>", "<local-command-", "<command-name>/compact<", _SUMMARY, _SUMMARY_REQUEST)
_WORKSPACE = re.compile(r"Primary working directory: (.+)")
_INSTRUCTIONS = re.compile(r"^Contents of /.*?(?=\n</system-reminder>)", re.DOTALL | re.MULTILINE)
_LISTING = re.compile(
    r"available for use with the Skill tool:\n\n(.*?)(?:\n</system-reminder>|\n\n(?!- )|\Z)", re.DOTALL
)

# Claude Code ends a command that it stops waiting for, so the command needs time to start.
_LEAST_WAIT_MS = 3_000


def blocks(content: str | list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A message's content is either one string or a list of blocks."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def text_of(content: str | list[dict[str, Any]]) -> str:
    return "\n".join(block["text"] for block in blocks(content) if block["type"] == "text")


def entries(listing: str) -> Iterator[tuple[str, str]]:
    """Each listed skill's folder, by which it is called, and its description, which may run over several lines."""
    found = list(_ENTRY.finditer(listing))
    for entry, end in zip(found, [*(later.start() for later in found[1:]), len(listing)], strict=False):
        yield entry[1], listing[entry.end() : end].strip()


def listed_skills(delivered: Iterable[str]) -> list[ListedSkill]:
    return list(_skills(list(delivered), {}))


def read_request(request: dict[str, Any]) -> Conversation:
    prompts: list[str] = []
    context = [text_of(request.get("system", ""))]
    injected: list[str] = []
    results: list[str] = []
    opened, folders = "", {}
    for message in request["messages"]:
        # Any other text beside a prompt or a tool's result is Claude Code's own, such as a command's body.
        may_prompt = all(block["type"] != "tool_result" for block in blocks(message["content"]))
        for block in blocks(message["content"]):
            text = block.get("text", "")
            if message["role"] == "assistant":
                opened = str(block.get("input", {}).get("skill", opened))
            elif block["type"] == "tool_result":
                results.append(text_of(block.get("content", "")))
            elif message["role"] == "system" or text.startswith(_NOTES):
                context.append(text)
            elif not (skill := SKILL_BODY.match(text)):
                if may_prompt or text.startswith(_FORK):
                    prompts.append(_as_typed(text))
                    injected, results, may_prompt = [], [], False
            elif results:
                results[-1], folders[opened] = skill["body"], skill["folder"]
            else:
                injected.append(f"---\nname: {PurePosixPath(skill['folder']).name}\n---\n{skill['body']}")
    instructions = "\n\n".join(found for text in context for found in _INSTRUCTIONS.findall(text))
    effort = request.get("output_config", {}).get("effort", NO_EFFORT)
    tools = tuple(tool["name"] for tool in request.get("tools", ()))
    skills = tuple(_skills(context, folders))
    *earlier, prompt = prompts or [""]
    return Conversation(
        prompt,
        instructions,
        skills,
        tuple(injected),
        tuple(results),
        effort,
        tools,
        tuple(earlier),
        tuple(context),
        is_sub_agent="cc_is_subagent=true" in context[0],
        wants_summary=any(text.startswith(_SUMMARY_REQUEST) for text in context),
        is_compacted=any(text.startswith(_SUMMARY) for text in context),
    )


def reply(request: dict[str, Any], action: ModelReply) -> list[dict[str, Any]]:
    """The server-sent events of one reply."""
    content, stop_reason = _content(action)
    read, written = rough_tokens(request["messages"]), rough_tokens(content)
    message = {"id": f"msg_{secrets.token_hex(8)}", "type": "message", "role": "assistant", "model": request["model"]}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": {"input_tokens": read}}},
        *({**event, "index": index} for index, block in enumerate(content) for event in _streamed(block)),
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": written}},
        {"type": "message_stop"},
    ]


def _content(action: ModelReply) -> tuple[list[dict[str, Any]], str]:
    """A reply's blocks, and its stop reason."""
    match action:
        case Shell():
            return [_call(action)], "tool_use"
        case SeveralCalls(shells):
            return list(map(_call, shells)), "tool_use"
        case SeveralCommands():
            return [_call(action.as_one())], "tool_use"
        case ReadFile(path):
            return [tool_use("Read", file_path=path)], "tool_use"
        case WriteFile(path, text):
            return [tool_use("Write", file_path=path, content=text)], "tool_use"
        case EditFile(path, old, new):
            return [tool_use("Edit", file_path=path, old_string=old, new_string=new)], "tool_use"
        case Delegate(prompt, agent):
            kind = agent or "general-purpose"
            return [tool_use("Agent", description="Do a part", prompt=prompt, subagent_type=kind)], "tool_use"
        case Answer(text):
            return [{"type": "text", "text": text}], "end_turn"
        case Refusal(text):
            return [{"type": "text", "text": text}], "refusal"
        case Verbatim(items):
            return list(items), "tool_use" if any(item["type"] == "tool_use" for item in items) else "end_turn"
        case Unfinished(reason):
            return [], "refusal" if reason == "content_filter" else "max_tokens"


def tool_use(name: str, **arguments: object) -> dict[str, Any]:
    return {"type": "tool_use", "id": f"toolu_{secrets.token_hex(8)}", "name": name, "input": arguments}


def _as_typed(prompt: str) -> str:
    """A prompt that starts with `/name` reaches the model in tags, and a fork's follows its standing orders."""
    if prompt.startswith(_FORK):
        return prompt.rpartition("Your directive: ")[2]
    command = _COMMAND.fullmatch(prompt)
    return " ".join(filter(None, command.groups())) if command else prompt


def _skills(context: list[str], folders: dict[str, str]) -> Iterator[ListedSkill]:
    """The listing has no paths, so until a skill is opened it is where a project's skill of that name would be."""
    workspace = found[1] if (found := _WORKSPACE.search("\n".join(context))) else ""
    for listing in (listing for text in context for listing in _LISTING.findall(text)):
        for name, description in entries(listing):
            folder = folders.get(name, f"{workspace}/.claude/skills/{name}")
            # Claude Code escapes these two, and leaves `&` as it is.
            yield ListedSkill(name, description.replace("&lt;", "<").replace("&gt;", ">"), f"{folder}/SKILL.md")


def _call(shell: Shell) -> dict[str, Any]:
    if shell.skill:
        return tool_use("Skill", skill=shell.skill)
    return tool_use("Bash", command=shell.in_its_folder(), timeout=max(shell.wait_ms, _LEAST_WAIT_MS))


def _streamed(block: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if block["type"] == "text":
        yield {"type": "content_block_start", "content_block": {**block, "text": ""}}
        yield {"type": "content_block_delta", "delta": {"type": "text_delta", "text": block["text"]}}
    elif block["type"] == "tool_use":
        arguments = orjson.dumps(block["input"]).decode()
        yield {"type": "content_block_start", "content_block": {**block, "input": {}}}
        yield {"type": "content_block_delta", "delta": {"type": "input_json_delta", "partial_json": arguments}}
    else:
        yield {"type": "content_block_start", "content_block": block}
    yield {"type": "content_block_stop"}
