import pytest

from cib_bench.formats.errors import InputError
from cib_bench.serve.service import Service, ServiceError
from cib_bench.suites.hierarchy import grade
from tests.support.designs import ROOT
from tests.support.tasks import as_lines, evidence, predictions

HIDDEN = "tasks=hidden.jsonl"


def assert_discreet(response, served):
    assert "secret" not in response.text.lower()
    assert str(served.folder) not in response.text


def test_an_allowed_file_is_served_by_name_path_or_link(http, served, tmp_path):
    (link := tmp_path / "link").symlink_to(served.folder / "own.jsonl")
    for name in ("own.jsonl", served.folder / "own.jsonl", link):
        assert http.get("/v1/tasks/a/1", params={"tasks": str(name)}).json()["task"]["expected"] == "blue"


def test_other_files_are_refused_alike_whether_or_not_they_exist(http, served, tmp_path):
    (link := tmp_path / "own.jsonl").symlink_to(served.folder / "other.jsonl")
    names = (link, served.folder / "other.jsonl", served.folder / "own.jsonl/../other.jsonl", tmp_path / "none")
    replies = {(reply.status_code, reply.text) for reply in (http.get(f"/v1/tasks?tasks={name}") for name in names)}
    assert [status for status, _ in replies] == [403]


def test_a_link_that_is_repointed_later_serves_nothing_new(served, tmp_path):
    (link := tmp_path / "link").symlink_to(served.folder / "own.jsonl")
    service = Service(task_files=[link])
    link.unlink()
    link.symlink_to(served.folder / "hidden.jsonl")
    with pytest.raises(ServiceError, match="not served"):
        service.list_tasks(tasks=str(link))


def test_hidden_tasks_are_prompts_alone_and_not_in_the_files_order(http, served):
    tasks = http.get(f"/v1/tasks?{HIDDEN}").json()["tasks"]
    assert [task["id"] for task in tasks] == ["h1", "h2", "h3"]
    assert all(task.keys() == {"id", "prompt", "messages"} for task in tasks)
    for path in ("/v1/tasks", "/v1/tasks/h1", "/v1/tasks/none", "/v1/index-entry"):
        assert_discreet(http.get(f"{path}?{HIDDEN}"), served)


def test_a_search_finds_nothing_that_is_hidden(http):
    totals = [http.get(f"/v1/tasks?{HIDDEN}&search={text}").json()["total"] for text in ("colour", "h2", "secret")]
    assert totals == [3, 1, 0]


def test_a_hidden_task_is_neither_scored_alone_nor_run(http, served):
    body = {"taskId": "h2", "submission": {"answer": "x"}, "tasksPath": "hidden.jsonl"}
    assert http.post("/v1/score", json=body).status_code == 403
    with pytest.raises(ServiceError, match="hidden"):
        served.service.design(tasks="hidden.jsonl")


@pytest.mark.parametrize("query", ["", HIDDEN, f"{HIDDEN}&format=html", "suite=hierarchy"])
def test_a_hidden_split_gives_only_totals(http, served, query):
    answers = ["SECRET-value", "x", "x"]
    for rows in (evidence(served.hidden, answers), predictions(**dict(zip(["h2", "h1", "h3"], answers, strict=True)))):
        response = http.post(f"/v1/verify?{query}", content=as_lines(rows))
        assert (response.json()["format"], response.json()["score"]["rate"]) == ("cib-totals/1", 0.5)
        assert "h2" not in response.text
        assert_discreet(response, served)


def test_a_hidden_split_takes_no_part_of_a_submission(http, served):
    response = http.post(f"/v1/verify?{HIDDEN}", content=as_lines(predictions(h2="SECRET-value")))
    assert response.status_code == 422
    assert_discreet(response, served)


def test_a_graders_error_does_not_quote_a_hidden_pattern(http, served, monkeypatch):
    monkeypatch.setattr(grade, "REGEX_SECONDS", 0.01)
    response = http.post(f"/v1/verify?{HIDDEN}", content=as_lines(predictions(h1="", h2="", h3="a" * 60 + "b")))
    assert response.json()["error"]["problems"] == [{"line": 3, "id": "h3", "cause": "this answer could not be graded"}]


def test_a_bugs_message_stays_on_the_server(http, served, monkeypatch):
    monkeypatch.setattr(served.service, "list_tasks", lambda **_: {}["SECRET"])
    response = http.get("/v1/tasks", headers={"Connection": "close"})
    assert response.json()["error"]["code"] == "INTERNAL_ERROR"
    assert_discreet(response, served)


def test_what_cannot_stay_hidden_is_refused_at_the_start(served, tmp_path):
    (copy := tmp_path / "copy").write_bytes((served.folder / "hidden.jsonl").read_bytes())
    with pytest.raises(InputError, match="served with their answers"):
        Service(task_files=[copy], hidden_files=[served.folder / "hidden.jsonl"])
    with pytest.raises(InputError, match="routing design cannot be hidden"):
        Service(hidden_files=[ROOT / "data/routing/smoke.jsonl"])
