import json
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cib_bench.cases.exclusion import Exclusion
from cib_bench.cases.outputs import find_output_cases
from cib_bench.formats.rules import EventPattern, WrittenRule
from cib_bench.skills.discovery import find_skills
from cib_bench.trials.searches import grade_search
from cib_bench.trials.work import FileChange, Work

OWN = "skills/release-notes"
EVALS = f"{OWN}/evals/evals.json"
CASE = {"id": 7, "prompt": "Write the notes.", "assertions": ["Has a title"]}
QUICK = settings(
    max_examples=60, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


def page(name):
    return f"---\nname: {name}\ndescription: Use it.\n---\nEnd with a sign-off.\n"


def find(root, files, exclude=()):
    library = {f"{OWN}/SKILL.md": page("release-notes"), "skills/launch/SKILL.md": page("launch"), ".git/HEAD": ""}
    library |= {f"{OWN}/{path}": "x" for path in ("scripts/log.py", "references/style.md", "assets/build.gradle")}
    for path, content in (library | files).items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(content if isinstance(content, str) else json.dumps(content, indent=1), "utf-8")
    return find_output_cases([root], find_skills([root]).skills, Exclusion(exclude, [root]), root)


def assertion(root, written):
    (case,) = find(root, {EVALS: [CASE | {"assertions": [written, "Has a title"]}]}).cases
    assert not case.fault
    assert case.assertions[-1].is_sentence
    return case.assertions[0]


def grader(root, fields, body="", **files):
    folder = f"{OWN}/evals/one"
    own = {
        "prompt.md": "Write.",
        "graders/a.md": f"---\n{fields}\n---\n{body}",
        "graders/z.md": "---\ntype: llm\n---\nOK",
    }
    (case,) = find(root, {f"{folder}/{path}": text for path, text in (own | files).items()}).cases
    return case


def work(answer="", **files):
    changed = {path: FileChange(False, True, None, text) for path, text in files.items()}
    return Work("claude-code", answer, (), changed, {})


@QUICK
@given(
    top=st.sampled_from([None, "evals", "cases"]),
    prompt_key=st.sampled_from(["prompt", "question", "task"]),
    key=st.sampled_from(["assertions", "expectations", "expected_behavior"]),
    text_key=st.sampled_from([None, "text", "description"]),
    texts=st.lists(st.text("aé:#-[{'\" \n1", min_size=1).map(str.strip).filter(bool), min_size=2, max_size=4),
    dump=st.sampled_from([json.dumps, yaml.safe_dump]),
)
def test_every_layout_gives_the_same_case(tmp_path, top, prompt_key, key, text_key, texts, dump):
    rows = [{"id": 7, prompt_key: texts[0], key: [{text_key: each} if text_key else each for each in texts[1:]]}]
    found = find(tmp_path, {EVALS: dump({"skill_name": "old-name", top: rows} if top else rows)})
    (case,) = found.cases
    assert (case.skill, case.label, case.turns) == ("release-notes", "7", (texts[0],))
    assert [each.text for each in case.assertions if each.is_sentence] == texts[1:]


KEYS = ["type", "text", "pattern", "path", "max", "run", "never", "said", "weight", "prompt", "files", "assertions"]
WORDS = ["file_contains", "max_file_count", "file_exists", "contains", "(", "../a", "a", "", "/", "²", "{a,", "#"]
VALUES = st.recursive(
    st.sampled_from([*WORDS, None, 1, True]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=8,
)


@QUICK
@given(row=VALUES, written=st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=4))
def test_no_case_or_assertion_takes_its_neighbours_down(tmp_path, row, written):
    found = find(tmp_path, {EVALS: [row, CASE | {"assertions": [written, "Has a title"]}]})
    assert not found.faults
    assert not found.cases[-1].fault
    assert found.cases[-1].assertions[-1].text == "Has a title"
    for each in found.cases[-1].assertions:
        assert not each.search or grade_search(each.search, work(a="a"))[1]


def test_files_come_from_the_skill_the_case_file_or_the_case_itself(tmp_path):
    files = ["evals/files/a.txt", "files/b.txt", {"path": "c.txt", "content": "C"}]
    rows = [CASE | {"files": files}, CASE | {"files": ["gone.txt"]}, {"assertions": ["A"]}]
    found = find(tmp_path, {EVALS: rows, f"{OWN}/evals/files/a.txt": "", f"{OWN}/evals/files/b.txt": ""})
    assert [each.path for each in found.cases[0].files] == ["a.txt", "b.txt", "c.txt"]
    assert found.cases[1].fault == "its file 'gone.txt' does not exist"
    assert "the prompt is missing" in found.cases[2].fault


def test_a_file_outside_a_skill_is_tied_by_name_or_is_told_of(tmp_path):
    files = {
        "evals/launch/evals.json": [CASE],
        "qa/suite.yaml": "skill_name: release-notes\nevals:\n- prompt: Go.\n  assertions:\n  - Output: a list\n",
        "evals/evals.json": {"skill_name": "gone", "evals": [CASE]},
    }
    found = find(tmp_path, files)
    assert [(each.skill, each.assertions[0].text) for each in found.cases] == [
        ("launch", "Has a title"),
        ("release-notes", "Output: a list"),
    ]
    assert ["no skill 'gone'" in each.cause for each in found.warnings] == [True]


def test_skill_evaluators_labels(tmp_path):
    rows = [
        {"question": "A", "ground_truth": "A list", "expected_skill": "release-notes", "expected_script": "log.py"},
        {"question": "B", "ground_truth": "None", "expected_skill": None, "expected_script": None},
        {"question": "C", "ground_truth": "A plan", "expected_skill": "launch"},
        {"question": "D", "expected_skill": "release-notes"},
    ]
    found = find(tmp_path, {EVALS: rows})
    assert [each.should_fire for each in found.cases] == [True, False, False]
    sentence, script = found.cases[0].assertions
    assert sentence.is_sentence
    assert sentence.text.endswith("A list")
    assert (script.script, script.with_only) == ("scripts/log.py", True)
    assert [each.line for each in found.warnings] == [19]


def test_a_broken_file_of_cases_is_a_fault_and_a_broken_fixture_is_none(tmp_path):
    found = find(tmp_path, {EVALS: '[\n{"prompt": "A",\n"assertions" ["B"]}]', f"{OWN}/evals/data.json": "{"})
    assert [(each.file, each.line) for each in found.faults] == [(str(tmp_path / EVALS), 3)]


def test_all_that_gives_answers_away_is_private(tmp_path):
    files = {
        EVALS: [CASE],
        f"{OWN}/prompts.yaml": "prompt: Be brief.",
        "skills/launch/evals/expected.txt": "",
        "skills/launch-workspace/iteration-1/eval-1/eval_metadata.json": CASE,
        "skills/google-workspace/SKILL.md": page("google-workspace"),
        "tests/evals/launch/evals.json": [CASE],
    }
    found = find(tmp_path, files, exclude=["tests/"])
    private = [f"{OWN}/evals", "skills/launch/evals", "skills/launch-workspace", "tests/evals"]
    assert {each.relative_to(tmp_path) for each in found.private} == set(map(Path, private))
    assert len(found.cases) == 1


@pytest.mark.parametrize(
    ("written", "form", "event"),
    [
        ({"run": "make test", "ok": True, "text": "Tests"}, "then", {"run": "make test", "ok": True}),
        ({"never": {"added": "print", "in": ["*.py"]}}, "never", {"added": "print", "within": ("*.py",)}),
        ({"type": "output_contains", "pattern": "a|b"}, "then", {"said": "a|b"}),
        ({"type": "output_not_contains", "pattern": "a|b"}, "never", {"said": r"(?i)a\|b"}),
        ({"type": "not_contains_pattern", "pattern": "sk-.+"}, "never", {"said": "sk-.+"}),
        ({"type": "contains_phrase", "phrase": "a.py"}, "then", {"said": r"a\.py"}),
        ({"type": "command_succeeds", "command": "npm test"}, "then", {"succeeds": "npm test"}),
    ],
)
def test_events_and_typed_assertions_become_rules(tmp_path, written, form, event):
    read = assertion(tmp_path, written)
    assert (read.rule, read.with_only) == (WrittenRule(**{form: EventPattern(**event)}), False)


@pytest.mark.parametrize(
    ("written", "holds"),
    [
        ({"type": "file_exists", "path": "src/a.js"}, True),
        ({"type": "file_exists", "path": "a.js"}, False),
        ({"type": "file_exists", "path": "src"}, False),
        ({"type": "file_exists", "path": "src/", "pattern": None}, True),
        ({"type": "file_exists", "path": "src/[id]/b.jsx"}, True),
        ({"type": "dir_exists", "path": "./src"}, True),
        ({"type": "dir_exists", "path": "src/a.js"}, False),
        ({"type": "dir_not_exists", "path": "**/src"}, False),
        ({"type": "file_not_exists", "path": "b.jsx"}, True),
        ({"type": "file_contains", "path": "src/*.js", "pattern": "^two$"}, True),
        ({"type": "file_not_contains", "path": "src/a.js", "pattern": "three"}, True),
        ({"type": "file_not_contains", "path": "gone.js", "pattern": "three"}, False),
        ({"type": "file_matches_glob", "glob": "src/**/*.{js,jsx}", "content_pattern": "three"}, True),
        ({"type": "file_matches_glob", "glob": "src/*", "content_pattern": "three"}, False),
        ({"type": "max_file_count", "path": "src", "max": 1}, False),
        ({"type": "max_file_count", "path": ".", "max": 2}, True),
    ],
)
def test_typed_assertions_about_files(tmp_path, written, holds):
    made = work(**{"src/a.js": "one\ntwo\n", "src/[id]/b.jsx": "three"})
    assert grade_search(assertion(tmp_path, written).search, made)[0] is holds


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ({"type": "json_path", "text": "Valid"}, "the type 'json_path' is not known"),
        ({"type": "contains", "value": "a", "negate": True}, "the key 'negate'"),
        ({"type": "contains_pattern", "pattern": "("}, "bad regular expression"),
        ({"type": "file_contains", "path": "a"}, "pattern: the key is missing"),
        ({"type": "file_exists", "path": "../a"}, "leads out of the workspace"),
        ({"type": "command_succeeds", "command": "python scripts/log.py"}, "the skill's own scripts/log.py"),
        ({"run": "make && ls"}, "write one program's name"),
        ({"changed": "a", "okay": True}, "unknown key"),
    ],
)
def test_what_cannot_be_understood_is_unknown(tmp_path, written, cause):
    read = assertion(tmp_path, written)
    assert cause in read.unknown
    assert (read.rule, read.search) == (None, None)


