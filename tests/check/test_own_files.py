"""What a trial gets of the user's files."""

import os
import shutil
import subprocess
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pytest

from cib_bench import InputError
from cib_bench.agents import adapter_type
from cib_bench.check.design import check_design
from cib_bench.check.planning import plan_check
from cib_bench.check.scope import Scope
from cib_bench.config.load import load_config
from cib_bench.formats import limits
from cib_bench.formats.canonical import json_line
from cib_bench.formats.workspace import Workspace
from cib_bench.runner.layout import Arrangement, placed_files
from cib_bench.runner.options import RunOptions
from cib_bench.trials.score import offer_of
from cib_bench.trials.tokens import Tokens
from tests.support.checks import SKILL, write_config, write_files
from tests.support.libraries import page


def design(files, **sections):
    """The trials, and the differences and warnings."""
    write_files({"skills/notes/SKILL.md": SKILL, **files})
    sections.setdefault("instruction", {"skill": "skills/notes"})
    warnings = []
    found = check_design(load_config(write_config(Path("cib.yaml"), **sections)), warnings.append)
    own = [*found.own.differences, *found.own.usual_differences] if found.own else []
    return found.trials, list(dict.fromkeys([*warnings, *own]))


def watched(trials):
    return {path for watch in trials[0].workspace.watches for path in watch.paths}


def paths(trials):
    return set(ZipFile(BytesIO(trials[0].archive)).namelist())


def links(trials):
    return Arrangement(adapter_type("direct-codex"), trials[0].workspace).links


def laid_out(trials, backend="direct-codex"):
    files = placed_files(adapter_type(backend), trials[0], Tokens(*["0" * 32] * 4))
    return {file.path: file.content for file in files}


def test_each_prompt_runs_as_written_once_per_repetition():
    rows, _ = design({}, execution={"repetitions": 2})
    assert (
        sorted(trial.turns[0] for trial in rows)
        == ["Change the database schema: add a column."] * 2 + ["Write a haiku."] * 2
    )
    assert {(trial.factors.arm, trial.question.window, trial.writable) for trial in rows} == {
        (None, (25, "reply"), True)
    }


def test_the_selected_arm_alone_is_a_third_of_the_trials():
    rows, _ = design({}, instruction={"condition": "it rains", "policy": "flexible"}, execution={"arms": "selected"})
    assert [row.factors.arm for row in rows] == ["if", "if"]


def test_a_workspace_leaves_out_answers_and_secrets():
    files = dict.fromkeys(("src/app.py", "AGENTS.md", ".env", "node_modules/x.js", "old/check-result.json"), "text")
    files |= {"logo.png": b"\x89PNG\xff", ".agents/skills/rival/SKILL.md": SKILL.replace("notes", "rival")}
    rows, warnings = design(files, workspace=".")
    expected = {"project/src/app.py", "project/logo.png", "project/AGENTS.md"}
    skills = {"skills/notes/SKILL.md", "project/skills/notes/SKILL.md", "project/.agents/skills/rival/SKILL.md"}
    assert paths(rows) == expected | skills
    assert [warning.rpartition(": ")[2] for warning in warnings] == [".env", "cib.yaml, old/", "node_modules/"]


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
@pytest.mark.parametrize(
    ("ignored", "copied"), [("*.tmp", {"project/a.txt"}), ("project/", {"project/a.txt", "project/b.tmp"})]
)
def test_what_git_ignores_is_left_out_unless_it_is_the_folder_named(ignored, copied):
    subprocess.run(["git", "init", "-q"], check=True)
    rows, _ = design({".gitignore": ignored, "project/a.txt": "a", "project/b.tmp": "b"}, workspace="project")
    assert paths(rows) == copied | {"skills/notes/SKILL.md"}


