"""The configs that `cib init` writes."""

import json
import os
import re
import unicodedata
from importlib.resources import files
from pathlib import Path

import yaml

from cib_bench.config.load import PLACEHOLDER, LoadedConfig, nearest_path, parse_config, skill_folder
from cib_bench.formats import limits
from cib_bench.formats.errors import InputError, did_you_mean
from cib_bench.formats.text import read_bytes
from cib_bench.skills.front_matter import read_card

_PLACEHOLDERS = {
    "required": [{"label": "replace-me-1", "prompt": f"{PLACEHOLDER} with a request that needs the skill."}],
    "unnecessary": [{"label": "replace-me-2", "prompt": f"{PLACEHOLDER} with a similar request that does not."}],
}
_THRESHOLDS = """\
thresholds:
  minimum_required_use_rate: 1.0
  minimum_avoided_unnecessary_use_rate: 1.0
  # With minimums below 1.0, this judges each rate's interval and not the rate:
  # confidence: 0.95
"""


def write_starter(path: Path) -> None:
    _create(path, files(__package__).joinpath("starter.yaml").read_bytes())


def write_skill_starter(path: Path, skill: Path, cases: Path | None) -> LoadedConfig:
    """Write a first config for a skill. Nothing is written unless the config loads."""
    for given in filter(None, (skill, cases)):
        if not os.path.exists(given):
            meant = nearest_path(given.as_posix(), Path())
            raise InputError(f"does not exist{did_you_mean(meant)}", os.fspath(given))
    folder = skill_folder(skill)
    if not (folder / "SKILL.md").is_file():
        raise InputError("not a skill: it has no SKILL.md", os.fspath(folder))
    page = read_bytes(folder / "SKILL.md", limits.WORKSPACE_BYTES)
    name = _slug(read_card(page, os.path.basename(os.path.abspath(folder))).name)

    sections = [
        "# Does the agent use this skill when it should, and only then? Paths are relative to this file.\n"
        + _as_yaml(schema_version="cib-check/2", name=name),
        _as_yaml(instruction={"skill": _relative(folder, path)}),
        _as_yaml(cases={"file": _relative(cases, path)})
        if cases
        else "# Replace these with requests as your users type them, or with `file: path/to/cases.csv`.\n"
        + _as_yaml(cases=_PLACEHOLDERS),
        _THRESHOLDS,
    ]
    content = "\n".join(sections).encode()
    loaded = parse_config(content, path)
    _create(path, content)
    return loaded


def _slug(name: str) -> str:
    unaccented = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9._]+", "-", unaccented.lower()).strip("-._")[:64] or "skill"


def _relative(target: Path, config: Path) -> str:
    relative = Path(os.path.relpath(target, config.parent)).as_posix()
    return f"./{relative}" if relative.startswith("~") else relative


def _as_yaml(**keys: object) -> str:
    # PyYAML would write some invisible characters as they are, which the reader refuses.
    readable = json.dumps(keys, ensure_ascii=False).isprintable()
    return yaml.safe_dump(keys, sort_keys=False, allow_unicode=readable, width=10_000)


def _create(path: Path, content: bytes) -> None:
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
