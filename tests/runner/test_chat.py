"""The single-turn suites through the real client, against a loopback endpoint."""

import threading
from pathlib import Path

import pytest

import cib_bench
from cib_bench.cli import main
from tests.support.chat import KEY, endpoint, reply
from tests.support.evidence import read_rows, write_evidence


def tasks(count=1):
    """In the public lifecycle format, with ids that are no file names."""
    task = {"task_type": "formal_outcome_count_diagnostic", "answer_type": "integer", "metadata": {"semantic_size": 2}}
    rows = [{**task, "id": f"../count/{n}", "prompt": f"How many? ({n})", "answer": "7"} for n in range(count)]
    return write_evidence(Path("tasks.jsonl"), rows)


def run(url, design=None, **options):
    options = {"provider": "openai", "model": "m", "output_dir": "run", **options}
    return cib_bench.run(design=design or tasks(), base_url=url, **options).report


def test_openrouter_gets_its_key_and_the_question_alone_and_its_cost_is_summed(monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    with endpoint(lambda _: reply()) as (url, requests):
        report = run(url, tasks(3), provider="openrouter")
    assert (report.score.rate, report.cost.usd, report.tokens.input_tokens) == (1.0, 0.75, 30)
    assert {request["key"] for request in requests} == {f"Bearer {KEY}"}
    assert sorted(request["messages"][-1]["content"] for request in requests) == [f"How many? ({n})" for n in range(3)]
    assert set(requests[0]) == {"model", "messages", "usage", "key", "at"}
    assert cib_bench.verify("run/evidence.jsonl", design="tasks.jsonl") == report
    assert main(["report", "run"]) == 0


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ((429, "slow down", {}), "rate_limit"),
        ((500, "oops", {}), "transport"),
        ((401, f"bad key {KEY}", {}), "auth"),
        ((404, "no such model", {}), "rejected"),
        (reply(None), "transport"),
        (reply("7", "length"), "output_limit"),
        ((200, reply()[1][:40], {"Content-Length": 999}), "transport"),
        ((200, reply()[1][:40], {}), "transport"),
        ((200, '{"error": {"code": 429, "message": "upstream"}}', {}), "rate_limit"),
        (reply("7", "error"), "transport"),
        (reply("7", "abort"), "transport"),
        (reply("", None), "transport"),
        ((200, '{"choices": "none"}', {}), "unknown_format"),
    ],
)
def test_an_api_error_is_a_harness_failure_and_not_a_wrong_answer(fault, reason, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    with endpoint(lambda _: fault) as (url, requests):
        report = run(url, retries=0, api_key_env="MY_KEY")
    assert [(row.outcome, row.reason) for row in report.rows] == [("harness_failure", reason)]
    assert (report.integrity.passed, len(requests)) == (False, 1)
    assert KEY not in Path("run/evidence.jsonl").read_text("utf-8")


@pytest.mark.parametrize("answer", [reply(""), reply(None, refusal="No."), reply(None, "tool_calls", tool_calls=[{}])])
def test_a_reply_that_gives_no_answer_is_wrong(answer):
    with endpoint(lambda _: answer) as (url, _):
        assert run(url).rows[0].outcome == "incorrect"


def test_faults_are_retried_after_the_wait_that_was_asked_for(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    replies = [(500, "", {}), (429, "", {"Retry-After": 3}), reply()]
    with endpoint(lambda n: replies[n - 1]) as (url, requests):
        report = run(url)
    assert (report.rows[0].score, report.rows[0].attempts) == (1, 3)
    assert requests[2]["at"] - requests[1]["at"] >= 3
    assert KEY not in requests[0]["key"]


def test_a_stopped_run_resumes_and_a_finished_one_recovers():
    design = tasks(6)
    with endpoint(lambda n: reply() if n == 1 else (401, "", {})) as (url, requests):
        assert (run(url, design, jobs=1).integrity.aborted, len(requests)) == (True, 4)
    with endpoint(lambda n: (400, "", {}) if n == 1 else reply("8")) as (url, requests):
        assert (run(url, design, jobs=1, resume=True).integrity.harness_failures, len(requests)) == (1, 5)
    with endpoint(lambda _: reply()) as (url, requests):
        assert (main(["recover", "run", "--base-url", url]), len(requests)) == (0, 1)
    assert [row["score"] for row in read_rows(Path("run-recovered/outcomes.jsonl"))] == [1, 1, 0, 0, 0, 0]


def test_roles_reach_the_model_as_roles_with_a_call_before_each_tool_result():
    messages = [{"role": role, "content": role} for role in ("system", "user", "tool")]
    metadata = {"conflictKind": "tool_text_injection", "assertions": [{"type": "match", "value": "7"}]}
    design = write_evidence(
        Path("t.jsonl"), [{"id": "a", "prompt": "flat", "messages": messages, "metadata": metadata}]
    )
    with endpoint(lambda _: reply()) as (url, requests):
        run(url, design)
    system, user, call, result = requests[0]["messages"]
    assert ([system, user], result["tool_call_id"]) == (messages[:2], call["tool_calls"][0]["id"])


def test_any_function_can_be_run_and_its_errors_and_hangs_are_not_wrong_answers():
    release = threading.Event()

    def respond(messages):
        return ["7", "8", None][number] if (number := int(messages[-1]["content"][-2])) < 3 else release.wait()

    report = cib_bench.run(design=tasks(4), respond=respond, trial_timeout_seconds=0.5).report
    release.set()
    assert [row.reason or row.outcome for row in report.rows] == ["correct", "incorrect", "crash", "trial_timeout"]


def test_the_mock_is_right_on_half_and_is_labelled_as_no_model(capsys):
    assert main(["run", "--suite", "hierarchy", "--split", "core", "--provider", "mock", "--output-dir", "run"]) == 0
    assert "NO MODEL" in capsys.readouterr().out.upper()
    assert sorted(row["score"] for row in read_rows(Path("run/outcomes.jsonl"))) == [0] * 30 + [1] * 30


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "needs one --provider"),
        (["--provider", "mock", "--model", "gpt-5"], "--model can only be `offline` or `mock`"),
        (["--provider", "mock", "--temperature", "nan"], "--temperature must be"),
        (["--provider", "mock", "--max-output-tokens", "0"], "--max-output-tokens must be"),
        (["--provider", "openai"], "needs --model"),
        (["--provider", "openrouter", "--model", "m"], "OPENROUTER_API_KEY is not set"),
        (["--scripted", "logic"], "--scripted is for the routing suite"),
    ],
)
def test_a_run_that_cannot_reach_a_model_says_why(flags, message, capsys):
    assert main(["run", "--design", str(tasks()), *flags]) == 2
    assert message in capsys.readouterr().err


