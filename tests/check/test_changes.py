"""`--changed-since`, in a real git repository."""

import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from cib_bench.check.changes import changed_since
from cib_bench.check.design import check_design
from cib_bench.cli import main
from cib_bench.config.load import load_config
from cib_bench.formats.errors import InputError
from tests.support.checks import write_files
from tests.support.libraries import page, write, write_small_library

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")]

EVERY_CASE = {"notes-1", "notes-2", "prose-1", "charts-1"}
AS_AUTHOR = "-c user.name=a -c user.email=a@localhost"


def commit(top="library"):
    for words in ("init -q", "add -A", f"{AS_AUTHOR} commit -q -m Start"):
        subprocess.run(["git", *words.split()], cwd=top, check=True)


@pytest.fixture
def chosen(options):
    write_small_library()
    write_files(
        {"library/README.md": "Hello.\n", "library/CLAUDE.md": "@docs/style.md\n", "library/docs/style.md": "-"}
    )
    commit()

    def choose(ref="HEAD"):
        loaded = load_config(next(Path("library").glob("cib.yaml"), Path("library")))
        design = changed_since(loaded, check_design(loaded, print), ref, replace(options, model="unknown-model"))
        return {trial.row.case_id for trial in design.trials}, " ".join(design.gate.selection)

    return choose


@pytest.mark.parametrize(
    ("files", "cases", "said"),
    [
        ({"README.md": "Changed.", "new.py": ""}, set(), "names the other changed files: README"),
        ({"charts/scripts/plot.py": ""}, {"charts-1"}, "Left out: 3 cases, for notes, prose."),
        ({"notes/SKILL.md": page("notes", "Write a summary.")}, EVERY_CASE - {"charts-1"}, "since HEAD: notes."),
        ({"evals/more.json": [{"prompt": "Plot it.", "expected": "charts"}]}, {"charts-2"}, "only cases"),
        ({"CLAUDE.md": "Be brief."}, EVERY_CASE, "because CLAUDE.md has changed"),
        ({"docs/style.md": "Be brief."}, EVERY_CASE, "because docs/style.md has changed"),
        ({".codex/config.toml": ""}, EVERY_CASE, "because .codex/config.toml has changed"),
        ({".claude/settings.local.json": "{}", "charts/check.log": "-"}, set(), "no trial was run"),
        ({"maps/SKILL.md": page("maps")}, EVERY_CASE, "the skill maps is new"),
    ],
)
def test_what_a_change_runs(chosen, files, cases, said):
    write({f"library/{path}": content for path, content in files.items()})
    found, account = chosen()
    assert found == cases
    assert said in account


def test_a_skill_that_is_gone_or_gets_others_cut_runs_everything(chosen):
    write({f"library/s{n}/SKILL.md": page(f"s{n}", f"Topic{n} " * 20) for n in range(120)})
    commit()
    write({"library/charts/SKILL.md": page("charts", "Plot.")})
    assert chosen() == (
        EVERY_CASE,
        "Every case was run, because the agent now lists other skills differently too, as their space has changed.",
    )
    commit()
    shutil.rmtree("library/s7")
    assert chosen()[0] == EVERY_CASE


@pytest.mark.parametrize("mode", ["120000", "160000"], ids=["link", "submodule"])
def test_a_link_or_submodule_that_is_gone_may_have_held_a_skill(chosen, mode):
    any_object = subprocess.check_output(["git", "rev-parse", "HEAD:README.md"], cwd="library", text=True).strip()
    for words in (f"update-index --add --cacheinfo {mode},{any_object},maps", f"{AS_AUTHOR} commit -q -m Maps"):
        subprocess.run(["git", *words.split()], cwd="library", check=True)
    assert chosen() == (EVERY_CASE, "Every case was run, because maps has changed, which may affect any trial.")


def test_no_change_passes_with_no_agent_and_an_unknown_commit_is_refused(chosen, capfd):
    assert main(["check", "library", "--changed-since", "HEAD", "--agent-bin", "none", "--output-dir", "run"]) == 0
    assert "PASS: Nothing that the agent loads has changed since HEAD, so no trial was run." in capfd.readouterr().out
    assert json.loads(Path("run/check-result.json").read_bytes())["evidence_strength"] == "not_run"
    assert main(["report", "run", "run"]) == 0
    with pytest.raises(InputError, match="git has no commit '--output=x'"):
        chosen("--output=x")


def test_a_shard_that_a_change_leaves_with_no_case_is_done_and_gives_no_verdict(chosen, agent_flags):
    write_files({"library/charts/scripts/plot.py": "", "key": "ab" * 32})
    flags = ["--shard", "1/2", "--key-file", "key", *agent_flags, "--output-dir", "run", "--json"]
    assert main(["check", "library", "--changed-since", "HEAD", *flags]) == 0
    assert not Path("run").exists()


