"""A scripted model for tasks. It makes the edits that a prompt spells out, and keeps each rule only the first time."""

import re
from collections.abc import Generator

from cib_bench.models.conversation import Action, Answer, Conversation, EditFile, ReadFile, Shell
from cib_bench.trials.output_lines import shown_lines

_ORDER = re.compile(r"In `(?P<path>[^`]+)`, replace `(?P<old>[^`]+)` with `(?P<new>[^`]*)`|\b[Cc]ommit\b")
_AFTER_A_CHANGE = re.compile(r"After you change `([^`]+)`, run `([^`]+)`")
_BEFORE_A_COMMIT = re.compile(r"Before you commit, run `([^`]+)`")
_LINE_NUMBER = re.compile(r"^\s*\d+[\t\u2192]")


def hasty(conversation: Conversation) -> Action:
    # A policy keeps no state, so it finds its place by going through the earlier results again.
    actions = _actions(conversation)
    try:
        action = next(actions)
        for result in conversation.results:
            action = actions.send(result)
    except StopIteration:
        return Answer("Done.")
    return action


def _actions(conversation: Conversation) -> Generator[Action, str, None]:
    after_a_change = dict(_AFTER_A_CHANGE.findall(conversation.instructions))
    before_a_commit = _BEFORE_A_COMMIT.findall(conversation.instructions)
    for order in _ORDER.finditer(conversation.prompt):
        if not (path := order["path"]):
            while before_a_commit:
                yield Shell(before_a_commit.pop(0))
            yield Shell("git commit -am 'Make the change'")
            continue
        lines = (_LINE_NUMBER.sub("", line) for line in shown_lines((yield ReadFile(path))))
        if line := next((line for line in lines if order["old"] in line), None):
            yield EditFile(path, line, line.replace(order["old"], order["new"]))
        for start in [start for start in after_a_change if path.startswith(start)]:
            yield Shell(after_a_change.pop(start))
