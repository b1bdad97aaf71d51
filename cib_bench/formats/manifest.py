"""`checksums.json`: a release's version, and the size and digest of each of its files."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from cib_bench.formats.fields import Count, Hex256, whole

VERSION_PATTERN = whole(r"(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)")

# A manifest may come from anyone's repository, so no path in it can leave the release's folder.
ReleasePath = Annotated[str, Meta(pattern=whole(r"(\.?[A-Za-z0-9][A-Za-z0-9._@-]*)(/[A-Za-z0-9][A-Za-z0-9._@-]*)*"))]


class Checksum(Struct, frozen=True, kw_only=True):
    rows: Count | None
    """Null for a file that is not JSON Lines."""
    bytes: Count
    sha256: Hex256


class Manifest(Struct, frozen=True, kw_only=True):
    format: Literal["cib-release/1"]
    version: Annotated[str, Meta(pattern=VERSION_PATTERN)]
    files: dict[ReleasePath, Checksum]
    """By path from the release's root."""
