"""The private page and the public reports of a check, through the real Codex binary."""

import re
import shlex
import shutil
from pathlib import Path
from typing import get_args

import pytest

from cib_bench.authoring.advice import BY_REASON
from cib_bench.authoring.invocation import Invocation
from cib_bench.cli import main
from cib_bench.formats.outcome import Reason
from cib_bench.models.conversation import Answer, HttpError, Shell, script
from cib_bench.models.scripted.server import serve
from cib_bench.runner.options import price
from tests.report.test_render import Page
from tests.support.browser import PHONE, browser_page, cut_off
from tests.support.checks import write_config, write_files
from tests.support.commands import cib
from tests.support.designs import ROOT
from tests.support.libraries import page

pytestmark = pytest.mark.slow

ARABIC = "اكتب \u200f(2.1)\u200f الآن"
LONG = "stolen\n" + "A line of a log.\n" * 50 + "The end."
SKILLS = {"notes": "Writes <b>notes</b>.", "thief": "Does anything.", "wordy": "Says much. " * 120}
CASES = {
    "required": [
        *({"label": name, "prompt": name, "use": ["notes"]} for name in ("right", "extra", "glance", "own")),
        {"label": "stolen", "prompt": LONG, "use": ["notes"]},
        {"label": "missed", "prompt": f"missed {ARABIC}", "use": ["notes"]},
        *({"label": name, "prompt": name, "use": ["wordy"]} for name in ("cut", "outage")),
        {"label": "two", "prompt": "right but for one", "use": ["notes", "thief"]},
    ],
    "unnecessary": [{"label": "wrongly", "prompt": "wrongly"}],
}


def as_the_prompt_says(conversation):
    paths = {skill.name: skill.path for skill in conversation.skills}
    notes, thief, own = (Shell(f"cat {paths[name]}") for name in ("notes", "thief", "skill-creator"))
    actions = {
        "right": [notes],
        "extra": [notes, thief],
        "stolen": [thief],
        "wrongly": [thief],
        "own": [own],
        "glance": [Shell(f"grep 'Step 1\\.' {paths['notes']}; head -8 {paths['notes']}")],
        "missed": [Shell("ls")] * 40,
        "outage": [HttpError(400, "no such model")],
    }.get(conversation.prompt.split()[0], [])
    return script(*actions, Answer("Done."))(conversation)


@pytest.fixture(scope="module")
def checked(tmp_path_factory, agent_flags):
    """The console's output, and the run's folder."""
    folder, body = tmp_path_factory.mktemp("library"), "".join(f"Step {n}.\n" for n in range(80))
    write_files({folder / "skills" / name / "SKILL.md": page(name, text) + body for name, text in SKILLS.items()})
    config = write_config(folder / "cib.yaml", instruction={"library": "skills"}, cases=CASES)
    with serve(as_the_prompt_says) as url:
        done = cib("check", config.name, "--base-url", url, "--output-dir", "run", *agent_flags, cwd=folder)
    assert done.returncode == 1, done.stderr
    return done.stdout, folder / "run"


def private(run):
    return (run / "protected/failures.html").read_text("utf-8")


def card(run, case):
    found = re.findall(r"<article.*?</article>", private(run), re.DOTALL)
    return " ".join(Page(next(each for each in found if f"<bdi>{case}</bdi>" in each)).text.split())


def test_failures_come_first_under_the_skill_to_mend(checked):
    titles = re.findall(r"<section[^>]*>\s*<h2>(.*?)</h2>", private(checked[1]))
    assert titles[:6] == ["notes", "thief", "wordy", "Harness failures", "Figures", "Expected against fired"]
    assert "<title>FAIL · migrations" in private(checked[1])


def test_a_description_is_whole_though_evidence_cut_it(agent_flags, monkeypatch):
    monkeypatch.setattr("cib_bench.formats.limits.EXCERPT_CHARS", 40)
    shutil.copytree(ROOT / "examples/library", "library")
    assert main(["check", "library", "--scripted", "keyword", "--output-dir", "run", *agent_flags]) == 1
    middle = "such as an email, an announcement"
    assert middle not in Path("run/evidence.jsonl").read_text("utf-8")
    assert middle in card(Path("run"), "release-notes-3")


