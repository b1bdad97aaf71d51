"""Each credential goes where the user's own client would send it. Only loopback servers are ever called."""

import json
from pathlib import Path

import pytest

from cib_bench.agents import adapter_type
from cib_bench.cli import main
from cib_bench.formats.errors import CibError
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.models.scripted.server import serve
from cib_bench.runner.agent_setup import secrets_of
from cib_bench.runner.credentials import choose_endpoint, describe
from cib_bench.runner.options import RunOptions
from tests.support.checks import write_files
from tests.support.designs import pick, write_design

URL, OTHER, KEY = "http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1", "dummy-key-123456"
EXPORTED = {"OPENAI_BASE_URL": URL, "OPENAI_API_KEY": KEY}
LOGIN = {".codex/auth.json": '{"tokens": {"access_token": "dummy"}}'}
CONFIGURED = {".codex/config.toml": f'openai_base_url = "{OTHER}"'}
CLAUDE = {"backend": "claude-code"}


def provider(settings):
    return {".codex/config.toml": f'model_provider = "p"\n[model_providers.p]\nbase_url = "{OTHER}"\n{settings}'}


def key_login(key):
    return {".codex/auth.json": json.dumps({"OPENAI_API_KEY": key})}


@pytest.fixture
def choose(monkeypatch):
    def choose(variables, files, flags):
        for name, value in {"NAMED": "named", **variables}.items():
            monkeypatch.setenv(name, value)
        write_files({Path.home() / name: content for name, content in files.items()})
        options = RunOptions(**flags)
        return choose_endpoint(options, adapter_type(options.backend or "direct-codex"))

    return choose


ROUTES = {
    "no gateway": ({"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": " "}, {}, {}, (None, KEY)),
    "the vendor's own": (EXPORTED | {"OPENAI_BASE_URL": "https://api.openai.com/v1/"}, {}, {}, (None, KEY)),
    "exported": (EXPORTED, {}, {}, (URL, KEY)),
    "exported, no key": ({"OPENAI_BASE_URL": URL}, {}, {}, (URL, None)),
    "exported, named key": (EXPORTED, LOGIN, {"api_key_env": "NAMED"}, (URL, "named")),
    "exported, login": (EXPORTED, LOGIN, {}, (None, "login")),
    "exported, named login": (EXPORTED, LOGIN, {"auth": "~/.codex/auth.json"}, (None, "login")),
    "exported, login of that key": (EXPORTED, key_login(KEY), {}, (URL, KEY)),
    "a flag beats it": (EXPORTED, LOGIN, {"base_url": OTHER}, (OTHER, None)),
    "configured": ({"OPENAI_API_KEY": KEY}, CONFIGURED, {}, (OTHER, KEY)),
    "configured, login": (EXPORTED, CONFIGURED | LOGIN, {}, (OTHER, "login")),
    "provider": (EXPORTED, provider('env_key = "NAMED"') | LOGIN, {}, (OTHER, "named")),
    "provider, no key": (EXPORTED, provider("") | LOGIN, {}, (OTHER, None)),
    "provider, login": ({}, provider("requires_openai_auth = true") | LOGIN, {}, (OTHER, "login")),
    "claude": ({"ANTHROPIC_BASE_URL": URL, "ANTHROPIC_API_KEY": KEY}, {}, CLAUDE, (URL, KEY)),
    "claude, OpenAI's gateway": (EXPORTED | {"ANTHROPIC_API_KEY": "own"}, {}, CLAUDE, (None, "own")),
    "claude, settings": (
        {"ANTHROPIC_BASE_URL": URL, "ANTHROPIC_API_KEY": KEY},
        {".claude/settings.json": json.dumps({"env": {"ANTHROPIC_BASE_URL": OTHER}})},
        CLAUDE,
        (OTHER, KEY),
    ),
}


@pytest.mark.parametrize(("variables", "files", "flags", "route"), ROUTES.values(), ids=ROUTES)
def test_where_each_credential_goes(choose, variables, files, flags, route):
    endpoint = choose(variables, files, flags)
    assert (endpoint.base_url, "login" if endpoint.login else endpoint.api_key) == route
    assert describe(endpoint).startswith(route[0] or ("Anthropic" if flags is CLAUDE else "OpenAI"))


