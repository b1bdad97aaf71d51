"""A design of the skills suite in a folder, and a harness for it that knows only what the server tells."""

from cib_bench.formats.canonical import sha256
from cib_bench.release.store import find_split
from tests.support.evidence import KEY
from tests.support.tasks import as_lines


def write_skills_design(path, rows):
    smoke = find_split("smoke", "skills")
    path.write_bytes(b"".join(smoke.path.read_bytes().splitlines(True)[:rows]))
    (folder := path.parent / "workspaces").mkdir()
    for name, content in smoke.attachments.items():
        (folder / name).write_bytes(content)
    return path


def skills_evidence(http, **choice):
    """From an agent that invokes just the skills that are expected."""
    offers = http.get("/v1/index-entry").json()["splits"]
    digest = next(offer["sha256"] for offer in offers if choice.items() <= offer.items())
    run = {"id": "r", "design_sha256": digest, "key": KEY.hex(), "key_sha256": sha256(KEY), "execution": "e"}
    agent = {"name": "a", "version": "1", "backend": "a", "model": "none", "scripted": "fixture", "sandboxed": True}
    rows = []
    for task in http.get("/v1/tasks", params=choice).json()["tasks"]:
        watches = http.get(f"/v1/workspaces/{task['workspace']}").json()["workspace"]["watches"]
        step = {"tool": "skill", "input": "", "output": "", "seen": True, "turn": len(task["turns"])}
        seen = {
            "delivered": [*(watch["offered_by"][0] for watch in watches), *task["turns"]],
            "steps": [step | {"skill": each["invoked_as"][0]} for each in watches if each["name"] in task["expected"]],
            "ending": "completed",
            "receipt": "",
            "answer": "Done.",
        }
        heading = {"format": "cib-evidence/1", "id": task["id"], "suite": "skills", "session": task["id"]}
        rows.append(heading | {"run": run, "agent": agent} | seen)
    return as_lines(rows)