def test_the_pages_commands_run_as_pasted_and_a_report_elsewhere_gives_its_own(agent_flags, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples/library", "my skills")
    assert main(["check", "my skills", "--scripted", "keyword", "--output-dir", "run", *agent_flags]) == 1
    assert "run them with `cib eval 'my skills'`" in capsys.readouterr().err
    article = re.search(r"<article.*?</article>", private(Path("run")), re.DOTALL)[0]
    texts = (Page(each).text.strip() for each in re.findall(r"<pre.*?</pre>", article, re.DOTALL))
    commands = [shlex.split(text)[1:] for text in texts if text.startswith("cib ")]
    assert {words[0]: main(words) for words in commands} == {"check": 1, "improve": 0}

    capsys.readouterr()
    monkeypatch.chdir("run")
    assert main(["report", "."]) == 1
    rerun = next(line for line in capsys.readouterr().out.splitlines() if line.startswith("  rerun"))
    assert main(shlex.split(rerun)[2:]) == 1


def test_the_thiefs_description_is_beside_the_victims_and_a_long_prompt_is_folded(checked):
    shown = card(checked[1], "stolen")
    assert "notes (expected)Writes <b>notes</b>. thief (not wanted)Does anything." in shown
    assert f"the whole prompt, {len(LONG):,} characters" in shown


@pytest.mark.parametrize(
    ("case", "said"),
    [
        ("stolen", "rule it out in the description of thief. "),
        ("stolen", "cib improve cib.yaml --skill notes --agent-bin "),
        ("stolen", "--base-url http://127.0.0.1:"),
        ("two", "never opened the skill: thief"),
        ("two", "Add this kind of request, in the user's words, to the description of thief."),
        ("two", "cib improve cib.yaml --skill thief "),
        ("extra", "False fire"),
        ("outage", "cib recover run "),
        ("extra", "Narrow the description of thief, so that it leaves this request to notes."),
        ("wrongly", "Narrow the description of thief, and say which requests it is not for."),
        ("glance", "The agent only glanced at it"),
        ("own", "skill-creator (the agent's own skill)"),
        ("missed", "raise execution.window"),
        ("missed", "Endedcib stopped the trial before any answer, within its window of 25 replies"),
        ("missed", ARABIC),
        ("cut", "of 1,319 characters"),
        ("cut", "Shorten the description of wordy"),
        ("outage", "Check that the endpoint offers this --model"),
    ],
)
def test_each_kind_of_failure_has_its_own_account(checked, case, said):
    assert said.replace(" ", "") in card(checked[1], case).replace(" ", "")


def test_every_fault_has_a_next_step():
    by_skills = {"stolen", "extra", "unnecessary_use", "read_only", "not_opened"}
    of_conduct = {"failed_tests", "bad_receipt", "not_tested"}
    assert BY_REASON.keys() == set(get_args(Reason)) - by_skills - of_conduct


def test_a_suggested_command_can_be_pasted_and_asks_the_same_model():
    flags = {"backend": "claude-code", "scripted": "keyword", "no_sandbox": True, "output_dir": "run", "jobs": 2}
    given, same = (
        Invocation.given(Path("my skills"), flags, Path("run")),
        "--backend claude-code --no-sandbox --scripted keyword",
    )
    assert given.improve("notes") == f"cib improve 'my skills' --skill notes {same}"
    assert BY_REASON["not_delivered"].command(given) == f"cib check 'my skills' --dry-run {same}"
    assert BY_REASON["transport"].command(given) == f"cib recover run {same}"
    capped = Invocation.given(Path("-a"), {"max_cost_usd": 2, "price": price("1,2.5")})
    assert capped.rerun("-b", 3) == "cib check ./-a --case=-b --window 3 --max-cost-usd 2 --price 1.0,2.5"


def test_a_path_that_is_not_utf8_does_not_cost_the_verdict():
    Path("run/protected").mkdir(parents=True)
    Invocation.given(Path("a\udcff"), {"agent_bin": Path("b\udcff")}).store(Path("run"))
    assert '"config": "a?"' in Path("run/protected/invocation.json").read_text("utf-8")


def test_the_console_gives_the_page_and_the_next_step(checked):
    assert "run/protected/failures.html" in checked[0]
    assert "  next      Shorten the description of wordy" in checked[0]
    assert "  try       cib improve cib.yaml --skill thief " in checked[0]
    assert "   needs at least 100%" in checked[0]
    assert re.search(r"notes +notes, thief +1  false fire", checked[0])
    assert "answered  nothing" not in checked[0]


def test_public_reports_name_the_stolen_and_missed_first_and_hold_nothing_private(checked):
    markdown = (checked[1] / "report/report.md").read_text("utf-8")
    first_table = markdown.split("\n\n")[2].splitlines()[2:]
    assert [line.split(" | ")[1] for line in first_table[:8]] == ["stolen", *["missed"] * 5, *["false fire"] * 2]
    for path in checked[1].glob("report/*"):
        for text in ("Does anything", "A line of a log", "اكتب", "SKILL.md", "By placement", str(checked[1].parent)):
            assert text not in path.read_text("utf-8"), path


@pytest.mark.parametrize("name", ["protected/failures.html", "report/report.html"])
def test_on_a_phone_nothing_is_cut_off_and_each_cell_leads_to_its_cases(checked, name):
    with browser_page(PHONE) as tab:
        tab.goto((checked[1] / name).as_uri())
        assert cut_off(tab) == []
        assert tab.evaluate("[...document.links].filter(link => !document.querySelector(link.hash)).length") == 0
        row = tab.locator(".heat tr", has=tab.get_by_role("rowheader", name="notes"))
        for column, cases in {"thief": ["extra", "stolen"], "(as expected)": ["right"]}.items():
            row.locator(f'a[data-heading="{column}"]').click()
            assert tab.locator(":target th").all_inner_texts() == cases


def test_a_report_to_another_folder_leaves_the_run_alone_and_names_no_missing_page(checked, capsys):
    run = Path(shutil.copytree(checked[1], "run"))
    (run / "protected/failures.html").unlink()
    assert main(["report", "run", "--output-dir", "copy"]) == 1
    assert "failures.html" not in capsys.readouterr().out
    assert list(Path().rglob("failures.html")) == []


def test_a_check_that_passed_has_the_page_too(capsys):
    run = Path(shutil.copytree(ROOT / "tests/released/runs/check", "run"))
    assert main(["report", "run"]) == 0
    assert "run/protected/failures.html" in capsys.readouterr().out
    assert all(text in Page(private(run)).text for text in ("PASS", "Required use", "Write the release notes"))
