"""The private raw record of one attempt at a trial. Its evidence row can be derived from it again."""

from typing import Literal

from msgspec import Struct

from cib_bench.formats.evidence import Ending


class Transcript(Struct, frozen=True, kw_only=True):
    format: Literal["cib-transcript/1"]
    logs: dict[str, str]
    """What the agent wrote, by name: `stdout`, `stderr`, and any record of its own. Credentials are masked."""
    exit_code: int | None
    imposed: Ending | None = None
    """The ending that the runner brought about or found, whatever the logs say."""
    detail: str | None = None
    receipt: str
    local_paths: dict[str, str]
    """Folders of the machine that ran it, and the placeholder that stands for each in evidence."""
    started_at: str
    seconds: float
