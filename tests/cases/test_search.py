"""No file of labelled prompts is passed over in silence."""

import pytest

from tests.support.libraries import library_cases, meaning, page

ROWS = [{"query": "A", "should_trigger": True}]


@pytest.mark.parametrize(
    "files",
    [
        {"testing/boundaries/a-vs-b.json": {"test_cases": [{"prompt": "A", "expected_skill": "notes"}]}},
        {"testing/notes/scratch/trigger-eval.json": ROWS},
        {"qa/notes/sheet.csv": "\ufeffshould_trigger,prompt\ntrue,A\n"},
        {"skills/notes/checks/a.yml": "should_trigger:\n  - A\n"},
        {".claude/skills/notes/SKILL.md": page("notes", "Drifted."), ".claude/skills/notes/evals/a.json": ROWS},
    ],
)
def test_labelled_prompts_are_found_anywhere(files):
    assert meaning(library_cases(files)) == {"A": "+notes"}


@pytest.mark.parametrize(
    ("path", "content", "words"),
    [
        ("evals/_template/prompts.csv", "prompt,should_trigger\nTODO,true\n", "a template or test data"),
        ("src/fixtures/notes/a.json", ROWS, "a template or test data"),
        ("skills/notes/assets/sample.json", ROWS, "a template or test data"),
        ("docs/a.json", [{"prompt": "A", "expected_skill": "theirs"}], "skill of this library"),
        ("src/alarms.json", [{"input": {"volts": 3}, "should_trigger": True}], "skill of this library"),
    ],
)
def test_labelled_prompts_that_are_not_the_librarys_are_named(path, content, words):
    read = library_cases({path: content})
    assert (read.cases, [(words in each.cause, each.file) for each in read.warnings]) == ((), [(True, path)])


def test_a_file_that_only_speaks_of_labels_is_no_case_file():
    files = {
        "schema.json": {"properties": {"prompt": {}, "should_trigger": {"type": "boolean"}}},
        "cib.yaml": "schema_version: cib-check/2\ncases: {fields: {prompt: ask, should_trigger: good}}",
        "log.json": {"prompt": "a.json: should_trigger: the key is missing"},
    }
    assert library_cases(files) == ((), (), [], {})
