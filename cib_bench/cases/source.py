"""Opens a file or a folder of cases, and settles what only the known skills can tell: which of its words are skills."""

import os
import re
from pathlib import Path

from cib_bench.cases.file import read_case_file
from cib_bench.cases.keys import CaseKeys
from cib_bench.cases.named.plugin_eval import CASE_FILES, has_graders, read_case_folders
from cib_bench.cases.sheet import CaseSheet, NotCasesError, WrittenCase
from cib_bench.cases.skill_names import SkillNames
from cib_bench.formats.errors import shown
from cib_bench.formats.yaml_file import refuse

_LIKE_A_NAME = re.compile(r"[\w./:$-]*[^\W\d][\w./:-]*")


def open_cases(path: Path, names: SkillNames, keys: CaseKeys, encoding: str | None, has_owner: bool) -> CaseSheet:
    """`has_owner` says that the file's place tells which skill it is for."""
    if os.path.isdir(path):
        return read_case_folders(path, names)
    if path.name in CASE_FILES and (path.name == "prompt.md" or has_graders(path.parent)):
        return read_case_folders(path.parent, names)
    sheet = read_case_file(path, names, keys, encoding)
    for key in dict.fromkeys(row.vague_key for row in sheet.rows if row.vague_key):
        _settle_vague_key(sheet, key, names)
    refuse(sheet.faults)
    _settle_headings(sheet, names, has_owner)
    return sheet


def _settle_vague_key(sheet: CaseSheet, key: str, names: SkillNames) -> None:
    """A key such as `expected` holds skills if one of its values is a known skill."""
    rows = [row for row in sheet.rows if row.vague_key == key]
    words = [word for row in rows for word in (*(row.expected or ()), *row.any_of)]
    if names.skills:
        holds_skills = any(names.find(word, sheet.name) for word in words)
    else:
        holds_skills = all(row.answer is None for row in rows) and all(
            len(word) < 200 and _LIKE_A_NAME.fullmatch(word) for word in words
        )
    if holds_skills and words:
        return
    kept: list[WrittenCase] = []
    for row in sheet.rows:
        if row.vague_key != key:
            kept.append(row)
        elif row.answer is not None or row.avoid:
            kept.append(row._replace(expected=None, any_of=(), vague_key=None))
        else:
            sheet.unlabelled.append(row.line)
    if not kept:
        cause = f"{shown(key)} is neither true or false nor the name of a skill that is known here"
        advice = "add should_trigger to each case, or name the key in cases.fields"
        raise NotCasesError(f"{cause}; {advice}", sheet.name, rows[0].line)
    sheet.rows = kept
    sheet.note_unused(key, rows[0].line)


def _settle_headings(sheet: CaseSheet, names: SkillNames, has_owner: bool) -> None:
    """Unknown keys above the cases are skills, unless the file is one skill's and none of them names a skill."""
    headings = {row.heading for row in sheet.rows if row.heading and row.answer is not None and not row.skill}
    if has_owner and not any(names.find(heading, sheet.name) for heading in headings):
        return
    sheet.rows = [
        row._replace(skill=row.heading, skill_is_inherited=True) if row.heading in headings and not row.skill else row
        for row in sheet.rows
    ]
