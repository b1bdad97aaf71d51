"""The disk, memory and time that freezing a check takes, beside one plain copy of the same workspace.

python benchmarks/workspace_cost.py [--files 500] [--megabytes 5] [--cases 200]
"""

import argparse
import json
import random
import resource
import shutil
import sys
import tempfile
import time
from pathlib import Path

from cib_bench.agents import adapter_type
from cib_bench.check.design import check_design
from cib_bench.config.load import load_config
from cib_bench.runner.layout import placed_files
from cib_bench.trials.tokens import derive_tokens


def write_library(root: Path, files: int, size: int, cases: int) -> None:
    draw = random.Random(0)
    for number in range(files):
        path = root / "src" / f"part{number % 100}" / f"file{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(draw.randbytes(size // files // 2).hex(), encoding="ascii")
    (skill := root / ".agents" / "skills" / "notes").joinpath("evals").mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: notes\ndescription: Notes.\n---\nWrite.\n", encoding="ascii")
    rows = [{"query": f"Request number {number}.", "should_trigger": number % 2 == 0} for number in range(cases)]
    (skill / "evals" / "triggers.json").write_text(json.dumps(rows), encoding="ascii")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag, default in (("--files", 500), ("--megabytes", 5), ("--cases", 200)):
        parser.add_argument(flag, type=int, default=default)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root, size = Path(scratch, "library"), args.megabytes * 10**6
        write_library(root, args.files, size, args.cases)
        start = time.process_time()
        shutil.copytree(root, Path(scratch, "copy"))
        copied = time.process_time()
        design = check_design(load_config(root), print)
        frozen = time.process_time()
    trial = design.trials[0]
    placed = sum(1 for _ in placed_files(adapter_type("direct-codex"), trial, derive_tokens(b"", "", trial.id)))
    assert design.own is not None
    disk = len(design.file.content or b"") + sum(
        map(len, design.own.desk(design.own.every_plan[0]).frozen.attachments.values())
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    figures = {
        "trials": len(design.trials),
        "files_in_a_trial": placed,
        "disk_mb": round(disk / 10**6, 1),
        "disk_ratio": round(disk / size, 2),
        "peak_memory_mb": round(peak / 10**6),
        "cpu_seconds": round(frozen - copied, 2),
        "cpu_ratio": round((frozen - copied) / (copied - start), 1),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
