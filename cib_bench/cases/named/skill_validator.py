"""The `eval.yaml` of .NET's skill-validator. Each scenario must activate the skill, unless it says that it must not."""

from pathlib import Path

from cib_bench.cases.attached import WrittenFile
from cib_bench.cases.document import Branch
from cib_bench.cases.sheet import CaseSheet

_OWN_KEYS = {"expect_activation", "assertions", "rubric", "setup"}


def fits(document: Branch) -> bool:
    scenarios = document["scenarios"].items() if document["scenarios"].is_list else []
    keys = {name for scenario in scenarios for name in scenario.names()}
    if "expect_activation" in keys:
        return True
    # Activation is expected by default, so the file must be this tool's beyond doubt.
    is_labelled_otherwise = bool(keys & {"should_trigger", "expected_skill"})
    is_alone = document.names() == ["scenarios"] and Path(document.file).stem == "eval"
    return is_alone and keys >= {"name", "prompt"} and bool(keys & _OWN_KEYS) and not is_labelled_otherwise


def read(document: Branch, sheet: CaseSheet) -> None:
    for scenario in document["scenarios"].items():
        setup = scenario["setup"]
        files = setup["files"].files()
        if setup["copy_test_files"].truth():
            files = (WrittenFile(".", ".", base=Path(document.file).parent), *files)
        if "commands" in setup:
            sheet.note_setup(setup["commands"].line)
        row = sheet.start_row(scenario.line, scenario["name"].word(), [scenario["prompt"].prompt()])
        answer = scenario["expect_activation"].truth() is not False
        sheet.rows.append(row._replace(answer=answer, files=files, allows_others=True))
