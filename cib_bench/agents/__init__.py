"""One adapter for each agent, and the readers that turn its records into evidence."""

from importlib import import_module
from typing import TYPE_CHECKING

from cib_bench.formats.errors import InputError

if TYPE_CHECKING:
    from cib_bench.agents.adapter import Adapter


DEFAULT_BACKEND = "direct-codex"
BACKENDS = {
    "direct-codex": "cib_bench.agents.codex.adapter:Codex",
    "promptfoo-codex-sdk": "cib_bench.agents.promptfoo.adapter:Promptfoo",
    "claude-code": "cib_bench.agents.claude.adapter:ClaudeCode",
}
AGENTS = (DEFAULT_BACKEND, "claude-code")
"""One backend for each agent. Promptfoo drives Codex."""

PROVIDERS = ("mock", "openrouter", "openai")
FUNCTION = "function"
"""The backend of a run whose model is a Python function."""


def adapter_type(backend: str) -> "type[Adapter]":
    if backend not in BACKENDS:
        raise InputError(f"unknown backend {backend!r}; the backends are {', '.join(BACKENDS)}")
    module, name = BACKENDS[backend].split(":")
    adapter: type[Adapter] = getattr(import_module(module), name)
    return adapter
