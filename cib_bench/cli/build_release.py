"""Rebuild the release, byte for byte: splits, outcomes, schemas, the card's metadata and checksums.json."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from cib_bench.cli.output import Exit, show, tell
from cib_bench.release.build import Changes, build_release
from cib_bench.release.store import MANIFEST, Release, installed_root
from cib_bench.release.tree import differences, write_release

_VERBS = {"missing": "added", "changed": "rewrote", "obsolete": "removed"}


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--check", action="store_true", help="write nothing; name each difference, and exit 2 if there is one")
    add("--output-dir", type=Path, metavar="DIR", help="build there, on the release that it holds if it has one")
    add("--source", type=Path, action="append", default=[], metavar="FILE", help="verify and add a run's evidence")
    add(
        "--provenance",
        choices=("self_reported", "maintainer_run"),
        default="self_reported",
        help="who ran the new sources (default: self_reported; scripted evidence is always marked scripted)",
    )
    add("--diamond", type=Path, metavar="FILE", help="publish this design as the split challenge_diamond")
    add("--version", metavar="X.Y.Z", help="a new version for the release; needed to change a split")
    add("--force", action="store_true", help="change a split under the same version; only before the first release")


def run(args: Namespace) -> Exit:
    root = args.output_dir or installed_root()
    base = Release.open(root if (root / MANIFEST).is_file() else None)
    changes = Changes(
        sources=args.source,
        provenance=args.provenance,
        diamond=args.diamond,
        version=args.version,
        force=args.force,
    )
    files = build_release(base, changes)
    if not args.check:
        written = write_release(root, files)
        show(*(f"{_VERBS[change.kind]} {change.path}" for change in written), f"The release in {root} is up to date.")
    elif found := differences(root, files):
        tell("\n".join(["error: the release differs from a rebuild:", *(f"  {d.path}: {d.detail}" for d in found)]))
        return Exit.INVALID
    else:
        show(f"All {len(files)} files match a rebuild.")
    return Exit.OK
