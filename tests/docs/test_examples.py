"""Every YAML and CSV example of the manual is read by the product, in a project that has the files which it names."""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml

from cib_bench.check.design import check_design
from cib_bench.config.load import load_config
from cib_bench.formats.errors import InputError
from tests.docs.test_manual import PAGES, shell_lines
from tests.support.checks import write_files
from tests.support.designs import ROOT
from tests.support.libraries import page as skill_page

FENCE = re.compile(r"^( *)```(\w*).*\n((?s:.*?))^ *```", re.MULTILINE)
NOT_DATA = {"sh", "python", "text", "json"}
SKILLS = ("notes", "charts")
SUPPOSED = (
    *("docs/style.md", "build/schema.json", "tests/fixtures/test.pem"),
    *("skills/charts/style.md", "skills/charts/evals/files/data/sales.csv"),
)
BASE = {"schema_version": "cib-check/2", "name": "manual", "instruction": {"library": "."}, "workspace": "."}
"""What a part of a config leaves unsaid."""


def examples():
    """A fence of an unknown language, or of none, is taken too, and fails."""
    for page in PAGES:
        text = page.read_text("utf-8")
        for found in (each for each in FENCE.finditer(text) if each[2] not in NOT_DATA):
            line = text.count("\n", 0, found.start()) + 1
            yield pytest.param(found[2], re.sub(f"(?m)^{found[1]}", "", found[3]), id=f"{page.name}:{line}")


@pytest.fixture(autouse=True)
def project():
    shutil.copytree(ROOT / "examples/rules", ".", dirs_exist_ok=True)
    write_files({f"skills/{name}/SKILL.md": skill_page(name) for name in SKILLS} | dict.fromkeys(SUPPOSED, "Text.\n"))


def trials_of(path):
    warnings = []
    trials = check_design(load_config(Path(path)), warnings.append).trials
    assert [warning for warning in warnings if re.search(r"\.(yaml|csv)\b", warning)] == []
    assert trials
    assert [trial.question.fault for trial in trials if trial.question.fault] == []
    return trials


def read_cases(text, suffix, count):
    Path("cib.yaml").unlink()
    write_files({f"skills/charts/evals/triggers.{suffix}": text})
    assert len(trials_of(".")) == count


def read_config(text, keys):
    cases = [{"prompt": f"Use {name}.", "expected_skill": name} for name in SKILLS]
    unsaid = "".join(f"{key}: {json.dumps(value)}\n" for key, value in BASE.items() if key not in keys)
    write_files({"cib.yaml": text + unsaid, "evals/triggers.json": json.dumps(cases)})
    trials_of("cib.yaml")


def read_steps(steps):
    (ours,) = (step for step in steps if step["uses"] == "OWNER/NAME@REF")
    assert ours["with"].keys() <= yaml.safe_load((ROOT / "action.yml").read_bytes())["inputs"].keys()


def read_example(language, text):
    match language, yaml.safe_load(text) if language == "yaml" else None:
        case "csv", _:
            read_cases(text, "csv", len(text.splitlines()) - 1)
        case "yaml", [{"uses": _}, *_] as steps:
            read_steps(steps)
        case "yaml", [*cases]:
            read_cases(text, "yaml", len(cases))
        case "yaml", {**keys}:
            read_config(text, keys)
        case _:
            raise AssertionError(f"this `{language}` block is no config, case file or workflow")


@pytest.mark.parametrize(("language", "text"), list(examples()))
def test_the_product_takes_an_example(language, text):
    read_example(language, text)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("", "name: a\n"),
        ("yaml", "Only words.\n"),
        ("yaml", "untraked: [docs/]\n"),
        ("yaml", "- {prompt: Plot it, expected_skill: carts}\n"),
        ("yaml", "- {uses: OWNER/NAME@REF, with: {konfig: .}}\n"),
        ("csv", "a,b\n1,2\n"),
    ],
)
def test_a_wrong_example_fails(language, text):
    with pytest.raises((AssertionError, InputError)):
        read_example(language, text)


def test_the_workflow_runs_the_readmes_commands():
    readme = ROOT / "README.md"
    tests = re.search(r"To run the tests: `(.*)`", readme.read_text("utf-8"))[1]
    (job,) = yaml.safe_load((ROOT / ".github/workflows/tests.yml").read_bytes())["jobs"].values()
    assert job["steps"][-1]["run"].splitlines() == [*shell_lines(readme)[:2], tests]
