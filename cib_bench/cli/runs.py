"""The commands that run a frozen design or reopen a run: demo, run, recover and report."""

import dataclasses
import shlex
import shutil
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from cib_bench.api import design_to_run
from cib_bench.cli.common import Exit, add_design, add_json, show, show_json, show_view, tell
from cib_bench.cli.running import (
    ConsoleProgress,
    add_run_flags,
    interrupt_on_termination,
    run_options,
    show_conclusion,
)
from cib_bench.formats.design import DEFAULT_SUITE, DesignFile
from cib_bench.formats.errors import SandboxError
from cib_bench.release.store import find_split
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.options import CHAT, SHARD, RunOptions, flag_name, options_in
from cib_bench.runner.run import Conclusion, Run
from cib_bench.study.plan import with_plan
from cib_bench.study.sample import sampled


def configure_demo(parser: ArgumentParser) -> None:
    parser.add_argument("--suite", choices=(DEFAULT_SUITE, "skills"), default=DEFAULT_SUITE, help="(default: routing)")
    add_run_flags(parser)


def run_demo(args: Namespace) -> int:
    """Run the smoke split through the real Codex CLI against the scripted model. It needs no key and no network."""
    interrupt_on_termination()
    names_an_endpoint = args.auth or args.base_url or args.api_key_env
    options = run_options(args, scripted=None if names_an_endpoint else "logic")
    design = find_split("smoke", args.suite)
    try:
        result = _run_to_the_end(design, options)
    except SandboxError as error:
        if not options.scripted:
            raise
        # Safe only here: the script and the design are ours, and all that they run is the probe or a lookup.
        tell(f"Notice: {error.cause}\nThe scripted demo goes on without it. A real run needs this.\nFix: {error.fix}")
        options = dataclasses.replace(options, no_sandbox=True)
        result = _run_to_the_end(design, options)

    code = show_conclusion(result, args)
    if result.folder and result.report and not args.json:
        trials = len(result.report.rows)
        split = "--split smoke" if args.suite == DEFAULT_SUITE else f"--suite {args.suite} --split smoke"
        cib = "cib" if shutil.which("cib") or not sys.argv[0].endswith("cib") else shlex.quote(sys.argv[0])
        show(
            "",
            "Rescore it from the evidence alone:",
            f"  {cib} verify {shlex.quote(str(RunFolder(result.folder).evidence))} {split}",
            f"Then try a real model ({trials} paid trials), after `cib login` or with an API key set:",
            f"  {cib} run {split}",
        )
    return code


def configure_run(parser: ArgumentParser) -> None:
    add_design(parser, "routing; with --provider and no --split, hierarchy and its core")
    parser.add_argument("--limit", type=int, metavar="N", help="run a seeded sample of whole pairs, of up to N trials")
    parser.add_argument("--dry-run", action="store_true", help="count and price the trials, and call no model")
    add_run_flags(parser, CHAT, SHARD)


def run_run(args: Namespace) -> int:
    """Execute a frozen design, verify its evidence and write the reports."""
    interrupt_on_termination()
    design = design_to_run(args.split, args.suite, args.design, args.release, args.provider)
    if args.split is None and args.design is None:
        tell(f"Notice: with no --split, this runs --suite {design.suite} --split {design.split}")
    design, plan = with_plan(design)
    planned = options_in(plan, but=["run_id"])
    options = run_options(args, **planned)
    for name, value in planned.items():
        if (chosen := getattr(options, name)) != value:
            tell(f"Notice: {flag_name(name)} {chosen} replaces the plan's {value}")
    design = design if args.limit is None else sampled(design, args.limit)
    if args.dry_run:
        from cib_bench.check.pricing import price_run, priced_view  # Not at the top, since a run needs none of a check.

        priced = price_run(design, options)
        show_json(priced) if args.json else show_view(priced_view(priced))
        return Exit.OK
    return show_conclusion(_run_to_the_end(design, options), args)


def configure_recover(parser: ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a finished run's folder")
    add_run_flags(parser)


def run_recover(args: Namespace) -> int:
    """Repeat a finished run's harness failures in a new, linked run. Behaviour gets no second chance."""
    from cib_bench.authoring.author_page import explained  # Not at the top, since `cib run` needs none of a check.
    from cib_bench.authoring.invocation import Invocation
    from cib_bench.check.run import recover

    interrupt_on_termination()
    flags, run = options_in(args), Run.open(args.run)
    asked = Invocation.of(run).from_here(args.run, flags) if run.record.gate else None
    return show_conclusion(explained(recover(run, flags, ConsoleProgress()), asked), args)


def configure_report(parser: ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a run's folder")
    parser.add_argument("shards", type=Path, nargs="*", metavar="SHARD", help="the folders of its other shards")
    parser.add_argument("--output-dir", type=Path, metavar="DIR", help="for the reports (default: RUN/report)")
    add_json(parser)


def run_report(args: Namespace) -> int:
    """Rebuild a run's reports from its protected transcripts. Anything edited or missing gives exit 2.

    For a check it exits as the check did.
    """
    from cib_bench.authoring.author_page import explained
    from cib_bench.authoring.evaluation.run import conclude_evaluation
    from cib_bench.check.run import report_again

    if RunFolder(args.run).evaluation.exists():
        return show_conclusion(conclude_evaluation(Run.open(args.run, args.output_dir), ConsoleProgress()), args)
    return show_conclusion(explained(report_again(args.run, args.shards, args.output_dir, ConsoleProgress())), args)


def _run_to_the_end(design: DesignFile, options: RunOptions) -> Conclusion:
    progress = ConsoleProgress()
    return Run.start(design, options, progress).conclude(progress)
