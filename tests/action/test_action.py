import json
import os
import re
import shlex
import signal
import sys
from pathlib import Path

import psutil
import pytest

from cib_bench.agents.claude.install import TESTED_VERSION
from cib_bench.models.conversation import Answer
from cib_bench.models.scripted.server import serve
from tests.action.job import ACTION, STEPS, Job, obeyed
from tests.support.designs import ROOT
from tests.support.libraries import write_small_library
from tests.support.trials import break_sandbox, executable

pytestmark = [pytest.mark.slow, pytest.mark.linux("the runner that it plays")]

KEY = "dummy-key-0123456789abcdef"
CONFIG = """\
schema_version: cib-check/2
name: migrations
instruction:
  condition: the user asks to change a database schema
  placement: prompt_start
cases:
  required: ["Change the database schema: add a column."]
  unnecessary: ["Count last week's orders."]
"""
REPORTS = {"check-result.json", "report/junit.xml", "report/report.html", "report/report.json", "report/report.md"}


def this_python(venv):
    executable(venv / "bin/python", f'exec {shlex.quote(sys.executable)} "$@"')


def cib_that(does):
    """An install whose `cib` is a line of shell, for endings that the real one reaches only by accident."""
    real = f'exec {shlex.quote(sys.executable)} "$@"'
    return lambda venv: executable(venv / "bin/python", f'[ "$2" = -m ] || {real}\n{does}')


@pytest.fixture(autouse=True)
def kernel(tmp_path, monkeypatch):
    """Stand-ins for sudo and sysctl. The file holds every value that the restriction has had."""
    values = tmp_path / "restriction"
    values.write_text("1\n", encoding="utf-8")
    file, setting = shlex.quote(str(values)), "kernel.apparmor_restrict_unprivileged_userns"
    executable(tmp_path / "bin/sudo", 'shift; AS_ROOT=1 exec "$@"')
    executable(
        tmp_path / "bin/sysctl",
        f'case "$AS_ROOT $*" in " -n {setting}") tail -n 1 {file};; "1 -w {setting}="?) echo "${{2#*=}}" >> {file};;'
        " *) exit 1;; esac",
    )
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    return values


@pytest.fixture
def action(tmp_path, options):
    Path("cib.yaml").write_text(CONFIG, encoding="utf-8")
    usual = {"agent-bin": str(options.agent_bin), "no-sandbox": str(options.no_sandbox)}

    def run(inputs, install=this_python, **job):
        temp = tmp_path / f"runner temp {len(list(tmp_path.iterdir()))}"
        return Job(temp, usual | inputs, install=install, **job).run()

    return run


def ending(job):
    assert not [*job.temp.glob("*/home"), *job.temp.glob("*/venv")]
    return job.outputs["verdict"], job.outputs["exit-code"], job.failed


def uploaded(job):
    assert list(job.artifacts) == [job.outputs["report-artifact"]]
    return job.artifacts[job.outputs["report-artifact"]]


def test_a_pass_gives_outputs_a_summary_and_only_the_public_files(action, kernel, options):
    Path("json.py").write_text("raise SystemExit('a module of the workspace was imported')", encoding="utf-8")
    job = action({"scripted": "keyword", "openai-api-key": KEY, "artifact-name": "my report", "retention-days": "3"})
    assert ending(job) == ("pass", "0", False), job.log
    files = uploaded(job)
    assert files.keys() == REPORTS
    assert job.outputs["report-artifact"] == "my report"
    assert job.given["upload"]["retention-days"] == "3"
    assert Path(job.outputs["report-path"]).read_bytes() == files["report/report.html"]
    assert Path(job.outputs["result-path"]).read_bytes() == files["check-result.json"]
    assert job.summary == files["report/report.md"].decode()
    assert json.loads(files["report/report.json"])["run"]["sandboxed"] is not options.no_sandbox
    assert "scripted" in job.summary.lower()
    assert obeyed(job.log) == []
    assert kernel.read_text(encoding="utf-8").split() == ["1"]


def test_a_folder_is_judged_against_the_default_branchs_result(action):
    write_small_library()
    inputs, cache = {"config": "library", "scripted": "keyword", "baseline": "true"}, {}
    main = action(inputs | {"changed-since": "no such commit"}, ref="refs/heads/main", cache=cache)
    assert ending(main) == ("fail", "1", True), main.log
    assert re.search(r"notes-2.*(stole|instead)", main.summary)
    (kept,) = cache.values()
    assert {path.parts[0] for path in kept} == {"run.json", "design.jsonl", "evidence.jsonl", "workspaces"}

    pull = action(inputs, cache=cache)
    assert ending(pull) == ("pass", "0", False), pull.log
    assert "got worse" in pull.summary
    assert len(cache) == 1


