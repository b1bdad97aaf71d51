import re
from pathlib import Path

import pytest

from cib_bench.cases.library import UNNAMED_SKILL, read_library_cases
from tests.support.libraries import faults_in, library_cases, meaning, page, write

OWN, ROOT = "skills/notes/evals/set.json", "evals/set.yaml"
ROWS = [{"query": "A", "should_trigger": True}, {"query": "B", "should_trigger": False}]


@pytest.mark.parametrize(
    "files",
    [
        {OWN: ROWS},
        {OWN: {"testCases": [{"input": "A", "shouldActivate": "yes"}, {"input": "B", "should_not_trigger": True}]}},
        {OWN: {"positives": ["A"], "near_misses": [{"text": "B"}]}},
        {OWN: {"explicit": ROWS[:1], "tricky": ROWS[1:]}},
        {OWN: {"cases": {"first": ROWS[0], "second": ROWS[1]}}},
        {OWN: [{"prompt": "A", "expect": "trigger"}, {"prompt": "B", "expect": "no-trigger"}]},
        {OWN: [{"input": {"prompt": row["query"]}, "expected": {"trigger": row["should_trigger"]}} for row in ROWS]},
        {OWN: [{"should_trigger": True, "prompts": ["A"]}, {"should_trigger": False, "prompts": ["B"]}]},
        {OWN: [ROWS[0], ROWS[1] | {"expected_skill": None}]},
        {"skills/notes/eval.csv": "prompt,should_trigger\nA,1\nB,0\n"},
        {"skills/notes/evals/triggers.json": [{"q": "A", "ok": True}, {"q": "B", "ok": False}]},
        {"evals/notes.json": ROWS},
        {
            "skills/notes/more/a.md": "---\nquery: A\nshould_trigger: true\n---\nWhy it should.\n",
            "skills/notes/more/b.md": "---\nquery: B\nshould_trigger: false\n---\n",
            "skills/notes/more/README.md": "Write:\n\nquery: C\nshould_trigger: true\n",
        },
        {"evals/notes/set.json": ROWS},
        {"tests/notes-trigger-evals.json": ROWS},
        {"evaluations/x.json": {"skill": "notes", "trigger_evals": {"should": ["A"], "should_not": ["B"]}}},
        {ROOT: "notes:\n  should_fire: [A]\n  should_not_fire: [B]\n"},
        {ROOT: "skills:\n- path: ../skills/notes/SKILL.md\n  should_fire: [A]\n  should_not_fire: [B]\n"},
        {ROOT: [row | {"skill": "kit:notes"} for row in ROWS]},
    ],
)
def test_a_negative_of_one_skill_says_nothing_of_its_rivals(files):
    assert meaning(library_cases(files)) == {"A": "+notes", "B": "-notes"}


@pytest.mark.parametrize(
    "content",
    [
        "- {prompt: A, expected: notes}\n- {prompt: B, expected: null}\n- {prompt: C, expected: [notes, charts]}",
        "- {prompt: A, skill: notes}\n- {prompt: B, skill: none}\n- {prompt: C, skill: [notes, plot]}",
        'prompt,expected skills\nA,notes\nB,none\nC,"notes, plot"\n',
        '{"user_prompt": "A", "expected_skills": ["notes"], "should_activate": true}\n\n'
        '{"user_prompt": "B", "expected_skills": [], "should_activate": false}\n'
        '{"user_prompt": "C", "expected_skills": ["notes", "plot"], "should_activate": true}\n',
    ],
)
def test_a_library_file_names_the_expected_skills(content):
    assert meaning(library_cases({ROOT: content})) == {"A": "+notes", "B": "none", "C": "+notes +plot"}


def test_a_negative_may_say_whose_prompt_it_is():
    rows = [ROWS[1] | {"expected_skill": "charts"}, {"query": "C", "should_trigger": False, "expected_skill": "far"}]
    read = library_cases({OWN: rows})
    assert meaning(read) == {"B": "+plot -notes", "C": "-notes"}
    assert "'far' is not in the library" in read.warnings[0].cause


def test_a_negative_that_names_no_skill_is_against_those_that_its_file_asks_for():
    rows = [ROWS[0] | {"skill": "notes"}, {"query": "C", "expected_skill": "plot"}, ROWS[1]]
    assert meaning(library_cases({ROOT: rows, "skills/mail/SKILL.md": page("mail")}))["B"] == "-notes -plot"


