"""The warnings of a check, kept with its run. They may quote prompts and name local paths, so they are private."""

import os
import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from cib_bench.check.resuming import base_of
from cib_bench.formats.files import read_file
from cib_bench.runner.folder import RunFolder

_NEEDS_CONFIG = re.compile(r"`(cib (?:eval|scan|draft))\b[^`]*`")


def with_short_paths(message: str, config: Path) -> str:
    """Return it with paths that start from the folder that is checked, or from the config's.

    A command that it suggests gets the config, so that it runs as it is pasted.
    """
    for start in ((config if config.is_dir() else config.parent).absolute(), base_of(config)):
        message = message.replace(f"{start}{os.sep}", "")
    return _NEEDS_CONFIG.sub(lambda found: f"`{found[1]} {shlex.quote(str(config))}`", message)


def warnings_file(folder: RunFolder, warnings: Iterable[str], config: Path) -> dict[Path, bytes]:
    lines = dict.fromkeys(" ".join(with_short_paths(warning, config).splitlines()) for warning in warnings)
    return {_file(folder): "".join(f"{line}\n" for line in lines).encode(errors="replace")} if lines else {}


def stored_warnings(folder: RunFolder) -> list[str]:
    return read_file(file).decode(errors="replace").splitlines() if (file := _file(folder)).exists() else []


def _file(folder: RunFolder) -> Path:
    return folder.protected / "warnings.txt"
