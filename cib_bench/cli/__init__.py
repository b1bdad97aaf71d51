"""The `cib` command. Each subcommand is a `configure_NAME(parser)` and a `run_NAME(args)`: parse, call, print."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from cib_bench.cli.common import Exit, tell
from cib_bench.formats.errors import CibError
from cib_bench.formats.version import __version__

COMMANDS = {
    "demo": ("runs", "run the smoke split through Codex against the scripted model; needs no key"),
    "init": ("checks", "write an example config to start from"),
    "scan": ("checks", "show a library's skills and cases, and what each agent is sent, with no model call"),
    "check": ("checks", "check a config or a folder of skills, and give a verdict"),
    "draft": ("checks", "have your agent write trigger cases for the skills that have none"),
    "improve": ("checks", "propose a better description, and test it on held-out cases"),
    "doctor": ("checks", "say whether checks can run here, with no model call"),
    "capabilities": ("checks", "list what each backend can show"),
    "report": ("runs", "rebuild a run's reports from its transcripts, and catch edits"),
    "plan": ("studies", "freeze a study's design, and say what difference it can detect"),
    "study": ("studies", "plan a study and run it"),
    "run": ("runs", "execute a frozen design"),
    "recover": ("runs", "repeat a finished run's harness failures in a new, linked run"),
    "verify": ("scores", "rescore evidence against its frozen design"),
    "analyze": ("scores", "estimate rates and differences between arms, as a forest plot and CSV"),
    "compare": ("scores", "compare two runs on the same cases, and fail on a regression"),
    "list": ("browse", "list a release's splits, or a split's trials"),
    "show": ("browse", "show one trial: its factors, prompt, files and oracle"),
    "hide": ("tasks", "write a hidden split of the hierarchy or skills suite from a private seed"),
    "audit": ("tasks", "check that no shortcut solves the skills suite or the single-turn suites"),
    "serve": ("servers", "serve the tasks, the verifier and the results over HTTP, with a page"),
    "mcp": ("servers", "serve the benchmark to an MCP client, over stdio"),
    "download": ("releases", "fetch a release from the Hugging Face Hub, and verify it"),
    "publish": ("releases", "upload a release to the Hugging Face Hub, and tag it"),
}
"""The module that has each, and its line in `cib --help`."""

_SCRIPTS = {"build_release": "releases"}


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="cib",
        description="Measure whether coding agents obey conditional instructions.",
        epilog="Exit codes: 0 done or passed, 1 a threshold was missed, 2 no valid result, 130 interrupted.",
    )
    parser.add_argument("--version", action="version", version=f"cib-bench {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (module, summary) in COMMANDS.items():
        # No abbreviations: each would be a flag to keep working for good.
        command = commands.add_parser(name, help=summary, allow_abbrev=False)
        if name in argv[:1]:  # Only the command in use is imported, which keeps start-up short.
            _attach(module, name, command)
    return _dispatch(parser, argv)


def script_main(name: str) -> int:
    """Run one command as a program of its own, for the scripts at the repository's root."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    _attach(_SCRIPTS.get(name) or COMMANDS[name][0], name, parser)
    return _dispatch(parser, sys.argv[1:])


def _attach(module_name: str, name: str, parser: argparse.ArgumentParser) -> None:
    module = import_module(f"{__name__}.{module_name}")
    run = getattr(module, f"run_{name}")
    parser.description = run.__doc__
    getattr(module, f"configure_{name}")(parser)
    parser.set_defaults(run_command=run)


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