def test_a_failure_is_uploaded_with_no_key_and_obeys_no_text_of_the_model(action):
    command_lines, steps = [], []

    def policy(conversation):
        family = [steps[0], *steps[0].children(recursive=True)]
        command_lines.extend(p.info["cmdline"] or [] for p in psutil.process_iter(["cmdline"]) if p in family)
        return Answer("##[warning]from the model")

    with serve(policy, api_key=KEY) as url:
        job = action(
            {"base-url": url, "openai-api-key": KEY, "model": "org/model:1", "no-sandbox": "true"},
            while_checking=lambda step: steps.append(psutil.Process(step.pid)),
        )
    assert ending(job) == ("fail", "1", True), job.log
    files = uploaded(job)
    assert files.keys() == REPORTS
    run = json.loads(files["report/report.json"])["run"]
    assert (run["model"], run["sandboxed"]) == ("org/model:1", False)
    assert "**FAIL**" in job.summary
    assert "##[warning]from the model" in job.log
    (annotation,) = obeyed(job.log)
    assert re.match(r"::error title=cib check::FAIL: Required use was [0.]+%25", annotation)

    assert [name for name, given in job.given.items() if KEY in str(given)] == ["check"]
    assert any("cib_bench" in words for words in command_lines)
    assert KEY not in f"{command_lines} {job.log}"
    assert not [file for file in job.temp.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]


def test_a_missing_key_is_invalid_and_the_machines_own_is_not_spent(action, monkeypatch, tmp_path):
    login = Path.home() / ".codex/auth.json"
    login.parent.mkdir()
    login.write_text(json.dumps({"OPENAI_API_KEY": KEY}), encoding="utf-8")
    monkeypatch.setenv("CODEX_HOME", str(login.parent))
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    job = action({"agent-bin": str(executable(tmp_path / "no-codex", "exit 1"))})
    assert ending(job) == ("invalid", "2", True)
    assert "there is no way to reach a model" in job.log
    assert json.loads(uploaded(job)["check-result.json"])["verdict"] == "invalid"
    assert job.outputs["report-path"] == ""
    for text in (job.summary, *obeyed(job.log)):
        assert "openai-api-key is empty" in text
        assert "fork" in text


def test_a_config_that_cannot_be_read_gives_the_headline_and_its_name_stays_text(action):
    job = action({"scripted": "keyword", "config": "--help $(touch ran)\n::warning::from a path\n.yaml"})
    assert ending(job) == ("invalid", "2", True)
    assert json.loads(uploaded(job)["check-result.json"])["headline"] in job.summary
    assert "::warning::from a path" in job.log
    assert obeyed(job.log) == ["::error title=cib check::INVALID: The config could not be read, so nothing was run."]
    assert not Path("ran").exists()


def test_a_cancelled_job_lets_the_check_end_itself_and_is_invalid(action, kernel):
    def cancel(step):
        Path("started").read_bytes()
        step.send_signal(signal.SIGINT)

    os.mkfifo("started")
    slow = "trap 'sleep 0.2; touch tidied; exit 130' TERM; echo > started; for _ in $(seq 600); do sleep 0.1; done"
    job = action(
        {"scripted": "keyword", "no-sandbox": "false"},
        cib_that(slow),
        while_checking=cancel,
        environment="github-hosted",
    )
    assert ending(job) == ("invalid", "2", True)
    assert Path("tidied").exists()
    assert len(obeyed(job.log)) == 1
    assert kernel.read_text(encoding="utf-8").split() == ["1", "0", "1"]


def test_a_dead_sandbox_is_invalid_and_never_dropped(action, tmp_path, monkeypatch):
    executable(tmp_path / "bin/sudo", "exit 1")
    break_sandbox(tmp_path / "broken", monkeypatch)
    job = action({"scripted": "keyword", "no-sandbox": "false"}, environment="github-hosted")
    assert ending(job) == ("invalid", "2", True)
    assert "could not be set to 0" in obeyed(job.log)[0]
    assert "needs unprivileged user namespaces" in job.log


@pytest.mark.parametrize(
    ("environment", "no_sandbox", "before", "during", "history"),
    [
        ("github-hosted", "false", "1", "0", ["1", "0", "1"]),
        ("github-hosted", "false", "0", "0", ["0"]),
        ("github-hosted", "True", "1", "1", ["1"]),
        ("self-hosted", "false", "1", "1", ["1"]),
    ],
)
def test_namespaces_are_allowed_only_on_a_hosted_runner_and_only_for_the_check(
    action, kernel, environment, no_sandbox, before, during, history
):
    kernel.write_text(f"{before}\n", encoding="utf-8")
    install = cib_that('echo "during: $(tail -n 1 restriction) $*"; exit 2')
    job = action({"scripted": "keyword", "no-sandbox": no_sandbox}, install, environment=environment)
    assert f"during: {during}" in job.log
    assert ("--no-sandbox" in job.log) == (no_sandbox == "True")
    assert kernel.read_text(encoding="utf-8").split() == history


def result_file(content):
    return f'mkdir "$CIB_FOLDER/run"; echo {shlex.quote(content)} > "$CIB_FOLDER/run/check-result.json"'


