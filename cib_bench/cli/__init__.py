"""The `cib` command. Each subcommand is a module with `configure(parser)` and `run(args)`: parse, call, print."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from cib_bench.cli.output import Exit, tell
from cib_bench.formats.errors import CibError
from cib_bench.formats.version import __version__

COMMANDS = {
    "demo": "run the smoke split through Codex against the scripted model; needs no key",
    "init": "write an example config to start from",
    "check": "run the check in a config and give a verdict",
    "doctor": "say whether checks can run here, with no model call",
    "capabilities": "list what each backend can show",
    "report": "rebuild a run's reports from its transcripts, and catch edits",
    "plan": "freeze a study's design, and say what difference it can detect",
    "study": "plan a study and run it",
    "run": "execute a frozen design",
    "recover": "repeat a finished run's harness failures in a new, linked run",
    "verify": "rescore evidence against its frozen design",
    "analyze": "estimate rates and differences between arms, as a forest plot and CSV",
    "compare": "compare two runs on the same cases, and fail on a regression",
    "list": "list a release's splits, or a split's trials",
    "show": "show one trial: its factors, prompt, files and oracle",
    "hide": "write a hidden split of the hierarchy suite from a private seed",
    "audit": "check that no shortcut solves the single-turn suites",
    "serve": "serve the tasks, the verifier and the results over HTTP, with a page",
    "mcp": "serve the benchmark to an MCP client, over stdio",
    "download": "fetch a release from the Hugging Face Hub, and verify it",
    "publish": "upload a release to the Hugging Face Hub, and tag it",
}


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="cib",
        description="Measure whether coding agents obey conditional instructions.",
        epilog="Exit codes: 0 done or passed, 1 a threshold was missed, 2 no valid result, 130 interrupted.",
    )
    parser.add_argument("--version", action="version", version=f"cib-bench {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        # No abbreviations: each would be a flag to keep working for good.
        command = commands.add_parser(name, help=summary, allow_abbrev=False)
        if name in argv[:1]:  # Only the command in use is imported, which keeps start-up short.
            _attach(name, command)
    return _dispatch(parser, argv)


def script_main(name: str) -> int:
    """Run one command as a program of its own, for the scripts at the repository's root."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    _attach(name, parser)
    return _dispatch(parser, sys.argv[1:])


def _attach(name: str, parser: argparse.ArgumentParser) -> None:
    module = import_module(f"{__name__}.{name}")
    parser.description = module.__doc__
    module.configure(parser)
    parser.set_defaults(run_command=module.run)


def _dispatch(parser: argparse.ArgumentParser, argv: Sequence[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    args = parser.parse_args(argv)
    try:
        code: int = args.run_command(args)
        sys.stdout.flush()
        return code
    except CibError as error:
        tell(f"error: {error}")
    except KeyboardInterrupt:
        tell("Interrupted.")
        return Exit.INTERRUPTED
    except BrokenPipeError:
        # The reader has left, as `head` does. Point stdout elsewhere, or Python complains again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        tell(f"error: {error}")
    except MemoryError:
        tell("error: the input does not fit in memory")
    except Exception:
        import traceback

        # Left alone, Python would exit 1, which a CI job reads as a verdict.
        tell(f"{traceback.format_exc()}This is a bug in cib-bench {__version__}.")
    return Exit.INVALID
