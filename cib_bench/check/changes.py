"""Which cases a change since a git commit can have affected. Whatever is in doubt runs them all."""

import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from cib_bench.check.design import CheckDesign, check_design, only_cases
from cib_bench.check.listing import offline
from cib_bench.check.mentions import Mentions
from cib_bench.check.neighbours import cases_near
from cib_bench.config.load import LoadedConfig, locate
from cib_bench.formats.errors import InputError, SetupError
from cib_bench.project.choice import PLUGINS_OWN, Logs, is_personal
from cib_bench.project.copies import InstalledSkill
from cib_bench.project.library import CheckCase
from cib_bench.project.own_files import OwnFiles
from cib_bench.report.wording import natural, plural
from cib_bench.runner.agent_setup import open_agent
from cib_bench.runner.observing import other_skills
from cib_bench.runner.options import RunOptions
from cib_bench.runner.preflight import Preflight
from cib_bench.skills.folders import PAGE
from cib_bench.skills.front_matter import read_card

_AGENTS_OWN = re.compile(r"(?:^|/)(?:(?:AGENTS|CLAUDE)[\w.]*\.md$|\.mcp\.json$|\.(?:agents|claude|codex)(?:-plugin)?/)")
_INSTRUCTIONS = re.compile(r"(?:^|/)(?:(?:AGENTS|CLAUDE)[\w.]*\.md$|\.claude/rules/)")
_LINK_MODES = ("120000 ", "160000 ")
"""How git lists a symbolic link and a submodule."""
_MOST_NAMED = 12


class _EverythingError(Exception):
    """Its text says why no case can be left out."""


class ChangedFiles(NamedTuple):
    """The files of a repository that differ from a commit, those that git does not track yet too."""

    top: Path
    commit: str
    paths: list[str]
    known: set[str]
    """All that git would tell a change of."""
    untracked: set[str]
    """Those of `paths` that git has never known."""
    links: set[str]
    """The paths that were a symbolic link or a submodule at the commit, and so may have held a skill."""

    def before(self, path: Path) -> bytes | None:
        return (
            _git(self.top, "cat-file", "blob", f"{self.commit}:{path.relative_to(self.top).as_posix()}").stdout or None
        )


def changed_since(loaded: LoadedConfig, design: CheckDesign, ref: str, options: RunOptions) -> CheckDesign:
    """The design with only the cases to run, which may be none. Its gate says what was left out, and why."""
    changes = _changes(loaded.path.parent, ref)
    try:
        names, said = _choose(loaded, design, changes, options)
    except _EverythingError as reason:
        return design._replace(gate=replace(design.gate, selection=(f"Every case was run, because {reason}.",)))
    chosen = only_cases(design, names)
    return chosen._replace(gate=replace(chosen.gate, selection=tuple(each.replace("{ref}", ref) for each in said)))


