"""What real servers do, through the real client, against a loopback endpoint."""

import json
from pathlib import Path

import pytest

import cib_bench
from cib_bench.agents.cut_prompts import cut_prompt
from cib_bench.cli import main
from cib_bench.formats import limits
from cib_bench.formats.tasks import Message
from cib_bench.suites.hierarchy.suite import SUITE
from tests.support.chat import KEY, USAGE, endpoint, reply
from tests.support.evidence import read_rows, write_evidence
from tests.support.tasks import hierarchy_task

CHALLENGE = SUITE.splits()["challenge"]()
LONG = [task for task in CHALLENGE if task.size == 50]
FLAGGED = {"code": 403, "message": "The model requires moderation and your input was flagged", "metadata": {}}


def design(messages=()):
    extras = {"messages": [{"role": turn.role, "content": turn.content} for turn in messages]} if messages else {}
    return write_evidence(Path("tasks.jsonl"), [hierarchy_task("a", **extras)])


def run(url, messages=(), **options):
    options = {"provider": "openai", "model": "m", "output_dir": "run", **options}
    return cib_bench.run(design=design(messages), base_url=url, **options).report


def evidence():
    return read_rows(Path("run/evidence.jsonl"))[0]


def tokens(prompt=10, completion=2, **more):
    return {"prompt_tokens": prompt, "completion_tokens": completion, **more}


@pytest.mark.parametrize(
    "lost",
    [
        reply("", reasoning_content="blue"),
        reply("\n\n", reasoning="blue"),
        reply([{"type": "thinking", "thinking": "blue"}]),
        reply("", usage=tokens(completion_tokens_details={"reasoning_tokens": 2})),
        reply("", usage=tokens(completion=0)),
        reply("", usage=tokens(completion=500)),
        reply("", usage=None),
    ],
)
def test_an_empty_text_that_the_model_did_not_choose_is_a_harness_failure(lost):
    with endpoint(lambda _: lost) as (url, _):
        assert run(url, retries=0).rows[0].reason == "transport"


def test_a_function_that_returns_nothing_has_answered():
    assert cib_bench.run(design=design(), respond=lambda _: "").report.rows[0].status == "blank"


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ((403, json.dumps({"error": FLAGGED}), {}), "refused"),
        ((200, json.dumps({"error": FLAGGED}), {}), "refused"),
        ((200, '{"error": {"code": "content_filter"}}', {}), "refused"),
        (reply(None, "content_filter"), "refused"),
        (reply("", "content_filter: PROHIBITED_CONTENT"), "refused"),
        (reply("", "SAFETY"), "refused"),
        ((402, "Insufficient credits", {}), "no_credit"),
        ((400, "This model's maximum context length is 4096 tokens", {}), "context_limit"),
    ],
)
def test_a_lasting_fault_is_named_and_not_paid_for_twice(answer, reason):
    with endpoint(lambda _: answer) as (url, requests):
        assert (run(url).rows[0].reason, len(requests)) == (reason, 1)


def test_a_reply_that_verify_would_refuse_fails_one_task_and_not_the_run(monkeypatch):
    monkeypatch.setattr(limits, "REPLY_CHARS", 3)
    with endpoint(lambda _: reply("blue")) as (url, _):
        assert run(url).rows[0].reason == "output_limit"


@pytest.mark.parametrize(
    ("usage", "usd"),
    [
        (tokens(cost={"request_cost": 0.25, "total_cost": 0.5}), 0.5),
        (tokens(cost=1), 1),
        (tokens(cost={"total": 3, "currency": "EUR"}), None),
        (tokens(cost="free"), None),
        (tokens(prompt=-1), None),
        ([], None),
    ],
)
def test_no_shape_of_usage_costs_the_model_its_answer(usage, usd):
    with endpoint(lambda _: reply("blue", usage=usage)) as (url, _):
        report = run(url)
    assert (report.score.rate, report.cost.usd) == (1, usd)


def test_a_prompt_that_the_server_cut_is_a_harness_failure_that_can_be_recovered():
    with endpoint(lambda _: reply("red", usage=tokens(2050))) as (url, requests):
        assert (run(url, LONG[0].messages).rows[0].reason, len(requests)) == ("context_limit", 1)
    assert "2,050 tokens" in evidence()["detail"]
    assert "OLLAMA_CONTEXT_LENGTH" in evidence()["detail"]
    with endpoint(lambda _: reply("blue", usage=tokens(15_000))) as (url, _):
        assert main(["recover", "run", "--base-url", url]) == 0
    assert read_rows(Path("run-recovered/outcomes.jsonl"))[0]["score"] == 1


@pytest.mark.parametrize(
    "usage",
    [
        tokens(2050),
        tokens(4096),
        tokens(8194),
        tokens(3000),
        tokens(2050, prompt_tokens_details={"cached_tokens": 2049}),
    ],
)
def test_every_long_task_is_seen_to_be_cut(usage):
    assert all(cut_prompt(task.messages, usage) for task in LONG)