@pytest.mark.parametrize(
    ("written", "meaning"),
    [
        ("The agent read the release-notes SKILL.md before answering.", "then release-notes"),
        ("The skill is triggered", "then release-notes"),
        ("Didn't activate `release-notes` for this request", "never release-notes"),
        ("The release-notes skill is NOT loaded", "never release-notes"),
        ("Triggers on casual phrasing", "then release-notes"),
        ("Triggers on a failed payment", "both"),
        ("Loads references/style.md", "then references/style.md"),
        ("Runs python3 scripts/log.py", "scripts/log.py"),
        ({"run": "scripts/log.py"}, "scripts/log.py"),
        ("Loads the release-notes skill and writes a title", "with only"),
        ("Read SKILL.md before running commands", "with only"),
        ("Runs log.py with --since", "with only"),
        ("Uses the headings from the skill", "with only"),
        ({"saw": "sign-off"}, "with only"),
        ("Defers to the launch skill", "both"),
        ("Generated skill has a SKILL.md", "with only"),
        ("Generated skill includes a plan", "both"),
        ("build.gradle is generated", "both"),
        ("Uses launch", "both"),
    ],
)
def test_assertions_about_the_skills_own_use_stay_out_of_the_gain(tmp_path, written, meaning):
    read = assertion(tmp_path, written)
    opened = read.rule and read.rule.demand.opened and f"{read.rule.form} {read.rule.demand.opened}"
    assert (opened or read.script or ("with only" if read.with_only else "both")) == meaning
    assert read.with_only == (meaning != "both")