def test_a_link_out_of_the_project_is_not_followed(tmp_path_factory):
    (outside := tmp_path_factory.mktemp("outside") / "secret").touch()
    write_files({"project/a.txt": "a"})
    for name, target in (("out", outside), ("in", "a.txt"), ("loop", "."), ("broken", "absent")):
        Path("project", name).symlink_to(target)
    rows, warnings = design({}, workspace="project")
    assert paths(rows) == {"project/a.txt", "skills/notes/SKILL.md"}
    assert links(rows) == {"in": "a.txt"}
    assert [warning.rpartition(": ")[2] for warning in warnings] == ["project/broken, project/out", "project/loop/"]


def test_other_skills_are_found_at_any_depth_and_a_copy_gives_way_to_the_one_under_test():
    files = {"more/a/b/rival/SKILL.md": SKILL.replace("notes", "rival"), "more/.claude/skills/notes/SKILL.md": SKILL}
    rows, _ = design(files, other_skills=["more"])
    assert paths(rows) == {"skills/notes/SKILL.md", "skills/rival/SKILL.md"}


def test_other_skills_may_be_the_folder_that_holds_the_one_under_test():
    rows, _ = design({"skills/rival/SKILL.md": SKILL.replace("notes", "rival")}, other_skills=["skills"])
    assert paths(rows) == watched(rows) == {"skills/notes/SKILL.md", "skills/rival/SKILL.md"}


def test_two_skills_of_one_name_are_refused():
    with pytest.raises(InputError, match="is also that of"):
        design({"more/twin/SKILL.md": SKILL}, other_skills=["more/twin"])


def test_a_symlinked_skill_page_is_not_quietly_repaired():
    write_files({"linked/real.md": SKILL})
    Path("linked/SKILL.md").symlink_to("real.md")
    rows, _ = design({}, instruction={"skill": "linked"})
    assert links(rows) == {".agents/skills/linked/SKILL.md": ".agents/skills/linked/real.md"}


def test_a_workspace_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "WORKSPACE_FILES", 2)
    with pytest.raises(InputError, match="at most 2 files"):
        design({"project/a": "", "project/b": ""}, workspace="project")


@pytest.mark.parametrize(("chosen", "told"), [((), []), (("required-1",), [True])])
def test_too_few_chosen_cases_for_the_confidence_are_told_before_any_call(chosen, told):
    thresholds = {"minimum_required_use_rate": 0.3, "minimum_avoided_unnecessary_use_rate": 0.1, "confidence": 0.95}
    cases = {"required": ["Add a column.", "Drop a column."], "unnecessary": ["Write a haiku."]}
    loaded, warnings = load_config(write_config(Path("cib.yaml"), cases=cases, thresholds=thresholds)), []
    plan_check(loaded, Scope(cases=chosen), RunOptions(), warnings.append)
    assert ["cannot pass: a perfect score on 1 required case" in warning for warning in warnings] == told


def test_every_way_to_the_skill_and_the_resource_is_watched():
    write_files({"skills/notes/go.py": "print()", "bin/keep": "", ".claude/skills/notes/SKILL.md": "stale"})
    Path(".agents/skills").mkdir(parents=True)
    Path(".agents/skills/notes").symlink_to("../../skills/notes")
    Path("bin/go").symlink_to("../skills/notes/go.py")
    rows, _ = design({}, instruction={"skill": ".agents/skills/notes", "resource": "skills/notes/go.py"}, workspace=".")
    places = ("project/skills/notes", "project/.agents/skills/notes", "project/.claude/skills/notes")
    assert watched(rows) == {f"{place}/{name}" for place in places for name in ("SKILL.md", "go.py")} | {
        "project/bin/go"
    }
    assert paths(rows) - watched(rows) == {"project/bin/keep"}


@pytest.mark.parametrize("backend", ["direct-codex", "claude-code"])
@pytest.mark.parametrize("resource", ["go.py", "data.json"])
def test_the_users_files_reach_the_trial_byte_for_byte(backend, resource):
    files = {"skills/notes/go.py": "print()\r\n", "skills/notes/data.json": '{"fields": ["one", "two"]}'}
    rows, _ = design(files, instruction={"skill": "skills/notes", "resource": resource})
    assert set(laid_out(rows, backend).values()) == {text.encode() for text in (SKILL, *files.values())}


