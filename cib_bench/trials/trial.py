"""An agent's trial as the runner has it: a row of version 1, or one of version 2 with the workspace that it names."""

from typing import NamedTuple

from cib_bench.formats.design import DesignFile, DesignRow, Expectation, WatchRow
from cib_bench.formats.errors import InputError
from cib_bench.formats.workspace import Watch, Workspace, read_workspace


class WatchTrial(NamedTuple):
    row: WatchRow
    workspace: Workspace
    archive: bytes = b""
    """Empty where the trial is only scored."""

    @property
    def id(self) -> str:
        return self.row.id

    @property
    def order(self) -> int:
        return self.row.order

    @property
    def turns(self) -> tuple[str, ...]:
        return self.row.turns

    @property
    def expect(self) -> Expectation:
        return self.row.expect

    @property
    def subjects(self) -> list[Watch]:
        """The watches that the row is about: those that it expects, or else those that it names as to be avoided."""
        names = self.row.expected or self.row.avoided or ()
        return [watch for watch in self.workspace.watches if watch.name in names]

    def attachment_names(self) -> tuple[str, str]:
        return f"{self.row.workspace}.json", f"{self.workspace.archive}.zip"


AgentTrial = DesignRow | WatchTrial


def row_of(trial: AgentTrial) -> DesignRow | WatchRow:
    return trial.row if isinstance(trial, WatchTrial) else trial


class Workspaces:
    """Reads each of a design's workspaces once."""

    def __init__(self, design: DesignFile, *, archives: bool) -> None:
        self._design, self._archives = design, archives
        self._read: dict[str, tuple[Workspace, bytes]] = {}

    def trial(self, row: WatchRow) -> WatchTrial:
        if row.workspace not in self._read:
            workspace = read_workspace(self._design, row.workspace)
            archive = self._design.attachment(f"{workspace.archive}.zip") if self._archives else b""
            self._read[row.workspace] = workspace, archive
        trial = WatchTrial(row, *self._read[row.workspace])
        known = {watch.name for watch in trial.workspace.watches}
        if unknown := {*row.expected, *row.allowed, *(row.avoided or ())} - known:
            raise InputError(f"its workspace has no watch {min(unknown)!r}", str(self._design.path), id=row.id)
        return trial