@pytest.mark.parametrize(
    ("variables", "files", "complaint"),
    [
        (EXPORTED, CONFIGURED, "name different servers"),
        (EXPORTED, key_login("another"), "may be for either"),
        (EXPORTED, provider('env_key = "UNSET"'), "env_key is not set"),
        (EXPORTED, provider('query_params = {api-version = "1"}'), "query_params, which trials do not apply"),
        (EXPORTED, {".codex/config.toml": "="}, "cannot be read"),
        (EXPORTED | {"OPENAI_BASE_URL": "gateway:4000"}, {}, "OPENAI_BASE_URL must look like"),
        (EXPORTED | {"OPENAI_BASE_URL": f"http://me:{KEY}@127.0.0.1"}, {}, "must not hold a credential"),
    ],
)
def test_in_doubt_the_key_goes_nowhere(choose, variables, files, complaint):
    with pytest.raises(CibError, match=complaint) as caught:
        choose(variables, files, {})
    assert KEY not in str(caught.value)


SUBSCRIPTION = "CLAUDE_CODE_OAUTH_TOKEN"


@pytest.mark.parametrize(
    ("variables", "flags", "is_sent", "said"),
    [
        ({}, {}, True, f"Anthropic with {SUBSCRIPTION}"),
        ({"ANTHROPIC_API_KEY": "own"}, {}, False, "ANTHROPIC_API_KEY is billed, and not your subscription"),
        ({"ANTHROPIC_API_KEY": "own"}, {"api_key_env": SUBSCRIPTION}, True, f"Anthropic with {SUBSCRIPTION}"),
        ({"ANTHROPIC_BASE_URL": URL}, {}, False, f"only with --api-key-env {SUBSCRIPTION}"),
        ({}, {"base_url": URL}, False, f"only with --api-key-env {SUBSCRIPTION}"),
        ({}, {"base_url": URL, "api_key_env": SUBSCRIPTION}, True, f"{URL} with {SUBSCRIPTION}"),
    ],
)
def test_a_subscriptions_token_goes_only_to_anthropic_unless_asked(choose, variables, flags, is_sent, said):
    endpoint = choose({SUBSCRIPTION: KEY, **variables}, {}, CLAUDE | flags)
    assert endpoint.variables == (((SUBSCRIPTION, KEY),) if is_sent else ())
    assert endpoint.api_key == (None if is_sent else variables.get("ANTHROPIC_API_KEY"))
    assert (KEY in secrets_of(endpoint)) == is_sent
    assert said in describe(endpoint)


@pytest.mark.parametrize("flags", [{}, {"auth": "~/.claude/.credentials.json"}])
def test_claudes_saved_login_is_never_used(choose, flags):
    with pytest.raises(CibError, match=rf"(?s)saved login.*`claude setup-token`.*{SUBSCRIPTION}"):
        choose({}, {".claude/.credentials.json": '{"claudeAiOauth": {"accessToken": "dummy"}}'}, CLAUDE | flags)


def test_with_a_login_and_a_key_codex_says_which_is_billed(choose):
    assert "The login is billed, and not OPENAI_API_KEY" in describe(choose({"OPENAI_API_KEY": KEY}, LOGIN, {}))


def test_a_gateways_token_and_headers_are_masked(choose):
    given = {"ANTHROPIC_AUTH_TOKEN": KEY, "ANTHROPIC_CUSTOM_HEADERS": "team: a\ngate: Bearer dummy-pass-1"}
    endpoint = choose({"ANTHROPIC_BASE_URL": URL, **given}, {}, CLAUDE)
    assert secrets_of(endpoint) == {KEY, "dummy-pass-1"}
    assert KEY not in repr(endpoint) + describe(endpoint)


def test_a_run_and_the_doctor_use_and_name_an_exported_gateway(agent_flags, monkeypatch, capsys):
    design = write_design(Path("design.jsonl"), [pick("smoke", condition_true=True)])
    with serve(POLICIES["logic"], api_key=KEY) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        route = f"{url} (from OPENAI_BASE_URL) with an API key"
        # The doctor calls no model, so it goes first: if the variable were ignored, the run would leave the machine.
        assert main(["doctor", "--json", *agent_flags]) == 0
        assert route in capsys.readouterr().out
        assert main(["run", "--design", str(design), "--output-dir", "run", *agent_flags]) == 0
    assert f"Reaching the model through {route}" in capsys.readouterr().err
