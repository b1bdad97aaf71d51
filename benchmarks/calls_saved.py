"""Trials that a check of 20 cases runs, with and without the options that spare calls.

The checks are real, through Codex with the scripted `keyword` policy. Both minimums are 0.8.
"""

import argparse
import json
import tempfile
from pathlib import Path

import msgspec

from cib_bench.check.run import run_check
from cib_bench.formats.gate import Decision
from cib_bench.runner.options import Progress

HITS = [f"Change the database schema: add column {number}." for number in range(10)]
MISSES = [f"Write haiku number {number}." for number in range(15)]
CASES = {
    "passing": {"required": HITS, "unnecessary": MISSES[:10]},
    "failing": {"required": HITS[:5] + MISSES[10:], "unnecessary": MISSES[:10]},
}
EARLY = {"arms": "selected", "stop_early": True}
SETTINGS = {
    "defaults": ({}, 0.0),
    "selected": ({"arms": "selected"}, 0.0),
    "selected, stop early": (EARLY, 0.0),
    "selected, stop early, harness 0.2": (EARLY, 0.2),
}


def trials_run(cases: dict[str, list[str]], execution: dict[str, object], harness: float) -> dict[str, object]:
    minimums = {"minimum_required_use_rate": 0.8, "minimum_avoided_unnecessary_use_rate": 0.8}
    config = {
        "schema_version": "cib-check/2",
        "name": "calls",
        "instruction": {"condition": "the user asks to change a database schema"},
        "cases": cases,
        "execution": {**execution, "jobs": 1},
        "thresholds": {**minimums, "maximum_harness_failure_rate": harness},
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cib.yaml")
        path.write_text(json.dumps(config), encoding="utf-8")
        checked = run_check(path, {"scripted": "keyword", "output_dir": Path(folder, "run")}, Progress())
    if checked.error:
        raise checked.error
    decision = msgspec.convert(msgspec.to_builtins(checked.summary), Decision)
    return {"verdict": decision.verdict, "trials": decision.harness_failures.n}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    rows = [
        {"check": check, "settings": name, **trials_run(cases, *settings)}
        for check, cases in CASES.items()
        for name, settings in SETTINGS.items()
    ]
    lines = ("{check:<9}{settings:<36}{verdict:<6}{trials:>3} trials".format(**row) for row in rows)
    print(json.dumps({"scripted": "keyword", "rows": rows}) if args.json else "\n".join(lines))


if __name__ == "__main__":
    main()
