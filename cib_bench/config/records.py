"""`cib.yaml` and a families file, as typed records. Their JSON Schemas are generated from these."""

from collections.abc import Iterator
from itertools import combinations
from typing import Annotated, Literal

from msgspec import Meta, Struct

from cib_bench.cases.keys import CaseFields
from cib_bench.formats.design import LabelSource, Layer, Placement
from cib_bench.formats.fields import Prose, Seed, Slug, Text
from cib_bench.formats.gate import Thresholds
from cib_bench.formats.money import Price
from cib_bench.formats.rules import WrittenRule
from cib_bench.formats.schemas import Schema

_SUBJECTS = ("condition", "skill", "agents_md", "library")
_MINIMUMS = ("minimum_required_use_rate", "minimum_avoided_unnecessary_use_rate")
_TEXT: Schema = {"type": "string"}
_SET: Schema = {"not": {"enum": [None, []]}}
_FILLED: Schema = {"minProperties": 1}

DEFAULT_WINDOW = 25
DEFAULT_TASK_WINDOW = 100

Strictness = Literal["flexible", "strict", "explicit_boundary"]
POLICY_ARMS: dict[Strictness, str] = {"flexible": "if", "strict": "iff", "explicit_boundary": "if_else_not"}

Workspace = Annotated[Text | None, Meta(description="A folder of project files, which every trial then has.")]
OtherSkills = Annotated[Text | tuple[Text, ...], Meta(description="Competing skills, or folders of them.")]


def config_rules() -> Schema:
    return {"allOf": [*_subject_rules(), *_case_rules(), *_confidence_rules()]}


def _subject_rules() -> Iterator[Schema]:
    condition, skill, agents_md, library = subjects = [_has(f"instruction.{key}", _SET) for key in _SUBJECTS]
    one = "one of `condition`, `skill`, `agents_md` and `library`"
    yield _refuse("instruction", f"needs {one}", {"not": {"anyOf": subjects}})
    for first, second in combinations(_SUBJECTS, 2):
        cause = f"cannot stand beside `{first}`; a check tests exactly {one}"
        yield _refuse(f"instruction.{second}", cause, _has(f"instruction.{first}", _SET))

    cause = "needs `resource` beside it: the script or document that the file routes to; or `watch`; or `rules`"
    rules = _has("instruction.rules", _FILLED)
    asked = {"anyOf": [_has("instruction.resource", _TEXT), _has("instruction.watch", _FILLED), rules]}
    yield _refuse("instruction.agents_md", cause, {"not": asked}, value=_TEXT)
    for key in ("instruction.watch", "instruction.rules"):
        yield _refuse(key, "goes only with `agents_md`", {"not": agents_md})
    for key in ("instruction.watch", "instruction.resource", "instruction.always_allowed"):
        yield _refuse(key, "cannot stand beside `rules`; write it as a rule, or in a config of its own", rules)
    yield _refuse("instruction.resource", "goes only with `skill` or `agents_md`", library)

    own: Schema = {"anyOf": [skill, agents_md, library]}
    cause = "goes only with `skill`, `agents_md` or `library`; a `condition` is tried on files that cib makes"
    for key in (
        "instruction.resource",
        "instruction.workspace",
        "instruction.other_skills",
        "workspace",
        "other_skills",
        "untracked",
        "unmasked",
        "instruction.always_allowed",
        "execution.window",
        "execution.hooks",
        "execution.everyday",
    ):
        yield _refuse(key, cause, condition, {"not": own})
    cause = "goes only with `condition`; your own file is tested as it is written, so delete this key"
    for key in ("instruction.placement", "instruction.policy"):
        yield _refuse(key, cause, own, {"not": condition})
    projects = [*(_has(key, _SET) for key in ("workspace", "instruction.workspace")), library, rules]
    no_workspace = {"not": {"anyOf": projects}}
    for key in ("include", "exclude"):
        yield _refuse(key, "goes only with `workspace`, `library` or `rules`", no_workspace)
    for key in ("workspace", "other_skills"):
        yield _refuse(f"instruction.{key}", "is also at the top level; give it once", _has(key, _SET))


