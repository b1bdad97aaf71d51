"""Rebuild the release: splits, schemas and checksums."""

from cib_bench.cli import script_main

if __name__ == "__main__":
    raise SystemExit(script_main("build_release"))