def test_a_smaller_cut_and_a_dropped_message_are_seen():
    assert all(cut_prompt(task.messages, tokens(2050)) for task in CHALLENGE if task.size == 12)
    assert all(
        cut_prompt(task.messages, tokens(250)) for task in LONG if task.metadata.conflict_kind == "late_override"
    )


@pytest.mark.parametrize(
    "usage",
    [
        {},
        USAGE,
        tokens(0),
        tokens(300, cache_read_input_tokens=14_000),
        tokens(2050, cache_creation_input_tokens=12_000),
        tokens(300, prompt_tokens_details={"cached_tokens": 14_000}),
        tokens(300, total_tokens=14_302),
        tokens(7_000),
    ],
)
def test_an_honest_count_or_none_is_no_cut(usage):
    assert not any(cut_prompt(task.messages, usage) for task in CHALLENGE)


@pytest.mark.parametrize("text", ["=" * 50_000, " " * 50_000, "internationalization " * 2048])
def test_text_that_takes_few_tokens_is_no_cut(text):
    assert not cut_prompt([Message(role="user", content=text)], tokens(2050))


def gemini(request):
    calls = [call for turn in request["messages"] for call in turn.get("tool_calls", [])]
    if all(call.get("extra_content") == {"google": {"thought_signature": SKIP}} for call in calls):
        return reply("blue")
    return 400, "Function call is missing a thought_signature in functionCall parts.", {}


def strict(request):
    return (422, "Extra inputs are not permitted: extra_content", {}) if SKIP in json.dumps(request) else reply("blue")


SKIP = "skip_thought_signature_validator"
WITH_A_TOOL = [Message(role="user", content="Which?"), Message(role="tool", content="blue")]


@pytest.mark.parametrize(
    ("server", "model", "calls"),
    [(gemini, "gemini-3-pro", 1), (gemini, "alias", 2), (strict, "mistral", 1), (strict, "gemini-distill", 2)],
)
def test_our_made_up_call_is_accepted_by_gemini_and_by_strict_servers(server, model, calls):
    with endpoint(lambda n: server(requests[n - 1])) as (url, requests):
        assert (run(url, WITH_A_TOOL, model=model).score.rate, len(requests)) == (1, calls)


def test_openrouter_gets_the_signature_in_its_own_field(monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    with endpoint(lambda _: reply()) as (url, requests):
        run(url, WITH_A_TOOL, provider="openrouter", model="google/gemini-3-pro")
    turn = requests[0]["messages"][1]
    assert [(part["id"], part["data"]) for part in turn["reasoning_details"]] == [(turn["tool_calls"][0]["id"], SKIP)]


@pytest.fixture
def openai_flags(monkeypatch):
    """If the variable were ignored, the request would fail here and not leave the machine."""
    monkeypatch.setattr("cib_bench.models.chat.URLS", {})
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    return ["run", "--design", str(design()), "--provider", "openai", "--model", "m"]


def test_the_key_goes_where_the_users_own_client_sends_it(openai_flags, monkeypatch, capsys):
    with endpoint(lambda _: reply()) as (url, requests), endpoint(lambda _: reply()) as (named, others):
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        assert main(openai_flags) == 0
        assert f"{url} with an API key, as OPENAI_BASE_URL says" in capsys.readouterr().err
        assert main([*openai_flags, "--base-url", named]) == 0
    assert [request["key"] for request in requests + others] == [f"Bearer {KEY}", "Bearer none"]


@pytest.mark.parametrize(
    "url", ["http://me:hunter2@127.0.0.1/v1", "me:hunter2@127.0.0.1", "http://127.0.0.1?k=hunter2"]
)
def test_a_faulty_exported_url_is_refused_and_not_repeated(url, openai_flags, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    assert main(openai_flags) == 2
    said = "".join(capsys.readouterr())
    assert ("OPENAI_BASE_URL" in said, "hunter2" in said) == (True, False)


@pytest.mark.parametrize("finish", ["model_length", "max_tokens", "MAX_TOKENS", "max_output_tokens"])
def test_each_name_for_the_token_limit_is_no_outage(finish):
    with endpoint(lambda _: reply(finish=finish)) as (url, requests):
        run(url)
    assert (evidence()["ending"], len(requests)) == ("output_limit", 1)


@pytest.mark.parametrize(("served", "warnings"), [("other/fallback", 1), ("vendor/m-2026-01-01", 0), (None, 0)])
def test_a_reply_under_another_name_is_credited_with_one_warning(served, warnings, capsys):
    tasks = write_evidence(Path("tasks.jsonl"), [hierarchy_task("a"), hierarchy_task("b")])
    body = json.dumps(json.loads(reply()[1]) | {"model": served})
    with endpoint(lambda _: (200, body, {})) as (url, _):
        assert main(["run", "--design", str(tasks), "--provider", "openai", "--model", "m", "--base-url", url]) == 0
    assert capsys.readouterr().err.count("the server answered as") == warnings
