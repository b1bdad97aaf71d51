"""A small release that has only the smoke split, and runs to submit to it."""

import hashlib
from pathlib import Path

from cib_bench.suites import get_suite
from tests.support.evidence import perfect_evidence, write_evidence

HERE = Path("release")


def set_splits(monkeypatch, splits, suite="routing"):
    monkeypatch.setattr(get_suite(suite), "splits", lambda: splits)


def snapshot(root=HERE):
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def run_rows(run="run-1", misses=0, design=None, **agent):
    """A run with a key, an execution and sessions of its own, which skips its first `misses` required uses."""
    rows = perfect_evidence(design, key=hashlib.sha256(run.encode()).digest())
    for row in rows:
        row["run"] |= {"id": run, "execution": f"execution-{run}"}
        row["session"] += f"-{run}"
        row["agent"] |= agent
    for row in [row for row in rows if row["steps"]][:misses]:
        row |= {"steps": [], "answer": "Done."}
    return rows


def submission(run="run-1", misses=0, design=None, **agent):
    return write_evidence(Path(f"{run}.jsonl"), run_rows(run, misses, design, **agent))


def page_rows():
    """Each row of the results page, by its table's headings."""
    rows, page = [], (HERE / "docs/results.md").read_text("utf-8")
    for line in page.splitlines():
        cells = line.removeprefix("| ").removesuffix(" |").split(" | ")
        if cells[-1] == "evidence":
            headings = cells
        elif "../data/sources/" in cells[-1]:
            rows.append(dict(zip(headings, cells, strict=True)))
    return rows
