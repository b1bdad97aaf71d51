"""The model and reasoning effort that the user's own Claude Code would use. Claude Code itself is asked."""

import os
import re
import subprocess
from pathlib import Path
from typing import Any

import orjson

from cib_bench.agents.adapter import Endpoint, ModelChoice, Setting
from cib_bench.agents.claude.gateway import SUBSCRIPTION_TOKEN, read_user_settings, settings_env
from cib_bench.agents.claude.install import STREAM, ClaudeInstall
from cib_bench.formats.errors import SetupError
from cib_bench.models.messages import NO_EFFORT
from cib_bench.system.folders import fresh_folder
from cib_bench.system.process import started

VENDOR_MODELS = re.compile(r"claude-|(opus|opusplan|sonnet|haiku|fable)(\[\w+\])?$")

_MODEL, _EFFORT = "ANTHROPIC_MODEL", "CLAUDE_CODE_EFFORT_LEVEL"
_VARIABLES = re.compile(rf"{_MODEL}|{_EFFORT}|ANTHROPIC_DEFAULT_\w*MODEL")
_KEYS = ("model", "effortLevel", "modelSettings")
_UNKNOWN = b"[claude-code:unrecognized_model]"
_OWN_DEFAULT = "Claude Code's default"
_SECONDS = 60
_ARGUMENTS = (
    *("--print", "--input-format=stream-json", *STREAM),
    *("--tools=", "--setting-sources=user", "--strict-mcp-config"),
)
_QUESTIONS = (
    {"type": "control_request", "request_id": "offered", "request": {"subtype": "initialize"}},
    {"type": "control_request", "request_id": "settings", "request": {"subtype": "get_settings"}},
    # It says that it does not know a model only as it makes a request. This one reaches no server.
    {"type": "user", "message": {"role": "user", "content": "Hello."}},
)


def choose_model(
    install: ClaudeInstall, user_settings: Path, model: str | None, effort: str | None, endpoint: Endpoint
) -> ModelChoice:
    """Fill in what was not given, and replace an alias such as `sonnet` by the model's full name."""
    settings = read_user_settings(user_settings)
    configured = settings_env(settings)
    env = {name: str(value) for name, value in {**os.environ, **configured}.items() if _VARIABLES.fullmatch(name)}
    own = {key: settings[key] for key in _KEYS if key in settings}

    def source(variable: str, *, is_a_setting: bool) -> str:
        if env.get(variable) and variable not in configured:
            return f"from {variable}"
        return f"from {user_settings}" if env.get(variable) or is_a_setting else _OWN_DEFAULT

    credential = {"ANTHROPIC_API_KEY": "", SUBSCRIPTION_TOKEN: "none"}  # A subscriber has another default.
    is_subscriber = SUBSCRIPTION_TOKEN in dict(endpoint.variables)
    answers, errors = _ask(install, model, own, env | credential if is_subscriber else env)
    try:
        applied = answers["settings"]["applied"]
        name, level = applied["model"], applied["effort"] or NO_EFFORT
        offered = dict.fromkeys(each.get("resolvedModel", each["value"]) for each in answers["offered"]["models"])
    except (LookupError, TypeError):
        if model:
            return ModelChoice(Setting(model), Setting(effort) if effort else None)
        raise SetupError(f"{install.binary} does not say which model it would use", "Name one with --model.") from None
    # Newer models take their effort only from `modelSettings`, and pass over the general `effortLevel`.
    effort_is_set = b'"effortLevel":%b' % orjson.dumps(level) in orjson.dumps(own)
    return ModelChoice(
        Setting(name, None if model else source(_MODEL, is_a_setting="model" in own)),
        Setting(effort) if effort else Setting(level, source(_EFFORT, is_a_setting=effort_is_set)),
        alternatives=tuple(each for each in offered if each != name) if _is_unknown(name, errors) else None,
    )


def _is_unknown(model: str, errors: bytes) -> bool:
    return _UNKNOWN in errors and bool(VENDOR_MODELS.match(model))


def _ask(
    install: ClaudeInstall, model: str | None, settings: dict[str, Any], env: dict[str, str]
) -> tuple[dict[str, Any], bytes]:
    """Start Claude Code with these settings and no server. Returns its answers by their ids, and its stderr."""
    with fresh_folder() as folder:
        (folder.agent_home / "settings.json").write_bytes(orjson.dumps(settings))
        flags = [f"--model={model}"] if model else []
        launch = install.launch(folder, *_ARGUMENTS, *flags, **env, CLAUDE_CODE_MAX_RETRIES="0")
        with started(launch, subprocess.PIPE, subprocess.PIPE, subprocess.PIPE) as process:
            questions = b"".join(orjson.dumps(question) + b"\n" for question in _QUESTIONS)
            try:
                output, errors = process.communicate(questions, timeout=_SECONDS)
            except subprocess.TimeoutExpired:
                return {}, b""
    events = [orjson.loads(line) for line in output.splitlines() if line.startswith(b'{"type":"control_response"')]
    return {event["response"]["request_id"]: event["response"].get("response") for event in events}, errors
