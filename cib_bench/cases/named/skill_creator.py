"""The `evals.json` of skill-creator and agentskills.io, with the labels that NVIDIA's SkillEvaluator adds to it.

Its cases judge output, so only one with `should_trigger` or `expected_skill` is a trigger case. `expected_skill: null`
speaks of the file's own skill alone, and `should_trigger` overrules `expected_skill`.
"""

import os
from pathlib import Path

from cib_bench.cases.attached import WrittenFile
from cib_bench.cases.document import Branch
from cib_bench.cases.keys import LABELS, CaseKeys, names_no_skill
from cib_bench.cases.sheet import CaseSheet

_JUDGED_BY = {"expected_output", "assertions", "expectations", "ground_truth", "expected_behavior"}
_OWN_KEYS = {"should_trigger", "expected_skill", "acceptable_skills"}
_MOUNT, _INPUT = "/workspace/input", "input"
"""SkillEvaluator's container has the files at the first, and a trial has them at the second."""


def fits(document: Branch) -> bool:
    """A file that has labels or turns of some other kind is left to the general reader."""
    rows = _rows(document)
    keys = {name for row in rows for name in row.names()}
    others = {CaseKeys().role(name) for name in (*(keys - _OWN_KEYS), *document.names())}
    if not others.isdisjoint((*LABELS, "history", "turns", "vague", "skills")) or any("skill" in row for row in rows):
        return False
    return bool(keys & _JUDGED_BY) and bool(keys & {"prompt", "question"}) and "query" not in keys


def read(document: Branch, sheet: CaseSheet) -> None:
    subject = document["skill_name"].word() or document["skill"].word() or None
    for case in _rows(document):
        if "should_trigger" not in case and "expected_skill" not in case:
            sheet.pass_over(case.line)
            continue
        prompt = case["prompt" if "prompt" in case else "question"].prompt()
        row = sheet.start_row(case.line, case["id"].word(), [prompt.replace(_MOUNT, _INPUT)])
        row = row._replace(skill=subject, skill_is_inherited=True, files=_files(case, _MOUNT in prompt))
        expected = tuple(name for name in case["expected_skill"].words() if not names_no_skill(name))
        if case["should_trigger"].truth() is False or ("should_trigger" not in case and not expected):
            sheet.rows.append(row._replace(answer=False))
        elif expected:
            sheet.rows.append(row._replace(expected=expected, allows_others="acceptable_skills" in case))
        else:
            sheet.rows.append(row._replace(answer=True))


def _rows(document: Branch) -> list[Branch]:
    lists = (each for each in (document, document["evals"], document["cases"]) if each.is_list)
    return next((each.items() for each in lists), [])


def _files(case: Branch, mounted: bool) -> tuple[WrittenFile, ...]:
    files, folder = case["files"].files(), Path(case.file).parent
    # SkillEvaluator gives a case that lists no files all of them.
    if "files" not in case and "expected_skill" in case and os.path.isdir(folder / "files"):
        files = (WrittenFile("files", base=folder),)
    return tuple(map(_mounted, files)) if mounted else files


def _mounted(file: WrittenFile) -> WrittenFile:
    inner = f"{file.target or file.source}/".removeprefix("evals/").removeprefix("files/")
    return file._replace(target=f"{_INPUT}/{inner}")