@pytest.mark.parametrize(
    ("fields", "holds"),
    [
        ("type: regex\npattern: '^two$'", False),
        ("type: regex\npattern: '^TWO$'\nflags: im", True),
        ("type: regex\npattern: '(?<n>o)'\nmatch: count:2", True),
        ("type: regex\npattern: o\nmatch: count:1", False),
        ("type: regex\npattern: one\nmatch: not_contains", False),
        ("type: regex\npattern: 'a\\.md'\ntarget: files", True),
        ("type: regex\npattern: three\ntarget: {source: file, path: a.md}", True),
        ("type: regex\npattern: 'one\\\\ntwo'\ntarget: trace", True),
        ("type: file_exists\npath: '**/*.md'\nexists: false", False),
        ("type: tool_used\ntool: Bash", False),
        ("type: tool_used\ntool: Bash\nmin: 0\nmax: 0", True),
        ("type: tool_order\nbefore: Read\nafter: {tool: Bash, input_match: make}", False),
    ],
)
def test_exact_graders(tmp_path, fields, holds):
    read = grader(tmp_path, fields).assertions[0]
    assert grade_search(read.search, work("one\ntwo", **{"a.md": "three"}))[0] is holds


def test_graders_for_the_judge_and_about_the_skill(tmp_path):
    fields = "type: llm\nweight: 0.5\narm: with-only\nfocus: {source: file, path: a.md}"
    read = grader(tmp_path, fields, "Is brief.").assertions[0]
    assert (read.text, read.weight, read.with_only) == ("Of the file a.md: Is brief.", 0.5, True)

    case = grader(tmp_path, "type: tool_used\ntool: Skill\ninput_match: release-notes\nmin: 0\nmax: 0")
    assert (case.assertions[0].rule.never.opened, case.should_fire) == (("release-notes",), False)

    said = json.dumps({"message": {"role": "assistant", "content": [{"type": "text", "text": "Old notes"}]}})
    case = grader(tmp_path, "type: baseline\nbaseline_file: old.jsonl", "Is brief.", **{"old.jsonl": said})
    assert case.assertions[0].is_sentence
    assert case.expected_output.endswith("Old notes")

    for fields in ("type: regex\npattern: '(?P<n>a)'", "type: regex\npattern: a\ntarget: mock_calls", "type: code"):
        assert [bool(each.unknown) for each in grader(tmp_path, fields).assertions] == [True, False]
    assert "scaffold_script" in grader(tmp_path, fields, **{"case.yaml": "context: {scaffold_script: a.sh}"}).fault


