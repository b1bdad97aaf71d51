"""What the commands that run trials share: their flags, the progress bar and the closing lines."""

import signal
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import fields
from typing import Any

from tqdm import tqdm

from cib_bench.cli.common import add_json, show_json, show_view, tell
from cib_bench.formats.errors import CibError
from cib_bench.formats.evidence import FAULTS, EvidenceRow
from cib_bench.formats.run_record import RunRecord
from cib_bench.report import escape
from cib_bench.report.wording import dollars, plural
from cib_bench.runner.options import (
    AGENT,
    CLOUD,
    CLUSTER,
    LIMITS,
    MODEL,
    RUN,
    Flag,
    Progress,
    RunOptions,
    flag_name,
    options_in,
)
from cib_bench.runner.run import Conclusion

_LAYOUT = "{n_fmt}/{total_fmt} trials, {elapsed} so far, about {remaining} left{postfix}"
_LOG_SECONDS = 15
_MOST_LOG_SECONDS = 300
"""A log gets a line ever less often, but often enough for a CI job not to be taken for dead."""


class ConsoleProgress(Progress):
    """On stderr: a bar with an estimate on a terminal, and a line now and then in a log."""

    lines = 0
    """How many it has written."""

    def note(self, message: str) -> None:
        self.lines += 1 + message.count("\n")
        with tqdm.external_write_mode(sys.stderr):
            tell(message)

    def begin(self, record: RunRecord, trials: int, jobs: int) -> None:
        agent = record.agent
        model = f"the scripted policy `{agent.scripted}`" if agent.scripted else agent.model
        done = f"; {record.trial_count - trials:,} already done" if trials < record.trial_count else ""
        self.note(f"Running {plural(trials, 'trial')} against {model}, {jobs} at a time{done}")
        self._endings: list[str] = []
        self._faults = 0
        self._spent: float | None = None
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
        if (cost := row.cost()) is not None:
            self._spent = (self._spent or 0) + cost
        notes = [dollars(self._spent)] if self._spent is not None else []
        postfix = ", ".join([*notes, *([f"{self._faults} not finished"] if self._faults else [])])
        if not self._bar.disable:
            self._bar.set_postfix_str(postfix, refresh=False)
            self._bar.update()
            return
        now, done = time.monotonic(), len(self._endings)
        if now - self._logged >= min(_LOG_SECONDS + self._logged - self._start, _MOST_LOG_SECONDS):
            self._logged = now
            self.note(tqdm.format_meter(done, self._total, now - self._start, bar_format=_LAYOUT, postfix=postfix))

    def end(self) -> None:
        self.lines += not self._bar.disable
        self._bar.close()


def add_options(add: Callable[..., object], *names: str) -> None:
    """Add the flags of these options, or groups of options. One that is not given is None, and yields to a config."""
    for name in names:
        for option in fields(RunOptions):
            flag: Flag | None = option.metadata["flag"]
            if not flag or name not in (option.name, flag.group):
                continue
            summary = flag.help and flag.help.format(option.default)
            if option.default is False:
                add(flag_name(option.name), action="store_true", default=None, help=summary)
            else:
                add(flag_name(option.name), metavar=flag.metavar, type=flag.type, choices=flag.choices, help=summary)


def add_run_flags(parser: ArgumentParser, *more: str) -> None:
    """`more` are further groups. What few people need comes last."""
    _add_groups(parser, RUN, LIMITS, AGENT, MODEL, *more, CLUSTER, CLOUD)


def add_setup_flags(parser: ArgumentParser) -> None:
    """The flags that say how trials would be run, for a command that runs none."""
    _add_groups(parser, LIMITS, AGENT, MODEL, CLOUD)


def _add_groups(parser: ArgumentParser, *groups: str) -> None:
    add_json(parser)
    for group in groups:
        add_options(parser.add_argument_group(group).add_argument, group)


def run_options(args: Namespace, **fallback: Any) -> RunOptions:
    """The flags that were given, over `fallback`."""
    return RunOptions(**fallback | options_in(args))


def interrupt_on_termination() -> None:
    """Make SIGTERM and a closed terminal act as Ctrl-C does, so that agents are ended and folders removed."""
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) is signal.SIG_DFL:  # Under nohup it is ignored, and stays so.
            signal.signal(number, signal.default_int_handler)


def show_conclusion(conclusion: Conclusion, args: Namespace) -> int:
    if isinstance(conclusion.error, CibError):
        tell(f"error: {conclusion.error}")
    if not args.json:
        show_view(conclusion.view)
        return conclusion.exit_code
    show_json(conclusion.summary)
    if conclusion.summary is conclusion.report:  # A report names no path.
        tell(f"The run is in {conclusion.folder}")
    return conclusion.exit_code
