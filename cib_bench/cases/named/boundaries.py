"""MongoDB's boundary tests, which say of each prompt which of a few neighbouring skills it is for, if any."""

from cib_bench.cases.document import Branch
from cib_bench.cases.keys import names_no_skill
from cib_bench.cases.sheet import CaseSheet

_NEITHER = "neither"


def fits(document: Branch) -> bool:
    cases = document["test_cases"].items() if document["test_cases"].is_list else []
    return bool(cases) and "skills_tested" in document and all("expected_skill" in case for case in cases)


def read(document: Branch, sheet: CaseSheet) -> None:
    for case in document["test_cases"].items():
        expected = tuple(name for name in case["expected_skill"].words() if not names_no_skill(name))
        avoid = (*case["should_not_trigger"].words(), *case["also_should_not_trigger"].words())
        if expected in ((), (_NEITHER,)):  # A skill that the file does not test may well be right.
            expected, avoid = (), (*avoid, *document["skills_tested"].words())
        row = sheet.start_row(case.line, case["id"].word(), [case["prompt"].prompt()])
        sheet.rows.append(row._replace(expected=expected or None, avoid=tuple(dict.fromkeys(avoid))))
