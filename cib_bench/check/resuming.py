"""Finds the run that a check, a draft or an improvement began, and says which of the user's files have changed since.

The run's own folder has all that it needs to go on, so today's files may be edited, broken or gone.
"""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from cib_bench.check.design import check_design, check_options
from cib_bench.config.load import LoadedConfig, load_config
from cib_bench.config.records import Check, Execution
from cib_bench.formats.canonical import json_document, sha256
from cib_bench.formats.errors import CibError, InputError
from cib_bench.formats.files import read_file, write_file
from cib_bench.formats.reader import read_document
from cib_bench.formats.run_record import Sources
from cib_bench.formats.yaml_file import read_yaml
from cib_bench.project.own_files import OwnFiles
from cib_bench.runner.defaults import backend_of
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.options import Progress, RunOptions, optional_path, options_in
from cib_bench.runner.resume import as_recorded, likeness, recorded_effort
from cib_bench.runner.run import Run

_LIMITS = (
    *("jobs", "max_cost_usd", "max_tokens", "stop_early"),
    *("trial_timeout_seconds", "study_timeout_seconds", "timeout_seconds"),
)
"""The keys of `execution` that may change while a run goes on."""
_MOST_NAMED = 12
_AS_THEY_WERE = "This result is for the files as they were when the run began"


class Begun(NamedTuple):
    run: Run
    sources: Sources | None
    """None if an earlier cib-bench began it."""
    config: Path
    """As the command gives it."""
    today: LoadedConfig | None
    """None if it can no longer be read."""

    @property
    def base(self) -> Path:
        return base_of(self.config)

    def limits(self) -> Execution:
        """Today's limits, since raising a cap is how a run goes on, or else those that the run began with."""
        if self.today:
            return self.today.config.execution
        written = _as_written(self.config) or _as_written(self.run.folder.config)
        return written.execution if written else Execution()

    def options(self, flags: Mapping[str, Any]) -> RunOptions:
        """A flag beats the config. The agent is the one that the config named as the run began, and else the run's.

        A trial has as much time as it had then, unless either gives a limit.
        """
        began = _as_written(self.run.folder.config)
        agent = options_in(began.execution, but=[*_LIMITS, "price"]) if began else {}
        limits = {name: value for name, value in options_in(self.limits()).items() if name in _LIMITS}
        limits.setdefault("trial_timeout_seconds", self.run.record.timeouts.trial_seconds)
        options = RunOptions(**{**agent, **limits, **flags, "output_dir": self.run.folder.path})
        return as_recorded(options, self.run.record)

    def has_model_of(self, flags: Mapping[str, Any]) -> bool:
        """Whether the flags ask for no other model, effort or backend than the run's."""
        options, record = self.options(flags), self.run.record
        return all(likeness(record, options)) and options.reasoning_effort == recorded_effort(record.agent)

    def resumed(self, flags: Mapping[str, Any], progress: Progress) -> Run:
        """Return the run, which is started again if it has trials left or the flags ask for another model."""
        if self.run.has_trials_left(skipped=True) or not self.has_model_of(flags):
            return Run.start(self.run.design, self.options(flags), progress)
        return self.run

    def edited_files(self) -> list[str]:
        """The files that were edited or deleted, from the config's folder."""
        then = self.sources.files if self.sources else {}
        changed = {name for name, digest in then.items() if _digest(self.base / name) != digest}
        if self.sources and not self.config.is_dir() and _measured(self.config) != _measured(self.run.folder.config):
            changed.add(self.config.name)
        return sorted(changed)

    def changed_files(self, left_out: Sequence[Path] = ()) -> list[str]:
        """Those, and the files that were added."""
        if not self.sources:
            return []
        then, changed = self.sources.files, set(self.edited_files())
        try:
            today = self.today or load_config(self.config)
            is_a_check = bool(self.run.record.gate)
            own = check_design(today, lambda _: None, need_cases=is_a_check, left_out=left_out).own
            changed |= _digests(today, own).keys() - then.keys()
        except InputError as error:
            # The files made a check once. If none of those has changed, then one that was added is at fault.
            changed = changed or {os.path.relpath(error.problems[0].file or self.config, self.base)}
        return sorted(changed)

    def caveat(self, changed: Sequence[str]) -> str:
        """What keeps the result from being taken for that of today's files, if anything must."""
        if not self.sources:
            return f"{_AS_THEY_WERE}, under an earlier cib-bench that did not list them."
        return changes_in_words(changed) if changed else ""


