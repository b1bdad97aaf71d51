"""Which files a text names."""

import random
from pathlib import Path

import pytest

from cib_bench.check.mentions import Mentions
from tests.support.checks import write_files

FILES = [
    *("docs/rules.md", "docs/my notes.md", "docs/deep/règles_v2.md", "Makefile", "tests/a.py", "evals/cases.json"),
    *("skills/one/SKILL.md", "skills/one/run.py", "skills/two/SKILL.md", "skills/two/run.py"),
]
DOCS = set(FILES[:3])


def named(text, by="AGENTS.md", more=()):
    top = Path.cwd().resolve()
    write_files(dict.fromkeys(FILES, "") | dict(more) | {by: text})
    known = [*FILES, *more, by, "gone.md", *(path.name for path in top.iterdir() if path.is_symlink())]
    mentions = Mentions(top, known, {top / "skills/one", top / "skills/two"}, {top / "evals/cases.json"})
    found = mentions.reached_from([top / by])
    return {path.relative_to(top).as_posix() for path in found if not path.is_dir()} - {by}


@pytest.mark.parametrize(
    "text",
    [
        *("Read docs/rules.md.", "`./docs/rules.md`", "[the rules](/docs/rules.md#top)", "@docs/rules.md"),
        *("**docs/rules.md**", "_docs/rules.md_.", "docs/rules.md:12", "docs\\rules.md", "${ROOT}/docs/rules.md"),
        *("先阅读docs/rules.md文件", "See rules.md, please.", "[rules]: docs/rules.md"),
    ],
)
def test_a_file_is_named_in_any_usual_way(text):
    assert named(text) == {"docs/rules.md"}


@pytest.mark.parametrize(
    ("text", "files"),
    [
        ("[notes](docs/my%20notes.md)", {"docs/my notes.md"}),
        ("Read docs/my notes.md.", {"docs/my notes.md"}),
        ("docs/deep/règles\\_v2.md", {"docs/deep/règles_v2.md"}),
        ("See the Makefile, and gone.md.", {"Makefile", "gone.md"}),
        *((text, DOCS) for text in ("Read docs/.", "`docs`", "the docs folder", "docs/rule*.md", "docs/<topic>.md")),
        ("Run the tests, then pytest . and write docs.", set()),
        ("Each skill is in `skills/`, and has a SKILL.md.", set()),
        ("Use skills/one.", {"skills/one/SKILL.md", "skills/one/run.py"}),
    ],
)
def test_what_a_text_names(text, files):
    assert named(text) == files


def test_a_skill_means_its_own_file_and_not_another_skills():
    found = named("Run {baseDir}/run.py, as ../../docs/rules.md says.", "skills/one/SKILL.md")
    assert found == {"skills/one/run.py", "docs/rules.md"}


def test_names_are_followed_through_files_and_links_but_not_through_cases():
    Path("guide").symlink_to("docs")
    Path("circle.md").symlink_to("circle.md")
    more = {"docs/rules.md": "Makefile, AGENTS.md, circle.md, evals/cases.json", "evals/cases.json": "tests/a.py"}
    assert named("guide/rules.md", more=more) == {"docs/rules.md", "Makefile", "circle.md", "evals/cases.json"}


def test_a_path_is_found_whatever_text_surrounds_it():
    rng = random.Random(1)
    for _ in range(200):
        before, after = ("".join(rng.choices("ab./\\%0*`'\"()[]<>@$~_ \n\0é字", k=30)) for _ in range(2))
        path = rng.choice(FILES)
        assert path in named(f"{before} {path} {after}"), (before, after)