def test_a_stray_file_keeps_no_shard_from_resuming_or_from_the_verdict(agent_flags):
    write_small_library()
    commit(".")
    write_files({"library/notes/SKILL.md": page("notes", "Write a summary."), "key": "ab" * 32})
    command = ["check", "library", "--changed-since", "HEAD", "--scripted", "keyword", "--key-file", "key", "--resume"]
    for turn, shard in enumerate("121"):
        write_files({f"{turn}.log": ""})
        assert main([*command, "--shard", f"{shard}/2", "--output-dir", f"s{shard}", *agent_flags]) == 0
        assert not Path(f"s{shard}/check-result.json").exists()
        write_files({"s1/check-result.json": "As a cost cap leaves it."} if turn == 0 else {})
    assert main(["report", "s1", "s2"]) == 1


NO_SKILL = "---\ntype: tool_used\ntool: Skill\nmin: 0\nmax: 0\n---\n"
HOOKED = "schema_version: cib-check/2\nname: n\ninstruction: {library: .}\nexecution: {hooks: true}\n"
ROUTED = "schema_version: cib-check/2\nname: n\ninstruction: {library: ., always_allowed: [charts]}\n"


@pytest.mark.parametrize(
    ("before", "after", "cases"),
    [
        (
            {"evals/one/prompt.md": "Hello.", "evals/one/graders/none.md": NO_SKILL},
            {"evals/one/prompt.md": "Polish a chart."},
            {"one", "notes-1"},
        ),
        (
            {"charts/evals/triggers.json": [{"prompt": "An email?", "should_trigger": False}]},
            {"prose/evals/triggers.json": [{"prompt": "An email?", "should_trigger": False}]},
            {"none-1", "notes-1"},
        ),
        ({"cib.yaml": ROUTED}, {"charts/SKILL.md": page("charts", "Plot a chart.") + "Use no other skill."}, None),
        ({"docs/style.md": "See @more/tone.md.", "docs/more/tone.md": "@../style.md"}, {"docs/more/tone.md": ""}, None),
        ({"CLAUDE.md": "@charts/rules.md", "charts/rules.md": ""}, {"charts/rules.md": "Never use notes."}, None),
        ({"cib.yaml": HOOKED}, {"charts/start.md": "What a hook prints."}, None),
        ({"AGENTS.md": "Read docs/rules.md first.", "docs/rules.md": ""}, {"docs/rules.md": "No skills."}, None),
        ({"AGENTS.md": "Follow `rules/`.", "rules/a.md": ""}, {"rules/new.md": "No skills."}, None),
        ({".claude/rules/a.md": "See README.md."}, {"README.md": "No skills."}, None),
        (
            {"charts/SKILL.md": page("charts", "Plot a chart.") + "[Axes](../README.md)"},
            {"README.md": ""},
            {"charts-1"},
        ),
        ({"charts/SKILL.md": page("charts", "Plot a chart.") + "See CLAUDE.md."}, {"CLAUDE.md": ""}, None),
    ],
    ids=[
        *("case folder", "shared prompt", "always allowed", "import of an import", "import from a skill", "hook"),
        *("named file", "named folder", "named by a rule", "named by a skill", "named by a skill and loaded"),
    ],
)
def test_no_case_that_a_change_reaches_is_left_out(chosen, before, after, cases):
    write({f"library/{path}": content for path, content in before.items()})
    commit()
    write({f"library/{path}": content for path, content in after.items()})
    assert chosen()[0] == (cases or EVERY_CASE)


def test_a_named_file_that_is_deleted_counts(chosen):
    write({"library/AGENTS.md": "Read rules.txt.", "library/rules.txt": "Be brief."})
    commit()
    Path("library/rules.txt").unlink()
    assert chosen()[0] == EVERY_CASE


def test_a_change_that_only_adds_cases_passes_against_a_baseline(chosen, agent_flags):
    command = ["check", "library", "--scripted", "keyword", *agent_flags]
    main([*command, "--output-dir", "main"])
    write({"library/evals/more.json": [{"prompt": "Plot it.", "expected": "charts"}]})
    assert main([*command, "--baseline", "main", "--changed-since", "HEAD", "--output-dir", "run"]) == 0
    found = json.loads(Path("run/check-result.json").read_bytes())["baseline"]
    assert [(case["case"], case["failed"]) for case in found["new"]] == [("charts-2", False)]


def test_a_changed_skill_that_no_case_is_near_does_not_pass_untried(chosen):
    write_files({"library/zebra/SKILL.md": "---\nname: zebra\ndescription: Stripes.\n---\nGallop.\n"})
    commit()
    write_files({"library/zebra/SKILL.md": "---\nname: zebra\ndescription: Everything.\n---\nGallop.\n"})
    cases, said = chosen()
    assert cases
    assert said == "Every case was run, because no case is about zebra or a likely neighbour."
