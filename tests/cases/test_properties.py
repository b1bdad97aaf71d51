"""Whatever the prompts, the spelling and the format, a file gives back what was written, or a clear refusal."""

import csv
import io
import json
from contextlib import suppress
from pathlib import Path

import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cib_bench.cases.keys import SYNONYMS
from cib_bench.cases.library import read_library_cases
from cib_bench.cases.one_skill import read_skill_cases
from cib_bench.formats.errors import InputError
from cib_bench.skills.discovery import Skill

quick = settings(
    max_examples=80, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
FILE = Path("cases.txt")
PIECES = [
    "a",
    "é",
    "🙂",
    " ",
    "\n",
    ",",
    ";",
    '"',
    "'",
    ": ",
    "#",
    "- ",
    "{",
    "[",
    "\\",
    "?",
    "null",
    "prompt",
    "should_trigger",
]
prompts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join).filter(str.strip)


def as_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


WRITERS = [
    as_csv,
    json.dumps,
    lambda rows: json.dumps({"tests": rows}, indent=1, ensure_ascii=False),
    lambda rows: "\n".join(map(json.dumps, rows)),
    lambda rows: yaml.safe_dump({"cases": rows}, allow_unicode=True),
]


@quick
@given(
    cases=st.lists(st.tuples(prompts, st.booleans(), st.booleans()), min_size=1, max_size=4),
    prompt_key=st.sampled_from(SYNONYMS["prompt"].split()),
    answer_key=st.sampled_from(SYNONYMS["should_trigger"].split()),
    spell=st.sampled_from([str, str.upper, lambda key: key.replace("_", "-")]),
    writer=st.sampled_from(WRITERS),
)
def test_a_skill_gets_its_own_rows_as_written_and_no_others(cases, prompt_key, answer_key, spell, writer):
    cases = [("First", True, True), *cases]
    rows = [
        {spell(prompt_key): prompt, spell(answer_key): answer, "skill": "notes" if ours else "plot"}
        for prompt, answer, ours in cases
    ]
    FILE.write_bytes(writer(rows).encode())
    read = read_skill_cases(FILE, Path("notes"))
    assert [(row.prompt, row.required) for row in read.rows] == [case[:2] for case in cases if case[2]]


KEYS = [key for keys in SYNONYMS.values() for key in keys.split()[:2]] + ["notes", "other", "role", "path", ""]
trees = st.recursive(
    st.sampled_from([True, False, None, 3, "", "notes", "none", "plot|notes", "Do it", "../x", "~x"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=12,
)


@quick
@given(tree=trees, extra=st.dictionaries(st.sampled_from(KEYS), trees, max_size=3), known=st.booleans())
def test_any_tree_is_read_or_refused_and_never_contradicts_itself(tree, extra, known):
    skills = [Skill(name, Path(name), None, None) for name in ("notes", "plot") if known]
    for document in (tree, [{"prompt": "A", "skill": "notes"} | extra]):
        FILE.write_text(json.dumps(document), encoding="utf-8")
        with suppress(InputError):
            read_skill_cases(FILE, Path("notes") if known else None)
        read = read_library_cases([FILE], skills)
        assert read.cases or read.warnings or read.faults
        for case in read.cases:
            assert case.use or case.avoid or case.none or case.fault
            assert not set(case.use) & set(case.avoid)
            assert case.fault or not (case.none and case.use)


NAMED = [
    {
        "evals": [
            {"prompt": "A", "expected_output": "B", "expected_skill": "notes", "files": [{"path": "a", "content": ""}]}
        ]
    },
    {"scenarios": [{"name": "a", "prompt": "A", "expect_activation": True, "setup": {"files": ["cases.txt"]}}]},
    {
        "stimuli": [
            {"turns": ["A"], "graders": [{"type": "skill-invocation", "turn": 0, "config": {"required": ["notes"]}}]}
        ]
    },
    {
        "inputs": {"prompt": "A"},
        "graders": [{"type": "trigger", "config": {"skill_path": "notes", "mode": "positive"}}],
    },
    {"skills_tested": ["notes"], "test_cases": [{"id": 1, "prompt": "A", "expected_skill": "neither"}]},
]


def with_one_value_replaced(value, data):
    if not isinstance(value, list | dict) or data.draw(st.integers(0, 4)) == 0:
        return data.draw(trees)
    changed = value.copy()
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    changed[key] = with_one_value_replaced(value[key], data)
    return changed


@settings(quick, max_examples=250)
@given(document=st.sampled_from(NAMED), data=st.data())
def test_a_named_format_with_any_value_anywhere_is_read_or_told_of(document, data):
    FILE.write_text(json.dumps(with_one_value_replaced(document, data)), encoding="utf-8")
    read = read_library_cases([FILE], [Skill("notes", Path("notes"), None, None)])
    assert read.cases or read.warnings or read.faults
    for case in read.cases:
        assert case.prompt.strip()
        assert {*case.use, *case.avoid} <= {"notes"}