def find_begun(
    config: Path, flags: Mapping[str, Any], kind: str, *, part: str = "", **arguments: object
) -> Begun | None:
    """The run that `--resume` means: the one in `--output-dir`, or the latest of this command under `results/kind`.

    `part` is the run's folder within the command's. `arguments` are as in `Sources`.
    """
    if not flags.get("resume"):
        return None
    today = None
    with suppress(CibError):
        today = load_config(config)
    options, given = RunOptions(**flags), optional_path(flags.get("output_dir"))
    backend = backend_of(check_options(today, flags) if today else options)
    ranked = []
    for path in [given] if given else Path("results", kind).glob("*"):
        try:
            run = Run.open(path / part)
            sources = read_document(file, Sources) if (file := run.folder.sources).exists() else None
        except InputError:
            continue
        if sources:
            places = (sources.config, os.path.realpath(run.folder.path / sources.config_from_run))
            is_ours = os.path.realpath(config) in places and sources.arguments == _given(arguments)
        else:
            is_ours = bool(given or (today and path.match(f"{today.config.name}-[0-9]*")))
        if is_ours and run.record.shard == options.shard and not run.record.parent:
            begun = Begun(run, sources, config, today)
            is_like = begun.has_model_of(flags), run.record.agent.backend == backend
            ranked.append(((*is_like, run.folder.record.stat().st_mtime, path), begun))
    return max(ranked, key=lambda each: each[0])[1] if ranked else None


def limits_today(folder: RunFolder, name: str) -> Execution | None:
    """The limits in the config that a run began from. None if that is gone, or is now another check's."""
    if not folder.sources.exists():
        return None
    sources = read_document(folder.sources, Sources)
    places = (folder.path / sources.config_from_run, Path(sources.config))
    checks = (_as_written(place) for place in places if place.is_file())
    return next((check.execution for check in checks if check and check.name == name), None)


def source_files(
    folder: RunFolder, config: Path, loaded: LoadedConfig, own: OwnFiles | None, *also: Path, **arguments: object
) -> dict[Path, bytes]:
    """What a new run's folder needs for `find_begun`. `also` are further files that the result depends on."""
    sources = Sources(
        format="cib-sources/1",
        config=os.path.realpath(config),
        config_from_run=os.path.relpath(config.resolve(), folder.path.resolve()),
        arguments=_given(arguments),
        files=_digests(loaded, own, *also),
    )
    return {folder.config: loaded.content, folder.sources: json_document(sources)}


def changes_in_words(changed: Sequence[str]) -> str:
    more = [f"and {len(changed) - _MOST_NAMED:,} more"] if len(changed) > _MOST_NAMED else []
    return f"{_AS_THEY_WERE}. Changed since then: {', '.join([*changed[:_MOST_NAMED], *more])}."


def store_caveat(folder: RunFolder, caveat: str) -> None:
    """Keep it with the run, so that a later `cib report`, of shards too, gives it again."""
    write_file(_caveat_file(folder), caveat.encode(errors="replace"))


def stored_caveats(run: Run) -> list[str]:
    files = (_caveat_file(shard.folder) for shard in run.shards)
    return list(dict.fromkeys(read_file(file).decode(errors="replace") for file in files if file.exists()))


def _caveat_file(folder: RunFolder) -> Path:
    return folder.protected / "caveat.txt"


def base_of(config: Path) -> Path:
    """The folder that a config's paths start from."""
    return (config if config.is_dir() else config.parent).resolve()


def _given(arguments: Mapping[str, object]) -> dict[str, str]:
    return {name: os.path.normpath(str(value)) for name, value in arguments.items() if value is not None}


def _digests(loaded: LoadedConfig, own: OwnFiles | None, *also: Path) -> dict[str, str]:
    cases = [*also, *filter(None, [loaded.case_file]), *(own.library.files if own and own.library else ())]
    files = [file.resolve() for each in cases for file in (each, *each.rglob("*")) if file.is_file()]
    digests = {**{file: _digest(file) or "" for file in files}, **(own.digests if own else {})}
    base = loaded.path.parent.resolve()
    return {Path(os.path.relpath(file, base)).as_posix(): digest for file, digest in digests.items()}


def _digest(file: Path) -> str | None:
    with suppress(OSError):
        return sha256(file.read_bytes()) if file.is_file() else None
    return None


def _as_written(config: Path) -> Check | None:
    """The config alone, whatever has become of the files that it names."""
    with suppress(InputError):
        return read_yaml(config, Check).record
    return None


def _measured(config: Path) -> Check | None:
    """The config less its limits."""
    if not (check := _as_written(config)):
        return None
    return replace(check, execution=replace(check.execution, **dict.fromkeys(_LIMITS)))
