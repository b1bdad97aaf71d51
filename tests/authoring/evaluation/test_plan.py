"""What the other arm holds under `--against`. No agent is started."""

import json
import subprocess
from pathlib import Path

import pytest

import cib_bench
from cib_bench.authoring.evaluation import plan
from cib_bench.check.design import check_options
from cib_bench.check.scope import WHOLE
from cib_bench.cli import main
from cib_bench.config.load import load_config
from cib_bench.trials.trial import archived, read_trials
from tests.support.libraries import write

CASES = {"evals": [{"prompt": "Write a report.", "assertions": ["It is short."]}]}
STEPS = "".join(f"Step {number} of a report.\n" for number in range(10))


def skill(name, body=STEPS):
    return f"---\nname: {name}\ndescription: Write reports.\n---\n{body}"


def commit():
    for words in ("init -q", "add -A", "-c user.name=a -c user.email=a@localhost commit -qm Start"):
        subprocess.run(["git", "-C", "repo", *words.split()], check=True)


@pytest.fixture
def against_head(monkeypatch):
    """It returns the one case, and the other arm's trial with its files, or None if the skill is unchanged."""
    monkeypatch.setattr(plan, "as_listed", lambda design, _: design)

    def run():
        loaded = plan.for_evaluation(load_config(Path("repo")))
        design = plan.plan_evaluation(loaded, WHOLE, "HEAD", check_options(loaded, {"scripted": "never"}), print)
        if not design.plan.cases:
            return None
        (case,) = design.plan.cases
        other = next(each for each in read_trials(design.file, archives=True)[0] if "without" in each.case_id)
        files = {place: content.decode() for place, content, _ in archived(other.archive)}
        return case, other, {place.rpartition("skills/")[2]: text for place, text in files.items()}

    return run


def test_a_change_to_no_skill_passes_unrun_even_beside_cases_that_cannot_be_run(against_head, capsys):
    write({"repo/skills/reports/SKILL.md": skill("reports"), "repo/skills/reports/evals/evals.json": CASES})
    unrun = {"evals": [{"prompt": "Plot.", "assertions": ["It is round."], "files": ["gone.csv"]}]}
    write({"repo/skills/charts/SKILL.md": skill("charts"), "repo/skills/charts/evals/evals.json": unrun})
    commit()
    command = ["eval", "repo", "--against", "HEAD", "--scripted", "never", "--output-dir", "run", "--json"]
    assert main(command) == 0
    assert json.loads(capsys.readouterr().out) == json.loads(Path("run/eval-result.json").read_bytes())
    outcome = cib_bench.evaluate("repo", against="HEAD", scripted="never", output_dir="run")
    assert (bool(outcome), outcome.skills, "nothing was run" in outcome.result.headline) == (True, [], True)
    write({"repo/skills/charts/SKILL.md": skill("charts", "New.")})
    assert main(command) == 2


@pytest.mark.parametrize("home", ["skills", ".agents/skills"])
def test_the_old_version_has_what_its_links_led_to_but_for_the_cases(against_head, home):
    folder = Path("repo", home, "reports")
    write({f"{folder}/SKILL.md": skill("reports"), f"{folder}/evals/evals.json": CASES})
    write({f"{folder}/a.md": "Own.", "repo/shared/style.md": "Old style."})
    (folder / "b.md").symlink_to("a.md")
    (folder / "key.json").symlink_to("evals/evals.json")
    (folder / "shared").symlink_to("../" * (len(folder.parts) - 1) + "shared")
    Path("repo/shared/loop").symlink_to(".")
    commit()
    assert against_head() is None

    write({"repo/shared/style.md": "New style."})
    _, other, files = against_head()
    own = {name.removeprefix("reports/"): text for name, text in files.items() if name.startswith("reports/")}
    assert own == {"SKILL.md": skill("reports"), "a.md": "Own.", "b.md": "Own.", "shared/style.md": "Old style."}
    assert not any("reports/" in link for link in other.workspace.links or ())


@pytest.mark.parametrize(
    ("old", "is_new"),
    [(skill("summaries"), False), (skill("reports", "Other steps."), False), (skill("charts", "Plot."), True)],
    ids=["renamed", "moved and rewritten", "another skill"],
)
def test_a_skill_is_found_under_its_old_name(against_head, old, is_new):
    write({"repo/skills/old/SKILL.md": old, "repo/skills/old/evals/evals.json": CASES})
    write({"repo/skills/twin/SKILL.md": skill("twin", STEPS + "More.")})
    commit()
    Path("repo/skills/old").rename("repo/skills/reports")
    write({"repo/skills/reports/SKILL.md": skill("reports")})
    case, other, files = against_head()
    assert (case.is_new, bool(other.workspace.left_out)) == (is_new, is_new)
    assert is_new or files["reports/SKILL.md"] == old
    assert not any("evals" in name for name in files)


def test_a_skill_within_it_is_the_same_in_both_arms(against_head):
    write({"repo/.claude-plugin/plugin.json": {"name": "office", "skills": ["./", "./skills/charts"]}})
    write({"repo/SKILL.md": skill("reports"), "repo/evals/evals.json": CASES | {"skill_name": "reports"}})
    write({"repo/skills/charts/SKILL.md": skill("charts", "Old.")})
    commit()
    write({"repo/skills/charts/SKILL.md": skill("charts", "New.")})
    assert against_head() is None
    write({"repo/SKILL.md": skill("reports", "New.")})
    assert against_head()[2]["charts/SKILL.md"] == skill("charts", "New.")
