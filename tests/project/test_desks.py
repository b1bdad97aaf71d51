import subprocess
from pathlib import Path

from cib_bench.check.design import check_design
from cib_bench.config.load import load_config
from tests.support.libraries import page, write


def test_a_prompt_of_a_published_and_an_installed_skill_is_tried_at_each_ones_desk():
    for folder, name, both in (("skills", "sold", True), (".claude/skills", "ours", False)):
        rows = [{"query": "Both", "should_trigger": True}, {"query": "One", "should_trigger": both}]
        write({f"{folder}/{name}/SKILL.md": page(name), f"{folder}/{name}/evals/triggers.json": rows})
    trials = check_design(load_config(Path()), print).trials
    found = {(*each.turns, each.question.expected, *(watch.name for watch in each.question.watches)) for each in trials}
    assert found == {
        ("Both", ("sold",), "sold"),
        ("Both", ("ours",), "ours"),
        ("One", ("sold",), "sold"),
        ("One", (), "ours"),
    }


def test_a_repository_that_is_one_skill_is_installed_under_the_skills_name():
    rows = [{"query": "Notes", "should_trigger": True}]
    write({"checkout/SKILL.md": page("notes"), "checkout/evals/triggers.json": rows})
    subprocess.run(["git", "init", "-q", "checkout"], check=True)
    (trial,) = check_design(load_config(Path("checkout")), print).trials
    assert trial.question.watches[0].paths == ("skills/notes/SKILL.md",)


def test_a_sample_and_its_published_namesake_are_each_tried_alone():
    for folder in ("skills", "examples"):
        rows = [{"query": "Notes", "should_trigger": True}]
        write({f"{folder}/notes/SKILL.md": page("notes", folder), f"{folder}/notes/evals/triggers.json": rows})
    trials = check_design(load_config(Path()), print).trials
    found = sorted([(each.name, each.paths) for each in trial.question.watches] for trial in trials)
    paths = ("skills/notes/SKILL.md",)
    assert found == [[("examples:notes", paths)], [("notes", paths)]]
