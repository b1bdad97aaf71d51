"""Which texts are about the same thing, as far as their words show."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence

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
_K1, _B = 1.2, 0.75


def content_words(text: str) -> list[str]:
    """In lower case, without those that any request or description has."""
    return [word for word in _WORD.findall(text.casefold()) if word not in _COMMON]


def stems(text: str) -> list[str]:
    """The content words without their English endings."""
    return [_ENDING.sub("", word) for word in content_words(text)]


class Bm25:
    """Okapi BM25 (Robertson and Zaragoza 2009), with the usual constants and an IDF that is never negative."""

    def __init__(self, documents: Mapping[str, str]) -> None:
        self._counts = {name: Counter(stems(text)) for name, text in documents.items()}
        self._mean_length = max(1, sum(counts.total() for counts in self._counts.values())) / max(1, len(documents))
        holding = Counter(word for counts in self._counts.values() for word in counts)
        self._idf = {word: math.log(1 + (len(documents) - n + 0.5) / (n + 0.5)) for word, n in holding.items()}

    def ranking(self, query: str) -> list[tuple[float, str]]:
        """Each document's score and name, the best first."""
        words = sorted(set(stems(query)))
        return sorted(((self._score(words, counts), name) for name, counts in self._counts.items()), reverse=True)

    def nearest(self, query: str, count: int, but: str | None = None) -> list[str]:
        """The best of the documents that share a word with the query."""
        return [name for score, name in self.ranking(query) if score and name != but][:count]

    def _score(self, words: Sequence[str], counts: Counter[str]) -> float:
        damping = _K1 * (1 - _B + _B * counts.total() / self._mean_length)
        return sum(self._idf[w] * counts[w] * (_K1 + 1) / (counts[w] + damping) for w in words if w in counts)
