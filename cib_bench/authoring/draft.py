"""Has a model write trigger cases for the skills that have none, into a new file for the user to review."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, cast

import yaml
from msgspec import Struct

from cib_bench.agents import BACKENDS, adapter_type
from cib_bench.authoring.ask import answers_of, described, request, requests_design
from cib_bench.check.cases import DRAFTED
from cib_bench.check.design import check_design, check_options
from cib_bench.check.listing import not_left_to_the_model
from cib_bench.check.neighbours import neighbours_of
from cib_bench.check.resuming import Begun, find_begun, source_files
from cib_bench.check.scope import WHOLE, Scope
from cib_bench.config.load import load_config
from cib_bench.formats.canonical import json_document
from cib_bench.formats.errors import CibError, InputError
from cib_bench.formats.files import write_new_file
from cib_bench.formats.money import Cost
from cib_bench.formats.text import as_read
from cib_bench.project.copies import InstalledSkill
from cib_bench.project.library import find_library
from cib_bench.project.own_files import OwnFiles, own_files
from cib_bench.runner.naming import output_folder
from cib_bench.runner.options import Progress, optional_path
from cib_bench.runner.run import Run
from cib_bench.system.secrets import MASK
from cib_bench.trials.freezing import names_skill
from cib_bench.trials.report import Report

DRAFTS = "drafts"
_EACH_KIND = 6
CASES_OF_A_SKILL = 2 * _EACH_KIND
_PROMPT_CHARS = 2000
DEFAULT_FILE = Path("evals", "drafted-triggers.yaml")
_INSTRUCTIONS = f"""
You are writing tests of whether a coding agent opens a skill at the right time. The agent sees only each skill's name
and description, and the user's request. The skill and its nearest neighbours are described below.

Write {_EACH_KIND} requests that call for this skill. Write them as different people would type them: some terse, some
long with background and file names, one with typos. Say the need in the user's words and not the description's. Never
name the skill, and avoid requests so trivial that an agent would need no help.

Then write {_EACH_KIND} near misses: requests that share words or a topic with this skill, but for which it must not be
opened. Aim most of them at the neighbours, so that one of those is plainly the right choice.

Answer with one JSON object and nothing else: {{"should_trigger": ["..."], "near_misses": ["..."]}}.
"""


class _Written(Struct):
    should_trigger: list[str]
    near_misses: list[str]


class DraftedCase(Struct, frozen=True, kw_only=True):
    id: str
    skill: str
    should_trigger: bool
    prompt: str


class Draft(Struct, frozen=True, kw_only=True):
    """What `cib draft --json` prints."""

    format: Literal["cib-draft/1"] = "cib-draft/1"
    file: str | None
    """Null if every skill has cases already."""
    cases: list[DraftedCase] = []
    scripted: str | None = None
    cost: Cost = Cost(trials=0, usd=None)


def draft(path: Path, output: Path | None, flags: Mapping[str, Any], progress: Progress, scope: Scope = WHOLE) -> Draft:
    """Of `scope`, only the skills count."""
    chosen = Scope(skills=scope.skills).arguments()
    if begun := find_begun(path, flags, DRAFTS, **chosen):
        today = _files_today(begun)
        if not (today and _is_outdated(begun.run, {skill.name for skill in untested(today, scope)})):
            return _resume(begun, today, output, flags, progress, scope)
    loaded = load_config(path)
    if not loaded.config.instruction.library:
        raise InputError("give a folder of skills, a skill's own folder, or a config with a `library`", str(path))
    design, options = check_design(loaded, progress.warn, need_cases=False), check_options(loaded, flags)
    own = cast(OwnFiles, design.own)
    if not (skills := untested(own, scope)):
        return Draft(file=None)
    output = _new_file(output, path)
    hidden = not_left_to_the_model(design, options)
    for cause in (hidden[skill.name] for skill in skills if skill.name in hidden):
        progress.warn(f"no cases are drafted, since {cause}")
    if not (skills := [skill for skill in skills if skill.name not in hidden]):
        return Draft(file=None)
    requests = {}
    for skill in skills:
        neighbours = [described(each) for each in neighbours_of(skill.name, own)]
        facts = {"task": "write cases", "skill": described(skill, with_body=True), "neighbours": neighbours}
        requests[skill.name] = request(_INSTRUCTIONS, facts)
    with output_folder(options, DRAFTS, loaded.config.name) as folder:
        run = Run.start(
            requests_design(requests),
            replace(options, output_dir=folder),
            progress,
            extra_files=lambda each: source_files(each, path, loaded, own, **chosen),
        )
    found = _write(run, own, output, progress)
    if output.resolve() not in map(Path.resolve, find_library(loaded, lambda _: None).files):
        progress.warn(f"`cib check {path}` does not read {output}; add its cases to yours, or name it in cases.file")
    return found


def _files_today(begun: Begun) -> OwnFiles | None:
    with suppress(CibError):
        return own_files(begun.today, lambda _: None, need_cases=False) if begun.today else None
    return None


def _is_outdated(run: Run, wanted: set[str]) -> bool:
    """Whether a draft is over, and its answers are not those that the `wanted` skills need."""
    asked: set[str] = set()
    run.design.scan(lambda row: asked.add(row.case_id))
    if run.has_trials_left(skipped=True):  # One that lost a request has still written the cases of the others.
        return bool(wanted - asked and asked - wanted)
    return bool(wanted) and wanted != asked


def _resume(
    begun: Begun, own: OwnFiles | None, output: Path | None, flags: Mapping[str, Any], progress: Progress, scope: Scope
) -> Draft:
    """The requests are those that it began with. The cases that a draft must not repeat are today's."""
    if own and not untested(own, scope):
        return Draft(file=None)
    output = _new_file(output, begun.config)
    if caveat := begun.caveat(begun.changed_files()):
        progress.warn(caveat)
    return _write(begun.resumed(flags, progress), own, output, progress)


