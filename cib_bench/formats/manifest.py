"""`checksums.json`: a release's version, and the size and digest of each of its files."""

from typing import Literal

from msgspec import Struct

from cib_bench.formats.fields import Count, Hex256


class Checksum(Struct, frozen=True, kw_only=True):
    rows: Count | None
    """Null for a file that is not JSON Lines."""
    bytes: Count
    sha256: Hex256


class Manifest(Struct, frozen=True, kw_only=True):
    format: Literal["cib-release/1"]
    version: str
    files: dict[str, Checksum]
    """By path from the release's root."""
