"""Cases of `claude plugin eval`: each is a folder with a prompt, and graders that may ask for a call of a skill."""

import json
import os
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from cib_bench.cases.attached import WrittenFile
from cib_bench.cases.keys import CaseKeys
from cib_bench.cases.sheet import CaseSheet, NotCasesError, WrittenCase
from cib_bench.cases.skill_names import SkillNames, folder_name
from cib_bench.cases.tree import plain_tree
from cib_bench.formats import limits
from cib_bench.formats.errors import InputError, Problem, shown
from cib_bench.formats.text import decode_text, read_bytes
from cib_bench.formats.yaml_file import refuse
from cib_bench.skills.folders import walk
from cib_bench.skills.front_matter import split_page

CASE_FILES = ("case.yaml", "prompt.md")

_NO_SUCH_SKILL = "zq0no0such0skill"
_BEFORE_THE_NAME = re.compile(r'^.*?"skill\\?".*?:.*?"|\(\?:[^()|]*:\)\??|\([^()|]*:\)\??|[\w-]+:')
_LITERAL_NAMES = re.compile(r"(?:\((?:\?:)?)?([\w-]+(?:\|[\w-]+)*)\)?")
_Mapping = dict[str, Any]


def is_a_case_folder(folder: Path) -> bool:
    return any(os.path.isfile(folder / name) for name in CASE_FILES)


def read_case_folders(root: Path, names: SkillNames) -> CaseSheet:
    """The case in the folder, or else those below it."""
    sheet = CaseSheet(os.fspath(root), CaseKeys())
    left_out: list[Problem] = []
    for listing in walk(root, sheet.warnings.append):
        listing.folders[:] = [name for name in listing.folders if name not in ("results", "mocks")]
        if is_a_case_folder(listing.folder):
            listing.folders.clear()
            try:
                _CaseFolder(listing.folder, sheet, names).read()
            except NotCasesError as error:
                left_out += error.problems
    refuse(sheet.faults)
    if not sheet.rows:
        cause = f"this is a folder, and no folder in it has a {' or a '.join(CASE_FILES)}; name a file"
        raise NotCasesError.of(left_out[: limits.PROBLEMS]) if left_out else NotCasesError(cause, sheet.name)
    sheet.warnings += [problem._replace(cause=f"this case is left out: {problem.cause}") for problem in left_out]
    return sheet


