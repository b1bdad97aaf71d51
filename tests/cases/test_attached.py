from pathlib import Path

import pytest

from tests.support.libraries import library_cases, write

FIXTURES = {f"skills/notes/evals/files/{name}": "x" for name in ("app/src/a.py", "app/b.py", "other/b.py")}


def case_with(files, prompt="Do it"):
    rows = [{"prompt": prompt, "should_trigger": True, "files": files}, {"prompt": "Z", "should_trigger": True}]
    case, other = library_cases(FIXTURES | {"skills/notes/evals/set.json": rows}).cases
    assert (other.fault, other.files) == ("", ())
    return case


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("Fix evals/files/app/b.py.", ["evals/files/app/b.py", "evals/files/app/src/a.py"]),
        ("Work in `files/app`", ["files/app/b.py", "files/app/src/a.py"]),
        ("Fix ./src/a.py", ["b.py", "src/a.py"]),
        ("Fix b.py in the app, and its files", ["b.py", "src/a.py"]),
        ("Fix it", ["app/b.py", "app/src/a.py"]),
    ],
)
@pytest.mark.parametrize("written", ["evals/files/app", "files/app/", "skills/notes/evals/files/app"])
def test_files_go_where_the_prompt_looks(written, prompt, expected):
    assert [file.path for file in case_with([written], prompt).files] == expected


def test_two_files_of_one_name_both_arrive():
    assert len(case_with(["files/app/b.py", "files/other/b.py"], "Compare the two b.py").files) == 2


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("files/none.py", "does not exist"),
        ("/absolute", "absolute path"),
        ("../../../outside", "not one of the repository's files"),
        ("../../.git/config", "not one of the repository's files"),
        ("link", "not one of the repository's files"),
        (".", "leads out of the repository"),
        ({"path": "../a", "content": ""}, "within the workspace"),
        ({"path": "C:\\a", "content": ""}, "within the workspace"),
        ({"path": "/a", "source": "files/app"}, "within the workspace"),
        ({"path": ".git/hooks/a", "content": ""}, "within the workspace"),
    ],
)
def test_a_file_from_or_for_elsewhere_fails_its_case_alone(file, cause, monkeypatch):
    write({"outside": "x", "repository/.git/config": "x", "repository/skills/notes/a": ""})
    Path("repository/skills/notes/link").symlink_to(Path("outside").absolute())
    monkeypatch.chdir("repository")
    case = case_with([file])
    assert (cause in case.fault, case.files) == (True, ())


def test_one_prompt_with_other_files_is_another_case():
    rows = [
        {"prompt": "A", "should_trigger": each, "files": [{"path": "a", "content": each}]} for each in ("yes", "no")
    ]
    read = library_cases({"evals/notes.json": rows})
    assert [(case.use, case.avoid, case.fault) for case in read.cases] == [(("notes",), (), ""), ((), ("notes",), "")]
