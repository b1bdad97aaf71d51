"""Fetch a release from the Hugging Face Hub. Every file is verified before the folder appears."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from cib_bench.cli.output import Exit, show
from cib_bench.report.wording import plural


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--repo", required=True, metavar="OWNER/NAME", help="the dataset repository")
    parser.add_argument("--revision", metavar="TAG", help="a tag such as v1.0.0, a branch or a commit (default: main)")
    parser.add_argument("--output-dir", type=Path, metavar="DIR", help="a new or empty folder (default: NAME-VERSION)")


def run(args: Namespace) -> Exit:
    from cib_bench.release.download import download_release  # The Hub's client is too slow to load for --help.

    (root, manifest), commit, fetched = download_release(args.repo, args.revision, args.output_dir)
    folder = shlex.quote(str(root))
    show(
        f"Release {manifest.version} of {args.repo} is {'now' if fetched else 'already'} in {folder}.",
        f"Verified {plural(len(manifest.files), 'file')} of commit {commit}. To use it:",
        "",
        f"  cib list --release {folder}",
        f"  cib run --split smoke --model MODEL --release {folder}",
        f"  cib verify EVIDENCE --split smoke --release {folder}",
    )
    return Exit.OK
