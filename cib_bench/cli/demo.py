"""Run the smoke split through the real Codex CLI against the scripted model. It needs no key and no network."""

import dataclasses
import shlex
import shutil
import sys
from argparse import ArgumentParser, Namespace

from cib_bench.cli import running
from cib_bench.cli.output import Exit, show, tell
from cib_bench.cli.progress import ConsoleProgress
from cib_bench.formats.errors import SandboxError
from cib_bench.pipeline import run_design
from cib_bench.release.store import find_split
from cib_bench.runner.folder import RunFolder


def configure(parser: ArgumentParser) -> None:
    running.add_run_flags(parser)


def run(args: Namespace) -> Exit:
    running.interrupt_on_termination()
    names_an_endpoint = args.auth or args.base_url or args.api_key_env
    options = running.run_options(args, scripted=None if names_an_endpoint else "logic")
    design = find_split("smoke")
    try:
        result = run_design(design, options, ConsoleProgress())
    except SandboxError as error:
        if not options.scripted:
            raise
        # Safe only here: the script and the design are ours, and all that they run is the probe.
        tell(f"Notice: {error.cause}\nThe scripted demo goes on without it. A real run needs this.\nFix: {error.fix}")
        options = dataclasses.replace(options, no_sandbox=True)
        result = run_design(design, options, ConsoleProgress())

    code = running.show_result(result, args)
    if not args.json:
        cib = "cib" if shutil.which("cib") or not sys.argv[0].endswith("cib") else shlex.quote(sys.argv[0])
        show(
            "",
            "Rescore it from the evidence alone:",
            f"  {cib} verify {shlex.quote(str(RunFolder(result.folder).evidence))} --split smoke",
            "Then try a real model (6 paid trials), after `codex login` or with OPENAI_API_KEY set:",
            f"  {cib} run --split smoke --model gpt-5.6-sol",
        )
    return code
