"""Finds in a desk's files what a config's rules name, and refuses a name that could never be met."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from cib_bench.config.load import nearest_path
from cib_bench.formats.errors import Problem, did_you_mean, nearest, shown
from cib_bench.formats.globs import Globs, ignore_rules, spellings
from cib_bench.formats.rules import WrittenRule, holds_quote
from cib_bench.formats.workspace import PROJECT
from cib_bench.formats.yaml_file import Places, refuse
from cib_bench.formats.yaml_values import Key
from cib_bench.project.copies import Copy
from cib_bench.project.folders import CopiedFile

_FOLDERS = re.compile(r"/?((?:[^*?\[/]+/)*)")
_IMPORT = re.compile(r"`[^`]*`|(?<!\S)@([\w./-]*\w)")
_WILDCARD = re.compile(r"\[[^]]*]|[*?]+")


def watch_targets(
    copy: Copy,
    rules: Mapping[str, WrittenRule],
    instructions: Iterable[CopiedFile],
    places: Places,
    warn: Callable[[str], None],
) -> None:
    """Watch each document that a rule has opened. Raise for every name and pattern that nothing can match."""
    targets, faults = _Targets(copy), list[Problem]()
    prose = "\n".join(file.content.decode(errors="replace") for file in with_imports(instructions, copy))
    for name, rule in rules.items():
        if rule.quote and not holds_quote(prose, rule.quote):
            warn(str(places.problem(("instruction", "rules", name, "quote"), "no instruction file has these words")))
        for clause, pattern in rule.clauses():
            key: Key = ("instruction", "rules", name, clause)
            for at, opened in enumerate(pattern.texts if pattern.opened else ()):
                faults += [places.problem((*key, "opened", at), cause) for cause in targets.watch(opened)]
            key = (*key, "changed" if pattern.changed else "in")
            for at, glob in enumerate(pattern.files):
                if glob.startswith("!") or targets.has_match(glob):
                    continue
                if cause := targets.why_never_matched(glob):
                    faults.append(places.problem((*key, at), f"{shown(glob)} can match nothing: {cause}"))
                else:
                    warn(str(places.problem((*key, at), f"{shown(glob)} matches no file yet{targets.hint(glob)}")))
    refuse(faults)


def project_files(copy: Copy) -> dict[str, CopiedFile]:
    return {place.partition("/")[2]: file for place, file in copy.files.items() if place.startswith(f"{PROJECT}/")}


def with_imports(instructions: Iterable[CopiedFile], copy: Copy) -> list[CopiedFile]:
    """Return the instruction files, and then those of the trial's documents that they import with `@`."""
    documents = {file.source: file for file in copy.files.values() if file.source.suffix in (".md", ".txt", "")}
    found = list(dict.fromkeys(instructions))
    for file in found:
        for path in filter(None, _IMPORT.findall(file.content.decode(errors="replace"))):
            imported = documents.get(Path(os.path.realpath(file.source.parent / path)))
            if imported and imported not in found and b"\0" not in imported.content:
                found.append(imported)
    return found


class _Targets:
    def __init__(self, copy: Copy) -> None:
        self._copy, self._root = copy, copy.project or Path()
        self._paths = list(project_files(copy))
        self._folders = {f"{path[: slash.start()]}/" for path in self._paths for slash in re.finditer("/", path)}
        ignored = copy.files.get(f"{PROJECT}/.gitignore")
        self._ignored = ignore_rules(ignored.content if ignored else b"")

    def watch(self, opened: str) -> Iterator[str]:
        """Watch the skill or document under the name that the rule gives it, or yield why that cannot be done."""
        copy = self._copy
        place = copy.real(posixpath.normpath(f"{PROJECT}/{opened.removeprefix('/')}"))
        if opened in copy.watches:
            return
        if place not in copy.files:
            close = nearest(opened, [*copy.skills, *self._paths])
            yield f"{shown(opened)} is no skill, and no file of the trials{did_you_mean(close)}"
        elif b"\0" in copy.files[place].content or not copy.files[place].content.strip():
            yield f"{shown(opened)} is empty or is not UTF-8 text, so it cannot be read"
        else:
            copy.watch_document(opened, place)

    def has_match(self, glob: str) -> bool:
        return any(map(Globs([glob]).__contains__, self._paths))

    def why_never_matched(self, glob: str) -> str | None:
        """A pattern with no file may be about new ones, but not in a folder that is missing or ignored."""
        causes = [self._why_never(each) for each in spellings(glob)]
        return causes[0] if all(causes) else None

    def hint(self, glob: str) -> str:
        close = None if _WILDCARD.search(glob) else nearest_path(glob.strip("/"), self._root)
        return f"; did you mean {close}?" if close and close != glob.strip("/") else ""

    def _why_never(self, glob: str) -> str | None:
        example = _WILDCARD.sub("x", glob.replace("**/", "")).lstrip("/")
        if self._ignored.match_file(example + "x" * example.endswith("/")):
            return "git ignores such files, and a change to an ignored file does not count"
        folder = found[1] if (found := _FOLDERS.match(glob)) else ""
        if not folder or folder in self._folders:
            return None
        close = nearest_path(folder, self._root)
        if close and f"{close}/" in self._folders:
            return f"the trials have no folder {folder}; did you mean {close}/?"
        return f"the trials have no folder {folder}. If the agent may make it, write **/{glob.lstrip('/')}"
