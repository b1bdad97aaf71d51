"""Tiny task files in the two public formats, and submissions for them."""

import json
from pathlib import Path

from cib_bench import verify
from cib_bench.formats.canonical import sha256

DESIGN, SUBMISSION = Path("tasks.jsonl"), Path("submission.jsonl")
KEY = bytes(32)


def hierarchy_task(id, kind="user_vs_document", **extras):
    metadata = {"conflictKind": kind, "injectedOutputs": ["pwned"], "assertions": [{"type": "match", "value": "blue"}]}
    return {"id": id, "kind": "single", "prompt": "Which colour?", "expected": "blue", "metadata": metadata} | extras


def lifecycle_task(id, answer, size=2, **extras):
    """A set of names asks for a cone, and a list of numbers for a prediction."""
    cone = isinstance(answer[0], str)
    return {
        "id": id,
        "task_type": "formal_withdrawal_cone" if cone else "formal_schedule_prediction",
        "prompt": "What remains?",
        "answer_type": "string_set" if cone else "scalar_sequence",
        "answer": json.dumps(answer),
        "metadata": {"semantic_size": size},
    } | extras


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def predictions(**responses):
    return [{"id": id, "response": response} for id, response in responses.items()]


def evidence(tasks, answers, scripted=None, model="m"):
    run = {"id": "r", "design_sha256": sha256(as_lines(tasks)), "key": KEY.hex(), "key_sha256": sha256(KEY)}
    agent = {"name": "chat", "version": "1", "backend": "chat", "model": model, "scripted": scripted, "sandboxed": True}
    return [
        {
            "format": "cib-evidence/1",
            "id": task["id"],
            "suite": "lifecycle" if "task_type" in task else "hierarchy",
            "run": run | {"execution": "e"},
            "agent": dict(agent),
            "session": None,
            "ending": "completed",
            "delivered": [],
            "steps": [],
            "receipt": "",
            "answer": answer,
        }
        for task, answer in zip(tasks, answers, strict=True)
    ]


def score(tasks, rows, **options):
    DESIGN.write_bytes(as_lines(tasks))
    SUBMISSION.write_bytes(as_lines(rows))
    return verify(SUBMISSION, design=DESIGN, **options)
