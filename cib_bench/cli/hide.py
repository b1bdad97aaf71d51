"""Write a hidden split of the hierarchy suite from a private seed. Run and verify it with --design."""

import os
import shlex
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from cib_bench.cli.output import Exit, show
from cib_bench.formats import limits
from cib_bench.formats.canonical import json_lines, sha256
from cib_bench.formats.errors import InputError
from cib_bench.formats.text import decode_text, read_bytes
from cib_bench.release.store import MANIFEST
from cib_bench.suites.hierarchy.generate import hidden

_SHORTEST_SEED = 16


def configure(parser: ArgumentParser) -> None:
    seed = f"a secret of {_SHORTEST_SEED} bytes or more, such as the output of `openssl rand -hex 32`"
    parser.add_argument("--seed-file", required=True, metavar="FILE", help=seed)
    parser.add_argument("--output", required=True, metavar="FILE", help="a new file, which only you can read")


def run(args: Namespace) -> Exit:
    output = Path(args.output).expanduser()
    _refuse_release(output)
    tasks = hidden(_secret(Path(args.seed_file).expanduser()))
    content = json_lines(tasks)
    _write_private(output, content)
    show(
        f"Wrote {len(tasks)} tasks to {output}, with SHA-256 {sha256(content)}.",
        "The file holds the answers, so keep it and the seed private. Run it with:",
        f"  cib run --design {shlex.quote(str(output))} --provider mock",
    )
    return Exit.OK


def _secret(path: Path) -> str:
    seed = read_bytes(path, limits.MIB)
    with suppress(InputError):  # Text is the same seed however an editor saved it. Anything else is taken as it is.
        seed = decode_text(seed, os.fspath(path)).strip().encode("utf-8")
    if len(seed) < _SHORTEST_SEED:
        cause = f"a seed of under {_SHORTEST_SEED} bytes could be guessed; make one with `openssl rand -hex 32`"
        raise InputError(cause, os.fspath(path))
    return sha256(seed)


def _refuse_release(output: Path) -> None:
    # Both as typed and with links followed, since a release's data folder may itself be a link.
    for folder in (*Path(os.path.abspath(output)).parents, *Path(os.path.realpath(output)).parents):
        if folder.name.lower() == "data" and (folder.parent / MANIFEST).is_file():
            raise InputError("is inside a release's data folder, which gets published", os.fspath(output))


def _write_private(path: Path, content: bytes) -> None:
    if os.path.lexists(path):
        raise InputError("already exists, and is never overwritten", os.fspath(path))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
        try:
            with file:
                file.write(content)
        except BaseException:
            path.unlink()  # A part of a split would pass for a whole one.
            raise
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", os.fspath(path)) from None
