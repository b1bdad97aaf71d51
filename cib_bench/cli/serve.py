"""Serve the tasks, the verifier and the published results over HTTP, with a page to submit evidence."""

import socket
from argparse import ArgumentParser, Namespace

from cib_bench.cli.output import Exit, tell
from cib_bench.cli.serving import add_service_flags, service_from
from cib_bench.formats.errors import InputError, SetupError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("port", nargs="?", type=int, default=8000, metavar="PORT", help="default: 8000; 0 for any")
    parser.add_argument("--host", default="127.0.0.1", metavar="ADDRESS", help="listen here (default: 127.0.0.1)")
    parser.add_argument(
        "--allow-host", action="append", default=[], metavar="NAME", help="also answer to this host name"
    )
    add_service_flags(parser)


def run(args: Namespace) -> Exit:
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
