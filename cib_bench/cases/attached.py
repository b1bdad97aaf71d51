"""The files that a case brings to its workspace."""

from pathlib import Path
from typing import NamedTuple


class CaseFile(NamedTuple):
    """One file, never a folder. It has either a `source` or a `content`."""

    path: str
    """Where it goes: relative to the workspace, with `/` between its names and no `..` among them."""
    source: Path | None = None
    """A regular file inside the user's repository."""
    content: str | None = None
