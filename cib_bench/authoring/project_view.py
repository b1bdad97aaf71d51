"""What a model is shown of a project, so that the tasks it writes are about real files and commands."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

import orjson

from cib_bench.project.folders import CopiedFile

_LISTING_CHARS = 16_000
_NAMES_OF_A_FOLDER = 8
_MANIFEST_CHARS = 2_000
_MANIFESTS = re.compile(
    r"(?i)(?:GNU)?makefile|justfile|taskfile\.ya?ml|package\.json|pyproject\.toml|tox\.ini|cargo\.toml|go\.mod|gemfile"
    r"|pom\.xml|build\.gradle(?:\.kts)?|composer\.json|mix\.exs|cmakelists\.txt"
)
_TARGET = re.compile(r"^(\w[\w./-]*)\s*:(?!=)", re.MULTILINE)
_ASIDE = re.compile(r"(?:^|/)(?:\.|(?:fixtures?|snapshots?|testdata|vendor|third.party)(?:/|$))")


def project_view(files: Mapping[str, CopiedFile], home: str, instructions: str) -> dict[str, object]:
    """`files` are those that a trial has, with secrets masked. `home` is the folder that the instructions are for."""
    near = (path for path in files if posixpath.dirname(path) in ("", home))
    manifests = [path for path in near if _MANIFESTS.fullmatch(posixpath.basename(path))]
    return {
        "files_by_folder": _listing(files, home, instructions),
        "manifests": {path: _digest(path, files[path].content)[:_MANIFEST_CHARS] for path in manifests},
    }


def _listing(files: Mapping[str, CopiedFile], home: str, instructions: str) -> dict[str, str]:
    """If not all fit, the folders that the instructions name go first, and then the shallow ones."""
    folders = defaultdict(list)
    for path in sorted(files):
        folders[posixpath.dirname(path)].append(posixpath.basename(path))
    named = set(re.findall(r"[\w.-]+", instructions))

    def rank(folder: str) -> tuple[bool, ...]:
        is_named = folder in (home, "") or f"{folder}/" in instructions
        return not is_named, not folder.startswith(home), bool(_ASIDE.search(folder))

    listing, room = {}, _LISTING_CHARS
    all_fit = sum(map(len, files)) < room
    for folder in sorted(folders, key=lambda each: (rank(each), each.count("/"), -len(folders[each]))):
        names = sorted(folders[folder], key=lambda name: (name not in named, name.startswith(".")))
        more = [] if all_fit else names[_NAMES_OF_A_FOLDER:]
        line = ", ".join(names[: len(names) - len(more)]) + (f", and {len(more)} more" if more else "")
        if (room := room - len(folder) - len(line)) < 0 and not all_fit:
            break
        listing[f"{folder or '.'}/"] = line
    return dict(sorted(listing.items()))


def _digest(path: str, content: bytes) -> str:
    text = content.decode(errors="replace")
    if path.lower().endswith("makefile"):
        return f"targets: {' '.join(dict.fromkeys(_TARGET.findall(text)))}"
    with suppress(ValueError, LookupError, TypeError):
        return f"scripts: {orjson.dumps(orjson.loads(content)['scripts']).decode()}"
    return text
