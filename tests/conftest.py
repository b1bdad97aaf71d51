import os
import signal
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from cib_bench.formats.errors import SandboxError
from cib_bench.runner.agent_setup import open_agent
from cib_bench.runner.options import RunOptions
from cib_bench.runner.preflight import preflight
from cib_bench.trials.trial import trial_of
from tests.support.designs import split_rows
from tests.support.probes import remember_probes

NO_SANDBOX = "it needs the sandbox"
PROBING = ("test_doctor", "test_isolation", "test_run")
OWN_VARIABLES = (
    *("CODEX_HOME", "OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENROUTER_API_KEY", "CLAUDE_CONFIG_DIR"),
    *("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS"),
    *("CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_MODEL", "CLAUDE_CODE_EFFORT_LEVEL"),
    *(f"ANTHROPIC_DEFAULT_{family}_MODEL" for family in ("FABLE", "OPUS", "SONNET", "HAIKU")),
)


def pytest_addoption(parser):
    parser.addoption("--docs", action="store_true", help="also run the commands that the manual shows")
    parser.addoption(
        "--no-skips", action="store_true", help="fail a test that would skip for want of an agent or a sandbox"
    )
    parser.addoption("--require-sandbox", action="store_true", help="fail a test that would skip for want of a sandbox")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Tests of timeouts and outages mostly wait, so one worker to a core would leave a small machine half idle."""
    cores = os.cpu_count() or 1
    return max(cores, min(2 * cores, 8))


def pytest_configure():
    """Before any fixture, of whatever scope, can find a credential or a server of the developer's."""
    for name in OWN_VARIABLES:
        os.environ.pop(name, None)
    # A shell's background job ignores Ctrl-C, and the commands that tests interrupt would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    for item in items:
        for mark in item.iter_markers("linux"):
            item.add_marker(pytest.mark.skipif(sys.platform != "linux", reason=f"it needs Linux, for {mark.args[0]}"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    wants = ["CIB_TEST_AGENTS", NO_SANDBOX] if item.config.getoption("--no-skips") else []
    wants += [NO_SANDBOX] if item.config.getoption("--require-sandbox") else []
    if report.skipped and isinstance(report.longrepr, tuple) and any(want in report.longrepr[2] for want in wants):
        report.outcome, report.longrepr = "failed", report.longrepr[2]
    return report


@pytest.fixture(autouse=True)
def nobody(tmp_path, tmp_path_factory, monkeypatch):
    """Each test is a user with an empty home and no credential, so none can reach a hosted model."""
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    for name in (*OWN_VARIABLES, "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    """Outages in tests last seconds, and so does the waiting for them."""
    monkeypatch.setattr("cib_bench.runner.trial.PATIENCE_SECONDS", 2)
    monkeypatch.setattr("cib_bench.runner.schedule.OUTAGE_PAUSES", (0.1,))


@pytest.fixture(scope="module", autouse=True)
def probed_once(request):
    """The tests of the adapters and of the preflight ask afresh, as does every command that a test starts by itself."""
    with pytest.MonkeyPatch.context() as patch:
        if request.path.parent.name != "agents" and request.path.stem not in PROBING:
            remember_probes(patch)
        yield


@pytest.fixture(scope="session")
def codex():
    """The bundled Codex, or the one that CIB_TEST_CODEX names."""
    if named := os.environ.get("CIB_TEST_CODEX"):
        return Path(named)
    return pytest.importorskip("codex_cli_bin", reason="the `codex` extra is not installed").bundled_codex_path()


@pytest.fixture(scope="session")
def sandbox_fault(codex):
    with open_agent(RunOptions(agent_bin=codex, scripted="never")) as agent_setup:
        try:
            preflight(agent_setup, [*map(trial_of, split_rows("smoke"))], jobs=2)
        except SandboxError as error:
            return error.cause
    return None


@pytest.fixture
def needs_sandbox(sandbox_fault):
    if sandbox_fault:
        pytest.skip(f"{NO_SANDBOX}: {sandbox_fault}")


@pytest.fixture(scope="session")
def options(codex, sandbox_fault):
    """Options that work on this machine."""
    return RunOptions(agent_bin=codex, no_sandbox=bool(sandbox_fault))


@pytest.fixture(scope="session")
def agent_flags(options):
    """The same, for the command line."""
    return ["--agent-bin", str(options.agent_bin), *(["--no-sandbox"] if options.no_sandbox else [])]


@pytest.fixture
def released_agent_flags(needs_sandbox):
    """Flags for Codex 0.169.0, which began the stored runs and alone can resume them. Promptfoo's SDK brings it."""
    if not (agents := os.environ.get("CIB_TEST_AGENTS")):
        pytest.skip("it needs Codex 0.169.0: run `.ci/install-agents DIR` and set CIB_TEST_AGENTS=DIR")
    (binary,) = Path(agents, "promptfoo/node_modules/@openai").glob("codex-*/vendor/*/bin/codex")
    return ["--agent-bin", str(binary)]


@pytest.fixture(scope="session")
def any_agent_setup(options):
    with open_agent(replace(options, scripted="never")) as agent_setup:
        yield agent_setup


@pytest.fixture(params=["unknown-model", "gpt-5.6-sol"])
def agent_setup(request, any_agent_setup):
    """Codex gives an unknown model a shell tool, and a known one only a JavaScript tool."""
    return replace(any_agent_setup, settings=replace(any_agent_setup.settings, model=request.param))