def test_agents_md_may_route_to_a_file_of_a_skill_in_the_workspace():
    files = {"AGENTS.md": "Read ref.md", ".agents/skills/pdf/SKILL.md": SKILL, ".agents/skills/pdf/ref.md": "Hi"}
    rows, _ = design(
        files, instruction={"agents_md": "AGENTS.md", "resource": ".agents/skills/pdf/ref.md"}, workspace="."
    )
    assert watched(rows) == {f"project/{agent}/skills/pdf/ref.md" for agent in (".agents", ".claude")}


@pytest.mark.parametrize(
    ("instruction", "message"),
    [
        ({"skill": "skills/notes", "resource": "go.py"}, "could mean this file or"),
        ({"agents_md": "api/AGENTS.md", "resource": "api/AGENTS.md"}, "another file than the instruction"),
    ],
)
def test_a_layout_that_would_test_the_wrong_file_is_refused(instruction, message):
    with pytest.raises(InputError, match=message):
        design(
            {"go.py": "a", "skills/notes/go.py": "b", "api/AGENTS.md": "go.py"}, instruction=instruction, workspace="."
        )


def test_a_file_of_the_cases_is_left_out():
    evals = '["Change the database schema: add a column.", "Write a haiku."]'
    files = {"skills/notes/go.py": "#!/usr/bin/env -S uv run --script\n", "skills/notes/evals/evals.json": evals}
    rows, warnings = design(files, instruction={"skill": "skills/notes", "resource": "go.py"})
    assert paths(rows) == {"skills/notes/SKILL.md", "skills/notes/go.py"}
    assert "holds the cases" in warnings[0]


def test_a_skill_that_is_installed_on_top_takes_the_place_of_its_namesake_alone():
    stale = SKILL.replace("short", "stale")
    files = {f"project/{folder}/SKILL.md": stale for folder in (".claude/skills/notes-old", "web/.claude/skills/notes")}
    rows, warnings = design(files, workspace="project")
    assert paths(rows) == {"skills/notes/SKILL.md", "project/web/.claude/skills/notes/SKILL.md"}
    assert "skills/notes in place of .claude/skills/notes-old" in warnings[0]


def test_a_claude_md_that_links_to_the_replaced_agents_md_is_replaced_too():
    write_files({"project/AGENTS.md": "Old: read style.md.", "project/style.md": "Be brief."})
    Path("project/CLAUDE.md").symlink_to("AGENTS.md")
    instruction = {"agents_md": "new.md", "resource": "project/style.md"}
    rows, _ = design({"new.md": "New: read style.md."}, instruction=instruction, workspace="project")
    assert {path for path, content in laid_out(rows).items() if b"New:" in content} == {"AGENTS.md"}
    assert links(rows) == {"CLAUDE.md": "AGENTS.md"}


def test_a_sample_does_not_take_the_place_of_the_projects_skill_of_its_folder():
    files = {"examples/review/SKILL.md": page("review"), ".claude/skills/review/SKILL.md": page("reviewing")}
    rows, _ = design(files, instruction={"library": "."}, cases={"required": [{"prompt": "Go.", "use": ["reviewing"]}]})
    assert [watch.name for watch in rows[0].workspace.watches] == ["reviewing"]
    assert laid_out(rows, "claude-code")[".claude/skills/review/SKILL.md"] == page("reviewing").encode()


def test_the_equal_copies_of_a_skill_are_known():
    write_files({f"repo/{agent}/skills/notes/SKILL.md": SKILL for agent in (".agents", ".claude")})
    (skill,) = check_design(load_config(Path("repo")), print, need_cases=False).own.skills
    assert [folder.resolve() for folder in skill.copies] == [Path("repo/.claude/skills/notes").resolve()]


def test_a_stored_link_cannot_lead_out_of_its_plugin():
    with pytest.raises(ValueError, match="must stay inside"):
        Workspace(format="cib-workspace/2", archive="", watches=(), links={"plugins/kit/a": "project/b"})


