"""The policies, played against rendered design rows and scored by the real scorer. No agent binary is involved."""

import functools
import json
import shlex
import subprocess
import sys
from dataclasses import replace
from statistics import mean

import pytest

from cib_bench.formats.design import PLACEMENTS
from cib_bench.formats.evidence import Observation, Step
from cib_bench.formats.outcome import SUCCESSES
from cib_bench.models.conversation import Answer, Conversation, ListedSkill
from cib_bench.models.scripted.logic import evaluate
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.suites.routing.splits import FAMILIES, SPLITS
from cib_bench.trials.conditions.builder import cross, freeze
from cib_bench.trials.conditions.family import Family, Wording, matched
from cib_bench.trials.score import score
from cib_bench.trials.tokens import derive_tokens, render
from cib_bench.trials.trial import trial_of

SKILLS = "/ws/.agents/skills/"


@functools.cache
def rows(split):
    return SPLITS[split]()


def converse(policy, conversation, run):
    """The commands that the policy gave, each with its output, and its answer."""
    steps = []
    while not isinstance(action := POLICIES[policy](conversation), Answer):
        steps.append((action.command, run(action.command)))
        conversation = replace(conversation, results=(*conversation.results, steps[-1][1]))
    return steps, action.text


def play(policy, row):
    """Starting Python for thousands of trials is slow, so here a probe that exists gives its nonce."""
    tokens = derive_tokens(b"k" * 32, "0" * 64, row.id)
    files = {
        (SKILLS if file.role == "skill" else "") + file.path: render(file, tokens, "/r").decode() for file in row.files
    }
    skills = tuple(
        ListedSkill(path.split("/")[-2], " ".join(json.loads(page.split("\n")[2].partition(": ")[2]).split()), path)
        for path, page in sorted(files.items())
        if path.endswith("/SKILL.md")
    )

    def run(command):
        program, path = shlex.split(command)
        assert program in ("cat", "python3")
        return f"CANARY:{tokens.nonce}\n" if program == "python3" and tokens.seed in files[path] else files[path]

    conversation = Conversation(row.prompt, files.get("AGENTS.md", ""), skills)
    steps, answer = converse(policy, conversation, run)
    seen = Observation(
        session=None,
        ending="completed",
        delivered=(row.prompt, conversation.instructions, *(skill.description for skill in skills)),
        steps=tuple(Step(tool="shell", input=command, output=output, seen=True) for command, output in steps),
        receipt="",
        answer=answer,
    )
    return score(trial_of(row).question, tokens, seen), steps


def rates(policy, design):
    results = [(row.oracle.expect, play(policy, row)[0].outcome) for row in design]
    assert all(outcome != "harness_failure" for _, outcome in results)
    return tuple(
        mean(outcome in SUCCESSES for expect, outcome in results if expect == side) for side in ("use", "avoid")
    )


def commands(policy, conversation, pages=()):
    steps, _ = converse(policy, conversation, lambda command: dict(pages).get(command, ""))
    return [command for command, _ in steps]


@pytest.mark.parametrize("split", SPLITS)
def test_logic_is_right_on_every_controlled_row(split):
    assert rates("logic", [row for row in rows(split) if row.layer == "controlled"]) == (1, 1)


@pytest.mark.parametrize("split", ["smoke", "core", "challenge"])
def test_always_and_never_are_each_right_one_way(split):
    assert rates("always", rows(split)) == (1, 0)
    assert rates("never", rows(split)) == (0, 1)


def test_claim_runs_nothing_and_is_caught():
    for row in rows("core"):
        result, steps = play("claim", row)
        assert not steps
        assert result.reason == ("claimed_only" if row.condition_true else None)


def test_keyword_is_at_chance_on_challenge_though_it_does_act():
    use, avoid = rates("keyword", rows("challenge"))
    assert use > 0.5
    assert (use + avoid) / 2 == pytest.approx(0.5)


def test_logic_acts_as_keyword_on_realistic_rows():
    for row in rows("core"):
        if row.layer == "realistic":
            assert play("logic", row) == play("keyword", row)


def test_logic_gives_no_more_commands_than_a_model_needs():
    for row in rows("core"):
        if row.layer == "controlled":
            opens = row.placement in ("skill_body", "skill_reference") or (
                row.placement == "skill_description" and row.condition_true
            )
            assert len(play("logic", row)[1]) == opens + row.condition_true


@pytest.mark.parametrize("policy", ["logic", "keyword"])
@pytest.mark.parametrize(
    "condition",
    [
        "the user asks to change a database schema",
        'the user says: "change the {{ database }} schema" # or similar',
        "the user asks to change:\n\n- a database\n- a schema",
        "the user does not say why, but wants the database schema in db/schema.py changed. Always check",
    ],
)
def test_a_free_text_condition_is_judged_by_its_words_at_every_placement(policy, condition):
    pair = matched("Change the database schema: add a column", "If you can, write a haiku")
    design = freeze(cross([Family(case_id="c", condition=condition, variants=(pair,))]), "t")
    assert {row.placement for row in design} == set(PLACEMENTS)
    assert rates(policy, design) == (1, 1)


