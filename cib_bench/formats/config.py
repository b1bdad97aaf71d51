"""`cib.yaml`, as typed records. Its JSON Schema is generated from these."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from cib_bench.formats.config_rules import config_rules
from cib_bench.formats.design import Placement
from cib_bench.formats.fields import Prose, Seed, Slug, Text
from cib_bench.formats.gate import Thresholds

Strictness = Literal["flexible", "strict", "explicit_boundary"]
POLICY_ARMS: dict[Strictness, str] = {"flexible": "if", "strict": "iff", "explicit_boundary": "if_else_not"}

Workspace = Annotated[Text | None, Meta(description="A folder of project files, copied into each trial.")]
OtherSkills = Annotated[Text | tuple[Text, ...], Meta(description="Competing skills, or folders of them.")]


class Instruction(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What is under test: one of `condition`, `skill` and `agents_md`. Paths are relative to the config."""

    condition: Annotated[
        Prose | None, Meta(description='When the resource should be used: a clause that can follow "If".')
    ] = None
    placement: Annotated[Placement, Meta(description="Where a condition's rule stands.")] = "skill_description"
    policy: Annotated[Strictness, Meta(description="The wording of a condition that is judged.")] = "strict"
    skill: Annotated[Text | None, Meta(description="Your own skill's folder.")] = None
    agents_md: Annotated[Text | None, Meta(description="Your own AGENTS.md. It needs a `resource`.")] = None
    resource: Annotated[Text | None, Meta(description="A script that must run, or a document to be read.")] = None
    workspace: Workspace = None
    other_skills: OtherSkills = ()


class Case(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A prompt, with the name that public reports give it."""

    prompt: Prose
    label: Annotated[Text, Meta(max_length=80)] | None = None


class Cases(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The prompts to try: both lists, a file, or a file and lists."""

    required: Annotated[tuple[Prose | Case, ...], Meta(description="Prompts that call for the resource.")] = ()
    unnecessary: Annotated[tuple[Prose | Case, ...], Meta(description="Prompts that do not.")] = ()
    file: Annotated[Text | None, Meta(description="A CSV, or a test set of skill-creator, doesitfire or waza.")] = None
    encoding: Annotated[Text | None, Meta(description="The file's encoding, if it is not Unicode.")] = None

    def named(self) -> list[tuple[str, str, bool]]:
        """Each case's public name, its prompt, and whether it calls for the resource."""
        named = []
        for kind, cases in (("required", self.required), ("unnecessary", self.unnecessary)):
            for number, given in enumerate(cases, 1):
                case = Case(prompt=given) if isinstance(given, str) else given
                named.append((case.label or f"{kind}-{number}", case.prompt, kind == "required"))
        return named


class Execution(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How trials are run. A flag beats its key here, and a key that is left out takes the flag's default."""

    backend: Literal["direct-codex", "promptfoo-codex-sdk", "claude-code"] | None = None
    model: Text | None = None
    reasoning_effort: Text | None = None
    repetitions: Annotated[int, Meta(ge=1, description="Trials of each case in each arm.")] = 1
    arms: Annotated[Literal["all", "selected"], Meta(description="`selected` runs only the policy's wording.")] = "all"
    stop_early: Annotated[bool, Meta(description="Skip the other trials once the verdict cannot change.")] = False
    max_tokens: Annotated[
        Annotated[int, Meta(ge=1)] | None, Meta(description="Start no trial once this many tokens are spent.")
    ] = None
    jobs: Annotated[int, Meta(ge=1)] | None = None
    seed: Annotated[Seed, Meta(description="Decides the order of the trials.")] = 0
    trial_timeout_seconds: Annotated[float, Meta(gt=0)] | None = None
    study_timeout_seconds: Annotated[float, Meta(gt=0)] | None = None
    timeout_seconds: Annotated[
        Annotated[float, Meta(gt=0)] | None,
        Meta(
            description="Only in cib-check/1. Loading moves it to a key above.", extra_json_schema={"deprecated": True}
        ),
    ] = None


class Check(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A check of one routing instruction."""

    schema_version: Literal["cib-check/1", "cib-check/2"]
    name: Slug
    instruction: Instruction
    workspace: Workspace = None
    other_skills: OtherSkills = ()
    cases: Cases
    execution: Execution = Execution()
    thresholds: Thresholds = Thresholds()


Config = Annotated[Check, Meta(extra_json_schema=config_rules())]
"""The record, with the rules that span its keys."""


def timeout_successor(backend: str | None) -> str:
    """The option that now holds what the single, deprecated timeout meant for this backend."""
    return "study_timeout_seconds" if backend == "promptfoo-codex-sdk" else "trial_timeout_seconds"