def _choose(
    loaded: LoadedConfig, design: CheckDesign, changes: ChangedFiles, options: RunOptions
) -> tuple[set[str], list[str]]:
    own = design.own
    case_files = [*(own.library.files if own and own.library else ()), *filter(None, [loaded.case_file])]
    needed = [*own.loaded_files, *(skill.source / PAGE for skill in own.skills)] if own else []
    for path in map(Path.resolve, [*needed, *filter(Path.is_file, [loaded.path, *case_files])]):
        if not path.is_relative_to(changes.top) or path.relative_to(changes.top).as_posix() not in changes.known:
            raise _EverythingError(f"git does not know whether {path.name} in {path.parent.name} has changed")

    skills: dict[str, InstalledSkill] = {}
    edited_cases: set[Path] = set()
    others, logs = [], Logs()
    instructions, skills_naming = _named_files(loaded, own, changes, case_files) if own else (set(), {})
    for name in changes.paths:
        path = Path(os.path.realpath(changes.top / name))
        holders = [skill for skill in (own.skills if own else ()) if path.is_relative_to(skill.source.resolve())]
        namers = skills_naming.get(path, [])
        cases = {file for file in case_files if path.is_relative_to(file.resolve())}
        cases |= {
            file
            for case in (own.questions.cases if own else ())
            if _brings(case, path)
            for file in case.sources or [loaded.path]
        }
        is_stray = name in changes.untracked and own and path not in own.digests and not cases
        if is_stray and (is_personal(path) or logs.holds(path, look_inside=False)):
            continue  # No trial holds it, and it is not meant to be committed.
        # A hook may read anything, a skill's files too.
        is_always_read = not cases and (path in instructions or loaded.config.execution.hooks)
        in_every_trial = is_always_read or path == loaded.path.resolve()
        if own and own.library and (cases or holders) and not in_every_trial and not _is_moved_skill(path, holders):
            edited_cases |= cases
            skills |= {} if cases else {skill.name: skill for skill in (*holders, *namers)}
        elif cases or holders or in_every_trial or (own and (name in changes.links or _is_loaded(path, name, own))):
            raise _EverythingError(f"{name} has changed, which may affect any trial")
        elif not namers:
            others.append(name)
        elif own and own.library:
            skills |= {skill.name: skill for skill in namers}
        else:
            raise _EverythingError(f"{name} has changed, which the skill {namers[0].name} names")
    unseen = [f"No instruction file or skill names the other changed files: {_listed(others)}."] if others else []
    if not own or not (skills or edited_cases):
        return set(), ["Nothing that the agent loads has changed since {ref}, so no trial was run.", *unseen]

    if anywhere := skills.keys() & own.questions.allowed:
        raise _EverythingError(f"{_listed(anywhere)} has changed, which any case may load")
    old_pages = {(skill.source / PAGE).resolve(): _old_page(skill, changes) for skill in skills.values()}
    _require_same_listing(loaded, design, old_pages, skills, options)
    names = {case.name for case in own.questions.cases if not edited_cases.isdisjoint(case.sources)}
    for name, skill in skills.items():
        was = read_card(old_pages[(skill.source / PAGE).resolve()], skill.folder).description
        names |= cases_near(name, own, also_described_as=was)
    if skills and not names:
        raise _EverythingError(f"no case is about {_listed(skills)} or a likely neighbour")
    names = _with_a_required_case(names, own)
    return names, [*_account(own, skills, names), *unseen]


def _brings(case: CheckCase, path: Path) -> bool:
    return any(file.source == path for file in case.files)


def _account(own: OwnFiles, skills: Iterable[str], names: set[str]) -> list[str]:
    left = [case for case in own.questions.cases if case.name not in names]
    changed = f"Changed since {{ref}}: {_listed(skills) or 'only cases'}."
    ran = f"{len(names):,} of {plural(len(own.questions.cases), 'case')} are about those or their likely neighbours."
    about = _listed({name for case in left for name in case.expected or ("no skill",)})
    return [changed, ran, *([f"Left out: {plural(len(left), 'case')}, for {about}."] if left else [])]


def _with_a_required_case(names: set[str], own: OwnFiles) -> set[str]:
    """Add a required case if the names have none, since an agent that can open no skill passes all the others."""
    required = [case.name for case in own.questions.cases if case.expected]
    return names if not names or not names.isdisjoint(required) else {*names, required[0]}


def _is_moved_skill(path: Path, holders: list[InstalledSkill]) -> bool:
    return path.name == PAGE and all(skill.source.resolve() != path.parent for skill in holders)


def _is_loaded(path: Path, name: str, own: OwnFiles) -> bool:
    """Whether an agent may take the file in unasked. A folder is a submodule."""
    if path.is_dir() or path.name == PAGE or _AGENTS_OWN.search(name):
        return True
    plugins = {skill.plugin.folder.resolve() for skill in own.skills if skill.plugin}
    return any(path.is_relative_to(each / part) for each in plugins for part in PLUGINS_OWN)


