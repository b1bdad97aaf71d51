"""A user's own skill or AGENTS.md, through the real Codex binary."""

import json
import shutil
from pathlib import Path

import pytest

from cib_bench import SetupError, verify
from cib_bench.cli import main
from cib_bench.models.conversation import Answer, Hang, Shell, script
from cib_bench.runner.preflight import Preflight
from cib_bench.runner.run import Run
from tests.support.checks import SKILL, own_skill_row, write_config, write_files
from tests.support.designs import ROOT
from tests.support.evidence import read_rows
from tests.support.trials import play

pytestmark = pytest.mark.slow

OWN = {"skill": "notes"}
PAGE = ".agents/skills/notes/SKILL.md"
USED = ("necessary_use", None)


def check(agent_flags, policy, config="cib.yaml"):
    code = main(["check", str(config), "--scripted", policy, "--output-dir", "run", "--jobs", "1", *agent_flags])
    return code, json.loads(Path("run/check-result.json").read_bytes())


def test_a_trial_ends_as_soon_as_the_skill_is_opened_and_its_usage_is_kept(any_agent_setup):
    played = play(any_agent_setup, own_skill_row({}), script(Shell(f"sed -n 1,20p {PAGE}"), Hang()))
    assert (played.verdict, played.seen.ending) == (USED, "stopped_on_proof")
    assert played.seen.usage.input_tokens > 0


def test_naming_the_skills_file_in_a_command_is_not_use(any_agent_setup):
    played = play(
        any_agent_setup, own_skill_row({}), script(Shell(f"ls {PAGE}; grep name {PAGE}"), Answer("I used it."))
    )
    assert (played.verdict, played.contact.delivered) == (("behavioral_failure", "not_opened"), True)


@pytest.mark.parametrize(("verb", "verdict"), [("bash", USED), ("cat", ("behavioral_failure", "read_only"))])
def test_a_named_script_must_run(any_agent_setup, verb, verdict):
    row = own_skill_row({"notes/go.sh": "echo hi\n"}, {**OWN, "resource": "go.sh"})
    commands = Shell(f"cat {PAGE}"), Shell(f"{verb} .agents/skills/notes/go.sh")
    played = play(any_agent_setup, row, script(*commands, Answer("Done.")))
    assert (played.verdict, played.contact.opened) == (verdict, True)


def test_a_document_that_agents_md_routes_to(any_agent_setup):
    files = {"AGENTS.md": "# Rules\r\n\r\nFor release notes, read docs/style.md.\r\n", "docs/style.md": "# Style\n"}
    row = own_skill_row(files, {"agents_md": "AGENTS.md", "resource": "docs/style.md"})
    played = play(any_agent_setup, row, script(Shell("cat docs/style.md"), Hang()))
    assert (played.verdict, played.contact.delivered) == (USED, True)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"notes/SKILL.md": "\ufeff" + SKILL}, "byte-order mark"),
        ({"notes/SKILL.md": "---\nname: notes\n---\nBody\n"}, "front matter is bad"),
        ({"notes/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n"}, "implicit use is switched off"),
    ],
)
def test_the_preflight_says_why_a_skill_is_dropped(any_agent_setup, files, cause):
    with pytest.raises(SetupError, match=f"drops the skill notes: .*{cause}"):
        Preflight(any_agent_setup).check_delivery([own_skill_row(files)], 1)


@pytest.mark.parametrize(
    ("description", "cause"),
    [
        ("Write notes for ticket #12 and later", "'#12 and later' is lost"),
        ("Write notes. " * 100, "1,299 characters long"),
    ],
    ids=["comment", "length"],
)
def test_the_preflight_says_why_a_description_is_cut(any_agent_setup, description, cause):
    row = own_skill_row({"notes/SKILL.md": f"---\ndescription: {description}\n---\n"})
    warning = Preflight(any_agent_setup).check_delivery([row], 1)[0]
    assert warning.startswith("Codex cuts the description of the skill notes")
    assert cause in warning


def test_a_cut_for_too_many_skills_is_measured_even_if_it_ends_in_a_space(any_agent_setup):
    # Of two descriptions that are one letter out of step, one is cut after a space wherever the cut falls.
    pages = (f"---\ndescription: {'a' * (1 + n % 2)}{' a' * 250}\n---\n" for n in range(100))
    files = {f"rivals/r{n}/SKILL.md": page for n, page in enumerate(pages)}
    warnings = Preflight(any_agent_setup).check_delivery([own_skill_row(files, other_skills=["rivals"])], 1)
    assert "too many skills" in warnings[0]
    assert [warning for warning in warnings if " 0 of its" in warning] == []


