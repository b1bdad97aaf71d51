"""Examine the agent, login, sandbox and delivery, and give each failure's fix. No model is called."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from cib_bench.check.doctor import diagnose
from cib_bench.cli import running
from cib_bench.cli.output import Exit, show, show_json


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="also examine this check, with its own instruction")
    running.add_setup_flags(parser)


def run(args: Namespace) -> Exit:
    running.interrupt_on_termination()
    findings = []
    for finding in diagnose(args.config, running.given_flags(args)):
        findings.append(finding)
        if not args.json:
            status = finding.status if finding.status == "ok" else finding.status.upper()
            show(
                f"{status:<8}{finding.topic:<14}{finding.detail}",
                *([f"{'':<22}Fix: {finding.fix}"] if finding.fix else []),
            )
    ready = all(finding.status != "failed" for finding in findings)
    if args.json:
        show_json({"ready": ready, "findings": findings})
    return Exit.OK if ready else Exit.INVALID