def _named_files(
    loaded: LoadedConfig, own: OwnFiles, changes: ChangedFiles, case_files: Iterable[Path]
) -> tuple[set[Path], dict[Path, list[InstalledSkill]]]:
    """The instruction files with all that they name, and for each file the skills that name it.

    Today's texts are enough: a text that named a file and no longer does has itself changed.
    """
    files = {*changes.known, *changes.paths} - {""}
    folders = {skill.source.resolve() for skill in own.skills}
    mentions = Mentions(changes.top, files, folders, {path.resolve() for path in (*case_files, loaded.path)})
    instructions = {path.resolve() for path in own.loaded_files}
    base, written = loaded.path.parent.absolute(), loaded.config.workspace
    named = [locate(folder, base) for folder in ([written] if written else loaded.config.instruction.library)]
    for workspace in map(Path.resolve, {*named, *(plan.project for plan in own.every_plan if plan.project)}):
        paths = (changes.top / name for name in files if _INSTRUCTIONS.search(name))
        instructions.update(path for path in paths if path.is_relative_to(workspace))
    skills_naming: defaultdict[Path, list[InstalledSkill]] = defaultdict(list)
    for skill in own.skills:
        for path in mentions.reached_from([skill.source.resolve()]):
            skills_naming[path].append(skill)
    return mentions.reached_from(instructions), skills_naming


def _old_page(skill: InstalledSkill, changes: ChangedFiles) -> bytes:
    page = (skill.source / PAGE).resolve()
    old = changes.before(page)
    if old is None or read_card(old, skill.folder).name != read_card(page.read_bytes(), skill.folder).name:
        raise _EverythingError(f"the skill {skill.name} is new in the list of skills")
    return old


def _require_same_listing(
    loaded: LoadedConfig,
    design: CheckDesign,
    old_pages: Mapping[Path, bytes],
    skills: Mapping[str, InstalledSkill],
    options: RunOptions,
) -> None:
    """Descriptions share one space, so a longer one can get others cut. Only the agent itself can say if it does."""
    if all(page.read_bytes() == old for page, old in old_pages.items()):
        return
    listings = []
    with open_agent(offline(options)) as agent_setup:
        for desks in (design.desks, check_design(loaded, lambda _: None, replaced=old_pages).desks):
            listing = []
            for desk in desks:
                changed = [watch for watch in desk.workspace.watches if watch.name in skills]
                listed = Preflight(agent_setup).deliver(desk).request.skills
                listing += [(skill.name, skill.description) for skill in other_skills(changed, listed)]
            listings.append(sorted(listing))
    if listings[0] != listings[1]:
        raise _EverythingError("the agent now lists other skills differently too, as their space has changed")


def _listed(names: Iterable[str]) -> str:
    ordered = sorted(names, key=natural)
    more = [f"and {len(ordered) - _MOST_NAMED:,} more"] if len(ordered) > _MOST_NAMED else []
    return ", ".join([*ordered[:_MOST_NAMED], *more])


def _changes(folder: Path, ref: str) -> ChangedFiles:
    def output(place: Path, *arguments: str) -> str:
        if (done := _git(place, *arguments)).returncode:
            raise InputError(f"--changed-since: {done.stderr.decode(errors='replace').strip()}", str(folder))
        return os.fsdecode(done.stdout)

    top = Path(output(folder, "rev-parse", "--show-toplevel").removesuffix("\n")).resolve()
    commit = _git(top, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}").stdout.decode().strip()
    if not commit:
        raise InputError(f"--changed-since: git has no commit {ref!r}; a shallow clone has to fetch it first", str(top))
    new = output(top, "ls-files", "-z", "--others", "--exclude-standard")
    edited = output(top, "diff", "-z", "--name-only", "--no-renames", "--no-ext-diff", commit, "--")
    known = output(top, "ls-files", "-z") + new
    entries = output(top, "ls-tree", "-r", "-z", commit).split("\0")
    links = {entry.partition("\t")[2] for entry in entries if entry.startswith(_LINK_MODES)}
    paths = sorted(filter(None, (edited + new).split("\0")))
    return ChangedFiles(top, commit, paths, set(known.split("\0")), set(paths).difference(edited.split("\0")), links)


def _git(folder: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    command = ["git", "-c", "core.fsmonitor=false", "-C", os.fspath(folder), *arguments]
    try:
        return subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False)
    except FileNotFoundError:
        raise SetupError("--changed-since needs git, which is not installed", "Install git.") from None
