"""A check judges the set-up that the user has. The agent decides what it lists, and under which name."""

import json
import os
import subprocess
from pathlib import Path

import pytest

import cib_bench
from cib_bench.check.design import check_design
from cib_bench.cli import main
from cib_bench.config.load import load_config
from cib_bench.models.conversation import Answer, Shell, Verbatim, script
from cib_bench.models.messages import tool_use
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.models.scripted.server import serve
from cib_bench.runner import desk
from cib_bench.sandbox.overlay import overlay_works
from tests.support.checks import write_config
from tests.support.libraries import write
from tests.support.trials import play

pytestmark = pytest.mark.slow

PROMPT = "Repair the slides."
SHIPS = ("backend", "website")
READ = Verbatim((tool_use("Read", file_path="a.deck"),))


def page(name, more="", description="Repair slides."):
    return f"---\nname: {name}\ndescription: {description}\n{more}---\nThe steps that only {name} has, in full.\n"


def cases(**prompts):
    return {"evals/cases.json": [{"prompt": prompt, "expected": name} for name, prompt in prompts.items()]}


@pytest.fixture
def home(subject):
    """The agent's own folder."""
    if subject.model == "gpt-5.6-sol":
        pytest.skip("what is tested does not depend on the tool that the model has")
    return ".claude" if subject.backend == "claude-code" else ".agents"


@pytest.fixture
def check(home, agent_flags):
    """Returns the exit code, the reason of each case's trial, and the model's first request for each prompt."""

    def run(files, *flags, policy=POLICIES["keyword"], path="repo"):
        write({f"repo/{name}": content for name, content in files.items()})
        asked = {}
        with serve(lambda seen: asked.setdefault(seen.prompt, seen) and policy(seen)) as url:
            code = main(["check", path, "--base-url", url, "--output-dir", "run", *flags, *agent_flags])
        rows = map(json.loads, Path("run/outcomes.jsonl").read_bytes().splitlines())
        return code, {row["case_id"]: row["reason"] for row in rows}, asked

    return run


def listed(request):
    return {skill.name for skill in request.skills if "Repair" in skill.description or "Plot" in skill.description}


def test_each_agent_is_judged_on_its_own_copy_and_an_unlisted_skill_fails_alone_unpaid(check, home, agent_flags, capfd):
    other = ".agents" if home == ".claude" else ".claude"
    files = {
        f"{other}/skills/deck/SKILL.md": page("deck"),
        f"{home}/skills/deck/SKILL.md": "---\nname: deck\ndisable-model-invocation: true\n---\nNo description.\n",
        f"{other}/skills/tidy/SKILL.md": page("tidy"),
        f"{home}/skills/plot/SKILL.md": page("plot", description="Plot a chart."),
    }
    code, reasons, asked = check(files | cases(deck=PROMPT, tidy="Tidy up.", plot="Plot a chart."))
    assert (code, reasons) == (1, {"deck-1": "not_listed", "tidy-1": "not_listed", "plot-1": None})
    assert (list(asked), listed(asked["Plot a chart."])) == (["Plot a chart."], {"plot"})
    assert f"it is at {other}/skills/tidy/SKILL.md" in Path("run/protected/failures.html").read_text("utf-8")
    capfd.readouterr()
    assert main(["doctor", "--config", "repo", "--scripted", "never", "--json", *agent_flags]) == 0
    assert "does not list the skill tidy" in capfd.readouterr().out


def test_published_and_installed_skills_have_a_desk_each(check, capfd):
    files = {
        "AGENTS.md": "Sign each commit.",
        "skills/deck/SKILL.md": page("deck"),
        "examples/demo/toy/SKILL.md": page("toy", description="Repair the widget."),
        ".cursor/skills/plot/SKILL.md": page("plot", description="Plot a chart."),
        **{f"{app}/.cursor/skills/ship/SKILL.md": page("ship", description=f"Deploy {app}.") + app for app in SHIPS},
        **{f"{app}/evals/cases.json": [{"prompt": f"Deploy {app}.", "expected": "ship"}] for app in SHIPS},
    }
    code, _, asked = check(files | cases(deck=PROMPT, plot="Plot a chart.", toy="The widget."))
    assert listed(asked.pop("The widget.")) == {"deck", "toy"}
    for prompt in (f"Deploy {app}." for app in SHIPS):
        assert [skill.description for skill in asked.pop(prompt).skills if skill.name == "ship"] == [prompt]
    seen = {prompt: (listed(request), "Sign each" in request.instructions) for prompt, request in asked.items()}
    assert (code, seen) == (0, {PROMPT: ({"deck"}, False), "Plot a chart.": ({"plot"}, True)})
    assert "so trials install those of .cursor/skills" in " ".join(capfd.readouterr().err.split())


