"""The commands that score what was run: verify, analyze and compare. Each imports only what it needs."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from cib_bench.api import choose_design, verify
from cib_bench.cli.common import Exit, add_design, add_json, add_release, add_suite, show_json, show_view, tell
from cib_bench.formats.canonical import json_document_pieces
from cib_bench.formats.errors import InputError
from cib_bench.formats.files import write_file
from cib_bench.report.parts import split_notices
from cib_bench.report.view import Facts, Section, Text
from cib_bench.suites import ENGINES, get_suite


def configure_verify(parser: ArgumentParser) -> None:
    parser.add_argument(
        "evidence", nargs="+", metavar="FILE", help="one run's folder, evidence or predictions; - for stdin"
    )
    add_design(parser, "told from the file")
    parser.add_argument(
        "--engine", choices=ENGINES, help="executes lifecycle answers (default: python; cordis needs Node)"
    )
    parser.add_argument("--output", type=Path, metavar="FILE", help="write the report here, as JSON")
    add_json(parser)


def run_verify(args: Namespace) -> Exit:
    """Rescore evidence from a frozen design alone. Incomplete or inconsistent evidence gets no score, and exit 2."""
    if args.output and args.output.resolve() in _inputs(args):
        raise InputError("--output would overwrite an input", str(args.output))
    report = verify(
        args.evidence, args.split, suite=args.suite, design=args.design, release=args.release, engine=args.engine
    )
    if args.output:
        write_file(args.output, json_document_pieces(report))
    if args.json:
        sys.stdout.buffer.writelines(json_document_pieces(report))
        for notice in split_notices(report.run.split if report.run else args.split):
            tell(f"{notice.title}: {notice.text}")
    else:
        show_view(
            get_suite(report.suite).view(report).plus(Facts([("Report", str(args.output))] if args.output else []))
        )
    return Exit.OK if report.integrity.passed else Exit.INVALID


def _inputs(args: Namespace) -> set[Path]:
    paths = [Path(name) for name in (*args.evidence, args.design) if name]
    for path in list(filter(Path.is_dir, paths)):
        from cib_bench.runner.folder import RunFolder

        folder = RunFolder(path)
        paths += folder.record, folder.design, folder.evidence
    return {path.resolve() for path in paths}


MOST_SAMPLES = 100_000


def configure_analyze(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("run", type=Path, metavar="RUN", help="a run's folder, an evidence file or an outcomes file; - for stdin")
    add(
        "--output-dir", type=Path, metavar="DIR", help="for the page and CSV files (default for a folder: RUN/analysis)"
    )
    add("--bootstrap-samples", type=_up_to(MOST_SAMPLES), default=10_000, metavar="N", help="(default: 10000; 0: none)")
    add("--seed", type=_up_to(2**63 - 1), default=0, metavar="N", help="of the bootstrap (default: 0)")
    add("--submission", metavar="DIGEST", help="the start of an evidence_sha256, if published outcomes hold several")
    add_json(parser)
    evidence = parser.add_argument_group("the design of an evidence file (default: found by its digest)")
    choice = evidence.add_mutually_exclusive_group()
    choice.add_argument("--split", metavar="NAME", help="a published split")
    choice.add_argument("--design", metavar="FILE", help="a design file")
    add_suite(evidence.add_argument)
    add_release(parser)


def run_analyze(args: Namespace) -> Exit:
    """Estimate each arm's rate and the differences between arms, with what missing trials could change, and the
    cost.
    """
    # Imported here, so that neither --help nor a bad input waits for pandas.
    from cib_bench.analysis.scored import open_scored

    named = args.split is not None or args.design is not None
    design = choose_design(args.split, args.suite, args.design, args.release) if named else None
    trials = open_scored(args.run, design, release=args.release, submission=args.submission)

    from cib_bench.analysis.estimates import analyze
    from cib_bench.analysis.view import analysis_view, where_to_look, write_analysis

    analysis = analyze(trials, bootstrap_samples=args.bootstrap_samples, seed=args.seed)
    # Nothing is written beside a lone file, which may lie in a release.
    folder = args.output_dir or (args.run / "analysis" if args.run.is_dir() else None)
    where = where_to_look(analysis, folder)
    if folder:
        write_analysis(analysis, trials.rows, folder)
    if args.json:
        show_json(analysis)
        tell(where)
    else:
        show_view(analysis_view(analysis).plus(Section("", [Text([where])])))
    return Exit.OK if analysis.integrity.passed else Exit.INVALID


def _up_to(most: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) > most:
            raise ArgumentTypeError(f"must be a whole number from 0 to {most}, not {text!r}")
        return int(text)

    return whole_number


_EXITS = {"pass": Exit.OK, "fail": Exit.MISSED, "invalid": Exit.INVALID}


def configure_compare(parser: ArgumentParser) -> None:
    parser.add_argument("a", type=Path, metavar="RUN_A", help="the baseline: a run's folder, evidence or predictions")
    parser.add_argument("b", type=Path, metavar="RUN_B", help="the run to compare with it")
    add_json(parser)
    add = parser.add_argument_group("failing CI").add_argument
    add(
        "--fail-on-regression", action="store_true", help="exit 1 if either rate, or a single-turn score, is lower in B"
    )
    add("--tolerance", type=_share, metavar="SHARE", help="allow a drop this large: 0.05 is 5 points (default: 0)")
    add("--by-interval", action="store_true", help="fail only if the whole 95%% interval shows the drop")
    parser.add_argument("--design", metavar="FILE", help="the design of a file (default: found by digest or id)")
    add_release(parser)


def run_compare(args: Namespace) -> Exit:
    """Compare two runs on the same cases: B minus A with intervals, and the cases that flipped. Both are rescored."""
    # Imported here, so that --help does not wait for them.
    from cib_bench.analysis.comparison import compare
    from cib_bench.analysis.comparison_records import RegressionRule, RunComparison, TaskComparison
    from cib_bench.analysis.comparison_view import comparison_view
    from cib_bench.analysis.pairing import ComparedRun
    from cib_bench.analysis.scored import rescore
    from cib_bench.analysis.task_comparison import compare_tasks
    from cib_bench.analysis.task_comparison_view import task_comparison_view

    if not args.fail_on_regression and (args.by_interval or args.tolerance is not None):
        raise InputError("--tolerance and --by-interval only take effect with --fail-on-regression; add it")
    if args.design and args.a.is_dir() and args.b.is_dir():
        raise InputError("--design is for an evidence file, and both runs are folders, which have their own")
    rule = (
        RegressionRule(tolerance=args.tolerance or 0.0, by_interval=args.by_interval)
        if args.fail_on_regression
        else None
    )
    design = choose_design(None, None, args.design, args.release).held() if args.design else None
    a, b = (rescore(path, design, release=args.release) for path in (args.a, args.b))
    found: RunComparison | TaskComparison
    if all(get_suite(run.report.suite).kind == "agent" for run in (a, b)):
        found = compare(ComparedRun.of(a), ComparedRun.of(b), rule)
        view = comparison_view(found)
    else:
        found = compare_tasks(a, b, rule)
        view = task_comparison_view(found)
    if args.json:
        show_json(found)
    else:
        show_view(view)
    return _EXITS[found.regression.verdict] if found.regression else Exit.OK


def _share(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (share := float(text)) < 1:
            return share
    raise ArgumentTypeError(f"must be at least 0 and below 1, such as 0.05 for 5 points, not {text!r}")
