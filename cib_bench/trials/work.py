"""What an agent did in a task, for assertions to be graded on."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cib_bench.formats.activity import Activity
from cib_bench.formats.evidence import Step


class FileChange(NamedTuple):
    """A text is None where there is no file, or where the file is no text or is too large."""

    existed: bool
    exists: bool
    before: str | None
    after: str | None
    content: bytes | None = None
    """The file as it is at the end, if `after` does not give that back."""
    is_ignored: bool = False


class Work(NamedTuple):
    agent: str
    """`codex` or `claude-code`."""
    answer: str
    steps: Sequence[Step]
    """With their texts whole."""
    changed: Mapping[str, FileChange]
    """The files that differ at the end, by their paths from the folder that the agent started in."""
    given: Mapping[str, bytes]
    """Those that it was given and that a search names, by such paths."""
    opened: Sequence[str] = ()
    """The names of the skills that fired."""


def net_changes(activity: Activity) -> dict[str, FileChange]:
    """Return the files that differ at the end, by their paths in the workspace. Those that git ignores come last."""
    first = {change.path: change.before for change in reversed(activity.changes)}
    last = dict(sorted({change.path: change.after for change in activity.changes}.items())) | activity.ignored
    texts, binaries = activity.texts, activity.binaries
    ends = ((path, first.get(path, ""), after) for path, after in last.items())
    return {
        path: FileChange(
            bool(before),
            bool(after),
            texts.get(before),
            texts.get(after),
            binaries.get(after),
            path in activity.ignored,
        )
        for path, before, after in ends
        if after != before
    }
