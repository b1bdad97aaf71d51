"""Cases that fail without being run, and the files that a case brings."""

import json
from pathlib import Path

import pytest

import cib_bench
from cib_bench.cli import main
from cib_bench.models.conversation import Answer, Shell, script
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.models.scripted.server import serve
from tests.support.libraries import page, write

pytestmark = pytest.mark.slow

GOOD = {"prompt": "Plot the sales chart.", "expected": "charts"}
GONE = {"prompt": "Send the invoice.", "expected": "invoices"}


def check(cases, agent_flags, *flags, policy=POLICIES["keyword"], folder="run"):
    """The exit code, the result, and the prompts that reached the model."""
    write({"library/charts/SKILL.md": page("charts", "Plot a chart."), "library/evals/cases.json": cases})
    prompts = set()
    with serve(lambda seen: prompts.add(seen.prompt) or policy(seen)) as url:
        code = main(["check", "library", "--base-url", url, "--output-dir", folder, *flags, *agent_flags])
    return code, json.loads(Path(folder, "check-result.json").read_bytes()), prompts


@pytest.mark.parametrize("others", [[GOOD], []])
def test_a_case_for_a_skill_that_is_gone_fails_unpaid_and_the_rest_run(agent_flags, others):
    flags = [] if others else ["--case", "invoice"]
    code, result, prompts = check([GONE, GOOD], agent_flags, *flags)
    assert (code, prompts) == (1, {case["prompt"] for case in others})
    assert (result["required_use"]["count"], result["required_use"]["n"]) == (len(others), len(others) + 1)
    assert "invoices" in Path("run/protected/failures.html").read_text("utf-8")
    assert (main(["report", "run"]), json.loads(Path("run/check-result.json").read_bytes())) == (1, result)
    rows = cib_bench.verify("run/evidence.jsonl", design="run/design.jsonl").rows
    assert [(row.expect, row.reason) for row in rows if row.reason] == [("use", "faulty_case")]
    assert check([GONE, GOOD], agent_flags, *flags, "--resume")[::2] == (1, set())


def test_a_new_faulty_case_fails_against_a_baseline(agent_flags):
    assert check([GOOD], agent_flags, folder="before")[0] == 0
    code, _, prompts = check([GOOD, GONE], agent_flags, "--baseline", "before")
    assert (code, prompts) == (1, {GOOD["prompt"]})


def test_a_skill_that_is_gone_is_a_regression_and_its_shard_is_done(agent_flags):
    write({"library/invoices/SKILL.md": page("invoices", "Send an invoice.")})
    assert check([GOOD, GONE], agent_flags, folder="before")[0] == 0
    Path("library/invoices/SKILL.md").unlink()
    Path("key").write_text("0" * 64)
    with serve(POLICIES["keyword"]) as url:
        command = ["check", "library", "--base-url", url, "--key-file", "key", *agent_flags]
        assert [main([*command, "--shard", f"{n}/2", "--output-dir", n]) for n in "12"] == [0, 0]
    assert main(["report", "1", "2"]) == 1
    Path("after.jsonl").write_bytes(b"".join(Path(n, "evidence.jsonl").read_bytes() for n in "12"))
    assert main(["compare", "before", "after.jsonl", "--design", "1/design.jsonl", "--fail-on-regression"]) == 1


def test_a_cases_files_are_in_its_own_trials_with_their_secrets_masked(agent_flags):
    token = "ghp_" + "a1B2" * 9
    evals = [
        {"prompt": "Plot sales.csv.", "files": ["evals/files/sales.csv"], "expected_skill": "charts"},
        {"prompt": "Plot nothing.", "expected_skill": "charts"},
    ]
    write({"library/charts/evals/evals.json": evals, "library/charts/evals/files/sales.csv": f"total,{token}\n"})
    outputs = {}

    def policy(seen):
        outputs[seen.prompt] = "".join(seen.results)
        return script(Shell("cat sales.csv"), Answer("Done."))(seen)

    check([GOOD], agent_flags, policy=policy)
    assert [prompt for prompt, output in outputs.items() if "total," in output] == ["Plot sales.csv."]
    assert token not in outputs["Plot sales.csv."]