def test_folders_that_are_nested_too_deep_are_refused():
    with pytest.raises(InputError, match="at most 100 levels"):
        design({f"project/{'d/' * 101}a": ""}, workspace="project")


def test_an_instruction_file_keeps_its_name_and_a_nested_one_sets_the_working_folder():
    files = {"project/api/CLAUDE.md": "Read style.md.", "project/api/style.md": "Be brief."}
    instruction = {"agents_md": "project/api/CLAUDE.md", "resource": "project/api/style.md"}
    rows, differences = design(files, instruction=instruction, workspace="project")
    assert (set(laid_out(rows)), rows[0].workspace.cwd) == ({"api/CLAUDE.md", "api/style.md"}, "api")
    assert differences == ["the agent starts in api, since api/CLAUDE.md applies from there"]


def test_the_skills_that_a_project_has_for_one_agent_are_installed_for_the_other():
    files = {f"project/.claude/skills/{name}/SKILL.md": SKILL.replace("notes", name) for name in ("a", "b")}
    rows, _ = design(files, workspace="project")
    assert links(rows) == {f".agents/skills/{name}": f".claude/skills/{name}" for name in ("a", "b")}


def test_include_and_exclude_choose_within_the_workspace_and_the_rest_is_told():
    files = {f"project/{name}": "text" for name in ("src/a.py", "src/big/b.bin", "docs/c.md", "README.md")}
    rows, differences = design(files, workspace="project", include=["src/", "/*.md"], exclude=["big/"])
    assert paths(rows) == {"skills/notes/SKILL.md", "project/src/a.py", "project/README.md"}
    assert differences[0].endswith("do not choose: project/docs/c.md, project/src/big/")


@pytest.mark.parametrize(
    ("entry", "offered"),
    [("- notes (changes): Writes.", False), ("- kit:notes (kit:changes)", True), ("- notes-2 (changes-2): Hi.", False)],
)
def test_a_librarys_skill_named_unlike_its_folder_is_found_in_claude_codes_list(entry, offered):
    files = {"kit/.claude-plugin/plugin.json": '{"name": "kit"}', "kit/skills/notes/SKILL.md": page("changes")}
    rows, _ = design(files, instruction={"library": "kit"})
    assert bool(offer_of(rows[0].workspace.watches[0], (f"Skills:\n{entry}",))) is offered


def test_a_call_of_a_bundled_skill_is_not_one_of_a_plugins_skill_of_that_name():
    files = {
        "kit/.claude-plugin/plugin.json": '{"name": "kit"}',
        "kit/skills/code-review/SKILL.md": page("code-review"),
    }
    rows, _ = design(files, instruction={"library": "kit"}, cases={"required": ["Review it."]})
    assert rows[0].workspace.watches[0].invoked_as == ("kit:code-review",)


def test_a_plugin_is_a_plugin_on_claude_code_and_its_skills_are_linked_on_codex():
    files = {"kit/.claude-plugin/plugin.json": '{"name": "kit"}', "kit/skills/notes/SKILL.md": SKILL}
    rows, _ = design(files, instruction={"library": "kit"})
    assert links(rows) == {".agents/skills/notes": ".agents/plugins/kit/skills/notes"}
    assert set(laid_out(rows, "claude-code")) == {f".claude/plugins/{path}" for path in files}


def test_a_row_does_not_grow_with_the_library_and_its_workspace_is_the_same_on_any_day():
    def frozen():
        trials, _ = design(
            {}, instruction={"library": "skills"}, cases={"required": [{"prompt": "Go.", "use": ["notes"]}]}
        )
        return json_line(trials[0].row)

    first = frozen()
    os.utime("skills/notes/SKILL.md", (0, 0))
    assert frozen() == first
    write_files({f"skills/s{n}/SKILL.md": SKILL.replace("notes", f"s{n}") for n in range(30)})
    assert len(frozen()) == len(first)
