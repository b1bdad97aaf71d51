"""What the commands that run trials share: their flags, the progress bar and the closing lines."""

import dataclasses
import signal
from argparse import ArgumentParser, Namespace
from typing import Any

from cib_bench.agents import BACKENDS
from cib_bench.cli import flags
from cib_bench.cli.output import Exit, show, show_json, tell
from cib_bench.pipeline import RunResult
from cib_bench.report.console import console_summary, labelled
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.options import RunOptions
from cib_bench.suites.routing.records import Report
from cib_bench.suites.single_turn.report import TaskReport


def add_run_flags(parser: ArgumentParser) -> None:
    """Every default is None, so that a flag that was not given can yield to a config."""
    defaults = RunOptions()
    add = parser.add_argument_group("the run").add_argument
    add("--output-dir", metavar="DIR", help="a new or empty folder (default: under results/)")
    add("--resume", action="store_true", default=None, help="finish the run that this command began")
    add("--run-id", metavar="NAME", help="names the run in its evidence (default: made from the time)")
    add("--scheduler", metavar="ADDRESS", help="run the trials on the workers of this Dask scheduler")
    add(
        "--retries",
        type=int,
        metavar="N",
        help=f"of a trial, after an outage or a rate limit (default: {defaults.retries})",
    )
    add_setup_flags(parser)


def add_setup_flags(parser: ArgumentParser) -> None:
    """The flags that say how trials would be run, for a command that runs none."""
    defaults = RunOptions()
    add = parser.add_argument_group("limits").add_argument
    add("--jobs", type=int, metavar="N", help=f"trials at a time (default: {defaults.jobs})")
    add("--trial-timeout-seconds", type=float, metavar="S", help=f"(default: {defaults.trial_timeout_seconds})")
    add("--study-timeout-seconds", type=float, metavar="S", help="(default: enough for every trial to time out)")
    add = parser.add_argument_group("the agent").add_argument
    add("--backend", choices=BACKENDS, help=f"(default: {defaults.backend})")
    add("--agent-bin", metavar="PATH", help="(default: the agent on PATH, else the bundled one)")
    add("--no-sandbox", action="store_true", default=None, help="run commands unconfined; the evidence records it")
    add("--cloud-config-seed", metavar="FILE", help="a copy of Codex's cloud-config cache, for every trial's home")
    add(
        "--cloud-config-min-validity-seconds",
        type=float,
        metavar="S",
        help=f"refuse a seed that expires sooner (default: {defaults.cloud_config_min_validity_seconds})",
    )
    add = parser.add_argument_group("the model").add_argument
    add("--model", metavar="NAME")
    add("--reasoning-effort", metavar="LEVEL", help=f"(default: {defaults.reasoning_effort})")
    add("--auth", metavar="FILE", help="the agent's login file (default: your own login, else its API key)")
    add("--base-url", metavar="URL", help="any compatible endpoint; needs no login")
    add("--api-key-env", metavar="NAME", help="the variable that holds the endpoint's key")
    add("--scripted", metavar="POLICY", help="no model, but a script: logic, keyword, always, never or claim")
    flags.add_json(parser)


def add_shard_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("a part of the run").add_argument
    add("--shard", metavar="I/N", help="run every Nth trial; the shards' evidence files verify together")
    add("--key-file", metavar="FILE", help="the run's key, which all its shards must share")


def given_flags(args: Namespace) -> dict[str, Any]:
    values = {field.name: getattr(args, field.name, None) for field in dataclasses.fields(RunOptions)}
    return {name: value for name, value in values.items() if value is not None}


def run_options(args: Namespace, **fallback: Any) -> RunOptions:
    """The flags that were given, over `fallback`."""
    return RunOptions(**fallback | given_flags(args))


def interrupt_on_termination() -> None:
    """Make SIGTERM and a closed terminal act as Ctrl-C does, so that agents are ended and folders removed."""
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) is signal.SIG_DFL:  # Under nohup it is ignored, and stays so.
            signal.signal(number, signal.default_int_handler)


def show_result(result: RunResult, args: Namespace) -> Exit:
    folder = RunFolder(result.folder)
    if result.report:
        return show_run(folder, result.report, args)
    record = folder.read_record()
    if args.json:
        show_json(record)
    else:
        scripted = f" (scripted: {record.agent.scripted})" if record.agent.scripted else ""
        show(
            f"Shard {record.shard} of the run {record.run_id} is done{scripted}.",
            "It is scored with the others: give all their evidence files to `cib verify`.",
            labelled("Evidence", str(folder.evidence)),
        )
    return Exit.OK


def show_run(folder: RunFolder, report: Report | TaskReport, args: Namespace) -> Exit:
    if args.json:
        show_json(report)
        tell(f"The run is in {folder.path}")
    else:
        show(
            console_summary(report),
            labelled("Evidence", str(folder.evidence)),
            labelled("Report", str(folder.report / "report.html")),
        )
    return Exit.OK if report.integrity.passed else Exit.INVALID
