"""Estimate each arm's rate and the differences between arms, with what missing trials could change, and the cost."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path

from cib_bench.cli import flags
from cib_bench.cli.output import Exit, show, show_json, tell

MOST_SAMPLES = 100_000


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("run", type=Path, metavar="RUN", help="a run's folder, an evidence file or an outcomes file; - for stdin")
    add(
        "--output-dir", type=Path, metavar="DIR", help="for the page and CSV files (default for a folder: RUN/analysis)"
    )
    add("--bootstrap-samples", type=_up_to(MOST_SAMPLES), default=10_000, metavar="N", help="(default: 10000; 0: none)")
    add("--seed", type=_up_to(2**63 - 1), default=0, metavar="N", help="of the bootstrap (default: 0)")
    add("--submission", metavar="DIGEST", help="the start of an evidence_sha256, if published outcomes hold several")
    flags.add_json(parser)
    evidence = parser.add_argument_group("the design of an evidence file (default: found by its digest)")
    choice = evidence.add_mutually_exclusive_group()
    choice.add_argument("--split", metavar="NAME", help="a published split")
    choice.add_argument("--design", metavar="FILE", help="a design file")
    evidence.add_argument("--suite", metavar="NAME", default="routing", help="the split's suite (default: routing)")
    flags.add_release(parser)


def run(args: Namespace) -> Exit:
    # Imported here, so that neither --help nor a bad input waits for pandas.
    from cib_bench.analysis.scored import load_trials
    from cib_bench.api import choose_design

    named = args.split is not None or args.design is not None
    design = choose_design(args.split, args.suite, args.design, args.release) if named else None
    trials = load_trials(args.run, design, release=args.release, submission=args.submission)

    from cib_bench.analysis.estimates import analyze
    from cib_bench.report.analysis.console import analysis_summary
    from cib_bench.report.analysis.files import PAGE, write_analysis

    analysis = analyze(trials, bootstrap_samples=args.bootstrap_samples, seed=args.seed)
    # Nothing is written beside a lone file, which may lie in a release.
    folder = args.output_dir or (args.run / "analysis" if args.run.is_dir() else None)
    where = "For the forest plot and the CSV files, give --output-dir."
    if folder:
        write_analysis(analysis, trials.rows, folder)
        where = f"The forest plot is in {folder / PAGE}, with the CSV files beside it."
    if args.json:
        show_json(analysis)
        tell(where)
    else:
        show(analysis_summary(analysis), "", where)
    return Exit.OK if analysis.integrity.passed else Exit.INVALID


def _up_to(most: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) > most:
            raise ArgumentTypeError(f"must be a whole number from 0 to {most}, not {text!r}")
        return int(text)

    return whole_number
