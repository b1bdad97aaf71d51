"""The commands that make and move releases: build_release.py, download and publish."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from cib_bench.cli.common import Exit, show, tell
from cib_bench.release.store import MANIFEST, Release, installed_root
from cib_bench.release.tree import differences, write_release
from cib_bench.report.wording import plural

_VERBS = {"missing": "added", "changed": "rewrote", "obsolete": "removed"}


def configure_build_release(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--check", action="store_true", help="write nothing; name each difference, and exit 2 if there is one")
    add("--output-dir", type=Path, metavar="DIR", help="build there, on the release that it holds if it has one")
    add(
        "--source",
        type=Path,
        action="append",
        default=[],
        metavar="PATH",
        help="verify and add a run, from its folder or its evidence; or publish a task file as its suite's splits",
    )
    add(
        "--provenance",
        choices=("self_reported", "maintainer_run"),
        default="self_reported",
        help="who ran the new sources (default: self_reported; scripted evidence is always marked scripted)",
    )
    add(
        "--diamond",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="publish this design or task file as its suite's split challenge_diamond",
    )
    add("--version", metavar="X.Y.Z", help="a new version for the release; needed to change a split")
    add("--force", action="store_true", help="change a split under the same version; only before the first release")


def run_build_release(args: Namespace) -> Exit:
    """Rebuild the release, byte for byte: splits, outcomes, schemas, the card's metadata and checksums.json."""
    from cib_bench.release.build import Changes, build_release  # It loads the Hub's client, for the card.

    root = args.output_dir or installed_root()
    new_folder = not (root / MANIFEST).is_file()
    base = Release.open(installed_root() if new_folder else root)
    changes = Changes(
        sources=args.source,
        provenance=args.provenance,
        diamonds=args.diamond,
        version=args.version,
        force=args.force,
        new_folder=new_folder,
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


def configure_download(parser: ArgumentParser) -> None:
    parser.add_argument("--repo", required=True, metavar="OWNER/NAME", help="the dataset repository")
    parser.add_argument("--revision", metavar="TAG", help="a tag such as v1.0.0, a branch or a commit (default: main)")
    parser.add_argument("--output-dir", type=Path, metavar="DIR", help="a new or empty folder (default: NAME-VERSION)")


def run_download(args: Namespace) -> Exit:
    """Fetch a release from the Hugging Face Hub. Every file is verified before the folder appears."""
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


def configure_publish(parser: ArgumentParser) -> None:
    parser.add_argument("--repo", required=True, metavar="OWNER/NAME", help="the dataset repository; created if new")
    parser.add_argument("--dry-run", action="store_true", help="check and list the files; needs no network or token")
    parser.add_argument(
        "--release", metavar="DIR", help="the release's folder (default: this clone's, or the installed one)"
    )


def run_publish(args: Namespace) -> Exit:
    """Upload a release to the Hugging Face Hub in one commit, and tag its version. A tag is never moved."""
    from cib_bench.release.publish import prepare_upload, publish  # The Hub's client is too slow to load for --help.

    upload = prepare_upload(Release.open(args.release), args.repo)
    if upload.left_out:
        tell(f"warning: left out, since they are not in the release's folder: {', '.join(upload.left_out)}")
    what = f"{len(upload.files):,} files to {upload.repo} as {upload.tag}"
    if args.dry_run:
        sizes = [f"{len(content):>12,}  {path}" for path, content in sorted(upload.files.items())]
        show(f"{'bytes':>12}  file", *sizes, f"Would publish {what}. Nothing was sent.")
    else:
        commit, deleted = publish(upload)
        show(*(f"Deleted {path}" for path in deleted), f"Published {what}, commit {commit}.")
    return Exit.OK
