"""Rescore evidence against its frozen design. The same as `cib verify`."""

from cib_bench.cli import script_main

if __name__ == "__main__":
    raise SystemExit(script_main("verify"))
