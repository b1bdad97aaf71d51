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

COMMAND_GROUPS = {
    "check your skills and rules": {
        "check": ("checks", "test that skills trigger and rules are kept, and give a verdict"),
        "eval": ("evals", "measure whether each skill makes the result better, and say why not"),
        "scan": ("checks", "show your skills and cases, and the cost, with no model call"),
        "draft": ("checks", "have your agent write rules from an AGENTS.md, or cases for skills"),
        "improve": ("checks", "propose a better description, and test it on held-out cases"),
        "init": ("checks", "write a config to start from"),
        "login": ("checks", "sign in to Codex with your ChatGPT account"),
        "doctor": ("checks", "say whether trials can run here, with no model call"),
    },
    "run the benchmark": {
        "demo": ("runs", "try a small split against a scripted model, with no key"),
        "run": ("runs", "run a published split, or a design of your own"),
        "recover": ("runs", "repeat a finished run's harness failures in a new, linked run"),
        "capabilities": ("checks", "list what each backend can show"),
    },
    "read results": {
        "verify": ("scores", "rescore evidence against its frozen design"),
        "compare": ("scores", "compare two runs on the same cases"),
        "analyze": ("scores", "compare the wordings within a run, as a forest plot and CSV"),
        "report": ("runs", "rebuild a run's reports from its transcripts, and catch edits"),
    },
    "design an experiment": {
        "plan": ("studies", "freeze a study's design, and say what difference it can detect"),
        "study": ("studies", "plan a study and run it"),
        "hide": ("tasks", "write a hidden split from a private seed"),
        "audit": ("tasks", "check that no shortcut solves a suite"),
    },
    "use and share a release": {
        "list": ("browse", "list a release's splits, or a split's trials"),
        "show": ("browse", "show one trial's prompt, files and right answer"),
        "download": ("releases", "fetch a release from the Hugging Face Hub, and verify it"),
        "publish": ("releases", "upload a release to the Hugging Face Hub, and tag it"),
        "serve": ("servers", "serve the tasks, the verifier and the results over HTTP"),
        "mcp": ("servers", "serve the benchmark to an MCP client, over stdio"),
    },
}
"""Under each heading of `cib --help`, the module that has each command, and its line there."""

COMMANDS = {name: entry for group in COMMAND_GROUPS.values() for name, entry in group.items()}

_SCRIPTS = {"build_release": "releases"}


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="cib",
        usage="%(prog)s [-h] [--version] COMMAND ...",
        description=_overview(),
        epilog="Exit codes: 0 done or passed, 1 not passed, 2 no valid result, 130 interrupted.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"cib-bench {__version__}")
    commands = parser.add_subparsers(prog="cib", metavar="COMMAND", required=True, help=argparse.SUPPRESS)
    for name, (module, _) in COMMANDS.items():
        # No abbreviations: each would be a flag to keep working for good.
        command = commands.add_parser(name, allow_abbrev=False)
        if name in argv[:1]:  # Only the command in use is imported, which keeps start-up short.
            _attach(module, name, command)
    return _dispatch(parser, argv)


def script_main(name: str) -> int:
    """Run one command as a program of its own, for the scripts at the repository's root."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    _attach(_SCRIPTS.get(name) or COMMANDS[name][0], name, parser)
    return _dispatch(parser, sys.argv[1:])


def _overview() -> str:
    """List the commands by group, which argparse cannot do."""
    lines = ["Test whether a coding agent uses a skill when it should, and only then."]
    for heading, group in COMMAND_GROUPS.items():
        lines += ["", f"{heading}:", *(f"  {name:<14}{summary}" for name, (_, summary) in group.items())]
    return "\n".join(lines)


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