class _CaseFolder:
    def __init__(self, folder: Path, sheet: CaseSheet, names: SkillNames) -> None:
        self._folder, self._sheet, self._names = folder, sheet, names
        self._settings: _Mapping = {}

    def read(self) -> None:
        file = self._folder / "case.yaml"
        if os.path.isfile(file):
            self._settings = self._mapping(_text(file), file)
        execution, context = self._part("execution"), self._part("context")
        prompt, page = execution.pop("prompt", None), self._folder / "prompt.md"
        if os.path.isfile(page):
            fields, body = self._page(page)
            execution |= fields
            if body.strip():
                prompt, file = body.strip(), page

        graders = list(self._graders())
        calls = [
            (path, each) for path, each in graders if (each.get("type"), each.get("tool")) == ("tool_used", "Skill")
        ]
        row = WrittenCase(str(prompt), folder_name(self._folder)[:80], (), os.fspath(file), 1)
        rows = [labelled for path, grader in calls for labelled in self._labelled(row, grader, path)]
        if not rows:
            cause = "no grader of type tool_used says which skill should be called, or should not"
            raise NotCasesError(cause, os.fspath(self._folder))
        if not isinstance(prompt, str) or not prompt.strip():
            raise InputError("the case has no prompt; write it in prompt.md, or as execution.prompt", os.fspath(file))
        history = self._history(context.pop("history_file", None))
        folders = context.get("add_dirs")
        files = tuple(WrittenFile(str(each), str(each), base=self._folder) for each in _as_list(folders))
        self._sheet.rows += [each._replace(history=history, files=files) for each in rows]
        if context.get("scaffold_script"):
            cause = "the trial gets none of the files that the case sets up by scaffold_script"
            self._sheet.warn(None, cause, os.fspath(self._folder / "case.yaml"))

    def _labelled(self, row: WrittenCase, grader: _Mapping, path: Path) -> Iterator[WrittenCase]:
        try:
            least, most = int(grader.get("min") or 1), int(grader.get("max") or 1)
        except (TypeError, ValueError):
            raise InputError("a grader's min and max must be whole numbers", os.fspath(path)) from None
        if most and not least:
            return
        skills = self._skills_matching(str(grader.get("input_match") or ""), path)
        if skills is None:  # The tool loads one plugin, so any skill is any of that plugin's.
            skills = [skill.name for skill in self._names.of_plugin_around(self._folder)]
            if not most and len(skills) in (0, len(self._names.skills)):
                yield row._replace(expected=())
                return
            skills = skills or [skill.name for skill in self._names.skills]
        if not most:
            yield from (row._replace(skill=skill, answer=False) for skill in skills)
        elif len(skills) == 1:
            yield row._replace(skill=skills[0], answer=True)
        elif skills:
            yield row._replace(any_of=tuple(skills))

    def _skills_matching(self, pattern: str, path: Path) -> list[str] | None:
        """The skills whose call the pattern accepts, or None if it accepts any."""
        try:
            with warnings.catch_warnings(action="ignore"):
                accepts = re.compile(pattern).search
        except re.error as error:
            raise InputError(f"input_match {shown(pattern)} cannot be read: {error}", os.fspath(path)) from None

        def called(name: str, plugin: str | None) -> bool:
            spellings = [name, f"{plugin}:{name}"] if plugin else [name]
            return any(accepts(json.dumps({"skill": each}, separators=(",", ":"))) for each in spellings)

        known = [
            (skill, skill.plugin and skill.plugin.name)
            for skill in self._names.of_plugin_around(self._folder) or self._names.skills
        ]
        if any(called(_NO_SUCH_SKILL, plugin) for plugin in {"plugin", *(plugin for _, plugin in known)}):
            return None
        matched = [
            skill for skill, plugin in known if called(skill.name, plugin) or called(folder_name(skill.folder), plugin)
        ]
        # The pattern may also name skills that are not known here, and then it usually spells them out.
        spelled = _LITERAL_NAMES.fullmatch(
            _BEFORE_THE_NAME.sub("", pattern).replace("\\b", "").replace("\\", "").strip('"$')
        )
        words = " ".join(f"{skill.name} {folder_name(skill.folder)}" for skill in matched)
        others = [name for name in spelled[1].split("|") if name not in words] if spelled else []
        if not matched and not others:
            raise NotCasesError(f"input_match {shown(pattern)} fits no skill that is known here", os.fspath(path))
        return [*(skill.name for skill in matched), *others]

    def _graders(self) -> Iterator[tuple[Path, _Mapping]]:
        for grader in _as_list(self._settings.get("graders")):
            if isinstance(grader, dict):
                yield self._folder / "case.yaml", grader
        for path in sorted(self._folder.glob("graders/*.md")):
            yield path, self._page(path)[0]

    def _history(self, written: object) -> tuple[str, ...]:
        """The user's turns in a transcript of Claude Code's, where a tool's result also has the role `user`."""
        if not written:
            return ()
        path = self._folder / str(written)
        # The model is sent this file, so it may not be just any file of the machine.
        if not Path(os.path.realpath(path)).is_relative_to(Path(os.path.realpath(self._folder)).parent):
            raise InputError("history_file must lie in the folder that holds the cases", os.fspath(path))
        turns: list[object] = []
        for number, line in enumerate(_text(path).split("\n"), 1):
            try:
                entry = msgspec.json.decode(line.strip() or "{}", type=_Mapping)
            except (msgspec.DecodeError, RecursionError) as error:
                raise InputError(
                    f"a line of a transcript must be a JSON object: {error}", os.fspath(path), number
                ) from None
            message = entry.get("message", entry)
            if (
                isinstance(message, dict)
                and "role" in message
                and not entry.get("isMeta")
                and not _is_a_result(message)
            ):
                turns.append(message)
        if (texts := self._sheet.user_turns(turns, 1)) is None:
            raise InputError("a turn of the user's has no text", os.fspath(path))
        return texts

    def _part(self, key: str) -> _Mapping:
        part = self._settings.get(key)
        return dict(part) if isinstance(part, dict) else {}

    def _page(self, path: Path) -> tuple[_Mapping, str]:
        page = split_page(_text(path).encode())
        return self._mapping("\n" + page.fields.decode(), path), page.body.decode()

    def _mapping(self, text: str, path: Path) -> _Mapping:
        if not text.strip():
            return {}
        sheet = CaseSheet(os.fspath(path), self._sheet.keys)
        value = plain_tree(text, sheet)
        refuse(sheet.faults)
        return value if isinstance(value, dict) else {}


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value] if value else []


def _is_a_result(message: _Mapping) -> bool:
    content = message.get("content")
    return isinstance(content, list) and any(
        isinstance(each, dict) and each.get("type") == "tool_result" for each in content
    )


def _text(path: Path) -> str:
    return decode_text(read_bytes(path, limits.YAML_BYTES), os.fspath(path))
