"""Finds and reads output cases: prompts with assertions about the result."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cib_bench.cases.attached import CaseFile, attach
from cib_bench.cases.exclusion import Exclusion
from cib_bench.cases.file import open_document
from cib_bench.cases.named import plugin_eval, skill_creator
from cib_bench.cases.owner import owner_of
from cib_bench.cases.search import JUDGING, PROMPT, evals_around, find_output_files, head_of
from cib_bench.cases.sheet import NotCasesError
from cib_bench.cases.skill_names import SkillNames, bare_name
from cib_bench.cases.skill_use import SkillUse
from cib_bench.cases.written_output import WrittenOutput
from cib_bench.formats.assertions import OutputAssertion
from cib_bench.formats.errors import InputError, Problem, shown
from cib_bench.skills.discovery import Skill
from cib_bench.skills.folders import relative

_DOCUMENTS = {".json", ".jsonl", ".ndjson", ".yaml", ".yml"}
_GRADED = re.compile(rb"\b(?:graders|rubric|criteria|assert\w*|expectations|expected_output)\b[\"']?[:,;\t\r\n]")
_NOT_JUDGED = "a case here is not run, since it has no `assertions`, `expected_output` or grader of the result"
_NO_OUTPUT_CASES = "not read as output cases: it has no `assertions` and no `expected_output`"
_OTHER_FORMAT = "not read as output cases: it is neither like an evals.json nor a case of `claude plugin eval`"


class OutputCase(NamedTuple):
    skill: str
    label: str
    """Its one-word name in its file, or else its id or number there."""
    turns: tuple[str, ...]
    assertions: tuple[OutputAssertion, ...]
    source: Path
    """Its file or folder."""
    line: int | None = None
    expected_output: str = ""
    files: tuple[CaseFile, ...] = ()
    should_fire: bool = True
    fault: str = ""
    """Why it cannot be run."""


class OutputCases(NamedTuple):
    cases: list[OutputCase]
    private: list[Path]
    """The files and folders that give answers away, and that no trial may hold."""
    warnings: list[Problem]
    faults: list[Problem]
    """Of the files that could not be read."""


def find_output_cases(
    folders: Sequence[Path], skills: Sequence[Skill], exclusion: Exclusion, root: Path, for_checks: Sequence[Path] = ()
) -> OutputCases:
    """`root` is the config's folder. `for_checks` are the files of trigger cases, which earn no warning."""
    files, kept_apart = find_output_files(folders, skills, exclusion)
    reader = _OutputReader(SkillNames(skills), root, for_checks)
    for path in files.paths:
        reader.read(path, is_stray=path in files.strays)
    unread = (Path(each.file or "") for each in files.warnings)
    around = evals_around([*reader.case_files, *filter(exclusion, unread)], skills)
    private = sorted({Path(os.path.abspath(each)) for each in (*kept_apart, *around)})
    return OutputCases(list(reader.cases.values()), private, [*files.warnings, *reader.warnings()], reader.faults)


