"""How a check was asked for, so that the commands in its advice run as they are pasted."""

import os
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from msgspec import Struct
from msgspec.structs import astuple, replace

from cib_bench.formats.canonical import json_document
from cib_bench.formats.files import write_file
from cib_bench.formats.money import Price
from cib_bench.formats.reader import read_document
from cib_bench.formats.run_record import Sources
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.options import flag_name
from cib_bench.runner.run import Run

_REPEATED_OPTIONS = (
    *("backend", "agent_bin", "no_sandbox", "cloud_config_seed"),
    *("model", "reasoning_effort", "auth", "base_url", "api_key_env", "scripted", "max_cost_usd", "price"),
)
"""Without these, a command that is pasted would ask another model than the check did, and perhaps a paid one."""
_FILE_OPTIONS = ("agent_bin", "cloud_config_seed", "auth")


class Invocation(Struct, frozen=True, kw_only=True):
    """It names local paths, so it is private."""

    folder: str
    """Where it was typed. The other paths start from there."""
    config: str | None
    """Or the folder that was checked. None if an earlier cib-bench did not record it."""
    run: str
    flags: dict[str, str | bool]

    @classmethod
    def given(cls, config: Path | None, flags: Mapping[str, Any], run: Path = Path()) -> Self:
        written = {name: _written(value) for name in _REPEATED_OPTIONS if (value := flags.get(name))}
        return cls(folder=_text(Path.cwd()), config=_text(config) if config else None, run=_text(run), flags=written)

    @classmethod
    def of(cls, run: Run) -> Self:
        """Return the one that the run stored, or else as much as its other records tell."""
        if (file := _file(run.folder)).exists():
            return read_document(file, cls)
        agent, sources = run.record.agent, run.folder.sources
        config = Path(read_document(sources, Sources).config) if sources.exists() else None
        chosen = {"scripted": agent.scripted} if agent.scripted else {"model": agent.model}
        return cls.given(config, {"backend": agent.backend, **chosen}, run.folder.path)

    def store(self, run: Path) -> None:
        if (file := _file(RunFolder(run))).parent.is_dir():
            write_file(file, json_document(replace(self, run=_text(run))))

    def from_here(self, run: Path, flags: Mapping[str, Any]) -> Self:
        """Return it as it would be typed in the current folder, for this run and with these flags added."""

        def moved(path: str) -> str:
            is_elsewhere = self.folder != os.getcwd() and os.path.exists(os.path.join(self.folder, path))
            return os.path.join(self.folder, path) if is_elsewhere else path

        now = self.given(None, flags, run)
        kept = {name: moved(str(value)) if name in _FILE_OPTIONS else value for name, value in self.flags.items()}
        return replace(now, config=self.config and moved(self.config), flags=kept | now.flags)

    def improve(self, skill: str) -> str | None:
        return self._on_config("improve", *_option("skill", skill), *self._words())

    def rerun(self, case: str, window: int | None) -> str | None:
        return self._on_config("check", *_option("case", case), *_option("window", window), *self._words())

    def drafted(self, skills: Iterable[str]) -> str | None:
        chosen = (word for skill in skills for word in _option("skill", skill))
        return self._on_config("check", "--draft", *chosen, *self._words())

    def scan(self) -> str | None:
        """A dry run prints the scan, and unlike `cib scan` it can ask the same program about the same model."""
        return self._on_config("check", "--dry-run", *self._words())

    def recover(self) -> str:
        return shlex.join(["cib", "recover", _operand(self.run), *self._words()])

    def _on_config(self, command: str, *words: str) -> str | None:
        return shlex.join(["cib", command, _operand(self.config), *words]) if self.config else None

    def _words(self) -> list[str]:
        return [word for name in _REPEATED_OPTIONS for word in _option(name, self.flags.get(name))]


def _file(folder: RunFolder) -> Path:
    return folder.protected / "invocation.json"


def _written(value: object) -> str | bool:
    """Return an option's value as its flag takes it."""
    if isinstance(value, Price):
        return ",".join(str(dollars) for dollars in astuple(value)[:3] if dollars is not None)
    return value is True or _text(value)


def _text(value: object) -> str:
    """Return it as JSON can hold it, since a path need not be UTF-8."""
    return str(value).encode(errors="replace").decode()


def _option(name: str, value: object) -> list[str]:
    if value is None or value is True:
        return [flag_name(name)] if value else []
    return [f"{flag_name(name)}={value}"] if str(value).startswith("-") else [flag_name(name), str(value)]


def _operand(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path
