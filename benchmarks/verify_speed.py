"""The time and memory that verification takes, beside floors measured in the same run.

Large inputs are `core` repeated, with the evidence that Codex gave under the scripted `logic` policy. Each copy of a
trial has an id, a session and tokens of its own, so every check does its full work.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

import orjson

from cib_bench import verify
from cib_bench.formats.canonical import json_line, json_lines
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.reader import clean_bytes, read_lines, read_records
from cib_bench.release.store import SOURCES, find_split
from cib_bench.suites.single_turn.suite import single_turn_suite
from cib_bench.trials.tokens import derive_tokens

ROOT = Path(__file__).resolve().parents[1]


class Cost(NamedTuple):
    wall: float
    cpu: float


def core_evidence() -> Path:
    for path in sorted((ROOT / SOURCES).glob("evidence/scripted/*")):
        row = next(read_records(path, EvidenceRow))
        if (row.run.design_sha256, row.agent.scripted) == (find_split("core").checksum, "logic"):
            return path
    raise SystemExit("the release has no evidence of the `logic` policy on `core`")


def write_study(folder: Path, trials: int) -> tuple[Path, Path]:
    """A design and its evidence. Copies are further replicates of the same families."""
    originals = [orjson.loads(line) for _, line in read_lines(find_split("core").path)]
    observed = {row.id: row for row in read_records(core_evidence(), EvidenceRow)}

    def copies() -> Iterator[tuple[int, str, int, dict]]:
        pairs = islice(((copy, row) for copy in count() for row in originals), trials)
        return ((order, _name(row["id"], copy), copy, row) for order, (copy, row) in enumerate(pairs))

    design, evidence, digest = folder / "design.jsonl", folder / "evidence.jsonl", hashlib.sha256()
    with design.open("wb") as file:
        for order, id, copy, row in copies():
            line = json_line(row | {"id": id, "order": order, "replicate": copy, "block": _name(row["block"], copy)})
            digest.update(line)
            file.write(line)
    with evidence.open("wb") as file:
        for order, id, _, row in copies():
            file.write(_moved(observed[row["id"]], id, digest.hexdigest(), str(uuid.UUID(int=order))))
    return design, evidence


def _name(original: str, copy: int) -> str:
    return hashlib.sha256(f"{original}:{copy}".encode()).hexdigest()[: len(original)]


def _moved(row: EvidenceRow, id: str, digest: str, session: str) -> bytes:
    """The row as another trial of another design would have given it."""
    key, line = bytes.fromhex(row.run.key), json_line(row)
    before = (row.id, row.run.design_sha256, row.session, *derive_tokens(key, row.run.design_sha256, row.id))
    for old, new in zip(before, (id, digest, session, *derive_tokens(key, digest, id)), strict=True):
        line = line.replace(old.encode(), new.encode())
    return line


def timed(work: Callable[..., object], *arguments: object, **keywords: object) -> Cost:
    wall, cpu = time.perf_counter(), time.process_time()
    work(*arguments, **keywords)
    return Cost(time.perf_counter() - wall, time.process_time() - cpu)


def parse_only(*paths: Path) -> Cost:
    """`orjson.loads` on each line. Reading the lines is not counted, though verification pays for it."""
    costs = []
    for path in paths:
        with path.open("rb") as file:
            while lines := file.readlines(1 << 20):
                costs.append(timed(deque, map(orjson.loads, lines), maxlen=0))
    return Cost(*map(sum, zip(*costs, strict=True)))


def process(folder: Path, *arguments: object) -> tuple[Cost, float]:
    """A whole Python process with bytecode caching on, and its peak memory in MB."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    environment["PYTHONPYCACHEPREFIX"] = str(folder / "bytecode")
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, *map(str, arguments)], env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    cost = Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise SystemExit(f"{child.args} exited with {child.returncode}")
    return cost, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def best_of(repeats: int, ours: Callable[[], Cost], floor: Callable[[], Cost]) -> dict[str, float]:
    """Runs alternate, so that a busy spell on the machine does not fall on one side alone."""
    sides = zip(*((ours(), floor()) for _ in range(repeats)), strict=True)
    cost, base = (Cost(*map(min, zip(*side, strict=True))) for side in sides)
    return {
        "seconds": cost.wall,
        "cpu_seconds": cost.cpu,
        "floor_seconds": base.wall,
        "floor_cpu_seconds": base.cpu,
        "ratio": cost.wall / base.wall,
        "cpu_ratio": cost.cpu / base.cpu,
    }


