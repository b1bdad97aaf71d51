"""The keys that put the user's own skill or AGENTS.md under test."""

import json
from pathlib import Path

import jsonschema
import pytest
import yaml

from cib_bench.config.load import load_config
from cib_bench.formats.errors import InputError
from tests.support.checks import SKILL, write_files
from tests.support.designs import ROOT

HEAD = "schema_version: cib-check/2\nname: own\ncases: {required: [a], unnecessary: [b]}\ninstruction:\n"
OWN, CANARY = "  skill: skills/notes\n", "  condition: it rains\n"
SURE = OWN + "thresholds:\n  minimum_required_use_rate: 0.8\n  minimum_avoided_unnecessary_use_rate: 0.9\n"


def load(text):
    files = {"skills/notes/SKILL.md": SKILL, "skills/notes/run.sh": "", "AGENTS.md": "", "cib.yaml": HEAD + text}
    write_files({f"project/{name}": content for name, content in files.items()})
    return load_config(Path("project/cib.yaml")).config


def fault(text):
    with pytest.raises(InputError) as caught:
        load(text)
    (problem,) = caught.value.problems
    assert Path(problem.file) == Path("project/cib.yaml")
    return f"{problem.line} {problem.cause}"


def fits_the_published_schema(text):
    schema = json.loads((ROOT / "schemas/config.schema.json").read_bytes())
    return jsonschema.Draft202012Validator(schema).is_valid(yaml.safe_load(HEAD + text))


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("  skill:\n", "4 instruction: needs one of"),
        ("  skil: skills/notes\n", "5 instruction.skil: unknown key; did you mean skill?"),
        (CANARY + OWN, "6 instruction.skill: cannot stand beside `condition`"),
        (OWN + "  agents_md: AGENTS.md\n  resource: run.sh", "6 instruction.agents_md: cannot stand beside `skill`"),
        ("  agents_md: AGENTS.md", "5 instruction.agents_md: needs `resource`"),
        (CANARY + "  resource: AGENTS.md", "6 instruction.resource: goes only with `skill`"),
        (CANARY + "workspace: .", "6 workspace: goes only with `skill`"),
        (CANARY + "  other_skills: [skills]", "6 instruction.other_skills: goes only with `skill`"),
        (OWN + "  policy: strict", "6 instruction.policy: goes only with `condition`"),
        (OWN + "  placement: skill_description", "6 instruction.placement: goes only with `condition`"),
        (OWN + "  workspace: .\nworkspace: .", "6 instruction.workspace: is also at the top level"),
        (SURE + "  confidence: 95", "9 thresholds.confidence: must be below 1, not 95; did you mean 0.95?"),
        (SURE + "  confidence: 95%", "9 thresholds.confidence: expected a number, found '95%'; did you mean 0.95?"),
        (SURE.replace("0.8", "1.0") + "  confidence: 0.9", "7 thresholds.minimum_required_use_rate: no interval"),
        (OWN + "thresholds:\n  confidence: 0.9", "7 thresholds.confidence: no interval can clear a minimum of 1.0, wh"),
    ],
)
def test_the_reader_and_the_published_schema_refuse_keys_that_do_not_go_together(text, start):
    assert fault(text).startswith(start)
    assert not fits_the_published_schema(text)


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("  skill: skill/note\n  resource: run.sh", "5 instruction.skill:", "did you mean skills/notes?"),
        ("  skill: skills\\notes", "5 instruction.skill:", "did you mean skills/notes?"),
        (OWN + "  resource: rum.sh", "6 instruction.resource:", "did you mean run.sh?"),
        (OWN + "  resource: zzz", "6 instruction.resource:", "the config's folder or the skill's"),
        ("  agents_md: agent.md\n  resource: AGENTS.md", "5 instruction.agents_md:", "did you mean AGENTS.md?"),
        (OWN + "other_skills:\n- skills\n- zzz", "8 other_skills: 'zzz' does not exist", "the config's folder"),
        (OWN + "  workspace: AGENTS.md", "6 instruction.workspace:", "name a folder"),
        (OWN + "  resource: skills", "6 instruction.resource:", "name a file"),
    ],
)
def test_a_wrong_path_is_refused_with_the_nearest_name(text, start, end):
    message = fault(text)
    assert message.startswith(start)
    assert message.endswith(end)


@pytest.mark.parametrize("indent", ["", "  "])
@pytest.mark.parametrize("others", ["skills", "[skills]"])
def test_workspace_and_other_skills_end_up_at_the_top(indent, others):
    text = f"  skill: skills/notes/SKILL.md\n  resource: run.sh\n{indent}workspace: .\n{indent}other_skills: {others}"
    config = load(text)
    assert (config.workspace, config.other_skills) == (".", ("skills",))
    assert (config.instruction.workspace, config.instruction.other_skills) == (None, ())
    assert fits_the_published_schema(text)


@pytest.mark.parametrize(("subject", "arms"), [(OWN, "all"), (CANARY, "selected")])
def test_the_trial_limit_counts_only_the_arms_that_run(subject, arms):
    text = f"{subject}execution:\n  arms: {arms}\n  repetitions: "
    assert load(text + "1000000").execution.repetitions == 1_000_000
    assert "2,000,002 trials" in fault(text + "1000001")