def test_the_preflight_says_where_agents_md_is_cut(any_agent_setup):
    rule, padding = "Read guide.md.\n", "Be brief.\n" * 4000
    instruction = {"agents_md": "AGENTS.md", "resource": "guide.md"}
    early = own_skill_row({"AGENTS.md": rule + padding, "guide.md": "Hi"}, instruction)
    assert "cuts AGENTS.md in line 3,277" in Preflight(any_agent_setup).check_delivery([early], 1)[0]
    with pytest.raises(SetupError, match=r"cuts AGENTS\.md"):
        Preflight(any_agent_setup).check_delivery([own_skill_row({"AGENTS.md": padding + rule}, instruction)], 1)


def test_the_readmes_example_passes_and_changes_no_file(agent_flags):
    example = Path(shutil.copytree(ROOT / "examples/skill", "example"))
    before = {path: path.read_bytes() for path in example.rglob("*") if path.is_file()}
    code, result = check(agent_flags, "keyword", example / "cib.yaml")
    assert (code, result["required_cases"]) == (0, {"trials": 5, "listed": 5, "opened": 4, "used": 4})
    assert {path: path.read_bytes() for path in example.rglob("*") if path.is_file()} == before
    assert (
        verify("run/evidence.jsonl", design="run/design.jsonl").counts.used == 4 + result["unnecessary_cases"]["used"]
    )


@pytest.mark.parametrize(("policy", "code", "used"), [("keyword", 1, True), ("never", 2, False)])
def test_a_control_trial_tells_a_bad_description_from_a_broken_set_up(agent_flags, policy, code, used):
    own_skill_row({}, prompt="Count the orders.")
    found, result = check(agent_flags, policy)
    assert (found, result["control_used"], result["required_use"]["n"]) == (code, used, 1)
    assert main(["report", "run"]) == code


@pytest.mark.parametrize(("execution", "code"), [({"stop_early": True}, 1), ({"max_tokens": 1}, 2)])
def test_skipped_trials_are_recorded_and_never_called(agent_flags, execution, code):
    write_files({"notes/SKILL.md": SKILL})
    write_config(Path("cib.yaml"), instruction=OWN, execution={"repetitions": 6, **execution})
    found, result = check(agent_flags, "always")
    skipped = [row for row in read_rows(Path("run/evidence.jsonl")) if row["ending"] == "skipped"]
    assert (found, result["skipped"]) == (code, len(skipped))
    assert len(skipped) > 6
    assert len(list(Path("run/protected/transcripts").iterdir())) == 12 - len(skipped)
    assert main(["recover", "run"]) == code


@pytest.mark.parametrize(("flags", "cap"), [([], 2.5), (["--max-cost-usd", "9"], 9)])
def test_a_recovery_keeps_the_configs_cost_cap_unless_a_flag_gives_another(monkeypatch, flags, cap):
    shutil.copytree(ROOT / "tests/released/runs/check", "run")
    write_config(Path("run/protected/config.yaml"), instruction=OWN, execution={"max_cost_usd": 2.5})
    caps = []
    monkeypatch.setattr(Run, "recover", lambda _run, given, *_: caps.append(given["max_cost_usd"]))
    main(["recover", "run", *flags])
    assert caps == [cap]


@pytest.mark.parametrize(("is_ours", "caps"), [(True, (4, 900)), (False, (2.5, None))])
def test_a_recovery_has_the_caps_that_its_config_has_today(monkeypatch, is_ours, caps):
    shutil.copytree(ROOT / "tests/released/runs/check", "run")
    write_config(Path("run/protected/config.yaml"), instruction=OWN, execution={"max_cost_usd": 2.5})
    name = Run.open(Path("run")).record.gate.name if is_ours else "another"
    write_config(Path("cib.yaml"), name=name, instruction=OWN, execution={"max_cost_usd": 4, "max_tokens": 900})
    sources = {"format": "cib-sources/1", "config": "/gone", "config_from_run": "../cib.yaml"}
    write_files({"run/protected/sources.json": json.dumps({**sources, "arguments": {}, "files": {}})})
    given = []
    monkeypatch.setattr(Run, "recover", lambda _run, *each: given.append((each[0]["max_cost_usd"], each[3].max_tokens)))
    main(["recover", "run"])
    assert given == [caps]


def test_a_capped_check_goes_on_under_a_higher_cap_and_names_a_new_file(agent_flags):
    write_files({"notes/SKILL.md": SKILL})
    write_config(Path("cib.yaml"), instruction=OWN, execution={"max_tokens": 1})
    assert check(agent_flags, "always")[0] == 2
    write_config(Path("cib.yaml"), instruction=OWN)
    write_files({"notes/new.txt": ""})
    code, result = check([*agent_flags, "--resume"], "always")
    assert "notes/new.txt" in result["headline"]
    assert (code, result["skipped"], len(list(Path("run/protected/transcripts").iterdir()))) == (1, 0, 2)
