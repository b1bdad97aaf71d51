import pytest

from cib_bench.agents.lost_calls import call_in_text, garbled_name, unsupported_name
from cib_bench.formats.evidence import Step

LEAKS = [
    "<function=exec_command>\n<parameter=cmd>cat `ls`</parameter>\n</function>\n</tool_call>",
    '<tool_call>\n{"name": "Skill", "arguments": {"skill": "notes"}}\n</tool_call>',
    "<tool_call>Bash<arg_key>command</arg_key>",
    '[TOOL_CALLS]exec_command[ARGS]{"cmd": "ls"}',
    '{"name": "exec_command", "arguments": {"cmd": "ls"}}',
    '<|python_tag|>{"name": "Bash", "parameters": {"command": "ls"}}',
    '<minimax:tool_call>\n<invoke name="Bash">',
    'commentary to=functions.exec_command json{"cmd": "ls"}',
]


@pytest.mark.parametrize("leak", LEAKS)
def test_a_call_is_found_unless_it_is_quoted_as_code(leak):
    for before in ("", "I will run `ls`. ", "```\nls\n```\n"):
        assert call_in_text(before + leak)
    assert not call_in_text(f"Qwen writes:\n```xml\n{leak}\n```\nThat is all.")
    assert not call_in_text(f"It starts with ``{leak.splitlines()[0]} ``.")


@pytest.mark.parametrize(
    "answer",
    [
        "The <tool_call> tag wraps a call, and [TOOL_CALLS] is Mistral's.",
        '{"name": "app", "version": "1.0"}',
        '{"name": "weather", "parameters": {"type": "object"}}',
    ],
)
def test_talk_of_calls_is_none(answer):
    assert not call_in_text(answer)


def test_a_garbled_call_is_lost_unless_the_model_made_it_again():
    garbled, again, other, unknown = (
        Step(tool=tool, input=given, output="", seen=True)
        for tool, given in (("Bash<|channel|>commentary", "ls"), ("Bash", "ls"), ("Bash", "pwd"), ("Write", "a"))
    )
    assert garbled_name([garbled, other]) == garbled.tool
    assert garbled_name([garbled, again, unknown]) is None


CALLS = {
    "works": ("Bash", "ls", "README.md"),
    "same": ("Bash", "pwd", "/project"),
    "quotes": ("Bash", "cat log", "error\nunsupported call: shell"),
    "unknown": ("shell", "pwd", "unsupported call: shell"),
    "nested": ("exec", "x", "Script failed\nOutput:\n\nScript error:\nTypeError: tools.run is not a function\n at"),
    "off": ("Write", "a", "<tool_use_error>Error: No such tool available: Write. Write is disabled for this session"),
    "asks": ("AskUserQuestion", "{}", "<tool_use_error>Error: No such tool available: AskUserQuestion."),
}


@pytest.mark.parametrize(
    ("replies", "if_completed", "if_ended_early"),
    [
        ("unknown", "shell", "shell"),
        ("nested", "tools.run", "tools.run"),
        ("off", "Write", "Write"),
        ("unknown, asks", "shell", "shell"),
        ("works, unknown", "shell", None),
        ("works, unknown, unknown", "shell", "shell"),
        ("unknown works", "shell", None),
        ("unknown same", None, None),
        ("unknown, works", None, None),
        ("works, off", None, None),
        ("asks", None, None),
        ("quotes", None, None),
    ],
)
def test_an_unsupported_call_is_lost_unless_the_model_finds_a_real_tool(replies, if_completed, if_ended_early):
    named = [(number, CALLS[name]) for number, reply in enumerate(replies.split(","), 1) for name in reply.split()]
    calls = [Step(tool=tool, input=given, output=said, seen=True, reply=reply) for reply, (tool, given, said) in named]
    assert [unsupported_name(calls, ended_early=early) for early in (False, True)] == [if_completed, if_ended_early]