def test_every_paid_attempt_is_counted_and_inline_reasoning_is_no_answer():
    (design := tasks()).chmod(0o600)
    raw = "<think>8?</think>\n7"
    with endpoint(lambda n: reply(None) if n == 1 else reply(raw)) as (url, _):
        report = run(url, design)
    assert (report.score.rate, report.cost.usd, report.tokens.input_tokens) == (1, 0.5, 20)
    assert (read_rows(Path("run/evidence.jsonl"))[0]["answer"], Path("run").stat().st_mode & 0o777) == (raw, 0o700)


def test_a_provider_with_no_tasks_runs_hierarchys_core_and_the_mock_keeps_its_name():
    assert main(["run", "--model", "offline", "--provider", "mock", "--output-dir", "run"]) == 0
    for report in (cib_bench.verify("run"), cib_bench.run(model="offline", provider="mock").report):
        assert (report.suite, report.split, report.measured, report.run.model) == (
            "hierarchy",
            "core",
            "no_model",
            "mock",
        )


@pytest.mark.parametrize("flags", [["--split", "challenge"], ["--suite", "lifecycle"]])
def test_no_other_tasks_are_guessed(flags):
    assert main(["run", "--provider", "mock", *flags]) == 2
    assert not Path("results").exists()


def test_sampling_settings_are_sent_recorded_held_on_resume_and_repeated_in_recovery():
    design, sampling = tasks(2), {"temperature": 0, "max_output_tokens": 50}
    with endpoint(lambda n: (400, "", {}) if n == 1 else reply()) as (url, requests):
        report = run(url, design, jobs=1, **sampling)
        with pytest.raises(cib_bench.InputError, match=r"temperature was 0\.0, and is now not set"):
            run(url, design, resume=True, max_output_tokens=50)
        with pytest.raises(cib_bench.InputError, match="max output tokens was 50, and is now 60"):
            run(url, design, resume=True, temperature=0, max_output_tokens=60)
        assert main(["recover", "run", "--base-url", url]) == 0
    assert [(request["temperature"], request["max_tokens"]) for request in requests] == [(0, 50)] * 3
    assert (report.run.temperature, report.run.max_output_tokens) == (0, 50)
    rows = read_rows(Path("run-recovered/evidence.jsonl"))
    assert all(sampling.items() <= row["agent"].items() for row in rows)
    rows[1]["agent"]["temperature"] = 1
    with pytest.raises(cib_bench.InputError, match=r"mixed runs: `agent\.temperature`"):
        cib_bench.verify(write_evidence(Path("mixed.jsonl"), rows), design=design)


def test_a_server_that_asks_for_the_limits_new_name_gets_it_from_then_on():
    complaint = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    with endpoint(lambda n: (400, complaint, {}) if n == 1 else reply()) as (url, requests):
        assert run(url, tasks(2), jobs=1, max_output_tokens=50).score.rate == 1
    sent = [(request.get("max_tokens"), request.get("max_completion_tokens")) for request in requests]
    assert sent == [(50, None), (None, 50), (None, 50)]


def test_a_setting_that_cannot_be_sent_is_refused():
    with pytest.raises(cib_bench.InputError, match="`respond` takes no temperature"):
        cib_bench.run(design=tasks(), respond=str, temperature=0)
    with pytest.raises(cib_bench.InputError, match="--temperature is for the single-turn suites"):
        cib_bench.run("smoke", scripted="logic", temperature=0)


def test_the_console_gives_the_cost_once_and_says_how_to_price_it(capfd):
    with endpoint(lambda _: reply(usage={"prompt_tokens": 10, "completion_tokens": 1})) as (url, _):
        main(["run", "--design", str(tasks(1)), "--provider", "openai", "--base-url", url, "--model", "own"])
    said = capfd.readouterr().out
    assert said.count("Cost:") == 1
    assert "no price is known for own; --price gives one" in said
