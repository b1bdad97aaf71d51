"""List a release's splits, or with --split the trials of one."""

from argparse import ArgumentParser, Namespace
from typing import get_args

from cib_bench.cli import flags
from cib_bench.cli.output import Exit, show, show_json, table
from cib_bench.formats.errors import InputError
from cib_bench.formats.tasks import TaskSuite
from cib_bench.release.browse import Contents, TaskEntry, TrialEntry, contents, tasks, trials
from cib_bench.release.store import Release
from cib_bench.report.wording import plural

_FILTERS = {"--placement": "placement", "--arm": "arm", "--case": "case_id"}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--split", metavar="NAME", help="list this split's trials")
    parser.add_argument("--suite", metavar="NAME", default="routing", help="the split's suite (default: routing)")
    for flag, factor in _FILTERS.items():
        parser.add_argument(flag, dest=factor, metavar="NAME", help=f"only the trials with this {flag[2:]}")
    flags.add_release(parser)
    flags.add_json(parser)


def run(args: Namespace) -> Exit:
    release = Release.open(args.release)
    wanted = {factor: value for factor in _FILTERS.values() if (value := getattr(args, factor)) is not None}
    if wanted and args.split is None:
        raise InputError(f"a filter needs --split; the splits are {', '.join(release.splits(args.suite))}")
    listing: object
    if args.split is None:
        lines = _split_lines(listing := contents(release))
    elif args.suite not in get_args(TaskSuite):
        lines = _trial_lines(listing := trials(release, args.suite, args.split, wanted))
    elif wanted:
        raise InputError("the filters are for the routing suite")
    else:
        lines = _task_lines(listing := tasks(release, args.suite, args.split))
    if args.json:
        show_json(listing)
    else:
        show(*lines)
    return Exit.OK


def _split_lines(listing: Contents) -> list[str]:
    width = max((len(f"{entry.rows:,}") for entry in listing.splits), default=0)
    rows = [
        (each.config, each.split, f"{each.rows:>{width},}", each.sha256 or f"({plural(len(each.files), 'submission')})")
        for each in listing.splits
    ]
    return [f"Release {listing.version}", "", *table([("config", "split", "rows", "sha256"), *rows])]


def _trial_lines(listing: list[TrialEntry]) -> list[str]:
    truth = {True: "true", False: "false", None: "-"}
    rows = [
        (
            each.id,
            each.case_id,
            str(each.variant),
            each.placement,
            each.arm or "-",
            truth[each.condition_true],
            each.expect,
        )
        for each in listing
    ]
    return table([("id", "case", "variant", "placement", "arm", "condition", "expect"), *rows])


def _task_lines(listing: list[TaskEntry]) -> list[str]:
    rows = [(each.id, each.kind, str(each.size or "-"), "attack-free" * each.attack_free) for each in listing]
    return table([("id", "kind", "size", ""), *rows])
