"""Write a config to start from: an example, or one for your own skill. An existing file is never overwritten."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from cib_bench.check.starter import write_skill_starter, write_starter
from cib_bench.cli.output import Exit, show, tell
from cib_bench.formats.errors import InputError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="cib.yaml", metavar="FILE", help="(default: cib.yaml)")
    parser.add_argument("--skill", metavar="DIR", help="test the skill in this folder")
    parser.add_argument("--cases", metavar="FILE", help="the skill's test set, as CSV, JSON or YAML")


def run(args: Namespace) -> Exit:
    path = Path(args.file).expanduser()
    check = f"  cib check {shlex.quote(str(path))}"
    if args.skill is None:
        if args.cases is not None:
            raise InputError("--cases needs --skill; in any other config, write `cases: {file: PATH}`")
        write_starter(path)
        wrote, then = f"Wrote {path}", "Then put in your own condition and cases, and ask a real model:"
    else:
        cases = None if args.cases is None else Path(args.cases).expanduser()
        loaded = write_skill_starter(path, Path(args.skill).expanduser(), cases)
        if cases is None:
            show(f"Wrote {path}. Its cases are placeholders, and its verdict means nothing until you replace them.")
            show("Then run:", check)
            return Exit.OK
        for warning in loaded.warnings:
            tell(f"warning: {warning}")
        found = loaded.config.cases
        wrote = f"Wrote {path}, with {len(found.required)} required and {len(found.unnecessary)} unnecessary cases"
        then = "Then ask a real model:"
    show(f"{wrote}. Try it with no key, against the scripted model:", f"{check} --scripted keyword", then, check)
    return Exit.OK
