"""A skill or an instruction file as it was at a git commit, under the rules for any copy that a trial gets."""

import os
import posixpath
import tempfile
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from pathlib import Path

from cib_bench.authoring.evaluation.arms import OldFiles, reached_from
from cib_bench.formats.errors import InputError
from cib_bench.formats.files import read_file, write_file
from cib_bench.project.folders import Copier
from cib_bench.project.git import Repository, top_of
from cib_bench.skills.folders import PAGE
from cib_bench.skills.front_matter import read_card

_CASE_FOLDERS = ("evals", "eval", "evaluations")
_LEAST_LIKENESS = 0.5
"""Of a page to the one that it was renamed from. It is git's default too."""


class OldVersions:
    def __init__(self, ref: str, private: Collection[Path]) -> None:
        """`private` are today's files and folders of cases."""
        self._ref, self._private = ref, [each.resolve() for each in private]
        self._commits: dict[Path, _Commit] = {}

    def files_of(self, path: Path) -> OldFiles:
        """Return nothing if it was not there then, under this name or another."""
        path = path.resolve()
        if not (top := top_of(path)):
            raise InputError("--against needs a git repository, and this lies in none", str(path))
        commit = self._commits.get(top) or self._commits.setdefault(top, _Commit(Repository(top), self._ref))
        if (place := commit.place_of(path)) is None:
            return {}
        with tempfile.TemporaryDirectory() as folder:
            old = Path(folder).resolve() / path.name
            for name, real in reached_from(place, commit.files, commit.links):
                if not any(
                    each.is_relative_to(private) for each in (path / name, top / real) for private in self._private
                ):
                    write_file(old / name, commit.content(real))
                    (old / name).chmod(0o755 if commit.files[real].is_executable else 0o644)
            copier = Copier(old.parent, [old / name for name in _CASE_FOLDERS], lambda _: None)
            if old.is_file():
                return {"": copier.file(old)[:2]}
            return {name: file[:2] for name, file in copier.folder(old).items()} if (old / PAGE).is_file() else {}


class _Commit:
    """Places are paths from the repository's top, which is itself the empty one."""

    def __init__(self, repository: Repository, ref: str) -> None:
        self._repository, entries = repository, list(repository.entries_at(ref))
        self.files = {each.name: each for each in entries if not each.is_link}
        targets = {each.name: os.fsdecode(repository.content(each)) for each in entries if each.is_link}
        self.links = {name: posixpath.normpath(posixpath.join(name, "..", to)) for name, to in targets.items()}

    def content(self, place: str) -> bytes:
        return self._repository.content(self.files[place])

    def place_of(self, path: Path) -> str | None:
        """Return where today's skill or instruction file was."""
        page = path / PAGE if path.is_dir() else path
        place = page.relative_to(self._repository.top).as_posix()
        if not any(reached_from(place, self.files, self.links)):
            likeness, place = max(self._predecessors(page), default=(0, ""))
            if likeness < _LEAST_LIKENESS:
                return None
        return posixpath.dirname(place) if path.is_dir() else place

    def _predecessors(self, page: Path) -> Iterator[tuple[float, str]]:
        """Yield each page of its kind that is gone today, after how like this one it is. A skill's name settles it."""
        today = read_file(page)
        for place in (place for place in self.files if place.endswith(page.suffix)):
            was = self._repository.top / place
            is_of_its_kind = was.name == PAGE if page.name == PAGE else was.parent == page.parent
            if not is_of_its_kind or (was.exists() and was.resolve() != page):
                continue
            old = self.content(place)
            is_named_alike = read_card(old, was.parent.name).name == read_card(today, page.parent.name).name
            likeness = SequenceMatcher(None, old.splitlines(), today.splitlines()).ratio()
            yield likeness + (page.name == PAGE and is_named_alike), place
