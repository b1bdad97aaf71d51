"""Field types that several records share."""

from typing import Annotated

import msgspec
from msgspec import Meta


def whole(pattern: str) -> str:
    """Anchor a pattern alike in Python and in JSON Schema. In Python, `$` alone lets a final newline pass."""
    return rf"^{pattern}$(?!\n)"


Name = Annotated[str, Meta(pattern=whole("[A-Za-z0-9][A-Za-z0-9._-]*"), max_length=128)]
"""Safe as a file name."""

Hex256 = Annotated[str, Meta(pattern=r"^[0-9a-f]{64}$", max_length=64)]
Count = Annotated[int, Meta(ge=0, le=2**53)]
Seconds = Annotated[float, Meta(ge=0)]


def is_name(text: str) -> bool:
    try:
        msgspec.convert(text, Name)
    except msgspec.ValidationError:
        return False
    return True
