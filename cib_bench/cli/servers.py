"""The commands that serve the benchmark: serve and mcp."""

import os
import signal
import socket
from argparse import ArgumentParser, Namespace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from cib_bench.agents import PROVIDERS
from cib_bench.cli.common import Exit, add_release, tell
from cib_bench.cli.running import add_options, interrupt_on_termination
from cib_bench.formats.errors import InputError, SetupError
from cib_bench.runner.options import RunOptions, options_in

if TYPE_CHECKING:
    from cib_bench.serve.service import Service


def configure_serve(parser: ArgumentParser) -> None:
    parser.add_argument("port", nargs="?", type=int, default=8000, metavar="PORT", help="default: 8000; 0 for any")
    parser.add_argument("--host", default="127.0.0.1", metavar="ADDRESS", help="listen here (default: 127.0.0.1)")
    parser.add_argument(
        "--allow-host", action="append", default=[], metavar="NAME", help="also answer to this host name"
    )
    add_service_flags(parser)


def run_serve(args: Namespace) -> Exit:
    """Serve the tasks, the verifier and the published results over HTTP, with a page to submit evidence."""
    try:
        import uvicorn

        from cib_bench.serve.app import create_app
    except ModuleNotFoundError as error:
        raise SetupError(
            f"serving needs {error.name}", 'Run `pip install ".[serve]"` in the cib-bench checkout.'
        ) from None

    everywhere = args.host in ("", "0.0.0.0", "::")
    app = create_app(service_from(args), allowed_hosts=[*args.allow_host, *([] if everywhere else [args.host])])
    with _listen(args.host, args.port) as listener:
        name = "localhost" if everywhere else f"[{args.host}]" if ":" in args.host else args.host
        tell(f"Serving at http://{name}:{listener.getsockname()[1]}/ until Ctrl-C.")
        uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=5)).run([listener])
    return Exit.OK


def _listen(host: str, port: int) -> socket.socket:
    """Left to uvicorn, a port in use would exit 1, which is a verdict."""
    if not 0 <= port <= 65535:
        raise InputError(f"a port is from 0 to 65535, not {port}")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        fix = "give another port or --host; `cib serve 0` takes any free port"
        raise SetupError(f"cannot listen on {host}, port {port}: {error.strerror}", fix) from None
    # asyncio does not set this for a socket that it is handed, and each small reply would then wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def configure_mcp(parser: ArgumentParser) -> None:
    add_service_flags(parser)
    add = parser.add_argument_group("run_benchmark", "A client chooses only the tasks and the model.").add_argument
    add("--allow-paid-runs", action="store_true", help="let the client run real models, at your cost")
    add("--output-dir", default="results", metavar="DIR", help="gets a folder for each run (default: results)")
    add = parser.add_argument_group("as for `cib run`").add_argument
    add("--provider", choices=[name for name in PROVIDERS if name != "mock"], help="for the single-turn suites")
    add_options(add, "base_url", "api_key_env", "reasoning_effort", "jobs", "trial_timeout_seconds")
    add_options(add, "backend", "auth", "agent_bin", "no_sandbox")


def run_mcp(args: Namespace) -> Exit:
    """Serve the benchmark to an MCP client, over standard input and output."""
    if not (find_spec("mcp") and find_spec("mcp.server.mcpserver")):
        raise SetupError(
            "`cib mcp` needs the MCP SDK, version 2 or later", 'Run `pip install ".[serve]"` in the cib-bench checkout.'
        )
    from cib_bench.serve.mcp import create_server
    from cib_bench.serve.mcp_runs import Runs

    flags = options_in(args)
    RunOptions(**flags)  # A bad flag is told to the operator now, and not to a client later.
    runs = Runs(output_dir=Path(flags.pop("output_dir")).expanduser(), allow_paid=args.allow_paid_runs, flags=flags)
    server = create_server(service_from(args), runs, tell)
    interrupt_on_termination()
    # With Python's own handler in place, asyncio would answer Ctrl-C by waiting for the next line of input.
    signal.signal(signal.SIGINT, partial(signal.default_int_handler))
    try:
        server.run("stdio")
    except KeyboardInterrupt:
        with runs.under_way:  # A run first ends its agents and keeps its finished trials.
            tell("Interrupted.")
            os._exit(Exit.INTERRUPTED)  # A plain exit would wait for the SDK's thread, which is reading stdin.
    return Exit.OK


def add_service_flags(parser: ArgumentParser) -> None:
    add_release(parser)
    for flag, purpose in (
        ("--tasks", "also serve this task file, with its answers"),
        ("--hidden", "also serve this task file, without its answers"),
    ):
        parser.add_argument(flag, action="extend", nargs="+", default=[], metavar="FILE", help=purpose)


def service_from(args: Namespace) -> "Service":
    from cib_bench.serve.service import Service  # Imported here, so that `--help` is quick.

    return Service(args.release, args.tasks, args.hidden)
