"""Field types that several records share."""

from typing import Annotated

import msgspec
from msgspec import Meta


def whole(pattern: str) -> str:
    """Anchor a pattern alike in Python and in JSON Schema. In Python, `$` alone lets a final newline pass."""
    return rf"^{pattern}$(?!\n)"


Name = Annotated[str, Meta(pattern=whole("[A-Za-z0-9][A-Za-z0-9._-]*"), max_length=128)]
"""Safe as a file name."""

Slug = Annotated[
    str,
    Meta(
        pattern=whole("[a-z0-9][a-z0-9._-]{0,63}"),
        description="Up to 64 lower-case letters, digits, dots, dashes and underscores; first a letter or a digit.",
    ),
]
"""A name that a person types."""

Text = Annotated[str, Meta(pattern=r"\S")]
Prose = Annotated[Text, Meta(extra_json_schema={"contentMediaType": "text/plain"})]
"""Text for the model. The YAML reader warns where its syntax may have changed such a text."""

Seed = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
SUITE_KINDS = "x-suite-kinds"
"""Marks a field that names a suite. A published schema lists in its place the suites of the kinds that are given."""

SuiteName = Annotated[str, Meta(extra_json_schema={SUITE_KINDS: ["agent", "chat"]})]
TaskSuiteName = Annotated[str, Meta(extra_json_schema={SUITE_KINDS: ["chat"]})]
TaskId = Annotated[str, Meta(min_length=1, max_length=256)]
"""Other benchmarks' ids are taken as they are."""

Hex256 = Annotated[str, Meta(pattern=r"^[0-9a-f]{64}$", max_length=64)]
Count = Annotated[int, Meta(ge=0, le=2**53)]
Seconds = Annotated[float, Meta(ge=0)]


def is_name(text: str) -> bool:
    try:
        msgspec.convert(text, Name)
    except msgspec.ValidationError:
        return False
    return True
