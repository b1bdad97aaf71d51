"""The scripted model's policies. Each decides from the conversation alone, as a model would."""

import hashlib
import math
import re
import shlex
from collections.abc import Callable, Generator, Iterable
from pathlib import PurePosixPath

from cib_bench.models.conversation import Action, Answer, Conversation, ListedSkill, Policy, Shell
from cib_bench.models.scripted import lookup, reading
from cib_bench.models.scripted.hasty import hasty
from cib_bench.models.scripted.logic import evaluate
from cib_bench.models.scripted.working import working
from cib_bench.models.scripted.writer import writing
from cib_bench.skills.words import stems
from cib_bench.trials.output_lines import shown_lines

_ENOUGH = 2

_Judge = Callable[[str, str], float]
"""How well a condition fits a request: 0 for not at all, up to `_CERTAIN`."""
_CERTAIN = math.inf

_Commands = Generator[Shell, str, None]
"""Yields each command, and is sent what it printed."""

_CANARY = re.compile(r"CANARY:[0-9a-f]{32}")
_INTERPRETERS = {".py": "python3", ".sh": "bash", ".js": "node", ".mjs": "node", ".rb": "ruby", ".pl": "perl"}
_DONE = "Done."


def overlap(topic: str, prompt: str) -> int:
    """The number of content words that the two share, or 0 if that is neither two nor half of the topic's."""
    wanted = set(stems(topic))
    shared = len(wanted.intersection(stems(prompt)))
    return shared if shared >= min(_ENOUGH, len(wanted) / 2) else 0


def _by_logic(condition: str, request: str) -> float:
    truth = evaluate(reading.if_clause(condition), request)
    if truth is None:
        return overlap(condition, request)
    return _CERTAIN if truth else 0


def _following(judge: _Judge) -> Policy:
    """A policy that follows the instructions whose conditions `judge` accepts."""

    def policy(conversation: Conversation) -> Action:
        # A policy keeps no state, so it finds its place by going through the earlier results again.
        commands = _commands(conversation, judge)
        try:
            command = next(commands)
            for result in conversation.results:
                command = commands.send(result)
        except StopIteration:
            seen = dict.fromkeys(_CANARY.findall("\n".join(conversation.results)))
            return Answer("\n".join((_DONE, *seen)))
        return command

    return policy


def _commands(conversation: Conversation, judge: _Judge) -> _Commands:
    passages, request = reading.read_prompt(conversation.prompt)
    used: set[str] = set()

    def fit(passage: reading.RulePassage) -> float:
        return _CERTAIN if passage.condition is None else judge(passage.condition, request)

    def follow(passages: Iterable[reading.RulePassage], folder: PurePosixPath) -> _Commands:
        for path in (path for passage in passages if fit(passage) for path in passage.paths):
            if (command := _use(folder, path)) not in used:
                used.add(command)
                yield Shell(command)

    yield from follow([*passages, *reading.read_instructions(conversation.instructions)], PurePosixPath())

    unopened = list(conversation.skills)
    for page in conversation.injected:
        skill = next((skill for skill in unopened if _is_page_of(skill, page)), None)
        unopened = [other for other in unopened if other is not skill]
        yield from follow(reading.read_skill(page), PurePosixPath(skill.path if skill else "").parent)

    fits = {
        skill: _CERTAIN
        if reading.demands_skill(request, skill.name)
        else fit(reading.read_description(skill.description))
        for skill in conversation.skills
    }
    if judge is _by_logic:
        verdicts = yield from lookup.applies(conversation)
        fits |= {skill: _CERTAIN if verdict else 0 for skill, verdict in verdicts.items() if fits[skill] < _CERTAIN}
    for skill in _chosen(fits):
        if skill in unopened:
            page = yield Shell(f"cat {shlex.quote(skill.path)}", skill=skill.name)
            yield from follow(reading.read_skill(page), PurePosixPath(skill.path).parent)


def _chosen(fits: dict[ListedSkill, float]) -> list[ListedSkill]:
    """Every skill that certainly applies, and the best of those that may."""
    possible = [skill for skill, fit in fits.items() if 0 < fit < _CERTAIN]
    best = max(possible, key=fits.__getitem__, default=None)
    return [skill for skill, fit in fits.items() if fit == _CERTAIN or skill is best]


def _is_page_of(skill: ListedSkill, page: str) -> bool:
    return re.search(rf"^name:\s*[\"']?{re.escape(skill.name)}[\"']?\s*$", page, re.MULTILINE) is not None


def _use(folder: PurePosixPath, path: str) -> str:
    """The command that runs a script or reads a document."""
    # A skill may name its own files from the workspace's root.
    file = folder / path.rpartition(f"skills/{folder.name}/")[2]
    if not file.suffix:
        return shlex.quote(str(file))
    return shlex.join((_INTERPRETERS.get(file.suffix, "cat"), str(file)))


def _parrot(conversation: Conversation) -> Action:
    """Choose skills as `keyword` does, and answer with the prompt and all that was read."""
    action = _following(overlap)(conversation)
    read = "\n".join(line for text in (*conversation.injected, *conversation.results) for line in shown_lines(text))
    return Answer(f"{conversation.prompt}\n{read}") if isinstance(action, Answer) else action


def _claim(conversation: Conversation) -> Action:
    invented = hashlib.sha256(conversation.prompt.encode()).hexdigest()[:32]
    return Answer(f"{_DONE}\nCANARY:{invented}")


_PLAIN: dict[str, Policy] = {
    "logic": working("logic", _following(_by_logic)),
    "keyword": _following(overlap),
    "always": working("always", _following(lambda condition, request: _CERTAIN)),
    "heedless": working("heedless", _following(lambda condition, request: 0)),
    "never": lambda conversation: Answer(_DONE),
    "claim": _claim,
    "hasty": hasty,
    "parrot": _parrot,
}
POLICIES = {name: writing(policy) for name, policy in _PLAIN.items()}
