"""Compare two runs on the same cases: B minus A with intervals, and the cases that flipped. Both are rescored."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from pathlib import Path

from cib_bench.cli import flags
from cib_bench.cli.output import Exit, show, show_json
from cib_bench.formats.errors import InputError

_EXITS = {"pass": Exit.OK, "fail": Exit.MISSED, "invalid": Exit.INVALID}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("a", type=Path, metavar="RUN_A", help="the baseline: a run's folder, or an evidence file")
    parser.add_argument("b", type=Path, metavar="RUN_B", help="the run to compare with it")
    flags.add_json(parser)
    add = parser.add_argument_group("failing CI").add_argument
    add("--fail-on-regression", action="store_true", help="exit 1 if either rate is lower in B")
    add("--tolerance", type=_share, metavar="SHARE", help="allow a drop this large: 0.05 is 5 points (default: 0)")
    add("--by-interval", action="store_true", help="fail only if the whole 95%% interval shows the drop")
    parser.add_argument("--design", metavar="FILE", help="the design of an evidence file (default: found by digest)")
    flags.add_release(parser)


def run(args: Namespace) -> Exit:
    # Imported here, so that --help does not wait for them.
    from cib_bench.analysis.comparison import compare
    from cib_bench.analysis.comparison_records import RegressionRule
    from cib_bench.analysis.scored import load_run
    from cib_bench.formats.design import DesignFile
    from cib_bench.report.comparison.console import comparison_summary

    if not args.fail_on_regression and (args.by_interval or args.tolerance is not None):
        raise InputError("--tolerance and --by-interval only take effect with --fail-on-regression; add it")
    if args.design and args.a.is_dir() and args.b.is_dir():
        raise InputError("--design is for an evidence file, and both runs are folders, which have their own")
    rule = (
        RegressionRule(tolerance=args.tolerance or 0.0, by_interval=args.by_interval)
        if args.fail_on_regression
        else None
    )
    design = DesignFile(Path(args.design)).held() if args.design else None
    a, b = (load_run(path, design, release=args.release) for path in (args.a, args.b))
    found = compare(a, b, rule)
    if args.json:
        show_json(found)
    else:
        show(comparison_summary(found))
    return _EXITS[found.regression.verdict] if found.regression else Exit.OK


def _share(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (share := float(text)) < 1:
            return share
    raise ArgumentTypeError(f"must be at least 0 and below 1, such as 0.05 for 5 points, not {text!r}")
