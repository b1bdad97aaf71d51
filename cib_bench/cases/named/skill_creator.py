"""The `evals.json` of skill-creator and agentskills.io, with the labels that NVIDIA's SkillEvaluator adds to it.

Its cases are output cases, and only one with `should_trigger` or `expected_skill` is a trigger case.
`expected_skill: null` speaks of the file's own skill alone, and `should_trigger` overrules `expected_skill`.
"""

import os
from pathlib import Path

from cib_bench.cases.assertions import read_assertion
from cib_bench.cases.attached import WrittenFile
from cib_bench.cases.document import Branch
from cib_bench.cases.keys import LABELS, CaseKeys, names_no_skill
from cib_bench.cases.sheet import CaseSheet
from cib_bench.cases.written_output import WrittenOutput
from cib_bench.formats.errors import InputError

_PROMPT_KEYS = ("prompt", "question", "task", "query", "input")
_OUTCOME_KEYS = ("expected_output", "ground_truth")
_ASSERTION_KEYS = ("assertions", "expectations", "expected_behavior", "expected_behaviors", "expected_behaviour")
_JUDGED_BY = {*_OUTCOME_KEYS, *_ASSERTION_KEYS}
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
        prompt = _prompt(case)
        row = sheet.start_row(case.line, case["id"].word(), [prompt.replace(_MOUNT, _INPUT)])
        row = row._replace(skill=subject, skill_is_inherited=True, files=_files(case, _MOUNT in prompt))
        expected = _expected(case)
        if not _should_fire(case):
            sheet.rows.append(row._replace(answer=False))
        elif expected:
            sheet.rows.append(row._replace(expected=expected, allows_others="acceptable_skills" in case))
        else:
            sheet.rows.append(row._replace(answer=True))


def read_outputs(document: Branch) -> list[WrittenOutput]:
    """Return the cases that say what the result should be. A file may also be one case."""
    rows = _rows(document) or [document]
    if not any(_JUDGED_BY.intersection(row.names()) for row in rows):
        return []
    subject = document["skill_name"].word() or document["skill"].word()
    cases = []
    for number, row in enumerate(rows, 1):
        case = WrittenOutput(str(number), Path(row.file), row.line, subject)
        try:
            case = case._replace(label=row["id"].word() or row["eval_id"].word() or case.label)
            case = _output(row, case)
        except InputError as error:
            case = case._replace(fault=error.problems[0].cause)
        cases.append(case)
    return cases


def _output(row: Branch, case: WrittenOutput) -> WrittenOutput:
    outcome = "\n".join(each.text() for key in _OUTCOME_KEYS for each in row[key].items()).strip()
    written = [item for key in _ASSERTION_KEYS for item in row[key].items()]
    assertions = [*map(read_assertion, written)]
    if not assertions and not outcome:
        return case
    prompt = _prompt(row)
    return case._replace(
        skill=row["skill"].word() or row["skill_name"].word() or case.skill,
        turns=(prompt.replace(_MOUNT, _INPUT),),
        assertions=tuple(assertions),
        expected_output=outcome,
        expected_skills=_expected(row),
        scripts=row["expected_script"].words(),
        files=_files(row, _MOUNT in prompt),
        should_fire=_should_fire(row),
    )


def _rows(document: Branch) -> list[Branch]:
    keys = ("evals", "cases", *(name for name in document.names() if CaseKeys().role(name) == "cases"))
    lists = (each for each in (document, *map(document.__getitem__, keys)) if each.is_list)
    return next((each.items() for each in lists), [])


def _prompt(case: Branch) -> str:
    return case[next((key for key in _PROMPT_KEYS if key in case), "prompt")].prompt()


def _expected(case: Branch) -> tuple[str, ...]:
    return tuple(name for name in case["expected_skill"].words() if not names_no_skill(name))


def _should_fire(case: Branch) -> bool:
    if "should_trigger" in case:
        return bool(case["should_trigger"].truth())
    return "expected_skill" not in case or bool(_expected(case))


def _files(case: Branch, mounted: bool) -> tuple[WrittenFile, ...]:
    files, folder = case["files"].files(), Path(case.file).parent
    # SkillEvaluator gives a case that lists no files all of them.
    if "files" not in case and "expected_skill" in case and os.path.isdir(folder / "files"):
        files = (WrittenFile("files", base=folder),)
    return tuple(map(_mounted, files)) if mounted else files


def _mounted(file: WrittenFile) -> WrittenFile:
    inner = f"{file.target or file.source}/".removeprefix("evals/").removeprefix("files/")
    return file._replace(target=f"{_INPUT}/{inner}")
