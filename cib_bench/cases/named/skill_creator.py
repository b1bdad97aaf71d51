"""The `evals.json` of skill-creator and agentskills.io, with the labels that NVIDIA's SkillEvaluator adds to it.

Its cases are output cases, and only one with `should_trigger` or `expected_skill` is a trigger case.
`expected_skill: null` speaks of the file's own skill alone, and `should_trigger` overrules `expected_skill`.
"""

import os
from pathlib import Path

from yaml import MappingNode

from cib_bench.cases.assertions import read_assertion, text_of
from cib_bench.cases.attached import WrittenFile
from cib_bench.cases.document import Branch
from cib_bench.cases.keys import LABELS, CaseKeys, names_no_skill
from cib_bench.cases.sheet import CaseSheet
from cib_bench.cases.written_output import WrittenOutput
from cib_bench.formats.assertions import OutputAssertion
from cib_bench.formats.errors import InputError

_PROMPT_KEYS = ("prompt", "question", "task", "query", "input")
_TURN_KEYS = ("history", "turns", "messages")
_OUTCOME_KEYS = ("expected_output", "ground_truth")
_ASSERTION_KEYS = ("assertions", "expectations", "expected_behavior", "expected_behaviors", "expected_behaviour")
_JUDGED_BY = {*_OUTCOME_KEYS, *_ASSERTION_KEYS}
_OWN_KEYS = {"should_trigger", "expected_skill", "acceptable_skills"}
_OUTPUT_KEYS = {*_PROMPT_KEYS, *_TURN_KEYS, *_JUDGED_BY, *_OWN_KEYS, "must_not", "expected_script", "files"}
_REMARKS = {"id", "eval_id", "name", "eval_name", "skill", "skill_name", "description", "category", "tags", "notes"}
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
    subject = _subject(document) or None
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
    """Return its cases, or none if it is no such file. A file may also be one case."""
    rows = _rows(document) or [document]
    # A case's own faults, such as a key that it repeats, are left for its turn.
    keys = {str(key.value) for row in rows if isinstance(row.node, MappingNode) for key, _ in row.node.value}
    has_prompts = not keys.isdisjoint((*_PROMPT_KEYS, *_TURN_KEYS))
    if keys.isdisjoint(_JUDGED_BY) or not (has_prompts or Path(document.file).stem == "evals"):
        return []
    subject = _subject(document)
    cases = []
    for number, row in enumerate(rows, 1):
        case = WrittenOutput(str(number), Path(row.file), row.line, subject)
        try:
            name = row["eval_name"].word() or row["name"].word()
            label = name if len(name.split()) == 1 else row["id"].word() or row["eval_id"].word()
            case = case._replace(label=label or case.label)
            case = _output(row, case)
        except InputError as error:
            case = case._replace(fault=error.problems[0].cause, line=error.problems[0].line)
        cases.append(case)
    return cases


def _output(row: Branch, case: WrittenOutput) -> WrittenOutput:
    if not row.is_mapping:
        raise row.error("a case needs keys, such as `prompt` and `assertions`")
    outcome = "\n".join(text_of(row[key]) for key in _OUTCOME_KEYS).strip()
    assertions = [read_assertion(item) for key in _ASSERTION_KEYS for item in row[key].items()]
    assertions += [
        OutputAssertion(text=f"The agent does not do this: {text_of(each)}") for each in row["must_not"].items()
    ]
    scripts = tuple(each for each in row["expected_script"].words() if not names_no_skill(each))
    if not (assertions or outcome or scripts):
        return case
    turns = _turns(row)
    return case._replace(
        skill=_subject(row) or case.skill,
        turns=tuple(turn.replace(_MOUNT, _INPUT) for turn in turns),
        assertions=tuple(each for each in assertions if each.text),
        expected_output=outcome,
        expected_skills=_expected(row),
        scripts=scripts,
        files=_files(row, any(_MOUNT in turn for turn in turns)),
        should_fire=_should_fire(row),
        unused=tuple(key for key in row.names() if key not in _OUTPUT_KEYS | _REMARKS),
    )


def _subject(part: Branch) -> str:
    named = part["skill_name" if "skill_name" in part else "skill"]
    return (named["name"] if named.is_mapping else named).word()


def _turns(case: Branch) -> tuple[str, ...]:
    """Return the user's turns. The agent gives its own answers to them."""
    turns = []
    for turn in (item for key in _TURN_KEYS for item in case[key].items()):
        if turn["role"].word() in ("", "user"):
            text_key = "content" if "content" in turn else "prompt"
            turns.append((turn[text_key] if turn.is_mapping else turn).prompt())
    if not turns or any(key in case for key in _PROMPT_KEYS):
        turns.append(_prompt(case))
    return tuple(turns)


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