def test_one_prompt_in_several_files_is_one_case_unless_its_history_differs():
    theirs = [{"id": "1", "query": " B", "should_trigger": True}, ROWS[0] | {"id": "2", "history": ["Hi"]}]
    read = library_cases({OWN: [ROWS[0] | {"id": "1"}, ROWS[1]], "skills/charts/evals/set.json": theirs})
    assert [case[1:5] for case in read.cases] == [
        ("plot/1", (), ("plot",), ("notes",)),
        ("2", ("Hi",), ("plot",), ()),
        ("notes/1", (), ("notes",), ()),
    ]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {OWN: ROWS, ROOT: "- {prompt: B, expected: notes}"},
            r"line 1 of evals/set.yaml says that notes should .* line 6 of",
        ),
        ({OWN: ROWS, ROOT: "- {prompt: A, expected_skill: null}"}, r"notes should trigger, and line 1 of evals"),
        ({OWN: ROWS, ROOT: "- {prompt: A, expected_skill: plot}"}, r"notes should trigger, and line 1 of evals"),
        (
            {ROOT: "- {prompt: A, expected_skill: ntoes}"},
            r"line 1: the library has no skill 'ntoes'; did you mean notes",
        ),
        ({ROOT: "notes: {should: [A]}\nplto: {should: [B]}"}, r"line 2: the library has no skill 'plto'"),
        ({ROOT: ROWS}, "does not say which skill"),
        ({ROOT: "- {prompt: A, expected_skill: plot, should_trigger: no}"}, "for or against"),
        ({OWN: [{"input": "A", "text": "B", "should_trigger": True}]}, "'input' and 'text' could each be the prompt"),
        ({OWN: [ROWS[0], {"query": "B"}]}, "line 6: should_trigger: the key is missing"),
        ({OWN: [{"ask": "A", "should_trigger": True}]}, "prompt: the key is missing"),
        ({OWN: [{"ask": "A", "expected_skill": "notes"}]}, "prompt: the key is missing"),
        ({OWN: {"should_trigger": [ROWS[1]]}}, "both that it should trigger and that it should not"),
        ({OWN: '[{"query": "A", "should_trigger": true}'}, "set.json, line 1"),
        ({OWN: '{"query": "A", "should_trigger": true}\n{"query": "B",\n'}, "line 2: not valid JSON"),
        ({ROOT: "prompt,expected_skill\nA,notes\nB,\n"}, "line 3: should_trigger: the key is missing"),
        ({ROOT: "cases:\n\t- prompt: A\n\t  expected: notes\n"}, "line 2: the line is indented with a tab"),
        ({ROOT: "- {prompt: A, expected: notes}\n- {prompt: B}\n"}, "line 2: should_trigger: the key is missing"),
        ({ROOT: "prompt,expected\nA,kit:notes\n,notes\n"}, "line 3: the prompt is blank"),
        ({ROOT: '[{"prompt": "A", "skill": "notes"}'}, "set.yaml, line 1"),
        ({OWN: '[{"query": "A", "trigger": true}'}, "set.json, line 1"),
        ({OWN: "positives:\n\t- A\nnegatives:\n\t- B\n"}, "line 2: the line is indented with a tab"),
    ],
)
def test_a_fault_in_a_file_of_cases_is_named_with_its_place(files, message):
    assert re.search(message, faults_in(library_cases(files)))


