"""The cases of a file for a check of one skill or one rule: prompts that call for it, and prompts that do not."""

import os
from pathlib import Path
from typing import NamedTuple

from cib_bench.cases.attached import CaseFile, attach
from cib_bench.cases.keys import CaseFields, CaseKeys
from cib_bench.cases.sheet import CaseSheet, WrittenCase
from cib_bench.cases.skill_names import SkillNames, bare_name, folder_name, is_a_path
from cib_bench.cases.source import open_cases
from cib_bench.formats import limits
from cib_bench.formats.errors import InputError, Problem, nearest, shown
from cib_bench.formats.yaml_file import refuse
from cib_bench.skills.discovery import Skill, skill_in

_NEAR = 0.8


class CaseRow(NamedTuple):
    prompt: str
    label: str | None
    required: bool
    history: tuple[str, ...]
    file: str
    line: int
    files: tuple[CaseFile, ...]


class SkillCases(NamedTuple):
    rows: list[CaseRow]
    warnings: list[Problem]


def read_skill_cases(
    path: Path, skill: Path | None, encoding: str | None = None, fields: CaseFields | None = None, root: Path = Path()
) -> SkillCases:
    """The cases for the skill in that folder. Those that do not say whether it should trigger are left out."""
    known = [skill_in(skill) or Skill(folder_name(skill), skill, None, None)] if skill else []
    names = SkillNames(known)
    inside = skill is not None and Path(os.path.realpath(path)).is_relative_to(os.path.realpath(skill))
    sheet = open_cases(path, names, CaseKeys(fields), encoding, inside)
    ours = _our_names(sheet, names, skill)

    rows: list[CaseRow] = []
    left_out = []
    for row in sheet.rows:
        required = _is_required(row, ours, sheet)
        if required is None:
            left_out.append(row)
            continue
        try:
            files = attach(row.files, (*row.history, row.prompt), Path(row.file), skill, root)
        except InputError as error:
            raise InputError(f"this case cannot be run: {error}", row.file, row.line) from None
        case = CaseRow(row.prompt, row.label, required, row.history, row.file, row.line, files)
        if not row.label or case not in rows:  # Each of a case's graders gives a row.
            rows.append(case)
    refuse(sheet.faults)
    if not rows:
        raise InputError(f"no case says whether the skill under test, {skill}, should trigger", sheet.name)
    taken = {(row.file, row.line, row.prompt) for row in rows}
    warnings = sheet.all_warnings()
    if left_out := [row for row in left_out if (row.file, row.line, row.prompt) not in taken]:
        others = _listed([name for row in left_out for name in (row.skill, *row.any_of, *row.avoid) if name])
        cause = f"cases that do not say whether this skill should trigger are left out: {len(left_out)}, about {others}"
        warnings.append(Problem(cause, left_out[0].file, left_out[0].line))
    return SkillCases(rows, warnings)


def _is_required(row: WrittenCase, ours: set[str], sheet: CaseSheet) -> bool | None:
    about_us = row.answer is not None and (row.skill is None or row.skill in ours)
    if about_us and not row.answer:
        return False
    if ours.intersection(row.avoid):
        if ours.intersection(row.expected or ()) or (about_us and not row.expected):
            sheet.refuse(row.line, "this case says both that the skill should trigger and that it should not")
        return False
    if row.any_of:
        if not ours.intersection(row.any_of):
            return False
        return True if ours.issuperset(row.any_of) else None
    if row.expected and ours:
        if about_us and row.skill and ours.isdisjoint(row.expected) and not row.skill_is_inherited:
            sheet.refuse(
                row.line, f"this case says that {row.skill} should trigger, but expects {_listed(row.expected)}"
            )
        if row.answer is False and row.skill in row.expected:
            return None  # It only says that another skill should not trigger.
        is_ours = not ours.isdisjoint(row.expected)
        return None if row.allows_others and not is_ours else is_ours
    if about_us:
        return True
    return False if row.expected == () and row.answer is None else None


def _our_names(sheet: CaseSheet, names: SkillNames, skill: Path | None) -> set[str]:
    """The words by which the file means the skill under test."""
    subjects = list(dict.fromkeys(row.skill for row in sheet.rows if row.skill and row.answer is not None))
    # Without a skill to compare with, a row's true or false is all that counts.
    rows = [row for row in sheet.rows if skill or row.answer is None]
    others = [name for row in rows for name in (*(row.expected or ()), *row.any_of, *row.avoid)]
    written = list(dict.fromkeys([*subjects, *others]))
    line = next((row.line for row in sheet.rows if row.skill or row.expected), None)
    if skill is None:
        if len(written) > 1:
            cause = f"there are cases for several skills ({_listed(written)})"
            raise InputError(f"{cause}; name one in instruction.skill, or keep only one", sheet.name, line)
        return set(written)

    fitting = [name for name in written if names.find(name, sheet.name)]
    _warn_of_near_names(sheet, [name for name in written if name not in fitting], names.skills[0].name)
    paths = [name for name in fitting if is_a_path(name)]
    if exact := [name for name in paths if names.at(name, sheet.name)]:
        return {name for name in fitting if name in exact or name not in paths}
    if len(paths) > 1:
        cause = (
            f"several entries fit the skill under test ({_listed(paths)}); keep one, or give its path from this file"
        )
        raise InputError(cause, sheet.name, line)
    if fitting or not written:
        return set(fitting)
    labelled = [row for row in sheet.rows if row.answer is not None]
    if len(subjects) == 1 and all(row.skill_is_inherited for row in labelled):
        sheet.warn(
            labelled[0].line,
            f"these cases were written for {shown(subjects[0])}, and the skill under test is {skill}",
        )
        return set(subjects)
    if any(row.skill is None and not (row.answer and row.expected) for row in labelled):
        return {names.skills[0].name}
    cause = f"no entry is for the skill under test, {skill}; the file has cases for {_listed(written)}"
    raise InputError(f"{cause}. If such a word is no skill, rename its key", sheet.name, line)


def _warn_of_near_names(sheet: CaseSheet, others: list[str], ours: str) -> None:
    """Warn of a name that is nearly ours, since a slip would turn a required prompt into an unnecessary one."""
    for name in others:
        row = next((row for row in sheet.rows if name in (row.expected or ())), None)
        if row and nearest(bare_name(name), [ours], _NEAR):
            cause = f"{shown(name)} is taken for another skill, so {ours} should not trigger here"
            sheet.warn(row.line, f"{cause}; did you mean {ours}?", row.file)


def _listed(names: list[str] | tuple[str, ...]) -> str:
    return ", ".join(map(shown, list(dict.fromkeys(names))[: limits.PROBLEMS]))
