"""The progress of a command on a library, whose warnings may be hundreds."""

from pathlib import Path
from typing import Self

from cib_bench.check.told import with_short_paths
from cib_bench.cli.running import ConsoleProgress
from cib_bench.formats.run_record import RunRecord
from cib_bench.report.alike import in_few_lines

_MOST_WARNINGS = 7


class AuthorProgress(ConsoleProgress):
    """Warnings wait for the next other line, and are then told by cause. While trials run, none waits."""

    def __init__(self, config: Path, rest: str) -> None:
        """`rest` says where all the warnings can be read."""
        super().__init__()
        self._config, self._rest, self._told, self._is_running = config, rest, 0, False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._tell_warnings()

    def warn(self, message: str) -> None:
        if (message := with_short_paths(message, self._config)) not in self.warnings:
            self.warnings.append(message)
        if self._is_running:
            self._tell_warnings()

    def note(self, message: str) -> None:
        self._tell_warnings()
        super().note(message)

    def begin(self, record: RunRecord, trials: int, jobs: int) -> None:
        super().begin(record, trials, jobs)
        self._is_running = True

    def end(self) -> None:
        super().end()
        self._is_running = False

    def _tell_warnings(self) -> None:
        waiting, self._told = self.warnings[self._told :], len(self.warnings)
        for line in in_few_lines(waiting, _MOST_WARNINGS, self._rest):
            super().note(f"warning: {line}")