@pytest.mark.parametrize(
    ("path", "content", "words"),
    [
        (OWN, {"skill_name": "notes", "evals": [{"prompt": "C", "expected_output": "Defers"}]}, "judge the output"),
        (OWN, [{"question": "2+2?", "expected": "4"}], "'expected' is neither"),
        (OWN, [{"question": "Is it so?", "expected": "yes"}], "may or may not"),
        (OWN, [{"prompt": "C", "type": "negative", "assertions": []}], "judge the output"),
        (OWN, {"results": ROWS}, "no cases were found"),
        (OWN, "{broken", "not read as trigger cases"),
        (OWN, '[{"question": "Who wrote the notes?", "expected": "Ada"}', "not read as trigger cases"),
        (OWN, '{"skill_name": "notes", "evals": [{"prompt": "C", "expected_output": "D"}', "not read as trigger cases"),
        (OWN, "[" + "1," * 1_100_000 + "1]", "larger than 2 MiB"),
        ("evals/people.csv", "name,age\nAda,36\n", "no cases were found"),
        ("evals/set.xlsx", "PK\x03\x04", "office document"),
        ("evals/fixtures/set.json", ROWS, "evals/fixtures/set.json: not read"),
        ("old/notes/evals/set.json", ROWS, "which is not in the library"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_file_without_trigger_cases_is_named_and_does_not_stop_the_check(path, content, words):
    files = {"evals/notes.csv": "prompt,should_trigger\nZ,true\n", "old/notes/SKILL.md": page("notes", "Stale.")}
    read = library_cases(files | {path: content})
    assert (meaning(read), read.files) == ({"Z": "+notes"}, (Path("evals/notes.csv"),))
    (warning,) = read.warnings
    assert words in str(warning)


def test_such_a_file_is_an_error_if_the_user_named_it():
    assert "no cases were found" in faults_in(library_cases({ROOT: "a: b"}, named=True))


def test_a_choice_of_outcomes_is_not_made_a_demand_for_all():
    read = library_cases(
        {ROOT: "- {q: A, ok: [notes]}\n- {q: B, ok: [notes, plot]}\n- {q: C, expected: [notes, none]}"}
    )
    assert meaning(read) == {"A": "+notes"}
    assert [warning.line for warning in read.warnings if "any of" in warning.cause] == [2, 3]


def test_keys_that_are_not_used_are_named_once():
    (warning,) = library_cases({OWN: {"about": "x", "cases": [row | {"tags": ["a"]} for row in ROWS]}}).warnings
    assert warning.cause == "these keys are not used: 'about', 'tags'"


def test_the_config_can_name_the_fields():
    rows = [{"ask": "A", "text": "x", "good": True}, {"ask": "B", "text": "y", "good": False}]
    read = library_cases({OWN: rows}, fields={"prompt": "ask", "should_trigger": "good"})
    assert meaning(read) == {"A": "+notes", "B": "-notes"}


def test_of_a_conversation_the_users_turns_are_kept():
    turns = [{"role": role, "content": text} for role, text in (("user", "A"), ("assistant", "B"), ("user", "C"))]
    read = library_cases({OWN: [{"messages": turns, "should_trigger": True}]})
    assert (read.cases[0].history, read.cases[0].prompt) == (("A",), "C")
    assert "only the user's are sent" in read.warnings[0].cause


def test_with_no_skills_known_names_are_taken_as_written():
    write({"a.json": ROWS, "b.yaml": "- {prompt: C, expected: 'kit:plot'}"})
    read = read_library_cases([Path("a.json"), Path("b.yaml")], [])
    assert meaning(read) == {"A": f"+{UNNAMED_SKILL}", "B": f"-{UNNAMED_SKILL}", "C": "+plot"}


@pytest.mark.parametrize(("home", "manifest"), [("skills", {"name": "web"}), (".claude/skills", None)])
def test_a_name_that_two_skills_have_means_the_one_beside_the_file(home, manifest):
    files = {}
    for owner in ("office", "web"):
        files |= {f"{owner}/.claude-plugin/plugin.json": {"name": owner}} if manifest else {}
        files[f"{owner}/{home}/slides/SKILL.md"] = page("slides", f"For the {owner}.")
        files[f"{owner}/{home}/slides/evals/set.json"] = [{"query": f"In {owner}", "should_trigger": True}]
        files[f"{owner}/evals/cases.json"] = [{"prompt": f"Near {owner}", "expected": "slides"}]
    files["evals/cases.json"] = [{"prompt": "Far", "expected": "web:slides"}]
    expected = dict.fromkeys(["In office", "Near office"], "+slides")
    assert meaning(library_cases(files)) == expected | dict.fromkeys(["In web", "Near web", "Far"], "+web:slides")


@pytest.mark.parametrize(("folder", "is_a_copy"), [(".claude/skills", True), ("legacy/skills", False)])
def test_the_cases_of_a_namesake_count_only_if_it_is_an_installed_copy(folder, is_a_copy):
    read = library_cases({f"{folder}/notes/SKILL.md": page("notes", "Other."), f"{folder}/notes/evals/set.json": ROWS})
    assert (bool(read.cases), bool(read.warnings)) == (is_a_copy, not is_a_copy)
