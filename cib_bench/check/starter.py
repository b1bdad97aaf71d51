"""The config that `cib init` writes."""

import os
from importlib.resources import files
from pathlib import Path

from cib_bench.formats.errors import InputError


def write_starter(path: Path) -> None:
    content = files(__package__).joinpath("starter.yaml").read_bytes()
    name = os.fspath(path)
    if path.is_dir():
        raise InputError(f"is a folder; name the file, such as {path / 'cib.yaml'}", name)
    try:
        if not path.parent.exists():
            path.parent.mkdir(parents=True)
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        raise InputError("already exists, and is left as it is; name another file", name) from None
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", name) from None