class _OutputReader:
    def __init__(self, names: SkillNames, root: Path, for_checks: Sequence[Path]) -> None:
        self._names, self._root, self._for_checks = names, root, set(map(os.path.abspath, for_checks))
        self.cases: dict[object, OutputCase] = {}
        """By their content, since a longer file of cases may repeat a shorter one."""
        self.case_files: list[Path] = []
        self.faults: list[Problem] = []
        self._passed_over: dict[tuple[str, Path], Problem] = {}
        """The first of each cause in each file."""
        self._notes: list[Problem] = []

    def warnings(self) -> list[Problem]:
        return [*self._notes, *self._passed_over.values()]

    def read(self, path: Path, *, is_stray: bool) -> None:
        content = b"" if os.path.isdir(path) else head_of(path)
        try:
            written = self._written(path, content)
        except InputError as error:
            # A fixture may be broken on purpose. A broken file of cases must be told of, or its cases would be lost.
            if path.stem == "evals" or (JUDGING.search(content) and PROMPT.search(content)):
                self.case_files.append(path)
                (self._notes if is_stray else self.faults).extend(error.problems)
                return
            written = []
        if not written and not PROMPT.search(content):
            return
        is_graded = bool(written or _GRADED.search(content))
        # A file such as prompts.yaml may be one that the skill works with.
        if is_graded or "evals" in Path(relative(path, self._root)).parts:
            self.case_files.append(path)
        if not written and (is_graded or os.path.abspath(path) not in self._for_checks):
            self._pass_over(_OTHER_FORMAT if is_graded else _NO_OUTPUT_CASES, path)
        try:
            for case in written:
                self._add(case, owner_of(path, self._names), is_stray=is_stray)
        except NotCasesError as error:
            self._pass_over(f"not read as output cases: {error.problems[0].cause}", path)

    def _written(self, path: Path, content: bytes) -> list[WrittenOutput]:
        if os.path.isdir(path):
            return [plugin_eval.read_output(path, self._names)]
        if path.suffix.lower() not in _DOCUMENTS or not (path.stem == "evals" or JUDGING.search(content)):
            return []
        document = open_document(path)
        written = skill_creator.read_outputs(document)
        self._notes += document.values.warnings if written else []
        return written

    def _add(self, written: WrittenOutput, owner: str | None, *, is_stray: bool) -> None:
        if not (written.turns or written.fault):
            self._pass_over(_NOT_JUDGED, written.source, written.line)
        elif skill := self._skill(written, owner, is_stray=is_stray):
            case = self._case(written, skill)
            for key in written.unused:
                self._pass_over(f"the key {shown(key)} is not used", written.source, written.line)
            is_alike = (case.skill, case.turns, case.assertions, case.files)
            self.cases.setdefault((case.source, case.line, case.label) if case.fault else is_alike, case)
        else:
            known = f"the library has no skill {shown(written.skill)}" if written.skill else "it names no skill"
            advice = "name the skill in `skill_name` or in a grader of the tool Skill, or move the case into the skill"
            self._pass_over(f"not read as output cases: {known}; {advice}", written.source, written.line)

    def _skill(self, case: WrittenOutput, owner: str | None, *, is_stray: bool) -> Skill | None:
        """A file within a skill is that skill's, since a skill that was renamed leaves its old name there."""
        names, file = self._names, os.fspath(case.source)
        if owner and any(map(names.in_folder, Path(os.path.abspath(file)).parents)):
            return names.find(owner, file)
        expected = case.expected_skills if len(case.expected_skills) == 1 else ()
        found = (names.find(each, file) for each in (case.skill, owner, *expected) if each)
        if named := next(filter(None, found), None):
            return named
        rivals = names.of_plugin_around(case.source) or (() if is_stray or case.skill else names.skills)
        if len(rivals) > 1:
            words = set(re.findall(r"[\w-]+", " ".join(case.turns)))
            called = [skill for skill in rivals if "-" in skill.name and bare_name(skill.name) in words]
            rivals = called or [
                skill for skill in rivals if skill.plugin and skill.plugin.name == bare_name(skill.name)
            ]
        return rivals[0] if len(rivals) == 1 else None

    def _case(self, written: WrittenOutput, skill: Skill) -> OutputCase:
        fault, files = written.fault, tuple[CaseFile, ...]()
        holder = written.source / "case.yaml" if os.path.isdir(written.source) else written.source
        try:
            files = attach(written.files, written.turns, holder, skill.folder, self._root)
        except InputError as error:
            fault = fault or str(error)
        assertions = list(written.assertions)
        if not assertions and written.expected_output:
            assertions.append(OutputAssertion(text=f"The result is as described here: {written.expected_output}"))
        use = SkillUse(skill, self._names, written.turns)
        expected = [self._names.find(name, os.fspath(written.source)) for name in written.expected_skills]
        is_for_others = bool(expected) and all(expected) and skill not in expected
        return OutputCase(
            skill=skill.name,
            label=written.label,
            turns=written.turns,
            assertions=(*map(use.sorted_out, assertions), *map(use.script_runs, written.scripts)),
            source=written.source,
            line=written.line,
            expected_output=written.expected_output,
            files=files,
            should_fire=written.should_fire and not is_for_others,
            fault=fault,
        )

    def _pass_over(self, cause: str, path: Path, line: int | None = None) -> None:
        self._passed_over.setdefault((cause, path), Problem(cause, os.fspath(path), line))
