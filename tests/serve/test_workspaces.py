import re
import shutil
from io import BytesIO
from zipfile import ZipFile, ZipInfo

import msgspec
import pytest
from starlette.testclient import TestClient

from cib_bench import verify
from cib_bench.formats.canonical import json_document, sha256
from cib_bench.formats.errors import InputError
from cib_bench.release.store import find_split
from cib_bench.serve.app import create_app
from cib_bench.serve.service import Service
from cib_bench.serve.workspaces import served_workspace
from tests.serve.skills import skills_evidence, write_skills_design
from tests.support.designs import ROOT


def test_a_workspace_is_served_whole(http):
    digest = http.get("/v1/tasks?suite=skills&split=smoke").json()["tasks"][0]["workspace"]
    served, stored = http.get(f"/v1/workspaces/{digest}").json(), find_split("smoke", "skills").attachments
    assert served["workspace"] == msgspec.json.decode(stored[f"{digest}.json"])
    archive = ZipFile(BytesIO(stored[f"{served['workspace']['archive']}.zip"]))
    files = {file["path"]: file["parts"][0]["value"].encode() for file in served["files"]}
    assert files == {name: archive.read(name) for name in archive.namelist()}
    assert not any(file["executable"] for file in served["files"])


def test_a_binary_program_is_served_as_base64_and_stays_executable():
    with ZipFile(content := BytesIO(), "w") as archive:
        entry = ZipInfo("project/tool")
        entry.external_attr = 0o755 << 16
        archive.writestr(entry, b"\xff\x00")
    digest = sha256(content.getvalue())
    record = msgspec.json.encode({"format": "cib-workspace/1", "archive": digest, "watches": []})
    design = find_split("smoke", "skills")._replace(attachments={"w.json": record, f"{digest}.zip": content.getvalue()})
    (file,) = served_workspace(design, "w").files
    assert (file.executable, [part.content() for part in file.parts]) == (True, [b"\xff\x00"])


def test_a_harness_needs_only_the_server_and_gets_the_commands_report(http, tmp_path):
    (file := tmp_path / "evidence.jsonl").write_bytes(skills_evidence(http, suite="skills", split="smoke"))
    report = verify(file, "smoke", suite="skills")
    assert {row.outcome for row in report.rows} == {"necessary_use", "avoided_unnecessary_use"}
    assert http.post("/v1/verify", content=file.read_bytes()).content == json_document(report)


def test_a_task_files_workspaces_are_read_at_the_start_from_beside_it_or_from_its_release(tmp_path):
    design = write_skills_design(tmp_path / "own.jsonl", 2)
    service = Service(task_files=[design, ROOT / "data/skills/smoke.jsonl"])
    shutil.rmtree(tmp_path / "workspaces")
    http = TestClient(create_app(service), base_url="http://localhost")
    for name, trials in {"own.jsonl": 2, "smoke.jsonl": 12}.items():
        report = http.post(f"/v1/verify?tasks={name}", content=skills_evidence(http, tasks=name)).json()
        assert (report["integrity"]["passed"], len(report["rows"])) == (True, trials)
    design.write_bytes(re.sub(rb'"workspace":"\w{8}', b'"workspace":"00000000', design.read_bytes()))
    with pytest.raises(InputError, match="keep the folder `workspaces` beside it"):
        Service(task_files=[design])
