"""The command `cib eval`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from cib_bench.authoring.evaluation.dry_run import dry_run, dry_run_view
from cib_bench.authoring.evaluation.run import evaluate
from cib_bench.check.scope import Scope
from cib_bench.check.told import with_short_paths
from cib_bench.cli.author_progress import AuthorProgress
from cib_bench.cli.common import Exit, show_json, show_view
from cib_bench.cli.running import add_run_flags, interrupt_on_termination, show_conclusion
from cib_bench.formats.errors import InputError
from cib_bench.runner.options import options_in


def configure_eval(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("config", nargs="?", type=Path, default=Path("cib.yaml"), help="or a folder of skills (default: cib.yaml)")
    add("--dry-run", action="store_true", help="show what it would do, and call no model")
    add("--against", metavar="REF", help="compare with the version at this commit, and not with having none")
    chosen = parser.add_argument_group("cases to run").add_argument
    chosen(
        "--skill", action="append", default=[], metavar="NAME", help="only this skill's or plugin's; may be repeated"
    )
    chosen("--case", action="append", default=[], metavar="TEXT", help="a name or part of a prompt; may be repeated")
    chosen("--repetitions", type=int, metavar="N", help="trials of each case in each arm (default: the config's, or 1)")
    add_run_flags(parser)


def run_eval(args: Namespace) -> int:
    """Run each output case with its skill and without it, or each task with the instruction file and without it.

    Exit 1 if one is shown to hurt or misses a threshold, and 2 if there is no valid result.
    """
    interrupt_on_termination()
    flags = options_in(args)
    scope = Scope(skills=tuple(args.skill), cases=tuple(args.case), repetitions=args.repetitions)
    try:
        with AuthorProgress(
            args.config, f"{'--json has' if args.dry_run else 'the private page has'} them all"
        ) as progress:
            if not args.dry_run:
                return show_conclusion(evaluate(args.config, flags, progress, scope, args.against), args)
            found = dry_run(args.config, flags, scope, args.against, progress)
    except InputError as error:
        raise InputError(with_short_paths(str(error), args.config)) from None
    show_json(found) if args.json else show_view(dry_run_view(found))
    return Exit.OK