def untested(own: OwnFiles, scope: Scope) -> list[InstalledSkill]:
    names = scope.named(own.questions.judged).difference(*(case.expected for case in own.questions.cases))
    return [skill for skill in own.skills if skill.name in names]


def _new_file(given: Path | None, config: Path) -> Path:
    output = optional_path(given) or (config if config.is_dir() else config.parent) / DEFAULT_FILE
    return new_file(output, (".yaml", ".yml", ".json"))


def new_file(output: Path, suffixes: Sequence[str]) -> Path:
    """Return the path, or raise before any model call if a draft cannot be written there."""
    if output.suffix.lower() not in suffixes:
        raise InputError(f"the file's name must end in {' or '.join(suffixes)}", str(output))
    if os.path.lexists(output):
        raise InputError("already exists, and is never overwritten; name another file with --output", str(output))
    return output


def _write(asked: Run, own: OwnFiles | None, output: Path, progress: Progress) -> Draft:
    answers = answers_of(asked)
    # A prompt that is a case already could contradict it.
    taken = {as_read(case.turns[-1]) for case in (own.questions.cases if own else ())}
    cases: list[DraftedCase] = []
    for name in answers.names:
        try:
            cases += _cases(name, answers.read(name, _Written), taken, progress)
        except InputError as error:
            progress.warn(f"{name} gets no cases: {error}")
    if not cases:
        raise InputError(f"no answer could be used, so no file was written. The answers are in {asked.folder.path}")
    write_new_file(
        output, _file(output, f"{model_written(answers.report)} Review each case before you rely on it.", cases)
    )
    return Draft(file=str(output), cases=cases, scripted=answers.report.run.scripted, cost=answers.report.cost)


def model_written(report: Report) -> str:
    run = report.run
    author = f"the scripted policy `{run.scripted}`, which is no model" if run.scripted else run.model
    return f"Model-written, by {author}."


def _cases(name: str, written: _Written, taken: set[str], progress: Progress) -> Iterator[DraftedCase]:
    for required, prompts in ((True, written.should_trigger), (False, written.near_misses)):
        kept = 0
        for prompt in map(str.strip, prompts[:CASES_OF_A_SKILL]):
            if fault := _fault(prompt, name, taken):
                progress.warn(f"a case for {name} is left out, since {fault}")
                continue
            taken.add(as_read(prompt))
            kept += 1
            label = f"{DRAFTED}{name[:50]}-{'use' if required else 'avoid'}-{kept}"
            yield DraftedCase(id=label, skill=name, should_trigger=required, prompt=prompt)


def _fault(prompt: str, name: str, taken: set[str]) -> str | None:
    if fault := prompt_fault(prompt):
        return fault
    if names_skill(prompt, name):
        return "it names the skill"
    return "its prompt is there already" if as_read(prompt) in taken else None


def prompt_fault(prompt: str) -> str | None:
    """Return why a prompt that a model wrote cannot be given to an agent."""
    if not 0 < len(prompt) <= _PROMPT_CHARS or not " ".join(prompt.split()).isprintable():
        return "it is empty, too long or not plain text"
    if MASK in prompt:
        return "it holds a masked secret"
    if prompt.startswith(("/", "!")) or any(adapter_type(backend).prompt_fault(prompt) for backend in BACKENDS):
        return "an agent would take it for a command, or for a file to send"
    return None


def _file(path: Path, note: str, cases: list[DraftedCase]) -> bytes:
    if path.suffix.lower() == ".json":
        return json_document({"note": note, "cases": cases})
    rows = [{field: getattr(case, field) for field in DraftedCase.__struct_fields__} for case in cases]
    return f"# {note}\n{yaml.safe_dump({'cases': rows}, allow_unicode=True, sort_keys=False, width=120)}".encode()
