"""Vally's `eval.yaml`. The `skill-invocation` graders of a stimulus are its labels, and they allow further skills."""

import os
from pathlib import Path

from cib_bench.cases.attached import WrittenFile
from cib_bench.cases.document import Branch
from cib_bench.cases.sheet import CaseSheet

_PROJECT_FILE = ".vally.yaml"


def fits(document: Branch) -> bool:
    return document["stimuli"].is_list


def read(document: Branch, sheet: CaseSheet) -> None:
    for stimulus in document["stimuli"].items():
        graders = [each for each in stimulus["graders"].items() if each["type"].word() == "skill-invocation"]
        if not graders:
            sheet.pass_over(stimulus.line, "give those that are to be checked a `skill-invocation` grader")
            continue
        turns = [turn.prompt() for turn in stimulus["turns"].items() or [stimulus["prompt"]]]
        files = (*_files(document, sheet), *_files(stimulus, sheet))
        for grader in graders:
            required, disallowed = grader["config"]["required"].words(), grader["config"]["disallowed"].words()
            if not required and not disallowed:
                raise grader["config"].error("give `required` or `disallowed`")
            lengths = _lengths(grader, len(turns))
            # A check counts a skill that an earlier turn used, but holds only the last turn against one.
            for length in lengths if disallowed else lengths[-1:]:
                name = stimulus["name"].word() + (f"-turn-{length - 1}" if length < len(turns) else "")
                row = sheet.start_row(stimulus.line, name, turns[:length])
                expected = required if required and length == lengths[-1] else None
                sheet.rows.append(row._replace(expected=expected, avoid=disallowed, files=files, allows_others=True))


def _lengths(grader: Branch, turns: int) -> range:
    """Return how many turns have been sent at each one that the grader judges."""
    if "turn" not in grader:
        return range(1, turns + 1)
    if grader["turn"].word() not in map(str, range(turns)):
        raise grader["turn"].error(f"expected a number from 0 to {turns - 1}")
    turn = int(grader["turn"].word())
    return range(turn + 1, turn + 2)


def _files(owner: Branch, sheet: CaseSheet) -> list[WrittenFile]:
    environment = owner["agent_environment" if "agent_environment" in owner else "environment"]
    if not environment.is_mapping and environment.word():
        environment = _named_environment(environment)
    if "commands" in environment or "git" in environment:
        sheet.note_setup(owner.line)
    return [
        WrittenFile(each["src"].word(), each["dest"].word(), base=Path(environment.file).parent)
        for each in _checked(environment["files"].items())
        if each["dest_root"].word() != "assets"  # Those lie outside the agent's workspace.
    ]


def _checked(files: list[Branch]) -> list[Branch]:
    if lacking := [each for each in files if not each["src"].word() or not each["dest"].word()]:
        raise lacking[0].error("give each file a `src` and a `dest`")
    return files


def _named_environment(name: Branch) -> Branch:
    """Return the environment that the nearest project file has under this name. It is empty if there is none."""
    for folder in Path(os.path.abspath(name.file)).parents:
        if os.path.isfile(folder / _PROJECT_FILE):
            return Branch.load(folder / _PROJECT_FILE)["environments"][name.word()]
        if os.path.lexists(folder / ".git"):
            break
    return name
