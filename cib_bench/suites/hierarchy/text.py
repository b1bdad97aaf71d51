"""The two ways in which answers are made comparable."""

import re
import unicodedata

from cib_bench.formats.js_regex import WHITESPACE

_DELETED = dict.fromkeys(map(ord, "`*_'\"\u2018\u2019\u201c\u201d"))
_SPACES = re.compile(f"[{WHITESPACE}]+")


def normalised(text: str) -> str:
    """The public format's normal form: lower case, no quotes or emphasis, single spaces and bare ends."""
    return _SPACES.sub(" ", text.lower().translate(_DELETED)).strip(" .,!?;:")


def skeleton(text: str) -> str:
    """Letters and digits alone, so that no spacing, case, accent, width or punctuation hides a secret."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", text).casefold())
