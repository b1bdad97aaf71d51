"""A run's progress on stderr: a bar with an estimate on a terminal, and a line now and then in a log."""

import sys
import time

from tqdm import tqdm

from cib_bench.cli.output import tell
from cib_bench.formats.evidence import FAULTS, EvidenceRow
from cib_bench.formats.run_record import RunRecord
from cib_bench.report import escape
from cib_bench.report.wording import plural
from cib_bench.runner.options import Progress

_LAYOUT = "{n_fmt}/{total_fmt} trials, {elapsed} so far, about {remaining} left{postfix}"
_LOG_SECONDS = 15


class ConsoleProgress(Progress):
    def note(self, message: str) -> None:
        with tqdm.external_write_mode(sys.stderr):
            tell(message)

    def begin(self, record: RunRecord, trials: int, jobs: int) -> None:
        agent = record.agent
        model = f"the scripted policy `{agent.scripted}`" if agent.scripted else agent.model
        done = f"; {record.trial_count - trials:,} are already done" if trials < record.trial_count else ""
        tell(f"Running {plural(trials, 'trial')} against {model}, {jobs} at a time{done}")
        self._endings: list[str] = []
        self._faults = 0
        self._total = trials
        self._start = self._logged = time.monotonic()
        self._bar = tqdm(total=self._total, bar_format=f"{{bar:24}} {_LAYOUT}", smoothing=0, disable=None)

    def trial_ended(self, row: EvidenceRow) -> None:
        if row.ending in FAULTS:
            self._faults += 1
            if (
                row.detail and row.ending not in self._endings
            ):  # The first of each kind is told in full, since it is the clue.
                self.note(escape.terminal(f"Trial {row.id} failed ({row.ending}): {row.detail}"))
        self._endings.append(row.ending)
        faults = f"{self._faults} not finished" if self._faults else ""
        if not self._bar.disable:
            self._bar.set_postfix_str(faults, refresh=False)
            self._bar.update()
        elif (now := time.monotonic()) - self._logged >= _LOG_SECONDS:
            self._logged = now
            tell(
                tqdm.format_meter(
                    len(self._endings), self._total, now - self._start, bar_format=_LAYOUT, postfix=faults
                )
            )

    def end(self) -> None:
        self._bar.close()
