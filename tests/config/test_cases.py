"""A case file beside the config's own lists."""

from pathlib import Path

import pytest

from cib_bench.config.load import load_config
from cib_bench.formats.errors import InputError
from tests.support.checks import write_config, write_files


def load(rows, **cases):
    write_files({"checks/set.csv": "id,should_trigger,prompt\n" + rows})
    return load_config(write_config(Path("checks/cib.yaml"), cases={"file": "set.csv", **cases}))


def test_a_files_cases_follow_the_lists():
    loaded = load("x,no,C\n,yes,B\n", required=["A"], unnecessary=[])
    assert loaded.config.cases.named() == [("required-1", "A", True), ("required-2", "B", True), ("x", "C", False)]
    assert loaded.case_file == Path("checks/set.csv")


@pytest.mark.parametrize(
    ("rows", "cases", "message"),
    [
        ("a,yes,A\nb,no,A\n", {}, r"set.csv, line 3: 'A' is also on line 2, under required"),
        ("a,no,A\n", {"required": ["A"]}, r"set.csv, line 2: 'A' is also on line 10 of checks.cib.yaml"),
        ("a,yes,A\na,no,B\n", {}, r"set.csv, line 3: the case on line 2 is also named 'a'"),
        ("a,yes,A\n", {}, r"set.csv: there is no case that should not trigger"),
        ("", {"file": "sets.csv"}, r"line 8: cases.file: .* did you mean set.csv\?"),
        ("", {"encoding": "ansi-ish"}, r"line 9: cases.encoding: .* is not an encoding"),
        ("", {"file": None, "required": ["A"]}, r"line 7: cases: needs both"),
    ],
)
def test_a_refusal_names_the_file_and_line(rows, cases, message):
    with pytest.raises(InputError, match=message):
        load(rows, **cases)


def test_a_repeat_in_the_file_is_a_warning():
    (warning,) = load("a,yes,A\nb,no,B\nc,no,B\n").warnings
    assert (Path(warning.file).name, warning.line, "counts twice" in warning.cause) == ("set.csv", 4, True)


def test_named_fields_and_history_reach_the_config():
    write_files({"checks/set.yaml": "- {ask: Go on, good: yes, history: [A]}\n- {ask: Go on, good: no}"})
    cases = {"file": "set.yaml", "fields": {"prompt": "ask", "should_trigger": "good"}}
    loaded = load_config(write_config(Path("checks/cib.yaml"), cases=cases))
    assert ([case.history for _, case, _ in loaded.config.cases.listed()], loaded.warnings) == ([("A",), ()], [])