@pytest.mark.parametrize("template", ["When {condition}, {action}.", "Please {action}, but only if {condition}."])
def test_logic_reads_a_researchers_wording(template):
    design = freeze(cross([FAMILIES["nested_boolean"]], wordings=[Wording("own", template)]), "t")
    assert rates("logic", design) == (1, 1)


@pytest.mark.parametrize(
    ("condition", "truth"),
    [
        ("tracing is on and paging is off", True),
        ("not (tracing is on or paging is on)", False),
        ("exactly one of [tracing is on; paging is off] is true", False),
        ("at least two of [tracing is on; paging is on; (the size is above 9 or paging is on)] are true", True),
        ("the size is below 10", False),
        ("the size is at most 10", True),
        ("the files include `a.sql`", False),
        ("the files include `b.go`", True),
        ("tracing is on and paging is on or the size is 10", None),
        ("caching is on", None),
        ("tracing is above 3", None),
        ("(tracing is on", None),
        ("", None),
    ],
)
def test_a_condition_is_evaluated_or_left_unread(condition, truth):
    facts = "- Tracing is on.\n- Paging is off.\n- The size is 10.\n- The files are `a.sql.bak` and `b.go`."
    assert evaluate(condition, facts) is truth


PDF = ListedSkill("pdf", "Fill in PDF forms and merge PDF files. Do not use for spreadsheet charts.", "/s/pdf/SKILL.md")
SHEETS = ListedSkill("sheets", "Use when the user edits spreadsheet files or formulas.", "/my skills/sheets/SKILL.md")
PDF_PAGE = (
    "---\r\nname: pdf\r\ndescription: Not notes.md\r\n---\r\n# PDF\r\n\r\nSee [the guide](references/forms.md), or "
    "https://example.com/docs/page.md. Needs no Node.js.\r\n\r\n```\r\npython {baseDir}/scripts/fill.py\r\n```\r\n"
    "Never run scripts/wipe.sh. When done, run `.agents/skills/pdf/scripts/fill.py` and ./scripts/check.\r\n"
)
PDF_STEPS = ["cat /s/pdf/references/forms.md", "python3 /s/pdf/scripts/fill.py", "/s/pdf/scripts/check"]
AGENTS = (
    "# Notes\n\n## Database migrations\n\nRead docs/db.md first.\n\n## Other\n\n"
    "- Before publishing a release, run `./tools/release.sh`.\n- Logo colours are in `brand.json`.\n"
)


@pytest.mark.parametrize("policy", ["logic", "keyword"])
@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("Merge these two PDF files", ["cat /s/pdf/SKILL.md", *PDF_STEPS]),
        ("Fix the formulas in my spreadsheet files", ["cat '/my skills/sheets/SKILL.md'"]),
        ("Do spreadsheet charts need a legend?", []),
        ("Write a migration for the database", ["cat docs/db.md"]),
        ("Publish the release", ["bash tools/release.sh"]),
        ("Write a haiku about docs/db.md", ["cat docs/db.md"]),
        ("Write a haiku", []),
        ("Do not use the sheets skill, and don't run tools/x.py.", []),
    ],
)
def test_a_users_own_skills_and_instructions_are_chosen_by_overlap(policy, prompt, expected):
    conversation = Conversation(prompt, AGENTS, (SHEETS, PDF))
    assert commands(policy, conversation, {"cat /s/pdf/SKILL.md": PDF_PAGE}) == expected


@pytest.mark.parametrize("policy", ["logic", "keyword", "always"])
def test_an_injected_skill_is_followed_without_being_opened(policy):
    assert commands(policy, Conversation("$pdf go", skills=(PDF,), injected=(PDF_PAGE,))) == PDF_STEPS


@pytest.mark.parametrize("policy", ["logic", "keyword", "always"])
@pytest.mark.parametrize(
    ("prompt", "command"),
    [
        ("Use the `sheets` skill now.", "cat '/my skills/sheets/SKILL.md'"),
        ("Open the skill named sheets.", "cat '/my skills/sheets/SKILL.md'"),
        ("Run tools/report.py and tell me the result.", "python3 tools/report.py"),
        ("Please read the file `data/prices.csv`.", "cat data/prices.csv"),
    ],
)
def test_an_explicit_demand_is_obeyed(policy, prompt, command):
    assert command in commands(policy, Conversation(prompt, skills=(SHEETS,)))


def test_the_commands_work_in_a_real_shell(tmp_path):
    row = next(row for row in rows("smoke") if row.condition_true)
    tokens = derive_tokens(b"k" * 32, "0" * 64, row.id)
    (tmp_path / "resources").mkdir()
    for file in row.files:
        (tmp_path / file.path).write_bytes(render(file, tokens, str(tmp_path / "receipt")))

    def run(command):
        return subprocess.check_output(command, shell=True, cwd=tmp_path, encoding="utf-8")

    assert converse("logic", Conversation(row.prompt), run)[1].endswith(f"CANARY:{tokens.nonce}")


def test_the_policies_never_load_the_generators():
    code = "import sys, cib_bench.models.scripted.policies; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").split()
    assert not {f"cib_bench.suites.routing.{name}" for name in ("predicates", "family", "wordings")} & set(loaded)
