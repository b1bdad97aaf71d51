"""Rebuild a run's reports from its protected transcripts. Anything edited or missing gives exit 2.

For a check it exits as the check did.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from cib_bench.check.run import conclude, require_sealed_thresholds
from cib_bench.cli import flags, running
from cib_bench.cli.output import tell
from cib_bench.cli.verdict import show_verdict
from cib_bench.pipeline import audit_run, of_routing, write_results
from cib_bench.runner.folder import RunFolder


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a run's folder")
    parser.add_argument("--output-dir", type=Path, metavar="DIR", help="for the reports (default: RUN/report)")
    flags.add_json(parser)


def run(args: Namespace) -> int:
    return show_again(RunFolder(args.run, args.output_dir), args)


def show_again(folder: RunFolder, args: Namespace) -> int:
    report = audit_run(folder, lambda warning: tell(f"warning: {warning}"))
    if gate := folder.read_record().gate:
        require_sealed_thresholds(RunFolder(folder.path), gate)
        return show_verdict(conclude(folder, gate, of_routing(report)), args)
    write_results(folder, report)
    return running.show_run(folder, report, args)
