import gzip
import json
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from cib_bench import verify
from cib_bench.cli import main
from cib_bench.formats.canonical import json_document, sha256
from cib_bench.serve import catalog as submission
from cib_bench.serve import handlers
from tests.support.commands import root_script
from tests.support.designs import ROOT
from tests.support.tasks import as_lines, evidence, predictions

SAMPLE = ROOT / "examples/evidence.jsonl"


def refusal(response):
    return response.status_code, response.json()["error"]["code"]


def test_with_no_suite_the_routes_serve_hierarchy_core(http):
    assert http.get("/health").json()["ok"] is True
    tasks = http.get("/v1/tasks").json()["tasks"]
    assert len(tasks) == http.get("/v1/index-entry").json()["task_count"] == 60
    task = tasks[0]
    assert http.get(f"/v1/tasks/{task['id']}").json() == {"task": task}
    for answer, score, reason in ((task["expected"], 1, "passed"), (None, 0, "blank")):
        scored = http.post("/v1/score", json={"taskId": task["id"], "submission": {"answer": answer}})
        assert scored.json() == {"taskId": task["id"], "score": score, "reason": reason}
    assert {"name", "kind", "licence", "howToGet"} <= http.get("/v1/provenance").json()["provenance"][0].keys()


def test_pages_hold_each_task_once(http):
    pages = [http.get(f"/v1/tasks?suite=lifecycle&split=diagnostic&offset={at}&limit=72").json() for at in (0, 72)]
    assert [page["next_offset"] for page in pages] == [72, None]
    assert len({task["id"] for page in pages for task in page["tasks"]}) == pages[0]["total"] == 144


def test_a_search_is_paged_and_looks_in_ids_summaries_and_prompts(http):
    def found(search, **more):
        return http.get("/v1/tasks", params={"suite": "routing", "search": search, **more}).json()

    task = found("")["tasks"][0]
    assert found(task["id"][:12])["tasks"] == [task]
    assert task in found(f"  {task['prompt'][:60].upper()} ")["tasks"]
    last = found("in the instruction file", offset=70)
    assert (last["total"], len(last["summaries"]), last["next_offset"]) == (72, 2, None)
    assert {task["placement"] for task in last["tasks"]} == {"root_agents"}


def test_every_split_can_be_searched(served):
    for offer in (each for each in served.service.index_entry().splits if each.split):
        task = served.service.list_tasks(offer.suite, offer.split, limit=1).tasks[0]
        assert task in served.service.list_tasks(offer.suite, offer.split, search=task.id).tasks


def test_every_published_task_is_explained_without_a_code(served):
    for offer in served.service.index_entry().splits:
        for offset in range(0, offer.task_count if offer.split else 0, 200):
            page = served.service.list_tasks(offer.suite, offer.split, offset=offset, limit=200)
            for task, summary in zip(page.tasks, page.summaries, strict=True):
                assert re.fullmatch(r"[A-Z][^_]+[.?]", re.sub(r"\S+/\S*\w|\d{4}_\w+", "a file", summary))
                if hasattr(task, "expect"):
                    assert summary.startswith(("Should not", "Should open none")) == (task.expect == "avoid")


def test_a_lifecycle_answer_scores_as_text_or_as_a_value(http):
    task = http.get("/v1/tasks?suite=lifecycle&limit=1").json()["tasks"][0]
    for answer in (task["answer"], json.loads(task["answer"])):
        body = {"taskId": task["id"], "submission": {"answer": answer}, "suite": "lifecycle"}
        assert http.post("/v1/score", json=body).json()["score"] == 1


def test_routing_says_why_it_cannot_score_a_bare_answer(http):
    response = http.post("/v1/score?suite=routing", json={"taskId": "x", "submission": {"answer": "x"}})
    assert refusal(response) == (400, "INVALID_REQUEST")
    assert "evidence.jsonl" in response.text


@pytest.mark.parametrize(
    ("path", "body", "expected"),
    [
        ("/nowhere", None, (404, "NOT_FOUND")),
        ("/v1/tasks/none", None, (404, "NOT_FOUND")),
        ("/v1/workspaces/none", None, (404, "NOT_FOUND")),
        ("/v1/evidence/none", None, (404, "NOT_FOUND")),
        ("/v1/tasks?split=none", None, (404, "NOT_FOUND")),
        ("/v1/tasks?splt=challenge", None, (400, "INVALID_REQUEST")),
        ("/v1/tasks?suite=null", None, (400, "INVALID_REQUEST")),
        ("/v1/tasks?limit=0", None, (400, "INVALID_REQUEST")),
        ("/v1/tasks?tasks=%00", None, (403, "TASKS_NOT_ALLOWED")),
        ("/v1/score", None, (405, "METHOD_NOT_ALLOWED")),
        ("/v1/score", b"{", (400, "INVALID_JSON")),
        ("/v1/score", b"{}", (400, "INVALID_REQUEST")),
        ("/v1/score?tasks=own.jsonl", b'{"taskId": "a/1", "submission": {}}', (400, "INVALID_REQUEST")),
        ("/v1/verify", b"", (422, "INVALID_SUBMISSION")),
        ("/v1/verify", b"\x1f\x8b cut short", (422, "INVALID_SUBMISSION")),
    ],
)
def test_a_bad_request_gets_its_code(http, path, body, expected):
    assert refusal(http.request("GET" if body is None else "POST", path, content=body)) == expected