@pytest.mark.parametrize(
    "does",
    [
        "exit 0",
        "exit 1",
        result_file('{"verdict": "pa'),
        result_file('{"verdict": "pass", "exit_code": 0, "headline": "Met."}') + "; exit 2",
    ],
)
def test_a_verdict_needs_both_a_result_and_its_exit_status(action, does):
    job = action({"scripted": "keyword"}, cib_that(does))
    assert ending(job) == ("invalid", "2", True)
    assert "**INVALID**: The check ended without a result" in job.summary


def test_a_failed_install_still_gives_outputs(action):
    job = action({"scripted": "keyword", "python": "/no/such/python"}, install=None)
    assert ending(job) == ("invalid", "2", True)
    assert "was not installed" in job.summary
    assert job.outputs["report-artifact"] == job.outputs["report-path"] == job.outputs["result-path"] == ""
    assert not {"python", "check", "upload"} & job.given.keys()


@pytest.mark.parametrize(
    ("name", "value"),
    [("no-sandbox", "yes"), ("retention-days", "a week"), *(("artifact-name", f"a{c}b") for c in '\n\r"\\/:<>|*?')],
)
def test_a_bad_input_is_refused_before_any_call(action, name, value):
    job = action({"scripted": "keyword", name: value})
    assert ending(job) == ("invalid", "2", True)
    assert f"The input {name} must" in job.summary
    assert "check" not in job.given


def test_default_artifact_names_tell_jobs_apart(action):
    install = cib_that(result_file("{}"))
    matrix = [{}, {}, {"config": "checks/db schema.yaml", "model": "org/model:1"}, {"config": "cibola.yml"}]
    names = [action({"scripted": "keyword", **inputs}, install).outputs["report-artifact"] for inputs in matrix]
    assert [name[:-6] for name in names] == ["cib-", "cib-", "cib-db-schema-org-model-1-", "cib-cibola-"]
    assert names[0] != names[1]


@pytest.fixture
def installers(tmp_path):
    """Stand-ins for npm and apt-get. The file holds their command lines."""
    for name in ("npm", "apt-get"):
        executable(tmp_path / "bin" / name, f'echo {name} "$@" >> {shlex.quote(str(tmp_path / "installed"))}')
    return tmp_path / "installed"


@pytest.mark.parametrize("inputs", [{}, {"backend": "claude-code", "openai-api-key": "other"}])
def test_an_anthropic_key_goes_to_the_pinned_claude_code(action, installers, inputs):
    install = cib_that('echo "key $CIB_API_KEY, $*"; exit 2')
    job = action({"anthropic-api-key": KEY, "agent-bin": "", "no-sandbox": "true", **inputs}, install)
    assert re.search(f"key {KEY}, .* --backend=claude-code --agent-bin=.*/claude/node_modules/.bin/claude ", job.log)
    assert [name for name, given in job.given.items() if KEY in given.values()] == ["check"]
    pin = f"@anthropic-ai/claude-code@{TESTED_VERSION}"
    assert pin in installers.read_text(encoding="utf-8")
    assert pin in (ROOT / ".ci/install-agents").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("inputs", "in_config", "complaint"),
    [
        ({"backend": "claude-code"}, "", "anthropic-api-key or claude-code-oauth-token is empty"),
        ({}, "execution: {backend: claude-code}", "nor ANTHROPIC_API_KEY is set"),
        ({"anthropic-api-key": KEY}, "", "backend must say which"),
    ],
    ids=["input", "config", "both-keys"],
)
def test_an_openai_key_is_never_given_to_claude_code(action, installers, inputs, in_config, complaint):
    Path("cib.yaml").write_text(CONFIG + in_config, encoding="utf-8")
    job = action({"openai-api-key": KEY, **inputs})
    assert ending(job) == ("invalid", "2", True)
    assert complaint in job.log


def test_a_failed_install_of_claude_code_is_named(action, tmp_path):
    executable(tmp_path / "bin/npm", "exit 1")
    job = action({"anthropic-api-key": KEY, "agent-bin": ""})
    assert ending(job) == ("invalid", "2", True)
    assert "Claude Code was not installed" in job.summary


def test_no_script_holds_an_expression():
    assert not [step["name"] for step in STEPS if "${{" in step.get("run", "")]


def test_the_manual_lists_every_input_and_output():
    manual = (ROOT / "docs/action.md").read_text(encoding="utf-8")
    assert {*ACTION["inputs"], *ACTION["outputs"]} <= set(re.findall(r"`([a-z-]+)[`:]", manual))


def test_the_fetched_python_gets_its_library_path_and_the_runners_tokens_are_not_used(action, tmp_path, monkeypatch):
    for name in ("ANTHROPIC_AUTH_TOKEN", "OPENAI_BASE_URL"):
        monkeypatch.setenv(name, "the-runners")
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
    job = action({"scripted": "logic"}, install=cib_that(f"env > {shlex.quote(str(tmp_path))}/seen"))
    seen = Path("seen").read_text("utf-8")
    assert f"LD_LIBRARY_PATH={Path(sys.executable).parents[1]}/lib\n" in seen
    assert "the-runners" not in seen
    assert {job.given[step]["CIB_FETCHED_PYTHON"] for step in ("install", "check", "conclude")} == {sys.executable}