def _case_rules() -> Iterator[Schema]:
    no_file = {"not": _has("cases.file", _TEXT)}
    no_library = {"not": _has("instruction.library", _SET)}
    yield {"if": no_library, "then": {"required": ["cases"]}}
    rules, tasks = _has("instruction.rules", _FILLED), _has("cases.tasks", _SET)
    routing = (no_file, no_library, {"not": rules}, {"not": tasks})
    one_short = {"not": _has("cases", {"required": ["required", "unnecessary"]})}
    yield _refuse("cases", "needs both `required` and `unnecessary`, or a `file`", *routing, one_short)
    for kind in ("required", "unnecessary"):
        yield _refuse(f"cases.{kind}", "the list is empty", *routing, value={"const": []})
    yield _refuse("cases", "needs `tasks`, in each of which every rule is judged", rules, {"not": tasks})
    yield _refuse("cases.tasks", "goes only with `instruction.rules`", {"not": rules})
    for key in ("required", "unnecessary", "file"):
        yield _refuse(f"cases.{key}", "cannot stand beside `rules`; list the prompts under `tasks`", rules)
    yield _refuse("cases.encoding", "goes only with `file`", no_file)


def _confidence_rules() -> Iterator[Schema]:
    number: Schema = {"type": "number"}
    cause = "no interval can clear a minimum of 1.0"
    for key in _MINIMUMS:
        advice = f"{cause}; write a lower one, such as 0.8, or leave `confidence` out"
        yield _refuse(f"thresholds.{key}", advice, _has("thresholds.confidence", number), value={"const": 1})
    both = " and ".join(f"`{key}: 0.8`" for key in _MINIMUMS)
    advice = f"{cause}, which is the default; give both minimums, such as {both}, or leave `confidence` out"
    yield _refuse("thresholds.confidence", advice, {"not": _has("thresholds", {"required": list(_MINIMUMS)})})


def _refuse(key: str, cause: str, *when: Schema, value: Schema = _SET) -> Schema:
    """If all of `when` hold, `key` may not have such a `value`. The reader gives the description as the cause."""
    then: Schema = {"not": value, "description": cause}
    for part in reversed(key.split(".")):
        then = {"properties": {part: then}}
    return {"if": {"allOf": list(when)}, "then": then}


def _has(key: str, value: Schema) -> Schema:
    for part in reversed(key.split(".")):
        value = {"type": "object", "required": [part], "properties": {part: value}}
    return value