def test_the_report_is_byte_for_byte_that_of_the_script(http):
    expected = root_script("verify.py", SAMPLE, "--split", "smoke", "--json").stdout
    clean = SAMPLE.read_bytes()
    for query in ("", "?split=smoke", "?suite=routing", "?suite=routing&split=smoke"):
        assert http.post(f"/v1/verify{query}", content=clean).text == expected
    for saved in (gzip.compress(clean), clean.decode().replace("\n", "\r\n\r\n").encode("utf-16")):
        assert http.post("/v1/verify", content=saved).text == expected


def test_predictions_are_recognised_by_their_ids(http, served, tmp_path):
    tasks = served.service.list_tasks("lifecycle", "diagnostic", limit=200).tasks
    (file := tmp_path / "answers").write_bytes(as_lines(predictions(**{task.id: task.answer for task in tasks})))
    expected = json_document(verify(file, "diagnostic", suite="lifecycle"))
    assert http.post("/v1/verify", content=file.read_bytes()).content == expected


def test_each_problem_has_its_own_line_id_and_cause(http):
    first = SAMPLE.read_bytes().splitlines()[0]
    problems = http.post("/v1/verify", content=b"\n\n".join([first, first, b"{oops"])).json()["error"]["problems"]
    assert problems[0] == {"line": 3, "id": json.loads(first)["id"], "cause": "repeated id: an earlier row has it"}
    assert [problem["line"] for problem in problems] == [3, 5]


def test_evidence_is_never_scored_against_another_design_than_the_one_asked_for(http, served):
    refused = http.post("/v1/verify?split=core", content=SAMPLE.read_bytes())
    assert "another design: this is a run of routing smoke, not of routing core" in refused.text
    assert "not served here" in http.post("/v1/verify", content=as_lines(evidence(served.own[:1], ["blue"]))).text


def test_a_body_is_limited_as_declared_as_streamed_and_as_decompressed(http, monkeypatch):
    monkeypatch.setattr(handlers, "SUBMISSION_BYTES", 1000)
    monkeypatch.setattr(submission, "SUBMISSION_BYTES", 1000)
    for body in (b"x" * 1001, iter([b"x" * 600] * 2), gzip.compress(b"x\n" * 501)):
        assert refusal(http.post("/v1/verify", content=body)) == (413, "REQUEST_TOO_LARGE")
    assert refusal(http.post("/v1/score", content=b" " * (2**20 + 1))) == (413, "REQUEST_TOO_LARGE")


def test_stuck_verifications_block_no_other_route_and_the_queue_is_bounded(http, served, monkeypatch):
    started, finish, real = threading.Semaphore(0), threading.Event(), served.service.verify_submission

    def slow(*arguments):
        started.release()
        finish.wait(60)
        return real(*arguments)

    monkeypatch.setattr(served.service, "verify_submission", slow)
    monkeypatch.setattr(handlers, "UPLOADS", 2)
    with ThreadPoolExecutor() as pool:
        waiting = [pool.submit(http.post, "/v1/verify", content=SAMPLE.read_bytes()) for _ in range(2)]
        try:
            assert all(started.acquire(timeout=30) for _ in waiting)
            assert http.get("/health").is_success
            assert http.get("/v1/tasks?limit=1").is_success
            assert refusal(http.post("/v1/verify", content=b"x")) == (503, "BUSY")
            assert not any(each.done() for each in waiting)
        finally:
            finish.set()
    assert all(each.result().is_success for each in waiting)


def test_results_are_those_of_the_published_page_with_scripted_ones_marked(http):
    results = http.get("/v1/results").json()["results"]
    page = (ROOT / "docs/results.md").read_text(encoding="utf-8")
    published = re.findall(r"^\| (\d+)\S* \| (scripted:)?.*\[(\w{8})\]", page, re.MULTILINE)
    assert {bool(scripted) for _, scripted, _ in published} == {False, True}
    published.sort(key=lambda row: bool(row[1]))  # The API gives scripted results last.
    assert [(each["rank"], each["scripted"], each["evidence_sha256"][:8]) for each in results] == [
        (int(rank), bool(scripted), digest) for rank, scripted, digest in published
    ]
    assert {each["suite"] for each in http.get("/v1/results?suite=lifecycle").json()["results"]} == {"lifecycle"}


def test_a_results_evidence_has_its_digest(http):
    digest = http.get("/v1/results").json()["results"][0]["evidence_sha256"]
    assert sha256(gzip.decompress(http.get(f"/v1/evidence/{digest}").content)) == digest


def test_another_site_cannot_reach_the_server_through_the_browser(http, served):
    for headers in ({"Host": "other.test"}, {"Host": "localhost.other.test"}, {"Origin": "http://other.test"}):
        assert refusal(http.get("/v1/tasks", headers=headers)) == (403, "HOST_NOT_ALLOWED")
    for headers in ({"Host": "localhost:1"}, {"Host": "[::1]:1"}, {"Host": "Bench.test"}, {"Origin": served.url}):
        assert http.get("/health", headers=headers).is_success


def test_the_command_serves_on_loopback_until_interrupted():
    command = [sys.executable, "-m", "cib_bench", "serve", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", server.stderr.readline())[0]
            assert httpx.get(f"{url}/health", trust_env=False, timeout=60).is_success
            server.send_signal(signal.SIGINT)
            assert server.wait(30) == 130
        finally:
            server.kill()


def test_a_port_in_use_is_no_verdict(served, capsys):
    assert main(["serve", served.url.rpartition(":")[2]]) == 2
    assert "cannot listen" in capsys.readouterr().err


def test_the_default_app_is_importable():
    from cib_bench.serve.app import app

    assert app.url_path_for("verify_submission") == "/v1/verify"
