"""Every run starts its agent several times to learn of the installation. Most tests need those answers only once.

They still come from the real binary. Each is kept for as long as all that it depends on is the same, and a failure is
never kept.
"""

import os
import tempfile
from pkgutil import resolve_name

from msgspec.structs import replace


def _binary(path):
    status = os.stat(path) if path and os.path.exists(path) else None
    return path, status and (status.st_ino, status.st_ctime_ns)


def _codex(install):
    return _binary(install.binary), install.helpers


def _commands(checks, template):
    setup = checks._agent_setup
    variables = [name for name, _ in setup.settings.endpoint.variables]
    return _binary(setup.adapter.binary), replace(setup.agent, scripted=None), variables, template.writable


PROBES = {
    "agents.codex.adapter:inspect_install": _codex,
    "agents.codex.adapter:hides_descriptions": lambda install, config: (_codex(install), _binary(config)[1]),
    "agents.codex.install:_make": _codex,
    "agents.codex.models:_ask_catalogue": lambda install, endpoint: (_codex(install), endpoint.login),
    "agents.codex.tool_server:ToolServer._try": lambda server: (_codex(server._install), _binary(server.bubblewrap)),
    "agents.claude.adapter:find_install": _binary,
    "agents.claude.adapter:ask_version": lambda install: _binary(install.native),
    "agents.claude.models:_ask": lambda install, *question: (_binary(install.native), question),
    "runner.preflight:Preflight.check_commands": _commands,
}
"""What each answer depends on, besides PATH and TMPDIR."""

_answers = {}


def remember_probes(patch):
    for name in PROBES:
        patch.setattr(f"cib_bench.{name.replace(':', '.')}", _remembering(name))


def _remembering(name):
    probe = resolve_name(f"cib_bench.{name}")

    def ask(*arguments):
        key = repr((name, PROBES[name](*arguments), os.environ.get("PATH"), tempfile.gettempdir()))
        if key not in _answers:
            _answers[key] = probe(*arguments)
        return _answers[key]

    return ask
