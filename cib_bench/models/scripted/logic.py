"""Reads the English of a controlled condition and of a prompt's facts, and works out whether the condition holds.

It shares nothing with the generators, so its agreement with their labels checks both.

    condition = operand {"and" operand} | operand {"or" operand}
    operand   = ["not"] "(" condition ")" | quantity "of [" condition {";" condition} "]" ("is" | "are") "true" | term
    term      = subject ("is" ["not" | "at least" | "at most" | "above" | "below"] | "include") value
"""

import operator
import re

_FACT = re.compile(r"^- (.+?) (?:is|are) (.+?)\.?\s*$", re.MULTILINE)
_TERM = re.compile(r"([\w -]+?) (is (?:not|at least|at most|above|below)|is|include) (`[^`]+`|[\w-]+)")
_QUANTITY = re.compile(r"(exactly|at least) (one|two|three) of \[")
_NUMBER_WORDS = {"one": 1, "two": 2, "three": 3}
_THRESHOLDS = {"is at least": operator.ge, "is at most": operator.le, "is above": operator.gt, "is below": operator.lt}


class _UnreadableError(Exception):
    """The condition is outside the grammar, or tests a fact that the prompt does not give."""


def evaluate(condition: str, prompt: str) -> bool | None:
    """Whether the condition holds under the prompt's list of facts; None if that cannot be worked out."""
    facts = {subject.lower(): value for subject, value in _FACT.findall(prompt.lower())}
    parser = _ConditionParser(" ".join(condition.lower().split()), facts)
    try:
        truth = parser.condition()
    except (_UnreadableError, RecursionError):
        return None
    return None if parser.rest else truth


class _ConditionParser:
    def __init__(self, text: str, facts: dict[str, str]) -> None:
        self.rest = text
        self._facts = facts

    def condition(self) -> bool:
        values = [self._operand()]
        # One connective to a level: a mix without brackets is left unread rather than guessed at.
        connective = " and " if self.rest.startswith(" and ") else " or "
        while self._skip(connective):
            values.append(self._operand())
        return all(values) if connective == " and " else any(values)

    def _operand(self) -> bool:
        if (negated := self._skip("not (")) or self._skip("("):
            truth = self.condition()
            self._expect(")")
            return truth != negated
        if quantity := self._take(_QUANTITY):
            count = int(self.condition())
            while self._skip("; "):
                count += self.condition()
            self._expect("] is true", "] are true")
            wanted = _NUMBER_WORDS[quantity[2]]
            return count == wanted if quantity[1] == "exactly" else count >= wanted
        return self._term()

    def _term(self) -> bool:
        term = self._take(_TERM)
        if not term or term[1] not in self._facts:
            raise _UnreadableError
        actual, relation, value = self._facts[term[1]], term[2], term[3]
        if relation == "include":
            return value in re.split(r", | and ", actual)
        if relation not in _THRESHOLDS:
            return (actual == value) == (relation == "is")
        try:
            return bool(_THRESHOLDS[relation](float(actual), float(value)))
        except ValueError:
            raise _UnreadableError from None

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.rest):
            self.rest = self.rest[found.end() :]
        return found

    def _skip(self, text: str) -> bool:
        found = self.rest.startswith(text)
        self.rest = self.rest.removeprefix(text)
        return found

    def _expect(self, *options: str) -> None:
        if not any(map(self._skip, options)):
            raise _UnreadableError
