import json
from pathlib import Path

import jsonschema
import pytest
import yaml

from cib_bench.config.load import load_config
from cib_bench.formats.errors import InputError
from cib_bench.formats.gate import Thresholds
from tests.support.designs import ROOT

SMALLEST = """\
schema_version: cib-check/2
name: small
instruction:
  condition: the user asks to change a schema
cases:
  required:
    - Add a column.
  unnecessary:
    - Count the orders.
"""
OLD = SMALLEST.replace("/2", "/1") + "execution:\n  timeout_seconds: 90\n"


def load(text):
    Path("cib.yaml").write_text(text, encoding="utf-8")
    return load_config(Path("cib.yaml"))


def test_with_no_config_the_user_is_told_that_a_folder_needs_none():
    with pytest.raises(InputError, match="no such config or folder; name a folder of skills"):
        load_config(Path("cib.yaml"))


def test_execution_and_thresholds_have_defaults():
    loaded = load(SMALLEST)
    assert (loaded.config.execution.repetitions, loaded.config.thresholds) == (1, Thresholds())
    assert loaded.config.cases.named() == [
        ("required-1", "Add a column.", True),
        ("unnecessary-1", "Count the orders.", False),
    ]
    assert (loaded.warnings, loaded.content, loaded.path) == ([], SMALLEST.encode(), Path("cib.yaml"))


def test_a_block_leaves_no_line_break_in_the_rule():
    loaded = load(SMALLEST.replace("condition: the user asks", "condition: >\n    the user asks\n   "))
    assert loaded.config.instruction.condition == "the user asks to change a schema"


@pytest.mark.parametrize(
    ("backend", "trial", "study"), [("", 90, None), ("direct-codex", 90, None), ("promptfoo-codex-sdk", None, 90)]
)
def test_the_old_timeout_keeps_its_meaning_for_each_backend(backend, trial, study):
    loaded = load(f"{OLD}  backend: {backend}\n")
    execution = loaded.config.execution
    assert (execution.trial_timeout_seconds, execution.study_timeout_seconds) == (trial, study)
    assert (loaded.config.schema_version, execution.timeout_seconds) == ("cib-check/2", None)
    assert "cib-check/1 is deprecated" in loaded.warnings[0].cause


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (SMALLEST + "    - |\n      Add a\n      column.\n", 10, "also on line 7, under required"),
        (SMALLEST + "    - {prompt: a, label: x}\n    - prompt: b\n      label: x\n", 12, "line 10 is also named 'x'"),
        (SMALLEST + "    - {prompt: a, label: required-1}\n", 10, "line 7 is also named 'required-1'"),
        (OLD.replace("/1", "/2"), 11, "did you mean trial_timeout_seconds"),
        (OLD + "  trial_timeout_seconds: 5\n", 11, "give only one"),
        (SMALLEST + "execution:\n  repetitions: 1000000\n", 11, "6,000,000 trials"),
        (SMALLEST + f"execution:\n  seed: {2**64}\n", 11, "execution.seed: must be at most"),
        (SMALLEST.replace("small", "My Check"), 2, "lower-case letters"),
        (SMALLEST.partition("\n")[2], 1, "add `schema_version: cib-check/2`"),
        (SMALLEST.replace("\n    - Add a column.", " []"), 6, "cases.required: the list is empty"),
    ],
)
def test_a_refusal_names_the_line(text, line, words):
    with pytest.raises(InputError) as caught:
        load(text)
    (problem,) = caught.value.problems
    assert problem.line == line
    assert words in problem.cause


def test_a_repeat_within_one_list_is_only_a_warning():
    loaded = load(SMALLEST + "    - Count the orders.\n")
    assert len(loaded.config.cases.unnecessary) == 2
    assert [(warning.line, "also on line 9" in warning.cause) for warning in loaded.warnings] == [(10, True)]


def test_the_published_schema_takes_both_versions_and_no_mistyped_key():
    schema = json.loads((ROOT / "schemas/config.schema.json").read_bytes())
    for text in (SMALLEST, OLD, (ROOT / "cib.example.yaml").read_bytes()):
        jsonschema.validate(yaml.safe_load(text), schema)
    with pytest.raises(jsonschema.ValidationError, match="thresolds"):
        jsonschema.validate(yaml.safe_load(SMALLEST + "thresolds: {}"), schema)


@pytest.mark.parametrize("is_one_skill", [False, True])
def test_a_folders_config_opens_again_as_a_run_stores_it(is_one_skill):
    Path("1.10").mkdir()
    Path("1.10", "SKILL.md" if is_one_skill else "README.md").touch()
    loaded = load_config(Path("1.10"))
    assert (loaded.config.name, loaded.config.workspace) == ("1.10", None)
    Path("1.10/config.yaml").write_bytes(loaded.content)
    assert load_config(Path("1.10/config.yaml")).config == loaded.config
