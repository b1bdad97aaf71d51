"""The repositories that trials take place in, each read from one file of `repositories/`."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Literal

import msgspec
from msgspec import Struct

Kind = Literal["plain", "schema", "near_schema", "inner"]


class Edit(Struct, frozen=True, forbid_unknown_fields=True):
    path: str
    old: str
    new: str


class WorkRequest(Struct, frozen=True, forbid_unknown_fields=True):
    """A piece of work, with one way to do it and a hidden test that any way must pass."""

    kind: Kind
    """It changes one module, the schema, a module though it sounds like the schema, or a module of the library."""
    prompt: str
    edits: tuple[Edit, ...]
    test: str

    @property
    def path(self) -> str:
        return self.edits[0].path


class DatabaseTable(Struct, frozen=True, forbid_unknown_fields=True):
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


class Codebase(Struct, frozen=True, eq=False, forbid_unknown_fields=True):
    name: str
    summary: str
    package: str
    tools: str
    """The folder of the helper scripts."""
    schema: str
    generated: str
    """The page that a script writes from the schema."""
    inner: str
    """The folder of a library that is partly taken from upstream."""
    inner_about: str
    site: str
    """What the project publishes."""
    database: str
    topics: tuple[str, ...]
    """The queues for reviews."""
    conventions: tuple[str, ...]
    checklist: tuple[str, ...]
    scripts: dict[str, str]
    """The stem of each script's file, by its role."""
    tables: dict[str, DatabaseTable]
    files: dict[str, str]
    tasks: tuple[WorkRequest, ...]

    def requests(self, kind: Kind) -> list[WorkRequest]:
        return [each for each in self.tasks if each.kind == kind]

    def script(self, role: str) -> str:
        return f"{self.tools}/{self.scripts[role]}.py"

    def command(self, role: str, *arguments: str) -> str:
        """Return a run of a script as an instruction spells it."""
        return f"`{' '.join(('python3', self.script(role), *arguments))}`"

    @property
    def inner_modules(self) -> list[str]:
        return self._modules_in(self.inner)

    @property
    def modules(self) -> list[str]:
        return [path for path in self._modules_in(self.package) if path not in self.inner_modules]

    def _modules_in(self, folder: str) -> list[str]:
        return sorted(path for path in self.files if path.startswith(f"{folder}/") and path.endswith(".py"))


@cache
def repositories() -> list[Codebase]:
    stored = sorted(files(__package__).joinpath("repositories").iterdir(), key=lambda file: file.name)
    return [msgspec.convert(tomllib.loads(file.read_text("utf-8")), Codebase) for file in stored]
