import json
from pathlib import Path

import pytest

from cib_bench.cases.one_skill import read_skill_cases
from cib_bench.formats.errors import InputError

YES, NO = 'Write "café" notes, then:\nskills: two', " no; 1.10 "
QUOTED = '"Write ""café"" notes, then:\nskills: two"'
CSV = f'id,should_trigger,prompt\na,true,{QUOTED}\nb,false,"{NO}"\n'
HEAD = "id,should_trigger,prompt\n"
SEVERAL = "skills:\n- {path: a/notes, should_fire: [A]}\n- {path: b/notes/SKILL.md, should_fire: [B]}\n"
SEVERAL += "- {path: other, should_fire: [C]}\n"


def read(content, skill="notes", encoding=None):
    Path("cases.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_skill_cases(Path("cases.txt"), skill and Path(skill), encoding)


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        CSV.replace("\n", "\r\n").encode("utf-8-sig"),
        CSV.encode("utf-16"),
        f'sep=;\nMy tests;;;\n;;;\n;ID;Should Trigger ;Prompt;\n;a;WAHR;{QUOTED};\n;;;;\n\n;b;FALSCH;"{NO}";\n',
        f"prompt\tnotes\tshould-trigger\tid\n{QUOTED}\tx\tYes\ta\n{NO}\t\t0\tb",
        f'id,should_trigger,prompt,"more\nnotes"\na,1,{QUOTED},x,\nb,ЛОЖЬ,{NO},y,\n',
        json.dumps(
            [
                {"id": "a", "query": YES, "should_trigger": True, "x": [1]},
                {"id": "b", "query": NO, "should_trigger": 0},
            ],
            indent="\t",
        ),
        f"skills:\n- path: ./notes\n  should_fire:\n  - {{id: a, prompt: {json.dumps(YES)}}}\n"
        f"  should_not_fire:\n  - {{id: b, prompt: '{NO}'}}\n",
        f"skill: notes\nshould_trigger_prompts:\n- id: a\n  prompt: {json.dumps(YES)}\n  reason: |\n    {HEAD}"
        f"should_not_trigger_prompts:\n- {{id: b, prompt: '{NO}'}}\n",
    ],
)
def test_every_format_gives_the_same_cases(content):
    cases = read(content)
    assert [row[:3] for row in cases.rows] == [(YES, "a", True), (NO, "b", False)]
    assert [warning for warning in cases.warnings if "keys are not used" not in warning.cause] == []


def test_a_table_typed_with_spaces_after_its_commas():
    rows = read('id, should_trigger, prompt\n1, true, "a, b"\n2, false, c\n').rows
    assert [row.prompt for row in rows] == ["a, b", "c"]


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        (CSV + "c,,Hello\n", 5, "should_trigger is blank"),
        (CSV + "c,x,Hello\n", 5, "should_trigger is 'x'"),
        (CSV + "c,true, \n", 5, "the prompt is blank"),
        (CSV + "c,true,Hello, world\n", 5, "more cells than the header"),
        ("id,should_trigger,prompt,,\nc,true,Hello,world,\n", 2, "more cells than the header"),
        ("should_trigger,prompt,notes\nno,Hi,\ntrue,Hello,world,\n", 3, "more cells than the header"),
        (CSV + 'c,true,"Hello\nd,false,Bye\n', 5, "is not closed"),
        (HEAD + 'c,true,"Hello\nd,false,"Bye"\n', 2, "is not closed"),
        (HEAD + 'c,true,"Hello" world\n', 2, "goes on after its closing quote"),
        (f"```csv\n{CSV}```\n", 6, "code fence"),
        ("c,false,Hello\n" + CSV, 1, "above the header"),
        ("id,verdict,prompt\n1,true,a\n", 1, "no should_trigger column"),
        ("prompt,should_trigger,Prompt\na,true,b\n", 1, "two columns"),
        (HEAD, None, "no cases were found"),
        (b"PK\x03\x04", None, ".xlsx"),
        (CSV.encode("utf-8-sig") + b"c,true,caf\xe9", 5, "not UTF-8"),
        ('{"query": "a", "should_trigger": true}\n{"query": "b" "should_trigger": true}', 2, "not valid JSON"),
        ('{"query": "a", "should_trigger": true}\n\n{"query": "", "should_trigger": true}', 3, "the prompt is blank"),
        ('[\n{"query": null, "should_trigger": true}]', 2, "the prompt is blank"),
        ('[\n{"query": "a", "should_trigger": null}]', 2, "should_trigger is 'null'"),
        ('[\n{"query": "a", "extra": 1}]', 2, "should_trigger: the key is missing"),
    ],
)
def test_a_fault_has_its_line_and_cause(content, line, words):
    with pytest.raises(InputError) as caught:
        read(content)
    (problem,) = caught.value.problems
    assert (problem.file, problem.line) == ("cases.txt", line)
    assert words in problem.cause


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CSV.encode("cp1252"), 'read as windows-1252, which gives \'Write "café"'),
        ((HEAD + "a,true,Напиши заметки").encode("cp1251"), "read as windows-1251, which gives 'Напиши заметки'"),
        ((HEAD + "a,true,リリースノートを書いて").encode("cp932"), "which gives 'リリースノートを書いて'"),
        ("should_trigger,prompt,notes\ntrue,Hello, world\n", "the model gets only 'Hello'"),
        (HEAD + 'a,true,"Hello\nb,false,Cut it to 5"\n', "holds 'b,false,Cut it to 5'"),
        ("skill: other\nshould_trigger_prompts: [a]", "written for 'other'"),
        ("should_trigger_prompts: [a]\nshould_not_trigger_prompt: [b]", "did you mean should_not_trigger_prompts?"),
    ],
)
def test_a_doubtful_reading_gets_a_warning(content, words):
    assert words in read(content).warnings[0].cause