def core_command(folder: Path) -> tuple[object, ...]:
    evidence = folder / "core.jsonl"
    evidence.write_bytes(clean_bytes(core_evidence()))
    return ROOT / "verify.py", evidence, "--split", "core", "--output", folder / "report.json"


def on_core(folder: Path, repeats: int) -> dict[str, float]:
    command = core_command(folder)
    return best_of(repeats, lambda: process(folder, *command)[0], lambda: process(folder, "-c", "import orjson")[0])


def on_lifecycle(folder: Path, repeats: int) -> dict[str, float]:
    """One process on the three splits joined, against one on routing's `core`.

    Every answer is right, so each is parsed and each reconfiguration is executed, by the Python model.
    """
    suite = single_turn_suite("lifecycle")
    tasks = [task for generate in suite.splits().values() for task in generate()]
    design, predictions = folder / "lifecycle.jsonl", folder / "predictions.jsonl"
    design.write_bytes(json_lines(tasks))
    predictions.write_bytes(json_lines({"id": t.id, "response": suite.sample_reply(t, right=True)} for t in tasks))
    ours = ROOT / "verify.py", predictions, "--design", design, "--output", folder / "report.json"
    core = core_command(folder)
    figures = best_of(repeats, lambda: process(folder, *ours)[0], lambda: process(folder, *core)[0])
    return {"tasks": len(tasks)} | figures


def with_output(folder: Path, design: Path, evidence: Path, trials: int) -> dict[str, float]:
    cost, peak = process(folder, ROOT / "verify.py", evidence, "--design", design, "--output", folder / "report.json")
    return {
        "trials": trials,
        "input_mb": (design.stat().st_size + evidence.stat().st_size) / 1e6,
        "seconds": cost.wall,
        "cpu_seconds": cost.cpu,
        "cpu_microseconds_per_trial": cost.cpu / trials * 1e6,
        "peak_mb": peak,
    }


def measure(folder: Path, trials: int, large: int | None, repeats: int) -> dict[str, dict[str, float]]:
    figures = {"core": on_core(folder, repeats * 6)}
    # A child's peak counts its parent's memory, so these come before this process verifies anything.
    if large:
        figures["large"] = with_output(folder, *write_study(folder, large), large)
    design, evidence = write_study(folder, trials)
    figures["process"] = with_output(folder, design, evidence, trials)
    figures["verify"] = {"trials": trials} | best_of(
        repeats, lambda: timed(verify, evidence, design=design), lambda: parse_only(design, evidence)
    )
    figures["lifecycle"] = on_lifecycle(folder, repeats * 2)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100_000, help="the size for `floor_ratio` (default: 100000)")
    parser.add_argument("--large", type=int, metavar="TRIALS", help="a second size; 1000000 needs 5 GB of disk")
    parser.add_argument("--repeats", type=int, default=5, help="runs to take the best of (default: 5)")
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        figures = measure(Path(folder), args.trials, args.large, args.repeats)
    ratios = {"floor_ratio": figures["verify"]["ratio"], "core_ratio": figures["core"]["ratio"]}
    ratios["lifecycle_ratio"] = figures["lifecycle"]["ratio"]
    if args.json:
        print(json.dumps(ratios | figures, indent=2))
        return
    for name, values in ({"ratios": ratios} | figures).items():
        print(f"{name + ':':<9}", ", ".join(f"{key} {round(value, 3):,}" for key, value in values.items()))


if __name__ == "__main__":
    main()