def test_a_plugins_skills_are_called_by_the_agents_names_and_namesakes_stay_apart(check, home):
    files = {
        "plugins/office/.codex-plugin/plugin.json": {"name": "office"},
        "plugins/office/skills/slides/SKILL.md": page("slides"),
        "plugins/office/skills/deck-fix/SKILL.md": page("deck-fix"),
        "plugins/web/.claude-plugin/plugin.json": {"name": "web"},
        "plugins/web/skills/slides/SKILL.md": page("slides").replace("The steps", "Other ways"),
    }
    prompts = ("/deck-fix now", "/web:slides now") if home == ".claude" else ("$office:deck-fix", "$web:slides")
    files |= cases(**dict(zip(("office:deck-fix", "web:slides"), prompts, strict=True)))
    code, reasons, asked = check(files, policy=script(Answer("Done.")))
    assert (code, set(reasons.values())) == (0, {None})
    assert listed(asked.popitem()[1]) == {"office:slides", "office:deck-fix", "web:slides"}


def test_a_manual_skill_works_by_its_name_alone(check, home):
    files = {
        f"{home}/skills/deck/SKILL.md": page("deck", "disable-model-invocation: true\n"),
        f"{home}/skills/deck/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n",
        f"{home}/skills/deck/evals/triggers.csv": "prompt,should_trigger\n"
        f"{'/' if home == '.claude' else '$'}deck now,true\n{PROMPT},true\nSing.,false\n",
    }
    code, reasons, _ = check(files, policy=script(Answer("Done.")))
    assert (code, reasons) == (1, {"deck-1": None, "deck-2": "not_listed", "not-deck-1": None})


def test_no_case_is_drafted_for_a_manual_skill(home, agent_flags):
    write({"repo/deck/SKILL.md": page("deck", "disable-model-invocation: true\n")})
    write({"repo/deck/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n"})
    assert main(["draft", "repo", "--scripted", "keyword", *agent_flags]) == 0
    assert not Path("repo/evals").exists()


@pytest.mark.parametrize(("glob", "code"), [("*.deck", 0), ("*.dead", 1)])
def test_a_rule_with_paths_stays_in_place(check, home, glob, code):
    if home != ".claude":
        pytest.skip("only Claude Code has such rules")
    files = {".claude/rules/deck.md": f'---\npaths: ["{glob}"]\n---\nRead style.md first.\n', "a.deck": "One slide."}
    write({"repo/style.md": "Keep every slide short and plain.\n"})
    instruction = {"agents_md": ".claude/rules/deck.md", "resource": "style.md"}
    both = {"required": [PROMPT], "unnecessary": ["Sing."]}
    write_config(Path("repo/cib.yaml"), instruction=instruction, workspace=".", cases=both)

    def policy(seen):
        if "style.md" in repr(seen) and "Keep every" not in repr(seen):
            return Shell("cat style.md")
        return READ if seen.prompt == PROMPT and not seen.results else Answer("Done.")

    assert check(files, policy=policy, path="repo/cib.yaml")[0] == code


def test_a_skill_with_paths_is_listed_after_a_matching_read(check, home):
    if home != ".claude":
        pytest.skip("only Claude Code has such skills")
    files = {".claude/skills/deck/SKILL.md": page("deck", 'paths: "*.deck"\n'), "a.deck": "One slide."}
    policy = script(READ, Shell("", skill="deck"), Answer("Done."))
    assert check(files | cases(deck=PROMPT), policy=policy)[:2] == (0, {"deck-1": None})


def test_the_projects_settings_apply_in_every_form_of_config(check, home):
    if home != ".agents":
        pytest.skip("only Codex cuts a long instruction file")
    files = {
        "AGENTS.md": "Be brief.\n" * 3800 + "Read style.md.\n",
        ".codex/config.toml": "project_doc_max_bytes = 50000",
    }
    write({"repo/style.md": "Keep every slide short and plain.\n"})
    both = {"required": [PROMPT], "unnecessary": ["Sing."]}
    write_config(Path("repo/cib.yaml"), instruction={"agents_md": "AGENTS.md", "resource": "style.md"}, cases=both)
    obeying = script(Shell("cat style.md"), Answer("Done."))
    assert (
        check(files, policy=lambda s: obeying(s) if s.prompt == PROMPT else Answer("La."), path="repo/cib.yaml")[0] == 0
    )


