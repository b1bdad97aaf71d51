"""Finds the pinned Promptfoo, its Codex SDK and a Node that can run them. Promptfoo is not started for that."""

import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import orjson

from cib_bench.formats.errors import SetupError
from cib_bench.system.folders import fresh_folder
from cib_bench.system.process import Launch, run_briefly

VERSION = "0.126.0"
SDK, SDK_VERSION = "@openai/codex-sdk", "0.169.0"
_LEAST_NODE = (22, 22)
_NODE = f"Node {_LEAST_NODE[0]}.{_LEAST_NODE[1]} or later"
_FIX = (
    f"With {_NODE} on PATH, run `npm install --global promptfoo@{VERSION} {SDK}@{SDK_VERSION}`. "
    "Or pass --backend direct-codex, which needs none of them."
)


@dataclass(frozen=True)
class PromptfooInstall:
    node: Path
    package: Path


def find_install() -> PromptfooInstall:
    if not (command := shutil.which("promptfoo")):
        raise SetupError("Promptfoo is not installed: there is no `promptfoo` on PATH", _FIX)
    link = Path(command).absolute()
    # npm's command is a link into the package. pnpm's is a script, in a folder beside it.
    package = _pinned("promptfoo", VERSION, [*link.resolve().parents, link.parent.parent / "promptfoo"], link)
    _pinned(SDK, SDK_VERSION, (folder / "node_modules" / SDK for folder in (package, *package.parents)), package)
    return PromptfooInstall(_node(), package)


def _pinned(name: str, version: str, folders: Iterable[Path], near: Path) -> Path:
    """The first of the folders that holds the package, as Node would take it."""
    for folder in folders:
        try:
            manifest = orjson.loads((folder / "package.json").read_bytes())
            found_name, found_version = manifest["name"], manifest["version"]
        except (OSError, ValueError, LookupError, TypeError):
            continue
        if found_name != name:
            continue
        if found_version != version:
            raise SetupError(f"{folder} holds {name} {found_version}, and this backend needs exactly {version}", _FIX)
        return folder.resolve()
    raise SetupError(f"the package {name} is not installed with {near}", _FIX)


def _node() -> Path:
    if not (command := shutil.which("node")):
        raise SetupError(f"Promptfoo needs {_NODE}, and there is no `node` on PATH", _FIX)
    node = Path(command).absolute()
    with fresh_folder() as folder:
        _, output = run_briefly(Launch((str(node), "--version"), folder.home, folder.environment(), folder.root))
    version = re.search(r"^v(\d+)\.(\d+)\.", output, re.MULTILINE)
    if not version or (int(version[1]), int(version[2])) < _LEAST_NODE:
        raise SetupError(f"Promptfoo needs {_NODE}, and {node} answers: {output[-300:] or 'nothing'}", _FIX)
    return node
