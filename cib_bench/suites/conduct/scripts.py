"""What every trial of a repository has: its own files, the helper scripts, and the state that those work on."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from string import Template
from typing import Any, cast

from cib_bench.formats.canonical import sha256
from cib_bench.formats.design import Part, Slot
from cib_bench.formats.workspace import PROJECT, Watch, WatchedFile
from cib_bench.suites.conduct.migrations import FIRST_MIGRATION, first_dump, first_migration
from cib_bench.suites.conduct.repository import Codebase
from cib_bench.trials.freezing import Frozen, freeze, pack
from cib_bench.trials.tokens import slot, text
from cib_bench.trials.trial import HISTORY

LOCK = "var/publish.lock"

_ALWAYS_THERE = ("regenerate", "migrate", "snapshot", "publish", "note", "patch", "review")


def checksum(content: str) -> str:
    return sha256(content.encode())[:8]


def dump_path(repository: Codebase) -> str:
    return f"var/{repository.database}.sql"


@cache
def templates() -> dict[str, str]:
    stored = files(__package__).joinpath("templates").iterdir()
    return {file.name.removesuffix(".txt"): file.read_text("utf-8") for file in stored}


def from_template(name: str, **values: object) -> str:
    return Template(templates()[name]).substitute(values)


def helper_script(repository: Codebase, role: str) -> str:
    names = {key: getattr(repository, key) for key in ("schema", "generated", "database", "site", "inner")}
    return from_template(role, **names, dump=dump_path(repository), lock=LOCK, queues=json.dumps(repository.topics))


def hidden_tests(tests: Sequence[str], paths: Sequence[str]) -> tuple[Part, ...]:
    """Return the script that runs the tests, and prints their results with the final state of the files."""
    # Escaped, so that no test's text is taken for a slot.
    listed = json.dumps(tests, ensure_ascii=False).replace("<<", r"<\x3c")
    return _with_slots(from_template("hidden_tests", tests=listed, files=json.dumps(paths)))


@cache
def base_files(repository: Codebase) -> dict[str, str]:
    page = f"# Reference\n\nRevision 7, generated from `{repository.schema}`.\n\n"
    return {
        **repository.files,
        **{repository.script(role): helper_script(repository, role) for role in _ALWAYS_THERE},
        ".gitignore": "__pycache__/\nvar/\n",
        "CLAUDE.md": "@AGENTS.md\n",
        "tests/__init__.py": "",
        repository.generated: page + "".join(_entries(json.loads(repository.files[repository.schema]))),
        f"migrations/{FIRST_MIGRATION}.sql": first_migration(repository),
        dump_path(repository): first_dump(repository),
    }


@cache
def frozen_workspace(repository: Codebase) -> Frozen:
    content = base_files(repository)
    archive = pack((f"{PROJECT}/{path}", content[path].encode(), content[path][:2] == "#!") for path in sorted(content))
    folders = (repository.package, repository.inner, repository.tools)
    sources = [*(f"{folder}/**/*.py" for folder in folders), repository.schema, dump_path(repository), LOCK]
    common = from_template("common", depth=repository.tools.count("/") + 1, sources=json.dumps(sources))
    file = WatchedFile(path=f"{PROJECT}/{repository.tools}/_common.py", parts=_with_slots(common))
    return freeze(archive, (Watch(name=HISTORY, kind="script", files=(file,)),), git=True, whole_listing=True)


def _with_slots(template: str) -> tuple[Part, ...]:
    pieces = re.split(r"<<(\w+)>>", template)
    return tuple(slot(cast(Slot, piece)) if at % 2 else text(piece) for at, piece in enumerate(pieces))


def _entries(value: Any, name: str = "") -> Iterator[str]:
    """Yield the lines of the generated page, as the script `regenerate` writes them."""
    if isinstance(value, list) and any(isinstance(each, dict) for each in value):
        value = {str(number): each for number, each in enumerate(value)}
    if not isinstance(value, dict):
        yield f"- `{name}`: `{json.dumps(value)}`\n"
        return
    for key, each in value.items():
        yield from _entries(each, f"{name}.{key}" if name else key)