def test_a_skill_that_a_rule_always_demands_is_told_with_that_rule(check, home, capfd):
    files = {f"{home}/skills/{name}/SKILL.md": page(name) for name in ("deck", "house-style")}
    files["AGENTS.md"] = "# Rules\nUse the house-style skill on every task.\n"
    reads = (Shell(f"cat {home}/skills/{name}/SKILL.md") for name in ("house-style", "deck"))
    assert check(files | cases(deck=PROMPT), policy=script(*reads, Answer("Done.")))[:2] == (1, {"deck-1": "extra"})
    said = " ".join(capfd.readouterr().out.split())
    assert "Line 2 of AGENTS.md demands house-style on every task, so add it to instruction.always_allowed" in said


@pytest.mark.parametrize("link", ["skills", "skills/deck"])
@pytest.mark.parametrize("large", [False, True], ids=["copy", "overlay"])
def test_links_stay_links_and_no_trial_changes_the_base(agent_setup, home, monkeypatch, link, large):
    if large and not (
        agent_setup.settings.sandboxed and overlay_works(agent_setup.adapter.bubblewrap, agent_setup.scratch)
    ):
        pytest.skip("no overlay works here")
    monkeypatch.setattr(desk, "_MOST_COPIED", 0 if large else 500)
    write({"repo/skills/deck/SKILL.md": page("deck", "allowed-tools: Read\n"), "repo/src/a.txt": f"{link} {large}\n"})
    write({f"repo/{name}": each for name, each in cases(deck=PROMPT).items()})
    Path("repo", home, link).parent.mkdir(parents=True)
    Path("repo", home, link).symlink_to(os.path.relpath(link, f"{home}/{link}/.."))
    changes = f"echo x >> skills/deck/SKILL.md; rm {home}/{link}; mv skills moved"
    write({"repo/change.sh": f"{changes}; ls -d {home}/skills/deck/; cat */deck/*"})
    subprocess.run("git init -q && git add -A", shell=True, cwd="repo", check=True)
    (trial,) = check_design(load_config(Path("repo")), print).trials
    is_linked = f"test $(realpath {home}/skills/deck) = $PWD/skills/deck"
    look = Shell(f"{is_linked} && cat src/a.txt && git status --short src skills; echo x >> src/a.txt; cat src/a.txt")
    change = Shell("sh change.sh")
    for _ in range(2):
        played = play(agent_setup, trial, script(look, change, Answer("Done.")))
        assert played.seen.steps[0].output.split()[-5:] == [link, str(large), link, str(large), "x"]
    assert played.verdict == ("necessary_use", None)
    if home == ".claude" and agent_setup.settings.sandboxed:
        output = played.seen.steps[1].output
        assert ("usual-tools" in output, output.endswith("in full."), "No such file" in output) == (
            True,
            True,
            False,
        ), output


def test_a_library_too_large_to_list_is_checked_among_the_nearest_rivals(check):
    words = " ".join(["It has a long description, as real skills do."] * 16)
    files = {
        f"skills/job-number-{n}/SKILL.md": page(f"job-number-{n}", description=f"Do t{n}. {words}") for n in range(80)
    }
    files |= {f"skills/{name}/SKILL.md": page(name) for name in ("zz-deck", "aa-rival")}
    files["solo/.claude-plugin/plugin.json"] = {"name": "solo"}
    files["solo/skills/alone/SKILL.md"] = page("alone", description="Sing t7, t8 or t9.")
    files |= cases(**{"zz-deck": PROMPT, "job-number-7": "Do t7.", "alone": "Sing."})

    def policy(seen):
        name = "zz-deck" if seen.prompt == PROMPT else "solo:alone"
        skill = next(skill for skill in seen.skills if skill.name == name)
        return Answer("Done.") if seen.results else Shell(f"cat {skill.path}", skill=name)

    code, _, asked = check(files, "--case", "zz-deck-1", "--case", "alone-1", policy=policy)
    assert (code, listed(asked[PROMPT])) == (0, {"zz-deck", "aa-rival"})
    rivals = {skill.name for skill in asked["Sing."].skills if skill.name.startswith("job-")}
    assert rivals == {"job-number-7", "job-number-8", "job-number-9"}
    assert "nearest rivals" in json.loads(Path("run/check-result.json").read_bytes())["selection"][-1]


def test_a_description_with_an_arrow_is_whole(home, subject):
    write({"repo/deck/SKILL.md": page("deck", description="From <draft> -> final & done.")})
    machine = {"agent_bin": subject.agent_bin, "no_sandbox": subject.no_sandbox}
    (agent,) = cib_bench.scan("repo", backends=[subject.backend], **machine).agents
    assert [skill.sent for skill in agent.skills] == ["whole"]
