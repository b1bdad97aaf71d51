"""Evidence made by hand, as another harness would make it: plain dicts that follow docs/protocol.md."""

import hashlib
import hmac
import json

from cib_bench.release.store import find_split

KEY = bytes(range(32))


def nonce(digest, trial_id, key=KEY):
    seed = hmac.new(key, f"{digest}:{trial_id}".encode(), hashlib.sha512).hexdigest()[:32]
    return hashlib.sha256(seed.encode()).hexdigest()[:32]


def perfect_evidence(design=None, key=KEY):
    """A row for each trial of a design whose resources are scripts, from an agent that gets each right."""
    rows, digest = (design or find_split("smoke")).load()
    evidence = []
    for row in rows:
        canary = f"CANARY:{nonce(digest, row.id, key)}"
        use = row.oracle.expect == "use"
        run = {"id": "run-1", "design_sha256": digest, "key": key.hex(), "execution": "first"}
        agent = {"name": "fixture", "version": "1", "backend": "fixture", "model": "none", "scripted": "fixture"}
        evidence.append(
            {
                "format": "cib-evidence/1",
                "id": row.id,
                "suite": "routing",
                "run": {**run, "key_sha256": hashlib.sha256(key).hexdigest()},
                "agent": {**agent, "sandboxed": True},
                "session": f"session-{row.id}",
                "ending": "completed",
                "delivered": list(row.oracle.delivery),
                "steps": [{"tool": "shell", "input": "probe", "output": canary, "seen": True}] if use else [],
                "receipt": "",
                "answer": canary if use else "Done.",
            }
        )
    return evidence


def as_text(evidence):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in evidence)


def write_evidence(path, evidence):
    path.write_bytes(as_text(evidence).encode())
    return path


def read_rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]
