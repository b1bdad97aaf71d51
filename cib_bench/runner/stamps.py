"""The present time, as records and names spell it."""

from datetime import UTC, datetime


def utc_now() -> str:
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


def stamped(name: str) -> str:
    """`name` and the time, without the colons that some file systems refuse."""
    return f"{name}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
