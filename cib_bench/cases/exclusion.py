"""A config's `exclude`, as it leaves out skills and case files, and the line of it that a faulty file needs."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from pathspec import GitIgnoreSpec

from cib_bench.formats.errors import InputError


class Exclusion:
    def __init__(self, patterns: Sequence[str], bases: Sequence[Path]) -> None:
        """A path is matched from the first of `bases` that holds it."""
        self._patterns, self._bases = patterns, [Path(os.path.abspath(base)) for base in bases]
        try:
            self._spec = GitIgnoreSpec.from_lines(patterns)
        except ValueError as error:
            raise InputError(f"`exclude` has a bad pattern: {error}") from None

    def __call__(self, path: Path) -> bool:
        return bool(self._patterns) and self._spec.match_file(self._relative(path))

    def line_for(self, paths: Iterable[Path]) -> str:
        """Return the config's `exclude` line, with these paths added to it."""
        added = ("/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", self._relative(path)) for path in paths)
        return f"exclude: {json.dumps([*self._patterns, *added], ensure_ascii=False)}"

    def _relative(self, path: Path) -> str:
        whole = Path(os.path.abspath(path))
        base = next(filter(whole.is_relative_to, self._bases), self._bases[-1])
        return Path(os.path.relpath(whole, base)).as_posix() + "/" * os.path.isdir(path)
