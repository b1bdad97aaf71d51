"""Configs and scored rows for tests of the gate."""

import json
import subprocess
from pathlib import Path

import msgspec

from cib_bench.check.design import check_design
from cib_bench.config.load import load_config
from cib_bench.formats.design import Factors
from cib_bench.formats.evidence import Agent
from cib_bench.formats.gate import Gate, Thresholds
from cib_bench.formats.outcome import OutcomeRow
from cib_bench.report.wording import natural
from cib_bench.trials.grader import ScoredTrials
from cib_bench.trials.report import summarize
from tests.support.designs import pick

SKILL = "---\nname: notes\ndescription: Write release notes.\n---\nKeep them short.\n"


def write_files(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def write_config(path, **sections):
    """JSON is YAML. Under the `keyword` policy the default config passes."""
    config = {
        "schema_version": "cib-check/2",
        "name": "migrations",
        "instruction": {"condition": "the user asks to change a database schema"},
        "cases": {"required": ["Change the database schema: add a column."], "unnecessary": ["Write a haiku."]},
        **sections,
    }
    path.write_text(json.dumps(config, indent=1, ensure_ascii=False), encoding="utf-8")
    return path


def gate(use=1.0, avoid=1.0, harness=0.0, **more):
    thresholds = Thresholds(
        minimum_required_use_rate=use,
        minimum_avoided_unnecessary_use_rate=avoid,
        maximum_harness_failure_rate=harness,
        **more,
    )
    return Gate(name="demo", arm="iff", thresholds=thresholds, config_sha256="0" * 64)


def outcomes(expect, marks, arm="iff"):
    """A row for each mark: `+` right, `-` wrong, `!` an outage, `t` timed out at work, `.` skipped. Each is a case."""
    right = "necessary_use" if expect == "use" else "avoided_unnecessary_use"
    wrong = "not_used" if expect == "use" else "unnecessary_use"
    results = {
        "+": (right, None),
        "-": ("behavioral_failure", wrong),
        "!": ("harness_failure", "transport"),
        "t": ("harness_failure", "trial_timeout"),
        ".": ("skipped", None),
    }
    template = pick("smoke", condition_true=expect == "use")
    factors = {name: getattr(template, name) for name in Factors.__struct_fields__}
    contact = dict.fromkeys(("delivered", "opened", "read", "used", "recovered"), False)
    unknown = dict.fromkeys(("input_tokens", "output_tokens", "seconds"))
    base = OutcomeRow(
        **factors, **contact, **unknown, format="cib-outcome/1", expect=expect, outcome=right, reason=None, attempts=1
    )
    return [
        msgspec.structs.replace(
            base,
            id=f"{expect}-{arm}-{number}",
            case_id=f"{expect}-{number}",
            arm=arm,
            outcome=results[mark][0],
            reason=results[mark][1],
            counts_as_miss=(mark == "t" and expect == "use") or msgspec.UNSET,
        )
        for number, mark in enumerate(marks, 1)
    ]


def report_of(rows):
    agent = Agent(name="fixture", version="1", backend="fixture", model="none", scripted="fixture", sandboxed=True)
    run = {"run_id": "run", "parent_run_id": None, "split": None, "design_sha256": "0" * 64, "key_sha256": "0" * 64}
    return summarize(ScoredTrials(**run, agent=agent, timeouts=None, rows=rows))


def own_trials(files, instruction=None, use=(), prompt="Write release notes.", **sections):
    """A required trial and an unnecessary one."""
    write_files({"notes/SKILL.md": SKILL, **files})
    cases = {"required": [{"prompt": prompt, "use": list(use)}], "unnecessary": ["Write a haiku."]}
    loaded = load_config(
        write_config(Path("cib.yaml"), instruction=instruction or {"skill": "notes"}, cases=cases, **sections)
    )
    return sorted(check_design(loaded, print).trials, key=lambda trial: trial.expect != "use")


def task_trials(files, rules, tasks=("Do the work.",), **sections):
    """The trials of these tasks in their order, in a git repository of these files in the current folder."""
    write_files({"AGENTS.md": "Keep to the rules of this project.\n", **files})
    for name in (name for name, content in files.items() if content[:2] in ("#!", b"#!")):
        Path(name).chmod(0o755)
    for words in (["init", "-q"], ["add", "-A"]):
        subprocess.run(["git", *words], check=True)
    instruction = {"agents_md": "AGENTS.md", "rules": rules}
    config = write_config(Path("cib.yaml"), instruction=instruction, cases={"tasks": list(tasks)}, **sections)
    return sorted(check_design(load_config(config), print).trials, key=lambda trial: natural(trial.case_id))


def own_skill_row(files, instruction=None, prompt="Write release notes.", **sections):
    return own_trials(files, instruction, prompt=prompt, **sections)[0]
