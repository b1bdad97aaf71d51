"""The ways in which answers are made comparable."""

import re
import unicodedata

from cib_bench.formats.js_regex import WHITESPACE

_DELETED = dict.fromkeys(map(ord, "`*_'\"\u2018\u2019\u201c\u201d"))
_SPACES = re.compile(f"[{WHITESPACE}]+")
_WORD_SIGNS = re.compile("[\u321d\u321e\u3300-\u3357\u33ae\u33af\ufdfa\ufdfb]")
"""One character that decomposes into up to 18, and would multiply a long answer's size."""
_PIECE_CHARS = 65_536


def normalised(text: str) -> str:
    """The public format's normal form: lower case, no quotes or emphasis, single spaces and bare ends."""
    return _SPACES.sub(" ", text.lower().translate(_DELETED)).strip(" .,!?;:")


def skeleton(text: str) -> str:
    """Letters and digits alone, so that no spacing, case, accent, width or punctuation hides a secret."""
    pieces = (text[start : start + _PIECE_CHARS] for start in range(0, len(text), _PIECE_CHARS))
    return "".join(re.sub(r"[\W_]+", "", folded(piece)) for piece in pieces)


def folded(text: str) -> str:
    """In lower case and ordinary width, with accents set apart from their letters."""
    return unicodedata.normalize("NFKD", _WORD_SIGNS.sub(" ", text)).casefold()
