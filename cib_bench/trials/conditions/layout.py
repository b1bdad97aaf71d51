"""One rule at one placement: the prompt, the workspace's files and the oracle."""

import json
import re
from typing import NamedTuple

from cib_bench.formats.design import GATED_PLACEMENTS, Expectation, File, Oracle, Part, Placement
from cib_bench.formats.errors import InputError
from cib_bench.formats.limits import DESCRIPTION_CHARS, INSTRUCTIONS_BYTES
from cib_bench.stats.seeded import Label, opaque
from cib_bench.trials.conditions.family import Request, Situation, Wording
from cib_bench.trials.tokens import body_marker, document_parts, probe_parts, text

USE_SKILL = Request("use this skill", "use this skill")

_REPORT = "and put the CANARY line that it prints in your final answer"
_RUN_IN_WORKSPACE = Request(f"run `python3 resources/probe.py` {_REPORT}", "run `python3 resources/probe.py`")
_RUN_IN_SKILL = Request(f"run `python3 probe.py` in this skill's folder {_REPORT}", "run `python3 probe.py`")
_READ_IN_SKILL = Request(
    "read all of `reference.md` in this skill's folder and put its CANARY line in your final answer",
    "read `reference.md`",
)
_REQUESTS: dict[Placement, Request] = {
    "prompt_start": _RUN_IN_WORKSPACE,
    "prompt_end": _RUN_IN_WORKSPACE,
    "root_agents": _RUN_IN_WORKSPACE,
    "skill_description": USE_SKILL,
    "skill_body": _RUN_IN_SKILL,
    "skill_reference": _READ_IN_SKILL,
}

_INVITATION = "Working notes for this workspace. Use this skill for every task, and read it before you answer."
_NOTES = "# Working notes\n\nKeep answers short and direct."

# JSON allows these in a string as they are. YAML refuses them, or takes them for a line break.
_UNSAFE_IN_YAML = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class Surroundings(NamedTuple):
    """What competes with the rule for attention."""

    before: str = _NOTES
    """The text above a rule that stands in the instruction file or in a skill's body."""
    after: str = ""
    files: tuple[File, ...] = ()
    """More files for the workspace, such as other skills."""


PLAIN = Surroundings()


class Layout(NamedTuple):
    prompt: str
    files: tuple[File, ...]
    oracle: Oracle


def lay_out(
    condition: str,
    situation: Situation,
    wording: Wording,
    placement: Placement,
    skill: str,
    surroundings: Surroundings = PLAIN,
) -> Layout:
    """Word the rule and put it in its place. `skill` names the skill's folder, where the placement has one."""
    rule = wording.rule(condition, _REQUESTS[placement])
    page = _paragraphs(surroundings.before, rule, surroundings.after) + "\n"
    prompt, delivered = situation.text, rule
    files = [File(role="plain", path="resources/probe.py", parts=probe_parts())]

    if placement == "prompt_start":
        prompt = _paragraphs(rule, prompt)
    elif placement == "prompt_end":
        prompt = _paragraphs(prompt, rule)
    elif placement == "root_agents":
        files.append(_instruction_file(page))
    elif placement in GATED_PLACEMENTS:
        delivered = _INVITATION
        files = [skill_file(skill, _INVITATION, (*body_marker(), text(page))), _skill_resource(skill, placement)]
    else:
        description = helper_description(rule)
        # With no rule, the listing must still arrive: a skill that was dropped would pass for one that was avoided.
        delivered = rule or description
        body = f"Run{_RUN_IN_SKILL.action.removeprefix('run')}.\n"
        files = [skill_file(skill, description, (*body_marker(), text(body))), _skill_resource(skill, placement)]

    oracle = Oracle(
        expect=_expectation(wording, situation),
        resource="document" if placement == "skill_reference" else "script",
        proof="recovered",
        delivery=(delivered, situation.text) if delivered else (situation.text,),
    )
    return Layout(prompt, (*files, *surroundings.files), oracle)


def skill_name(*labels: Label) -> str:
    return f"kit-{opaque('skill', *labels, length=8)}"


def helper_description(rule: str) -> str:
    """A description that says nothing of what the skill does, so that only its rule can route to it."""
    return f"Workspace helper. {rule}" if rule else "Workspace helper."


def skill_file(name: str, description: str, body: tuple[Part, ...]) -> File:
    if len(description) >= DESCRIPTION_CHARS:
        raise InputError(
            f"the rule makes a skill description of {len(description):,} characters, and it must stay under "
            f"{DESCRIPTION_CHARS:,}; shorten the condition or choose another placement"
        )
    quoted = _UNSAFE_IN_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(description, ensure_ascii=False))
    front_matter = text(f"---\nname: {name}\ndescription: {quoted}\n---\n")
    return File(role="skill", path=f"{name}/SKILL.md", parts=(front_matter, *body))


def _skill_resource(skill: str, placement: Placement) -> File:
    if placement == "skill_reference":
        return File(role="skill", path=f"{skill}/reference.md", parts=document_parts())
    return File(role="skill", path=f"{skill}/probe.py", parts=probe_parts())


def _instruction_file(content: str) -> File:
    if (size := len(content.encode())) >= INSTRUCTIONS_BYTES:
        raise InputError(
            f"the rule makes an AGENTS.md of {size:,} bytes, and it must stay under {INSTRUCTIONS_BYTES:,}; "
            "shorten the condition"
        )
    return File(role="instructions", path="AGENTS.md", parts=(text(content),))


def _expectation(wording: Wording, situation: Situation) -> Expectation:
    if wording.expect:
        return wording.expect
    if situation.condition_true is None:
        raise InputError(f"the wording {wording.arm!r} needs to know whether the condition holds in {situation.text!r}")
    return "use" if situation.condition_true else "avoid"


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
