"""A skill or an instruction file as it was at a git commit, under the rules for any copy that a trial gets."""

import os
import tempfile
from collections.abc import Collection
from pathlib import Path

from cib_bench.authoring.evaluation.arms import OldFiles
from cib_bench.formats.errors import InputError
from cib_bench.formats.files import write_file
from cib_bench.project.folders import Copier
from cib_bench.project.git import Repository, top_of
from cib_bench.skills.folders import PAGE

_CASE_FOLDERS = ("evals", "eval", "evaluations")


def old_files(path: Path, ref: str, private: Collection[Path]) -> OldFiles:
    """Return nothing if it was not there then. `private` are today's files and folders of cases."""
    path = path.resolve()
    if not (top := top_of(path)):
        raise InputError("--against needs a git repository, and this lies in none", str(path))
    with tempfile.TemporaryDirectory() as folder:
        old = Path(folder).resolve() / path.name
        for name, content, executable in Repository(top).files_at(ref, path):
            write_file(old / os.path.relpath(top / name, path), content)
            (old / os.path.relpath(top / name, path)).chmod(0o755 if executable else 0o644)
        answers = [old / each.relative_to(path) for each in map(Path.resolve, private) if each.is_relative_to(path)]
        copier = Copier(old.parent, [*answers, *(old / name for name in _CASE_FOLDERS)], lambda _: None)
        if old.is_file():
            return {"": copier.file(old)[:2]}
        return {name: file[:2] for name, file in copier.folder(old).items()} if (old / PAGE).is_file() else {}