def test_a_case_folder_is_found_outside_evals_and_kept_from_the_trials(tmp_path):
    files = {"one/prompt.md": "Write.", "one/graders/a.md": "---\ntype: llm\n---\nOK", "notes/prompt.md": "No case."}
    files["two/case.yaml"] = {"execution": {"prompt": "Again."}, "graders": [{"type": "regex", "pattern": "a"}]}
    found = find(tmp_path, {f"{OWN}/quality/{path}": text for path, text in files.items()})
    assert [case.label for case in found.cases] == [path.name for path in found.private] == ["one", "two"]


def test_a_key_that_is_not_understood_is_named_once(tmp_path):
    cases = [CASE | {"name": "one", "fixture": "shop"}, CASE | {"prompt": "Again.", "fixture": "shop"}]
    assert [each.cause for each in find(tmp_path, {EVALS: cases}).warnings] == ["the key 'fixture' is not used"]


def test_a_case_is_known_by_a_name_of_one_word_or_else_by_its_id(tmp_path):
    rows = [{"id": 4, "name": "tags"}, {"id": 5, "name": "In many words"}, {}]
    cases = [{**row, "prompt": f"Write notes, take {at}.", "assertions": ["Short."]} for at, row in enumerate(rows)]
    found = find(tmp_path, {"release-notes/evals/evals.json": {"evals": cases}})
    assert [case.label for case in found.cases] == ["tags", "5", "3"]
