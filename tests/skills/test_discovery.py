import os
from pathlib import Path

import pytest

from cib_bench.formats.errors import InputError
from cib_bench.skills.discovery import find_skills
from cib_bench.skills.plugins import Plugin
from tests.support.libraries import page, write


def found(files, *folders):
    write(files)
    library = find_skills([Path(folder) for folder in folders or (".",)])
    return {skill.name: skill.folder.as_posix() for skill in library.skills}, list(map(str, library.warnings))


def test_skills_are_found_at_any_depth_and_in_the_agents_folders():
    places = ["a", "x/y/z/b", ".claude/skills/c", ".agents/skills/d", "app/.codex/skills/e", "skills/tests/f"]
    assert found({f"{place}/SKILL.md": page(place[-1]) for place in places}) == ({p[-1]: p for p in places}, [])


def test_what_is_not_the_users_is_not_searched():
    places = [".git/a", "node_modules/b", "env/lib/c", "out/d"]
    files = {f"{place}/SKILL.md": page(place[-1]) for place in places}
    assert found(files | {"env/pyvenv.cfg": "", "out/check-result.json": "{}"}) == ({}, [])


def test_links_and_copies_count_once_and_the_source_is_taken():
    write({"skills/a/SKILL.md": page("a"), "skills/a/evals/x.json": "[]", ".agents/skills/a/SKILL.md": page("a")})
    os.mkdir(".claude")
    os.symlink("../skills", ".claude/skills")
    os.symlink("../..", "skills/a/up")
    assert found({}) == ({"a": "skills/a"}, [])


def test_a_linked_skill_from_elsewhere_is_found_and_a_broken_link_is_told():
    write({"far/a/SKILL.md": page("a"), "repo/skills/README.md": ""})
    os.symlink("../../far/a", "repo/skills/a")
    os.symlink("gone", "repo/skills/b")
    skills, (warning,) = found({}, "repo")
    assert (skills, "skills/b: this link leads to nothing" in warning) == ({"a": "repo/skills/a"}, True)


@pytest.mark.parametrize(
    ("files", "names", "words"),
    [
        ({"legacy/a/SKILL.md": page("a", "Other.")}, "a", "legacy/a/SKILL.md: this skill is left out, since it"),
        ({"b/SKILL.md": page("a"), "b/run.sh": "x"}, "a", "both are named a"),
        ({"skills/a/more/b/SKILL.md": page("b")}, "a", "lies in the skill skills/a"),
        ({"b/skill.md": page("b")}, "a", "agents look for SKILL.md"),
        ({"cmd/testdata/b/SKILL.md": page("b")}, "a", "seems to be test data"),
        ({"tests/plugin/skills/b/SKILL.md": page("b")}, "a", "seems to be test data"),
        ({"b/SKILL.md": "# No front matter"}, "ab", "there is no front matter"),
        ({"b/SKILL.md": "\ufeff" + page("c")}, "ac", "starts with a byte-order mark"),
        ({"b/SKILL.md": page("b", "Use: always")}, "ab", "not valid YAML"),
        ({"b/SKILL.md": "---\nname: b\n---\n"}, "ab", "has no description"),
        ({".claude-plugin/plugin.json": "{"}, "a", "this manifest is not read"),
    ],
)
def test_nothing_is_passed_over_in_silence(files, names, words):
    skills, (warning,) = found({"skills/a/SKILL.md": page("a")} | files)
    assert (list(skills), skills["a"]) == (list(names), "skills/a")
    assert words in warning


@pytest.mark.parametrize("folders", [(".", "tests/b"), ("tests/b", ".")])
def test_a_skill_that_is_named_is_taken_without_a_warning(folders):
    assert found({"tests/b/SKILL.md": page("b")}, *folders) == ({"b": "tests/b"}, [])


def test_a_missing_folder_is_an_error():
    with pytest.raises(InputError, match="nowhere: there is no such folder"):
        find_skills([Path("nowhere")])


def plugins(files, folder="."):
    write(files)
    return {skill.name: skill.plugin for skill in find_skills([Path(folder)]).skills}


def test_a_plugin_has_its_default_folder_and_those_that_it_lists():
    files = {f"kit/{place}/SKILL.md": page(place[-1]) for place in ("skills/a", "extra/b", "drafts/c")}
    files |= {"kit/.claude-plugin/plugin.json": {"name": "tools", "skills": "./extra"}, "kit/hooks/hooks.json": {}}
    kit = Plugin("tools", Path("kit"))
    assert plugins(files) == {"a": kit, "b": kit, "c": None}
    assert plugins({}, "kit/skills/a")["a"].name == "tools"


def test_a_marketplace_divides_one_folder_among_its_plugins():
    entries = [
        {"name": "one", "source": "./", "skills": ["./skills/a"]},
        {"name": "two", "source": "./", "skills": ["./skills/b"], "hooks": {"SessionStart": []}},
        {"name": "three", "source": "three"},
        {"name": "far", "source": {"source": "github", "repo": "x/y"}},
    ]
    files = {f"{place}/SKILL.md": page(place[-1]) for place in ("skills/a", "skills/b", "skills/c", "p/three/skills/d")}
    files[".claude-plugin/marketplace.json"] = {"metadata": {"pluginRoot": "./p"}, "plugins": entries}
    assert plugins(files) == {
        "a": Plugin("one", Path()),
        "b": Plugin("two", Path()),
        "c": None,
        "d": Plugin("three", Path("p/three")),
    }