class WatchedRule(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What one rule of an instruction file calls for. It has one of the two keys."""

    file: Annotated[Text | None, Meta(description="A script that must run, or a document to be read.")] = None
    command: Annotated[Text | None, Meta(description="A program and its arguments, such as `make migrate`.")] = None


class Instruction(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What is under test: `condition`, `skill`, `agents_md` or `library`. Paths are relative to the config."""

    condition: Annotated[
        Prose | None, Meta(description='When the resource should be used: a clause that can follow "If".')
    ] = None
    placement: Annotated[Placement, Meta(description="Where a condition's rule stands.")] = "skill_description"
    policy: Annotated[Strictness, Meta(description="The wording of a condition that is judged.")] = "strict"
    skill: Annotated[Text | None, Meta(description="Your own skill's folder.")] = None
    agents_md: Annotated[
        Text | None, Meta(description="Your own AGENTS.md. It needs `rules`, `resource` or `watch`.")
    ] = None
    rules: Annotated[dict[Slug, WrittenRule], Meta(description="Those of `agents_md`, to judge in every task.")] = {}
    library: Annotated[Text | tuple[Text, ...], Meta(description="Folders with skills in them, at any depth.")] = ()
    watch: Annotated[dict[Slug, WatchedRule], Meta(description="What the rules of `agents_md` call for, by name.")] = {}
    always_allowed: Annotated[tuple[Text, ...], Meta(description="Skills or watches that may fire in any case.")] = ()
    resource: Annotated[Text | None, Meta(description="A script that must run, or a document to be read.")] = None
    workspace: Workspace = None
    other_skills: OtherSkills = ()


class Case(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A prompt, with the name that public reports give it."""

    prompt: Prose
    label: Annotated[Text, Meta(max_length=80)] | None = None
    use: Annotated[tuple[Text, ...], Meta(description="The skills or watches that it requires, among several.")] = ()
    history: Annotated[tuple[Prose, ...], Meta(description="The user's earlier turns, in order.")] = ()


class TaskCase(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A piece of real work, in which every rule is judged."""

    prompt: Prose
    label: Annotated[Text, Meta(max_length=80)] | None = None
    history: Annotated[tuple[Prose, ...], Meta(description="The user's earlier turns, in order.")] = ()
    compact: Annotated[bool, Meta(description="The agent compacts its context before the last turn.")] = False
    succeeds: Annotated[
        Text | None, Meta(description="A shell command that exits 0 in the final workspace if the work was done.")
    ] = None


class Cases(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The prompts to try: both lists, a file, or a file and lists. For rules, they are tasks."""

    required: Annotated[tuple[Prose | Case, ...], Meta(description="Prompts that call for the resource.")] = ()
    unnecessary: Annotated[tuple[Prose | Case, ...], Meta(description="Prompts that do not.")] = ()
    file: Annotated[Text | None, Meta(description="Trigger cases: CSV, JSON, YAML, or plugin evals.")] = None
    encoding: Annotated[Text | None, Meta(description="The file's encoding, if it is not Unicode.")] = None
    fields: CaseFields | None = None
    tasks: Annotated[tuple[Prose | TaskCase, ...], Meta(description="The work in which rules are judged.")] = ()

    def named_tasks(self) -> list[tuple[str, TaskCase]]:
        tasks = (TaskCase(prompt=given) if isinstance(given, str) else given for given in self.tasks)
        return [(task.label or f"task-{number}", task) for number, task in enumerate(tasks, 1)]

    def named(self) -> list[tuple[str, str, bool]]:
        return [(name, case.prompt, required) for name, case, required in self.listed()]

    def listed(self) -> list[tuple[str, Case, bool]]:
        """Each case with its public name, and whether it calls for the resource."""
        named = []
        for kind, cases in (("required", self.required), ("unnecessary", self.unnecessary)):
            for number, given in enumerate(cases, 1):
                case = Case(prompt=given) if isinstance(given, str) else given
                named.append((case.label or f"{kind}-{number}", case, kind == "required"))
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
    max_cost_usd: Annotated[
        Annotated[float, Meta(gt=0)] | None, Meta(description="Stop, resumably, once this many dollars are spent.")
    ] = None
    price: Annotated[Price | None, Meta(description="The model's price, if it is not the list's.")] = None
    window: Annotated[
        Annotated[int, Meta(ge=1)] | None,
        Meta(description=f"Most replies in a turn: {DEFAULT_WINDOW} by default, {DEFAULT_TASK_WINDOW} in a task."),
    ] = None
    hooks: Annotated[bool, Meta(description="Run the hooks of the project and its plugins, which are code.")] = False
    everyday: Annotated[
        bool | None,
        Meta(description="Bundled skills and file tools. On by default with `library`, `watch` or `rules`."),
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
    include: Annotated[tuple[Text, ...], Meta(description="Copy only this of the workspace, as in .gitignore.")] = ()
    exclude: Annotated[tuple[Text, ...], Meta(description="Leave this out of the workspace, as in .gitignore.")] = ()
    untracked: Annotated[
        tuple[Text, ...], Meta(description="Also copy these files that git does not track, as in .gitignore.")
    ] = ()
    unmasked: Annotated[
        tuple[Text, ...], Meta(description="Fixtures that only look secret, and are copied as they are.")
    ] = ()
    cases: Cases = Cases()
    execution: Execution = Execution()
    thresholds: Thresholds = Thresholds()

    @property
    def has_several_watches(self) -> bool:
        return bool(self.instruction.library or self.instruction.watch)

    @property
    def window(self) -> int:
        return self.execution.window or (DEFAULT_TASK_WINDOW if self.cases.tasks else DEFAULT_WINDOW)


Config = Annotated[Check, Meta(extra_json_schema=config_rules())]
"""The record, with the rules that span its keys."""


def timeout_successor(backend: str | None) -> str:
    """The option that now holds what the single, deprecated timeout meant for this backend."""
    return "study_timeout_seconds" if backend == "promptfoo-codex-sdk" else "trial_timeout_seconds"


class Pair(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Two requests that are as alike as can be, except that the condition holds in only one."""

    when_true: Prose
    when_false: Prose


class OwnFamily(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One condition, and the situations that it is tried in."""

    name: Slug
    condition: Annotated[Prose, Meta(description='A clause that can follow "If".')]
    situations: Annotated[tuple[Pair, ...], Meta(min_length=1)]
    layer: Layer = "realistic"
    label_source: Annotated[LabelSource, Meta(description="Who decided which situation is true.")] = "author"


class OwnWording(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A way of wording the rule, which becomes an arm."""

    name: Slug
    template: Annotated[Prose, Meta(description="Must hold {condition} and {action}, and may hold {use}.")]


class FamiliesFile(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What `--families` adds to a study."""

    schema_version: Literal["cib-families/1"]
    families: tuple[OwnFamily, ...] = ()
    wordings: tuple[OwnWording, ...] = ()
