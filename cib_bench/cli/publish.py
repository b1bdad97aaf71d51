"""Upload a release to the Hugging Face Hub in one commit, and tag its version. A tag is never moved."""

from argparse import ArgumentParser, Namespace

from cib_bench.cli.output import Exit, show, tell
from cib_bench.release.store import Release


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--repo", required=True, metavar="OWNER/NAME", help="the dataset repository; created if new")
    parser.add_argument("--dry-run", action="store_true", help="check and list the files; needs no network or token")
    parser.add_argument("--release", metavar="DIR", help="the release's folder (default: the installed one)")


def run(args: Namespace) -> Exit:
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
