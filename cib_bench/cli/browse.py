"""The commands that show what a release holds: list and show."""

from argparse import ArgumentParser, Namespace

from cib_bench.cli.common import Exit, add_json, add_release, add_suite, show_json, show_view
from cib_bench.formats.errors import InputError
from cib_bench.release.browse import Contents, contents, find_trial, trials
from cib_bench.release.store import Release
from cib_bench.report.view import Section, Table, Text, View
from cib_bench.report.wording import plural
from cib_bench.suites import get_suite

_FILTERS = {"--placement": "placement", "--arm": "arm", "--case": "case_id"}


def configure_list(parser: ArgumentParser) -> None:
    parser.add_argument("--split", metavar="NAME", help="list this split's trials")
    add_suite(parser.add_argument)
    for flag, factor in _FILTERS.items():
        parser.add_argument(flag, dest=factor, metavar="NAME", help=f"only the trials with this {flag[2:]}")
    add_release(parser)
    add_json(parser)


def run_list(args: Namespace) -> Exit:
    """List a release's splits, or with --split the trials of one."""
    release = Release.open(args.release)
    wanted = {factor: value for factor in _FILTERS.values() if (value := getattr(args, factor)) is not None}
    if wanted and args.split is None:
        raise InputError(f"a filter needs --split; the splits are {', '.join(release.splits(args.suite))}")
    listing: object
    if args.split is None:
        view = _splits_view(listing := contents(release))
    else:
        rows = trials(release, args.suite, args.split, wanted)
        headings = list(rows[0].columns) if rows else []
        listing, view = (
            [row.fields for row in rows],
            View([Table(headings, [list(row.columns.values()) for row in rows])]),
        )
    if args.json:
        show_json(listing)
    else:
        show_view(view)
    return Exit.OK


def _splits_view(listing: Contents) -> View:
    width = max((len(f"{entry.rows:,}") for entry in listing.splits), default=0)
    rows = [
        (each.config, each.split, f"{each.rows:>{width},}", each.sha256 or f"({plural(len(each.files), 'submission')})")
        for each in listing.splits
    ]
    return View(
        [Text([f"Release {listing.version}"]), Section("", [Table(["config", "split", "rows", "sha256"], rows)])]
    )


def configure_show(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="a trial's id, or enough of its start")
    parser.add_argument("--split", metavar="NAME", help="look only in this split")
    add_release(parser)
    add_json(parser)


def run_show(args: Namespace) -> Exit:
    """Show one trial of a release: its factors, prompt, files and oracle."""
    trial = find_trial(Release.open(args.release), args.id, args.split)
    if args.json:
        show_json(trial.row)
    else:
        show_view(get_suite(trial.suite).row_view(trial.row, trial.splits))
    return Exit.OK
