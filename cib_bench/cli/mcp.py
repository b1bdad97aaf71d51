"""Serve the benchmark to an MCP client, over standard input and output."""

import os
import signal
from argparse import ArgumentParser, Namespace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from cib_bench.agents import BACKENDS, PROVIDERS
from cib_bench.cli import running, serving
from cib_bench.cli.output import Exit, tell
from cib_bench.formats.errors import SetupError
from cib_bench.runner.options import RunOptions


def configure(parser: ArgumentParser) -> None:
    serving.add_service_flags(parser)
    add = parser.add_argument_group("run_benchmark", "A client chooses only the tasks and the model.").add_argument
    add("--allow-paid-runs", action="store_true", help="let the client run real models, at your cost")
    add("--output-dir", default="results", metavar="DIR", help="gets a folder for each run (default: results)")
    add = parser.add_argument_group("as for `cib run`").add_argument
    add("--provider", choices=[name for name in PROVIDERS if name != "mock"], help="for the single-turn suites")
    add("--base-url", metavar="URL", help="any compatible endpoint")
    add("--api-key-env", metavar="NAME", help="the variable that holds the endpoint's key")
    add("--reasoning-effort", metavar="LEVEL")
    add("--jobs", type=int, metavar="N", help="trials at a time")
    add("--trial-timeout-seconds", type=float, metavar="S")
    add("--backend", choices=BACKENDS, help="for routing")
    add("--auth", metavar="FILE", help="the agent's login file")
    add("--agent-bin", metavar="PATH")
    add("--no-sandbox", action="store_true", default=None, help="run the agent's commands unconfined")


def run(args: Namespace) -> Exit:
    if not (find_spec("mcp") and find_spec("mcp.server.mcpserver")):
        raise SetupError(
            "`cib mcp` needs the MCP SDK, version 2 or later", 'Run `pip install ".[serve]"` in the cib-bench checkout.'
        )
    from cib_bench.serve.mcp import create_server
    from cib_bench.serve.mcp_runs import Runs

    flags = running.given_flags(args)
    RunOptions(**flags)  # A bad flag is told to the operator now, and not to a client later.
    runs = Runs(output_dir=Path(flags.pop("output_dir")).expanduser(), allow_paid=args.allow_paid_runs, flags=flags)
    server = create_server(serving.service_from(args), runs, tell)
    running.interrupt_on_termination()
    # With Python's own handler in place, asyncio would answer Ctrl-C by waiting for the next line of input.
    signal.signal(signal.SIGINT, partial(signal.default_int_handler))
    try:
        server.run("stdio")
    except KeyboardInterrupt:
        with runs.under_way:  # A run first ends its agents and keeps its finished trials.
            tell("Interrupted.")
            os._exit(Exit.INTERRUPTED)  # A plain exit would wait for the SDK's thread, which is reading stdin.
    return Exit.OK
