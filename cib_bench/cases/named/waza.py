"""waza's task files, and the `eval.yaml` that lists them. Its `trigger_tests.yaml` needs no reader of its own.

A task's labels are `expected.should_trigger`, and its or the suite's graders of type `skill_invocation` or `trigger`.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cib_bench.cases.document import Branch
from cib_bench.cases.sheet import CaseSheet, NotCasesError, WrittenCase
from cib_bench.formats.errors import InputError

SUITE_FILES = ("eval.yaml", "eval.yml")
_FOLDERS_ABOVE_A_TASK = 3


def fits(document: Branch) -> bool:
    is_judged = "graders" in document or "should_trigger" in document["expected"]
    return "prompt" in document["inputs"] or ("inputs" in document and is_judged) or _is_a_suite(document)


def read(document: Branch, sheet: CaseSheet) -> None:
    if _is_a_suite(document):
        for path in _task_files(document):
            _read_task(Branch.load(path), document, sheet)
    else:
        _read_task(document, _suite_of(Path(document.file)) or document["no suite"], sheet)


def task_files(path: Path) -> list[Path]:
    """Return the tasks that the file lists, if it is a suite."""
    suite = _suite_in(path)
    return _task_files(suite) if suite else []


def seems_a_suite(path: Path, text: str) -> bool:
    """Whether a file that cannot be parsed was meant as one. Its tasks would lack its skill, graders and fixtures."""
    return path.name in SUITE_FILES and "\ntasks:" in f"\n{text}"


def _is_a_suite(document: Branch) -> bool:
    tasks = document["tasks"].items() if document["tasks"].is_list else []
    return bool(tasks) and all(
        not (task.is_list or task.is_mapping) and task.word().endswith((".yaml", ".yml")) for task in tasks
    )


def _suite_in(path: Path) -> Branch | None:
    with suppress(InputError):  # The file is also read in its own right, which reports its faults.
        return document if _is_a_suite(document := Branch.load(path)) else None
    return None


def _suite_of(task: Path) -> Branch | None:
    folders = Path(os.path.abspath(task)).parents[:_FOLDERS_ABOVE_A_TASK]
    return next(filter(None, (_suite_in(folder / name) for folder in folders for name in SUITE_FILES)), None)


def _task_files(suite: Branch) -> list[Path]:
    patterns = [pattern for pattern in suite["tasks"].words() if not os.path.isabs(pattern)]
    found = (path for pattern in patterns for path in Path(suite.file).parent.glob(pattern))
    return sorted({Path(os.path.normpath(path)) for path in found if os.path.isfile(path)})


def _read_task(task: Branch, suite: Branch, sheet: CaseSheet) -> None:
    if task["enabled"].truth() is False:
        cause = "this task is not enabled"
        if task.file == sheet.name:
            raise NotCasesError(cause, task.file, task["enabled"].line)
        sheet.warn(task["enabled"].line, f"{cause}, so it is left out", task.file)
        return
    fixtures = Path(suite.file).parent / (task["context_dir"].word() or "fixtures")
    files = tuple(each._replace(target=each.target or each.source) for each in task["inputs"]["files"].files(fixtures))
    row = sheet.start_row(task.line, task["id"].word(), [""])
    row = row._replace(file=task.file, skill=suite["skill"].word() or None, skill_is_inherited=True, files=files)
    rows = [each for grader in (*suite["graders"].items(), *task["graders"].items()) for each in _graded(row, grader)]
    if (answer := task["expected"]["should_trigger"].truth()) is not None:
        rows.append(row._replace(answer=answer))
    sheet.rows += [each._replace(prompt=task["inputs"]["prompt"].prompt()) for each in rows]
    if not rows:
        sheet.pass_over(task.line, "give those that are to be checked `expected.should_trigger`")


def _graded(row: WrittenCase, grader: Branch) -> Iterator[WrittenCase]:
    config = grader["config"]
    if grader["type"].word() == "skill_invocation":
        required, forbidden = config["required_skills"].words(), config["forbidden_skills"].words()
        is_closed = config["allow_extra"].truth() is False or config["mode"].word() == "exact_match"
        if required or forbidden:
            yield row._replace(expected=required or None, avoid=forbidden, allows_others=not is_closed)
    elif grader["type"].word() == "trigger":
        if config["mode"].word() not in ("positive", "negative"):
            raise config["mode"].error("write positive or negative")
        yield row._replace(skill=config["skill_path"].word() or row.skill, answer=config["mode"].word() == "positive")
