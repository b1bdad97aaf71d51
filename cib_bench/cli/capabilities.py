"""List each backend's placements, the evidence that it gives, and its gaps."""

from argparse import ArgumentParser, Namespace

from cib_bench.agents import BACKENDS, adapter_type
from cib_bench.cli import flags
from cib_bench.cli.output import Exit, show, show_json


def configure(parser: ArgumentParser) -> None:
    flags.add_json(parser)


def run(args: Namespace) -> Exit:
    backends = {name: adapter_type(name).capabilities for name in BACKENDS}
    if args.json:
        show_json(backends)
        return Exit.OK
    for name, able in backends.items():
        show(name, f"  Placements: {', '.join(able.placements)}", "  Evidence:")
        show(*(f"    {line}" for line in able.evidence), "  Gaps:", *(f"    {line}" for line in able.gaps))
    return Exit.OK
