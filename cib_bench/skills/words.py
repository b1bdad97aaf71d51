"""Which texts are about the same thing, as far as their words show."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping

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
        counts = {name: Counter(stems(text)) for name, text in documents.items()}
        mean_length = max(1, sum(each.total() for each in counts.values())) / max(1, len(documents))
        holding = Counter(word for each in counts.values() for word in each)
        self._names = list(documents)
        self._scores: dict[str, list[tuple[int, float]]] = {word: [] for word in holding}
        """What a word adds for each document that holds it."""
        for number, each in enumerate(counts.values()):
            damping = _K1 * (1 - _B + _B * each.total() / mean_length)
            for word, count in each.items():
                idf = math.log(1 + (len(documents) - holding[word] + 0.5) / (holding[word] + 0.5))
                self._scores[word].append((number, idf * count * (_K1 + 1) / (count + damping)))

    def ranking(self, query: str) -> list[tuple[float, str]]:
        """Each document's score and name, the best first."""
        totals = [0.0] * len(self._names)
        for word in sorted(set(stems(query))):
            for number, score in self._scores.get(word, ()):
                totals[number] += score
        return sorted(zip(totals, self._names, strict=True), reverse=True)

    def sharing_rare_words(self, query: str, most: int) -> list[str]:
        """Rank by the words that at most `most` documents hold, so that the work does not grow with their number."""
        totals = defaultdict[int, float](float)
        for word in sorted(set(stems(query))):
            if len(scores := self._scores.get(word, ())) <= most:
                for number, score in scores:
                    totals[number] += score
        return [name for _, name in sorted(((total, self._names[n]) for n, total in totals.items()), reverse=True)]

    def nearest(self, query: str, count: int, but: str | None = None) -> list[str]:
        """The best of the documents that share a word with the query."""
        return [name for score, name in self.ranking(query) if score and name != but][:count]
