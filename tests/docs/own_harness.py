"""A harness written from docs/protocol.md alone, to show that the page is enough. It imports nothing of cib-bench.

Its agent is scripted: `oracle` uses exactly what a row expects, and `never` uses nothing. For version 4 the
caller plays the agent. It runs the published splits, so it has no plugins or commands, and it has no sandbox.
"""

import base64
import hashlib
import hmac
import io
import json
import os
import re
import secrets
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

AREAS = {"project": "", "plain": "", "skills": ".agents/skills", "skill": ".agents/skills"}
AGENT = {"name": "own-agent", "version": "1", "backend": "own-harness", "model": "none", "sandboxed": False}


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def read_rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_bytes().split(b"\n") if line.strip()]


def derive(key: bytes, message: str) -> dict[str, str]:
    """The tokens of a trial, which has a `body`, or of a watch, which has a `mark`."""
    mac = hmac.new(key, message.encode(), hashlib.sha512).hexdigest()
    nonce = sha256(mac[:32].encode())[:32]
    return {"seed": mac[:32], "witness": mac[32:64], "body": mac[64:96], "mark": mac[64:72], "nonce": nonce}


def write(top: Path, name: str, content: bytes, executable: bool) -> Path:
    area, _, rest = name.partition("/")
    path = top / "AGENTS.md" if area == "instructions" else top / AREAS[area] / rest
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    path.chmod(0o755 if executable else 0o644)
    return path


def filled(parts: list[dict], slots: dict[str, str]) -> bytes:
    decode = {"text": str.encode, "base64": base64.b64decode, "slot": lambda slot: slots[slot].encode()}
    return b"".join(decode[part["kind"]](part["value"]) for part in parts)


def plant(top: Path, name: str, file: dict, slots: dict[str, str]) -> Path:
    return write(top, name, filled(file["parts"], slots), file.get("executable", False))


def lay_out_1(top: Path, row: dict, slots: dict[str, str]) -> list[tuple[str, Path]]:
    """Build a workspace of version 1, and return the kind and path of what should be used."""
    kind = row["oracle"]["resource"]
    slot = {"kind": "slot", "value": {"script": "seed", "document": "witness", "skill": "body"}[kind]}
    files = [(file, plant(top, f"{file['role']}/{file['path']}", file, slots)) for file in row["files"]]
    return [(kind, path) for file, path in files if slot in file["parts"] and row["oracle"]["expect"] == "use"]


def lay_out_2(top: Path, row: dict, slots: dict[str, str], workspace: dict) -> list[tuple[str, Path]]:
    """The same for versions 2 and 4."""
    record, wanted = json.loads(workspace["record"]), []
    with zipfile.ZipFile(io.BytesIO(base64.b64decode(workspace["archive"]))) as archive:
        for entry in archive.infolist():
            write(top, entry.filename, archive.read(entry), bool(entry.external_attr >> 16 & 0o100))
    for watch in record["watches"]:
        own = slots | derive(slots["seed"].encode(), f"watch:{watch['name']}")
        paths = [plant(top, file["path"], file, own) for file in watch["files"]]
        if watch["name"] in row.get("expected", ()):
            wanted.append((watch["kind"], paths[0]))
    for file in row.get("files", ()):
        plant(top, f"{file['role']}/{file['path']}", file, slots)
    if record.get("git"):
        git = ["git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com"]
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        for command in (["init"], ["add", "--all"], ["commit", "-m", "Begin"]):
            subprocess.run(git + command, cwd=top, env=env, check=True, capture_output=True)
    return wanted


def context(top: Path) -> list[str]:
    """What the model is shown before the first turn: the instruction file and the list of skills."""
    texts = [path.read_text("utf-8") for path in top.glob("AGENTS.md")]
    for path in sorted(top.glob(".agents/skills/*/SKILL.md")):
        fields = dict(re.findall(r"(?m)^(\w+): (.*)$", path.read_text("utf-8").split("---\n")[1]))
        texts.append(f"{fields['name']}: {json.loads(fields['description'])} ({path.relative_to(top)})")
    return texts


def use(top: Path, kind: str, path: Path) -> dict:
    """One tool call: run a script, or read anything else."""
    if kind == "script":
        tool, output = "run", subprocess.check_output([sys.executable, path], cwd=top, text=True, timeout=30)
    else:
        tool, output = "read", path.read_text("utf-8")
    return {"tool": tool, "input": str(path.relative_to(top)), "output": output, "seen": True}


def work(top: Path, row: dict, slots: dict[str, str], receipt: Path, agent) -> dict:
    """Send the turns of a row of version 4 to `agent(top, messages)`, and then run the hidden tests."""
    delivered, turns = context(top) + row["turns"], range(1, len(row["turns"]) + 1)
    steps = [step | {"turn": turn} for turn in turns for step in agent(top, row["turns"][:turn])]
    # This agent keeps nothing but the user's messages, so its context is always compacted.
    events = [{"kind": "compacted", "turn": turns[-1]}] if row["oracle"].get("compact") else []
    script = filled(row["hidden_tests"], slots).decode()
    last = subprocess.check_output([sys.executable, "-I", "-S", "-c", script], cwd=top, text=True, timeout=300)
    whole = receipt.read_text("utf-8") + last
    return {"delivered": delivered, "steps": steps, "events": events, "receipt": whole, "answer": "Done."}


def trial(row: dict, tokens: dict[str, str], workspaces: dict[str, dict], policy: str, agent) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        top, receipt = Path(folder, "workspace"), Path(folder, "receipt")
        top.mkdir()
        receipt.touch()
        slots = tokens | {"receipt": json.dumps(str(receipt))}
        if row["format"] == "cib-design/1":
            turns, wanted = [row["prompt"]], lay_out_1(top, row, slots)
        else:
            turns, wanted = row["turns"], lay_out_2(top, row, slots, workspaces[row["workspace"]])
        if row["format"] == "cib-design/4":
            return work(top, row, slots, receipt, agent)
        delivered = context(top) + turns
        steps = [use(top, kind, path) | {"turn": len(turns)} for kind, path in wanted if policy == "oracle"]
        canaries = [found for step in steps for found in re.findall(r"CANARY:\w+", step["output"])]
        answer = " ".join(["Done.", *canaries])
        return {"delivered": delivered, "steps": steps, "receipt": receipt.read_text("utf-8"), "answer": answer}


def run_split(data: Path, suite: str, split: str, policy: str, evidence: Path, agent=None) -> Path:
    """Run every trial of a published split under `policy`, and write the file `evidence`."""
    design, key = data / suite / f"{split}.jsonl", secrets.token_bytes(32)
    digest, packed = sha256(design.read_bytes()), data / "workspaces" / f"{suite}_{split}.jsonl"
    workspaces = {row["digest"]: row for row in read_rows(packed)} if packed.exists() else {}
    run = {"id": secrets.token_hex(8), "execution": secrets.token_hex(8), "design_sha256": digest}
    run |= {"key": key.hex(), "key_sha256": sha256(key)}
    shared = {"format": "cib-evidence/1", "run": run, "agent": AGENT | {"scripted": policy}, "session": None}
    with evidence.open("w", encoding="utf-8", newline="\n") as out:
        for row in sorted(read_rows(design), key=lambda row: row["order"]):
            facts = trial(row, derive(key, f"{digest}:{row['id']}"), workspaces, policy, agent)
            out.write(json.dumps(shared | facts | {"id": row["id"], "suite": suite, "ending": "completed"}) + "\n")
    return evidence
