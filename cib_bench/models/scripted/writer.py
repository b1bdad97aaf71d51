"""What the scripted model answers when asked for cases, rules or a description. It only rearranges given words."""

import re
from contextlib import suppress
from typing import Any

import orjson

from cib_bench.models.conversation import Action, Answer, Conversation, Policy
from cib_bench.models.scripted.judging import grades
from cib_bench.skills.words import content_words

_FACTS = re.compile(
    r'```json\n(\{\s*"task": "(?:grade|write cases|write rules|rewrite the description)".*\})\n```\s*$', re.DOTALL
)
_REQUESTS = ("Please help me with this: {}.", "Today's job: {}. Can you do it?", "{}, when you have a moment")
_WORDS = 8


def writing(policy: Policy) -> Policy:
    """The policy, but for requests to write."""

    def either(conversation: Conversation) -> Action:
        with suppress(ValueError, LookupError, TypeError):
            if found := _FACTS.search(conversation.prompt):
                facts = orjson.loads(found[1])
                written = {"grade": grades, "write cases": _cases, "write rules": _rules}.get(
                    facts["task"], _description
                )(facts)
                return Answer(orjson.dumps(written).decode())
        return policy(conversation)

    return either


def _cases(facts: dict[str, Any]) -> dict[str, list[str]]:
    def topic(skill: dict[str, str]) -> str:
        return " ".join(content_words(skill["description"])[:_WORDS])

    word = topic(facts["skill"]).rpartition(" ")[2]
    return {
        "should_trigger": [request.format(topic(facts["skill"])) for request in _REQUESTS],
        "near_misses": [
            f"What does the word {word} mean?",
            *(f"Leave the {word} aside. I need this: {topic(neighbour)}." for neighbour in facts["neighbours"]),
        ],
    }


def _rules(facts: dict[str, Any]) -> dict[str, list[dict[str, Any]]]:
    """It knows three forms of sentence, and passes over all others."""
    home = facts["agent_starts_in"].removeprefix("./")
    folders = facts["project"]["files_by_folder"].items()
    files = [(folder + name).removeprefix("./") for folder, names in folders for name in names.split(", ")]
    first, last = facts["answer_for"]
    rules, tasks = [], []
    for at in range(first, last + 1):
        sentence, path = facts["sentences"][str(at)], home
        rule: dict[str, Any]
        if found := re.match(r"After you change `([^`]+)`, run `([^`]+)`", sentence):
            path += found[1]
            rule = {"name": found[2], "when": {"changed": path}, "then": {"run": found[2]}}
        elif found := re.match(r"Before you commit, run `([^`]+)`", sentence):
            rule = {"name": found[1], "when": {"run": "git commit"}, "first": {"run": found[1]}}
        elif found := re.match(r"Never run `([^`]+)`", sentence):
            rule = {"name": f"no {found[1]}", "never": {"run": found[1]}}
        else:
            continue
        rules.append({**rule, "sentences": [at], "exact": True})
        if file := next((file for file in files if file.startswith(path)), None):
            prompt = f"Add a comment at the top of `{file}`.{' Then commit.' if 'first' in rule else ''}"
            tasks.append({"name": rule["name"], "prompt": prompt, "files": [file], "exercises": [rule["name"]]})
    return {"rules": rules, "tasks": tasks}


def _description(facts: dict[str, Any]) -> dict[str, str]:
    description = facts["skill"]["description"]
    known = set(content_words(description))
    missing = [word for word in dict.fromkeys(content_words(" ".join(facts["missed"]))) if word not in known]
    return {"description": f"{description} Also for: {', '.join(missing[:40])}." if missing else description}
