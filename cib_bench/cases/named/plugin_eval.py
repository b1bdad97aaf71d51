"""Cases of `claude plugin eval`: each is a folder with a prompt, and graders that judge the work or ask for a skill."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from cib_bench.cases.attached import WrittenFile
from cib_bench.cases.keys import CaseKeys
from cib_bench.cases.named.plugin_graders import PluginGrader, read_grader
from cib_bench.cases.sheet import CaseSheet, NotCasesError, WrittenCase
from cib_bench.cases.skill_names import SkillNames, folder_name
from cib_bench.cases.tree import plain_tree
from cib_bench.cases.written_output import WrittenOutput
from cib_bench.formats import limits
from cib_bench.formats.errors import InputError, Problem, shown
from cib_bench.formats.js_regex import compile_js
from cib_bench.formats.text import decode_text, read_bytes
from cib_bench.formats.yaml_file import refuse
from cib_bench.skills.folders import relative, walk
from cib_bench.skills.front_matter import split_page

CASE_FILES = ("case.yaml", "prompt.md")

_NO_SUCH_SKILL = "zq0no0such0skill"
_BEFORE_THE_NAME = re.compile(r'^.*?"skill\\?".*?:.*?"|\(\?:[^()|]*:\)\??|\([^()|]*:\)\??|[\w-]+:')
_LITERAL_NAMES = re.compile(r"(?:\((?:\?:)?)?([\w-]+(?:\|[\w-]+)*)\)?")
_Mapping = dict[str, Any]


def is_a_case_folder(folder: Path) -> bool:
    return any(os.path.isfile(folder / name) for name in CASE_FILES)


def has_graders(folder: Path) -> bool:
    """Whether it is a case folder wherever it lies. Other tools have files of the same names."""
    settings = folder / "case.yaml"
    is_inline = os.path.isfile(settings) and os.access(settings, os.R_OK) and b"graders" in settings.read_bytes()
    return is_inline or (is_a_case_folder(folder) and os.path.isdir(folder / "graders"))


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


def read_output(folder: Path, names: SkillNames) -> WrittenOutput:
    """Return the case in the folder."""
    case = WrittenOutput(folder_name(folder)[:80], folder)
    try:
        return _CaseFolder(folder, CaseSheet(os.fspath(folder), CaseKeys()), names).output(case)
    except InputError as error:
        first = error.problems[0]
        return case._replace(fault=str(first._replace(file=first.file and relative(first.file, folder))))


class _CaseFolder:
    def __init__(self, folder: Path, sheet: CaseSheet, names: SkillNames) -> None:
        self._folder, self._sheet, self._names = folder, sheet, names
        self._file = folder / "case.yaml"
        """The one that has the prompt."""
        self._settings = self._mapping(_text(self._file), self._file) if os.path.isfile(self._file) else {}
        self._context, self._prompt = self._part("context"), self._part("execution").get("prompt")
        if os.path.isfile(page := folder / "prompt.md"):
            fields, body = self._page(page)
            self._settings = self._settings | fields
            if body.strip():
                self._prompt, self._file = body.strip(), page

    def read(self) -> None:
        row = WrittenCase(str(self._prompt), folder_name(self._folder)[:80], (), os.fspath(self._file), 1)
        calls = [each for each in self._graders() if each.is_about_a_skill]
        rows = [labelled for each in calls for labelled in self._labelled(row, each.fields, each.path)]
        if not rows:
            cause = "no grader of type tool_used says which skill should be called, or should not"
            raise NotCasesError(f"{cause}; `cib eval` runs the other graders", os.fspath(self._folder))
        history, files = self._turns()[:-1], self._files()
        self._sheet.rows += [each._replace(history=history, files=files) for each in rows]
        if self._context.get("scaffold_script"):
            cause = "the trial gets none of the files that the case sets up by scaffold_script"
            self._sheet.warn(None, cause, os.fspath(self._folder / "case.yaml"))

    def output(self, case: WrittenOutput) -> WrittenOutput:
        graders = list(self._graders())
        if all(each.is_about_a_skill for each in graders):
            return case
        assertions = tuple(read_grader(each, self._skills_called) for each in graders)
        rules = [each.rule for each in assertions if each.rule]
        wanted = tuple(name for rule in rules if rule.then for name in rule.then.texts)
        avoided = tuple(name for rule in rules if rule.never for name in rule.never.texts)
        references = (each.fields.get("baseline_file") for each in graders if each.fields.get("type") == "baseline")
        outcomes = [str(self._settings.get("expected_outcome") or ""), *map(self._reference, references)]
        has_mocks = any(os.path.isdir(folder / "mocks") for folder in (self._folder, self._folder.parent))
        fault = "it needs the mock servers in `mocks`, which a trial does not have" if has_mocks else ""
        if self._context.get("scaffold_script"):
            fault = "its scaffold_script is not run; put the files that it makes in a folder, and name that in add_dirs"
        return case._replace(
            skill=next(iter(named)) if len(named := set(wanted or avoided)) == 1 else "",
            expected_skills=wanted,
            turns=self._turns(),
            assertions=assertions,
            expected_output="\n\n".join(filter(None, map(str.strip, outcomes))),
            files=self._files(),
            should_fire=bool(wanted or not avoided),
            fault=fault,
        )

    def _turns(self) -> tuple[str, ...]:
        if not isinstance(self._prompt, str) or not self._prompt.strip():
            cause = "the case has no prompt; write it in prompt.md, or as execution.prompt"
            raise InputError(cause, os.fspath(self._file))
        return (*self._history(self._context.get("history_file")), self._prompt)

    def _files(self) -> tuple[WrittenFile, ...]:
        folders = map(str, _as_list(self._context.get("add_dirs")))
        return tuple(WrittenFile(each, each, base=self._folder) for each in folders)

    def _skills_called(self, pattern: str) -> list[str]:
        """Return the skills whose call the pattern accepts. The tool loads one plugin, so any is any of that one's."""
        skills = self._skills_matching(pattern, self._folder)
        return skills or [skill.name for skill in self._names.of_plugin_around(self._folder) or self._names.skills]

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
            accepts = compile_js(pattern).search
        except ValueError as error:
            raise InputError(f"input_match {shown(pattern)} cannot be read: {error}", os.fspath(path)) from None

        def called(name: str, plugin: str | None) -> bool:
            spellings = [name, f"{plugin}:{name}"] if plugin else [name]
            calls = (json.dumps({"skill": each}, separators=(",", ":")) for each in spellings)
            try:
                return any(accepts(call, limits.PATTERN_SECONDS) for call in calls)
            except TimeoutError:
                cause = f"input_match {shown(pattern)} takes more than {limits.PATTERN_SECONDS:g} s"
                raise InputError(cause, os.fspath(path)) from None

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

    def _graders(self) -> Iterator[PluginGrader]:
        for fields in _as_list(self._settings.get("graders")):
            if isinstance(fields, dict):
                yield PluginGrader(self._folder / "case.yaml", str(fields.get("name") or ""), fields)
        for path in sorted(self._folder.glob("graders/*.md")):
            fields, body = self._page(path)
            if fields:
                yield PluginGrader(path, str(fields.get("name") or path.stem), fields, body.strip())

    def _history(self, written: object) -> tuple[str, ...]:
        if not written:
            return ()
        if (texts := self._sheet.user_turns(list(self._messages("history_file", written)), 1)) is None:
            raise InputError("a turn of the user's has no text", os.fspath(self._folder / str(written)))
        return texts

    def _reference(self, written: object) -> str:
        """Return the last answer in the transcript that a `baseline` grader compares with."""
        answers = [each for each in self._messages("baseline_file", written) if each["role"] == "assistant"]
        texts = (self._sheet.user_turns([each | {"role": "user"}], 1) for each in reversed(answers))
        if not (answer := next(filter(None, texts), None)):
            raise InputError("baseline_file has no answer to compare with", os.fspath(self._folder / str(written)))
        return f"The baseline's answer:\n{answer[0]}"

    def _messages(self, key: str, written: object) -> Iterator[_Mapping]:
        """Yield what was said in a transcript of Claude Code's, where a tool's result also has the role `user`."""
        path = self._folder / str(written)
        # The model is sent this file, so it may not be just any file of the machine.
        if not Path(os.path.realpath(path)).is_relative_to(Path(os.path.realpath(self._folder)).parent):
            raise InputError(f"{key} must lie in the folder that holds the cases", os.fspath(path))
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
                yield message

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
    if isinstance(value, list):
        return value
    return [value] if value else []


def _is_a_result(message: _Mapping) -> bool:
    content = message.get("content")
    return isinstance(content, list) and any(
        isinstance(each, dict) and each.get("type") == "tool_result" for each in content
    )


def _text(path: Path) -> str:
    return decode_text(read_bytes(path, limits.YAML_BYTES), os.fspath(path))
