"""A stopped check, draft or improvement goes on from its frozen copy, whatever has become of the user's files."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from cib_bench.authoring import drafted_check
from cib_bench.authoring.frozen_library import redescribed
from cib_bench.check.design import check_design
from cib_bench.check.run import _stored_cap, run_check
from cib_bench.check.scope import WHOLE
from cib_bench.cli import main
from cib_bench.config.load import load_config
from cib_bench.models.conversation import Answer
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.models.scripted.server import serve
from cib_bench.runner.naming import new_folder
from cib_bench.runner.options import Progress
from cib_bench.skills.rewriting import with_description
from tests.support.checks import write_config
from tests.support.libraries import page, write, write_small_library

pytestmark = pytest.mark.slow

NOTES = Path("library/notes/SKILL.md")
ONE_TRIAL = ["--jobs", "1", "--max-cost-usd", "0.000001"]


@pytest.fixture
def model(agent_flags):
    """The flags of a priced model that routes by keywords, and the prompts that it has been sent."""
    asked = []

    def policy(conversation):
        asked.append(conversation.prompt)
        if "rewrite the description" in conversation.prompt:
            return Answer(json.dumps({"description": "Write release notes, or give a summary of the new version."}))
        return POLICIES["keyword"](conversation)

    write_small_library()
    with serve(policy) as url:
        yield ["--base-url", url, "--price", "1,1", *agent_flags], asked


def result():
    (path,) = Path("results/checks").glob("*/check-result.json")
    return json.loads(path.read_bytes())


@pytest.mark.parametrize("config", [None, "name: [", "as before"])
def test_a_check_goes_on_with_its_own_files_cases_and_model_and_names_what_changed(config, model):
    flags, asked = model
    write_config(Path("cib.yaml"), instruction={"library": "library"}, cases={})
    assert main(["check", "--model", "local", "--reasoning-effort", "high", *ONE_TRIAL, *flags]) == 2
    paid = set(asked)
    asked.clear()
    NOTES.write_text(page("notes", "Nothing of use."))
    write({"library/evals/cases.json": [{"prompt": "Other.", "expected": "notes"}], "library/notes/new.md": "New."})
    if config != "as before":
        Path("cib.yaml").write_text(config) if config else Path("cib.yaml").unlink()
    assert main(["check", "--resume", *flags]) == 1
    found = result()
    assert (found["required_use"]["count"], found["required_use"]["n"], paid & set(asked)) == (3, 4, set())
    changed = {"library/evals/cases.json", str(NOTES), "library/notes/new.md" if config == "as before" else "cib.yaml"}
    assert set(found["headline"].rpartition(": ")[2].removesuffix(".").split(", ")) == changed
    assert (main(["report", str(*Path("results/checks").iterdir())]), result()["headline"]) == (1, found["headline"])


def test_a_run_that_began_with_no_effort_goes_on_with_none_once_the_user_has_set_one(model):
    flags, _ = model
    assert main(["check", "library", "--model", "local", "--output-dir", "run", *ONE_TRIAL, *flags]) == 2
    write({Path.home() / ".codex/config.toml": 'model = "gpt-6-sol"\nmodel_reasoning_effort = "high"\n'})
    assert main(["check", "library", "--resume", "--output-dir", "run", *flags]) == 1
    agent = json.loads(Path("run/run.json").read_bytes())["agent"]
    assert (agent["model"], agent["reasoning_effort"]) == ("local", None)


def test_a_check_that_passed_does_not_answer_for_a_new_case_file_that_is_broken(model):
    flags, _ = model
    write({"library/evals/cases.json": [{"prompt": "Write release notes.", "expected": "notes"}]})
    command = ["check", "library", "--resume", *flags]
    assert main(command) == 0
    write({"library/evals/more.yaml": "- {prompt: Bake., should_trigger: [\n"})
    assert main(command) == 2


def test_a_recovery_keeps_the_cap_of_a_stored_config_that_is_now_refused():
    config = Path("config.yaml")
    config.write_text("name: a\u2028b\nexecution:\n  # max_cost_usd: 9\n  max_cost_usd: 2.5\n", encoding="utf-8")
    assert _stored_cap(config) == 2.5


def test_a_run_of_another_model_does_not_answer_for_the_one_that_the_config_names(model, capfd):
    flags, _ = model
    write_config(Path("cib.yaml"), instruction={"library": "library"}, cases={}, execution={"model": "ours"})
    assert main(["check", "--model", "other", *ONE_TRIAL, *flags]) == 2
    assert main(["check", "--resume", *flags]) == 2
    assert "was 'other', and is now 'ours'" in capfd.readouterr().err


def test_a_cap_that_is_raised_in_the_config_counts_and_is_no_change(model):
    flags, _ = model
    for cap, code in ((0.000001, 2), (100, 1)):
        execution = {"max_cost_usd": cap, "jobs": 1}
        write_config(Path("cib.yaml"), instruction={"library": "library"}, cases={}, execution=execution)
        assert main(["check", "--resume", *flags]) == code
    assert "cib.yaml" not in result()["headline"]


def test_a_finished_check_does_not_answer_for_other_files(model):
    flags, asked = model
    command = ["check", "library", "--resume", *flags]
    assert main(command) == 1
    (first,), calls = Path("results/checks").iterdir(), len(asked)
    assert (main(command), len(asked)) == (1, calls)
    before = (first / "check-result.json").read_bytes()
    write({"library/prose/SKILL.md": page("prose", "Polish an email."), str(NOTES): page("notes", "Notes, summary.")})
    assert (main([*command, "--output-dir", str(first)]), len(asked)) == (2, calls)
    assert (main(command), len(list(Path("results/checks").iterdir()))) == (0, 2)
    assert (first / "check-result.json").read_bytes() == before


def test_repeats_go_on_when_the_baseline_and_the_changes_are_gone(model):
    flags, _ = model
    git = ["git", "-C", "library", "-c", "user.name=n", "-c", "user.email=n@example.com"]
    for words in ("init -q", "add .", "commit -qm First"):
        subprocess.run([*git, *words.split()], check=True)
    assert main(["check", "library", "--output-dir", "base", *flags]) == 1
    write({"library/charts/SKILL.md": page("charts", "Nothing of use.")})
    command = ["check", "library", "--baseline", "base", "--changed-since", "HEAD", *flags]
    assert main([*command, *ONE_TRIAL]) == 2
    subprocess.run([*git, "checkout", "-q", "."], check=True)
    shutil.rmtree("base")
    assert main([*command, "--resume"]) == 1
    assert [flip["case"] for flip in result()["baseline"]["flips"] if flip["regressed"]] == ["charts-1"]


def test_shards_that_each_keep_a_log_in_the_project_give_one_verdict(model, monkeypatch):
    flags, _ = model
    monkeypatch.chdir("library")
    Path("key").write_text("k" * 32)
    for number, log in enumerate(("first.txt", "second.txt"), 1):
        command = ["check", ".", "--shard", f"{number}/2", "--key-file", "key", "--output-dir", f"../{number}", *flags]
        with open(log, "w") as output:
            subprocess.run([sys.executable, "-m", "cib_bench", *command], stdout=output, check=True)
    assert main(["report", "../1", "../2"]) == 1
    assert not any(b"k" * 32 in path.read_bytes() for path in Path("../1/workspaces").iterdir())


def test_an_improvement_goes_on_and_writing_it_loses_no_edit_and_writes_no_mask(model, capfd):
    flags, asked = model
    secret = "ghp_" + "Ab3" * 12
    NOTES.write_text(f"{NOTES.read_text()}Use {secret}.\n")
    cases = [{"prompt": f"Give a summary of the new version {number}.", "expected": "notes"} for number in range(3)]
    write({"library/evals/cases.json": cases})
    command = ["improve", "library", "--json", "--write", *flags]
    assert main([*command, *ONE_TRIAL]) == 2
    Path("library/evals/cases.json").unlink()
    edited = f"{NOTES.read_text()}One more step.\n"
    NOTES.write_text(rewritten := edited.replace("Write release notes.", "My own words."))
    assert (main([*command, "--resume"]), NOTES.read_text()) == (2, rewritten)
    NOTES.write_text(edited)
    capfd.readouterr()
    assert main([*command, "--resume"]) == 0
    found = json.loads(capfd.readouterr().out)
    assert (found["changed"], found["written"]) == (["evals/cases.json", "notes/SKILL.md"], True)
    assert NOTES.read_text() == edited.replace("Write release notes.", found["proposal"]["new"])
    assert not any(secret in prompt for prompt in asked)
    assert not any(secret.encode() in path.read_bytes() for path in Path("results").rglob("*") if path.is_file())


def test_a_draft_goes_on_when_a_skill_is_gone_and_once_finished_does_not_answer_for_a_new_skill(model, monkeypatch):
    flags, _ = model
    Path("library/evals/cases.json").unlink()
    assert main(["draft", "library", *ONE_TRIAL, *flags]) == 2
    shutil.rmtree("library/prose")
    assert main(["draft", "library", "--resume", *flags]) == 0
    assert "skill: prose" in Path("library/evals/drafted-triggers.yaml").read_text()

    write({"library/fresh/SKILL.md": page("fresh")})
    monkeypatch.setattr(drafted_check, "find_begun", lambda *_, **__: SimpleNamespace(run=None))
    monkeypatch.setattr(drafted_check, "is_finished", lambda _: True)
    monkeypatch.setattr("cib_bench.authoring.draft.not_left_to_the_model", lambda *_: {})
    monkeypatch.setattr("cib_bench.authoring.draft.requests_design", lambda asked: sys.exit(" ".join(asked)))
    with pytest.raises(SystemExit, match=r"^fresh$"):
        drafted_check.draft_first(Path("library"), {"resume": True}, WHOLE, Progress())


@pytest.mark.parametrize("instruction", [{"library": "."}, {"skill": "skills/notes", "resource": "guide.md"}])
def test_a_frozen_copy_with_a_new_description_is_what_the_edited_files_would_give(instruction):
    file = Path("skills/notes/SKILL.md")
    write({str(file): page("notes"), "skills/notes/guide.md": "Guide.", "skills/other/SKILL.md": page("other")})
    write({".claude-plugin/plugin.json": {"name": "kit"}})
    cases = {"required": [{"prompt": "Go.", "use": ["notes"] * ("library" in instruction)}], "unnecessary": ["Stay."]}
    loaded = load_config(write_config(Path("cib.yaml"), instruction=instruction, workspace=".", cases=cases))
    design = check_design(loaded, print)
    frozen = redescribed(design, design.own.skills[0], "Another: text.")
    file.write_bytes(with_description(file.read_bytes(), "Another: text.", ""))
    assert frozen.file.content == check_design(loaded, print).file.content != design.file.content


def test_commands_that_start_together_each_get_a_folder():
    with ExitStack() as held, ThreadPoolExecutor(8) as pool:
        folders = list(pool.map(lambda _: held.enter_context(new_folder(Path("results"), "same")), range(32)))
        assert len(set(folders)) == 32
    assert not any(Path("results").iterdir())


def test_checks_that_start_in_one_second_both_give_a_verdict(model, monkeypatch):
    flags, _ = model
    monkeypatch.setattr("cib_bench.runner.naming.stamped", lambda name: f"{name}-1")
    with ThreadPoolExecutor(2) as pool:
        options = {"scripted": "keyword", "no_sandbox": "--no-sandbox" in flags}
        done = list(pool.map(lambda _: run_check(Path("library"), options, Progress()), range(2)))
    assert sorted((each.folder.name, each.exit_code) for each in done) == [("library-1", 1), ("library-1-2", 1)]
