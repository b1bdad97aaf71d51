"""The one table of what case files call things. Case, spaces, dashes and underscores in a key do not count."""

import re
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import asdict

from cib_bench.formats.fields import Text
from cib_bench.formats.text import as_read


def _joined(*parts: str) -> str:
    """Each word of the first part, followed by each of the second, and so on. `_` is the empty word."""
    return " ".join(map("".join, product(*map(str.split, parts))))


_VERBS = "trigger fire activate invoke match use load route"
_NOUNS = "trigger triggers triggered activation skill_activation invocation match"
_LISTS = "_ prompts queries cases examples tests"

SYNONYMS = {
    "prompt": "prompt query q question input text message request utterance task "
    + _joined("user", "prompt query input message request"),
    "turns": "messages turns conversation",
    "history": "history " + _joined("prior previous earlier", "turns messages") + " chat_history conversation_history",
    "id": "id",
    "skill": "skill skill_name skill_id skill_path target_skill skill_under_test",
    # True or false in a case, and else the name of a list of prompts.
    "should_trigger": f"should_trigger should_fire {_joined('should must', _VERBS, _LISTS)} should trigger fire fires "
    + f"{_joined('expect expects expected', _NOUNS)} {_joined('positive', _LISTS, '_ s')} positive_triggers",
    "should_not_trigger": _joined("should_not must_not shouldnt do_not no not non", _VERBS, _LISTS)
    + f" should_not {_joined('negative near_miss near_neighbor near_neighbour hard_negative', _LISTS, '_ s')}"
    + " near_misses negative_triggers non_triggers anti_triggers not_expected "
    + _joined("avoid forbidden disallowed excluded unexpected not", "skill skills"),
    "expected": _joined("expected expect correct gold required", "skill skills")
    + " expected_skill_load expected_route route_to routes_to should_route_to belongs_to",
    "any_of": "any_of one_of expected_any acceptable acceptable_skills accepted_skills",
    # Each of these may hold true or false, a skill's name, or something else altogether.
    "vague": "expected expect ok label target",
    "kind": "type kind category class polarity",
    "skills": "skills",
    "cases": "cases evals evaluations tests test_cases prompts queries examples items rows data tasks "
    + "triggers triggering routing activation train test validation holdout eval_set trigger_evals trigger_eval "
    + _joined("trigger routing", _LISTS),
    "output": "expected_output expectations assertions expected_behavior expected_behaviors rubric criteria",
    "files": "files",
    "set_aside": "results runs history_of_runs disabled skip skipped todo archived",
}
"""By role. In the first roles the order matters: see `FIRST_CHOICES`."""

FIRST_CHOICES = ("prompt", "query", "should_trigger", "should_fire", "skill", "expected_skill", "expected", "history")
"""Of several keys with one role, the first of these is taken. Without one of them, the file is ambiguous."""

PARTS = ("input", "vars", "expected", "expect", "deterministic")
"""Keys whose own keys count as those of the case."""

LABELS = ("should_trigger", "should_not_trigger", "expected", "any_of")
"""The roles that can only speak of triggering."""

# A spreadsheet saves TRUE and FALSE in its own language. `x` is not here: it means yes to some and no to others.
_YES = """
    true yes y t 1 1.0 1,0 1.00 1,00 wahr vrai verdadero verdadeiro vero waar sant sand sann tosi prawda pravda igaz
    doğru dogru adevărat истина істина αληθές αληθες ja oui sí si sì sim tak да 是 はい
"""
_NO = """
    false no n f 0 0.0 0,0 0.00 0,00 falsch faux falso onwaar falskt falsk usann epätosi fałsz nepravda hamis
    yanl\u0131ş yanliş fals ложь хибність ψευδές ψευδες nein nee nej nei non não nie нет 否 いいえ
"""
_ANSWERS = {word.casefold(): words is _YES for words in (_YES, _NO) for word in words.split()}
_NO_SKILL = {"none", "null", "noskill", "nothing", "nil", "na", ""}


def folded(key: str) -> str:
    return re.sub(r"[\W_]", "", key).casefold()


_ROLES = {folded(key): role for role, keys in reversed(SYNONYMS.items()) for key in keys.split()}
_FIRST = [folded(key) for key in FIRST_CHOICES]


def truth_of(answer: str) -> bool | None:
    """Besides true and false, a value may be a word such as `positive` or `no-trigger`."""
    plain = _ANSWERS.get(as_read(answer).casefold())
    if plain is not None:
        return plain
    return {"should_trigger": True, "should_not_trigger": False}.get(_ROLES.get(folded(answer), ""))


def is_plain_truth(answer: str) -> bool:
    return as_read(answer).casefold() in _ANSWERS


def names_no_skill(word: str) -> bool:
    return folded(word) in _NO_SKILL


class CaseFields(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What a case file calls its keys or columns, where cib does not know them or cannot tell."""

    prompt: Text | None = None
    should_trigger: Annotated[Text | None, Meta(description="True or false, or the list of such prompts.")] = None
    should_not_trigger: Annotated[Text | None, Meta(description="The opposite, or the skills to avoid.")] = None
    skill: Annotated[Text | None, Meta(description="The skill that `should_trigger` speaks of.")] = None
    expected: Annotated[Text | None, Meta(description="The skills that should trigger, and no others.")] = None
    history: Annotated[Text | None, Meta(description="The user's earlier turns.")] = None
    id: Annotated[Text | None, Meta(description="The case's public label.")] = None
    cases: Annotated[Text | None, Meta(description="The key that the cases stand under.")] = None


class CaseKeys:
    """The table, with the keys that a config names put before it."""

    def __init__(self, fields: CaseFields | Mapping[str, str] | None = None) -> None:
        given = asdict(fields) if isinstance(fields, CaseFields) else fields or {}
        self._named = {folded(key): role for role, key in given.items() if key}
        self.are_named = bool(self._named)
        self.prompt_key: str = given.get("prompt") or "query"
        """A key that is sure to be taken for the prompt."""

    def role(self, key: str) -> str | None:
        return self._named.get(folded(key)) or _ROLES.get(folded(key))

    def candidates(self, keys: Iterable[str], role: str) -> list[str]:
        """The keys that have the best claim to the role. More than one is an ambiguity."""
        ranks = [(self._rank(key), key) for key in keys if self.role(key) == role]
        best = min((rank for rank, _ in ranks), default=0)
        return [key for rank, key in ranks if rank == best]

    def _rank(self, key: str) -> int:
        name = folded(key)
        if name in self._named:
            return -1
        return _FIRST.index(name) if name in _FIRST else len(_FIRST)
