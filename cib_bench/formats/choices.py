"""What to say of a word that is not one of the valid choices."""

from collections.abc import Collection
from difflib import get_close_matches

_SHOWN_CHARS = 60


def nearest(word: str, choices: Collection[str], cutoff: float = 0.6) -> str | None:
    folded = {_folded(choice): choice for choice in choices}
    close = get_close_matches(_folded(word), folded, n=1, cutoff=cutoff)
    return folded[close[0]] if close else None


def advise(word: str, choices: Collection[str]) -> str:
    """The end of a message: the nearest choice, if one is near, and then all of them."""
    if len(choices) == 1:
        return f"write {next(iter(choices))}"
    listed = ", ".join(choices)
    close = nearest(word, choices)
    return f"did you mean {close}? The choices are {listed}" if close else f"the choices are {listed}"


def shown(text: str) -> str:
    """A user's text in a message: quoted, on one line, and cut in the middle if it is long."""
    half = _SHOWN_CHARS // 2
    return repr(text if len(text) <= _SHOWN_CHARS else f"{text[:half]}...{text[-half:]}")


def _folded(word: str) -> str:
    return word[:_SHOWN_CHARS].casefold().replace("-", "_")