@pytest.mark.parametrize("saved", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("prompt", ["Hyvää päivää", "½ ± ²", "à", "così è", "è già là", "Écris à Zoë"])
def test_text_that_looks_like_noise_is_read_as_it_was_saved(prompt, saved):
    cases = read((HEAD + f",true,{prompt}\n" * 30).encode(saved))
    assert {row.prompt for row in cases.rows} == {prompt}
    assert len(cases.warnings) == (saved == "cp1252")


@pytest.mark.parametrize("saved", ["cp1251", "utf-8"])
def test_a_named_encoding_serves_unless_the_file_is_unicode(saved):
    cases = read((HEAD + "a,true,Напиши").encode(saved), encoding="windows-1251")
    assert (cases.rows[0].prompt, cases.warnings) == ("Напиши", [])


@pytest.mark.parametrize(("skill", "prompt"), [("a/notes", "A"), ("b/notes", "B"), ("moved/other", "C")])
def test_of_several_skills_the_one_under_test_is_taken(skill, prompt):
    assert [row.prompt for row in read(SEVERAL, skill).rows] == [prompt]


@pytest.mark.parametrize(("skill", "words"), [("c/notes", "several entries"), ("x", "no entry"), (None, "name one")])
def test_no_entry_is_guessed(skill, words):
    with pytest.raises(InputError, match=words):
        read(SEVERAL, skill)


@pytest.mark.parametrize(
    ("content", "rows", "words"),
    [
        ("skill,prompt,should_trigger\nnotes,A,1\nplot,B,1\nplot,C,0\n", {"A": True}, "left out: 2, about 'plot'"),
        ("notes: {should: [A]}\nplot: {should: [B]}", {"A": True}, "left out: 1"),
        (
            "- {q: A, ok: [notes]}\n- {q: B, ok: [notes, plot]}\n- {q: C, ok: [x, y]}",
            {"A": True, "C": False},
            "left out",
        ),
        ("- {prompt: A, expected: notes}\n- {prompt: B, expected: plot}", {"A": True, "B": False}, ""),
        ("prompt,should_trigger,expected_skill\nA,1,notes\nB,1,plot\n", {"A": True, "B": False}, ""),
        ("prompt,should_trigger,expected\nA,1,A list\nB,0,Nothing much\n", {"A": True, "B": False}, "'expected'"),
        ("prompt,expected_skill\nA,notes\nB,notes.\n", {"A": True, "B": False}, "did you mean notes?"),
        ("prompt,expected\nA,yes\nB,no\n", {"A": True, "B": False}, "'expected' is taken to say"),
        ("Skill: notes\nprompt,should_trigger\nA,1\n", {"A": True}, ""),
        ("- {query: A, prompt: B, should_trigger: true}", {"A": True}, "'prompt'"),
        (
            "should_trigger_prompts:\n- Question: why?\n- Fix this: it",
            {"Question: why?": True, "Fix this: it": True},
            "",
        ),
    ],
)
def test_only_what_the_file_says_of_this_skill_is_taken(content, rows, words):
    cases = read(content)
    assert {row.prompt: row.required for row in cases.rows} == rows
    assert [words in warning.cause for warning in cases.warnings] == [True] * bool(words)


@pytest.mark.parametrize("content", ["skill,prompt,should_trigger\nplot,A,1\n", "a: {should: [A]}\nb: {should: [B]}"])
def test_another_skills_rows_are_never_taken_for_want_of_our_own(content):
    with pytest.raises(InputError, match="no entry is for the skill under test"):
        read(content)
