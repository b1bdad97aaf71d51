"""Word overlap: the baseline's whole understanding of language."""

import re

_WORD = re.compile(r"[^\W_]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s)$")
_COMMON_TEXT = """
    a about after all also an and any anything are as ask asked asks at be been before but by can could do does each
    for from has have help how i if in into is it its just like me mention mentions must my need needs of on one only
    or our please read request requests run s should skill so some something such t task tasks than that the their
    them then there these they this those to up us use used user users using want wants was we were what when
    whenever where which while who will with would you your
"""
_COMMON = frozenset(_COMMON_TEXT.split())
_ENOUGH = 2


def overlap(topic: str, prompt: str) -> int:
    """The number of content words that the two share, or 0 if that is neither two nor half of the topic's."""
    wanted = _stems(topic)
    shared = len(wanted & _stems(prompt))
    return shared if shared >= min(_ENOUGH, len(wanted) / 2) else 0


def _stems(text: str) -> set[str]:
    return {_ENDING.sub("", word) for word in _WORD.findall(text.casefold()) if word not in _COMMON}
