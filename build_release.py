"""Rebuild the release: splits, schemas and checksums."""

import sys

if __name__ == "__main__":
    try:
        from cib_bench.cli import script_main
    except ModuleNotFoundError as error:
        print(f"error: {error}\nFix: run `pip install .` in this folder, or activate its environment.", file=sys.stderr)
        sys.exit(2)
    sys.exit(script_main("build_release"))
