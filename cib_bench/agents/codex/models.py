"""The model and reasoning effort that the user's own Codex would use."""

import re
from pathlib import Path

import msgspec
import tomli_w

from cib_bench.agents.adapter import Endpoint, ModelChoice, Setting, network_environment
from cib_bench.agents.codex.config import provider_settings
from cib_bench.agents.codex.gateway import read_user_config
from cib_bench.agents.codex.install import OFFLINE_CONFIG, QUIET_CONFIG, CodexInstall
from cib_bench.formats.errors import SetupError
from cib_bench.system.folders import fresh_folder
from cib_bench.system.process import run_briefly

VENDOR_MODELS = re.compile(r"gpt-\d|o\d+(-|$)|codex-")
_OWN_DEFAULT = "Codex's default"


class _Level(msgspec.Struct):
    effort: str


class _Model(msgspec.Struct):
    slug: str
    priority: int
    visibility: str
    default_reasoning_level: str | None = None
    supported_reasoning_levels: list[_Level] = []


class _Catalogue(msgspec.Struct):
    models: list[_Model]


def choose_model(
    install: CodexInstall, user_config: Path, model: str | None, effort: str | None, endpoint: Endpoint
) -> ModelChoice:
    """Fill in what was not given, from the user's config and then from Codex's catalogue."""
    catalogue = sorted(_ask_catalogue(install, endpoint), key=lambda each: each.priority)
    offered = [each.slug for each in catalogue if each.visibility == "list"]
    own = read_user_config(user_config) if not (model and effort) else {}
    if model:
        chosen = Setting(model)
    elif own.get("model"):
        chosen = Setting(str(own["model"]), f"from {user_config}")
    elif offered:
        chosen = Setting(offered[0], _OWN_DEFAULT)
    else:
        raise SetupError(f"{install.binary} does not say what its default model is", "Name one with --model.")

    entry = _entry_for(chosen.value, catalogue)
    own_effort = own.get("model_reasoning_effort")
    if effort:
        level = Setting(effort)
    elif own_effort and (not entry or _Level(own_effort) in entry.supported_reasoning_levels):
        level = Setting(str(own_effort), f"from {user_config}")
    elif entry and entry.default_reasoning_level:
        level = Setting(entry.default_reasoning_level, _OWN_DEFAULT)
    else:
        level = None
    is_unknown = bool(catalogue and not entry and VENDOR_MODELS.match(chosen.value))
    return ModelChoice(chosen, level, alternatives=tuple(offered) if is_unknown else None)


def _entry_for(model: str, catalogue: list[_Model]) -> _Model | None:
    """Find a model as Codex does: by the longest name that it begins with, after any gateway's `vendor/`."""
    matches = (each for each in catalogue if model.rpartition("/")[2].startswith(each.slug))
    return max(matches, key=lambda each: len(each.slug), default=None)


def _ask_catalogue(install: CodexInstall, endpoint: Endpoint) -> list[_Model]:
    """Return the models that Codex knows, or none if it cannot say. With a login it fetches the account's own."""
    with fresh_folder() as folder:
        config, env = OFFLINE_CONFIG, {}
        if endpoint.login:
            config = QUIET_CONFIG + tomli_w.dumps(provider_settings(endpoint))
            env = network_environment(endpoint.base_url)
            (folder.agent_home / "auth.json").symlink_to(endpoint.login)
        (folder.agent_home / "config.toml").write_text(config, encoding="utf-8")
        _, output = run_briefly(install.launch(folder, "debug", "models", **env))
    printed = re.search(r'^\{"models".*', output, re.MULTILINE)
    try:
        return msgspec.json.decode(printed[0], type=_Catalogue).models if printed else []
    except msgspec.DecodeError:
        return []
