"""Load a `cib serve` of our own with 50 clients on the loopback address, and watch its memory and `/health`.

Exits 1 if any reply has another status than the one that is due, or if memory grows by over a tenth after round 1.
"""

import argparse
import re
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil

ROOT = Path(__file__).parents[1]
CLIENTS = 50
MOST_SECONDS = 300


def requests(http):
    """What each client sends in a round, with the status that is due."""
    task = http.get("/v1/tasks?limit=1").json()["tasks"][0]
    digest = http.get("/v1/results?suite=routing&split=core").json()["results"][0]["evidence_sha256"]
    core = next(ROOT.glob(f"data/sources/evidence/*/{digest[:16]}.jsonl.gz")).read_bytes()
    smoke = (ROOT / "examples/evidence.jsonl").read_bytes()
    return [
        ("POST", "/v1/verify", {"content": core}, 200),
        ("GET", "/v1/tasks", {}, 200),
        ("POST", "/v1/verify", {"content": smoke}, 200),
        ("GET", f"/v1/tasks/{task['id']}", {}, 200),
        ("POST", "/v1/score", {"json": {"taskId": task["id"], "submission": {"answer": task["expected"]}}}, 200),
        ("POST", "/v1/verify", {"content": smoke[:-100]}, 422),
        ("GET", "/v1/results", {}, 200),
    ]


def load(http, server, rounds):
    mix, deadline = requests(http), time.monotonic() + MOST_SECONDS

    def client():
        return sum(http.request(method, path, **body).status_code != due for method, path, body, due in mix)

    wrong, peaks = 0, []
    print("round  requests  seconds  wrong status  peak MiB  /health median ms  slowest ms")
    for number in range(1, rounds + 1):
        start, memory, waits = time.monotonic(), [], []
        with ThreadPoolExecutor(CLIENTS) as pool:
            clients = [pool.submit(client) for _ in range(CLIENTS)]
            while not all(each.done() for each in clients):
                if time.monotonic() > deadline:
                    server.kill()
                    sys.exit(f"Not done in {MOST_SECONDS} s.")
                waits.append(http.get("/health").raise_for_status().elapsed.total_seconds() * 1000)
                memory.append(server.memory_info().rss / 2**20)
                time.sleep(0.05)
        wrong += (missed := sum(each.result() for each in clients))
        peaks.append(max(memory))
        print(
            f"{number:5}  {CLIENTS * len(mix):8}  {time.monotonic() - start:7.1f}  {missed:12}  {peaks[-1]:8.0f}"
            f"  {statistics.median(waits):17.0f}  {max(waits):10.0f}"
        )
    return wrong == 0 and max(peaks) <= 1.1 * peaks[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=8)
    rounds = parser.parse_args().rounds
    with psutil.Popen([sys.executable, "-m", "cib_bench", "serve", "0"], stderr=subprocess.PIPE) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", server.stderr.readline().decode("utf-8"))[0]
            # Idle connections are dropped before the server would drop them.
            limits = httpx.Limits(max_connections=CLIENTS + 1, keepalive_expiry=2)
            with httpx.Client(base_url=url, trust_env=False, timeout=60, limits=limits) as http:
                return 0 if load(http, server, rounds) else 1
        finally:
            server.terminate()


if __name__ == "__main__":
    sys.exit(main())
