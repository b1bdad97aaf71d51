"""Whether two names mean the same model. Providers add prefixes and dates, and some reorder a name's parts."""

import re
from typing import NamedTuple

_PREFIX = re.compile(r"^(.*/|([a-z]+\.)+(?=claude))")
_SNAPSHOT = re.compile(r"(-(\d{4}-?\d\d-?\d\d|latest|v\d+(:\d+)?)|@\d{8}|:latest|\[\w+\])+$")
_FAMILIES = ("opus", "sonnet", "haiku")


class _Claude(NamedTuple):
    """Each part is empty if the name does not give it."""

    family: str
    version: str


def same_model(asked: str, served: str) -> bool:
    """Whether the names differ only as those of one model do. An alias such as `sonnet` fits any version."""
    if _bare(asked) == _bare(served):
        return True
    first, second = _claude(asked), _claude(served)
    return bool(first.family) and first.family == second.family and not different_claudes(asked, served)


def different_claudes(asked: str, served: str) -> bool:
    """Whether both names are a Claude's, and state another family or version."""
    return any(one and other and one != other for one, other in zip(_claude(asked), _claude(served), strict=True))


def _bare(name: str) -> str:
    return _SNAPSHOT.sub("", _PREFIX.sub("", name.strip().casefold())).replace(".", "-")


def _claude(name: str) -> _Claude:
    bare = _bare(name)
    words = re.split(r"[^a-z0-9]+", bare if bare in _FAMILIES else bare.partition("claude")[2])
    digits = "".join(word for word in words if word.isdecimal() and len(word) <= 2)
    return _Claude(next((word for word in words if word in _FAMILIES), ""), digits[:2].rstrip("0"))
