"""Adds to an agent's observation the events of the user's own files, which hold no token to find them by later."""

import shlex
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path

from msgspec import UNSET
from msgspec.structs import replace

from cib_bench.agents.adapter import Adapter
from cib_bench.agents.reader import Reading
from cib_bench.formats.activity import Activity
from cib_bench.formats.evidence import Event, Observation, Transcript
from cib_bench.formats.globs import Globs
from cib_bench.formats.rules import Task
from cib_bench.formats.workspace import PROJECT, SKILLS, Watch, split_place
from cib_bench.models.conversation import ListedSkill
from cib_bench.models.messages import SKILL_BODY
from cib_bench.runner.desk import ReadyDesk
from cib_bench.sandbox.changes import ChangeLog
from cib_bench.sandbox.recorder import Recorder, following_fault
from cib_bench.sandbox.trace import read_trace
from cib_bench.skills.folders import PAGE
from cib_bench.skills.front_matter import split_page
from cib_bench.system.folders import TrialFolder
from cib_bench.trials.commands import runs_command, runs_script, traced_watches
from cib_bench.trials.events import Passage, TextFinder, find_events, passages_of, steps_of
from cib_bench.trials.pages import Pages, PageText
from cib_bench.trials.runs import CommandRuns, Place, programs_pattern
from cib_bench.trials.task_events import TaskRecord, task_events
from cib_bench.trials.trial import Question, Trial, archived

_PROSE = (".md", ".mdc", ".mdx", ".markdown", ".rst", ".txt")
_BUNDLED_BY_CODEX = "/skills/.system/"


def with_events(adapter: Adapter | type[Adapter], transcript: Transcript, read: Reading, trial: Trial) -> Observation:
    """`read` is the transcript as the adapter read it, with its texts whole."""
    seen = read.seen
    if trial.question.receipts:
        return replace(seen, events=tuple(each for each in seen.events or () if each.kind == "compacted") or UNSET)
    watches = {watch.name: watch for watch in trial.question.watches if watch.paths}
    events = [*(seen.events or ()), *command_events(transcript, seen, trial)]
    if watches:
        passages = passages_of(trial.question, seen, read.arrivals) or []
        pages = _pages(trial.archive, tuple(watches.values()))
        events += find_events(passages, lambda: TextFinder(watches, pages, lambda each: _loaded(each, watches)))
        events += _bundled_skills(passages, other_skills(trial.question.watches, adapter.listed_skills(seen.delivered)))
    elif not any(watch.command for watch in trial.question.watches):
        events = []
    if task := trial.question.task:
        events += task_events(task, _task_record(transcript, replace(seen, events=tuple(events)), trial))
    return replace(seen, events=tuple(events) or UNSET)


def recorder_for(question: Question, desk: ReadyDesk) -> Recorder | None:
    """Return what records the files and programs that a trial's rules or watches are about."""
    if question.receipts:
        return None
    if question.task:
        return _task_recorder(question.task, desk)
    watches = traced_watches(question.watches)
    if not watches or following_fault():  # The preflight then tries whether the shell's trace is enough.
        return None
    commands = [shlex.join(watch.command or [_ending(path)]) for watch in watches for path in watch.paths or [""]]
    return Recorder(desk.folder, None, programs_pattern(commands))


def _task_recorder(task: Task, desk: ReadyDesk) -> Recorder:
    files = [Globs(pattern.files) for pattern in task.patterns if pattern.is_a_change]
    is_searched = task.keeps_work or any(pattern.added for pattern in task.patterns)
    built = tuple(f"{path}/" for path in desk.tools.dependencies.products) if desk.tools else ()

    def is_wanted(path: str) -> bool:
        # A line that leaves any file may be one that was only moved.
        return (is_searched or any(path in globs for globs in files)) and not f"{path}/".startswith(built)

    changes = None
    if files or is_searched:
        spared = Globs(task.kept) if task.keeps_work else None
        changes = ChangeLog(desk.folder.workspace, is_wanted, with_text=is_searched, spared=spared)
    return Recorder(desk.folder, changes, programs_pattern(task.commands))


def _task_record(transcript: Transcript, seen: Observation, trial: Trial) -> TaskRecord:
    exit_codes = {command: result.exit_code for command, result in (transcript.final_commands or {}).items()}
    return TaskRecord(trial.question, seen, transcript.activity or Activity(), _runs(transcript, trial), exit_codes)


def _runs(transcript: Transcript, trial: Trial) -> CommandRuns:
    others = (path for path, mask in transcript.local_paths.items() if mask == "<project>")
    place = Place([_project_in(transcript), *others], trial.workspace.cwd)
    processes = transcript.activity.processes if transcript.activity else ()
    return CommandRuns(processes, read_trace(transcript.trace or ""), place)


def _project_in(transcript: Transcript) -> str:
    root = next(Path(path) for path, mask in transcript.local_paths.items() if mask == "<trial>")
    return str(TrialFolder(root).workspace)


def command_events(transcript: Transcript, seen: Observation, trial: Trial) -> list[Event]:
    """Return an event `ran` for the first run in each turn of each watched command or script.

    A command belongs to the last call that was made before it started.
    """
    question, watches = trial.question, traced_watches(trial.question.watches)
    if not transcript.trace or not watches:
        return []
    project = _project_in(transcript)
    turns = range(1, question.last_turn + 1)
    calls = [(step.at, turn, reply) for turn in turns for reply, step in steps_of(question, seen, turn) if step.at]
    events: dict[tuple[str, int], Event] = {}
    for command in _runs(transcript, trial).own_commands():
        for watch in watches:
            if watch.command:
                is_run = runs_command(command, watch.command, project, trial.workspace.cwd)
            else:
                is_run = runs_script(command, tuple(map(_ending, watch.paths or ())))
            if is_run:
                earlier = [(turn, reply) for at, turn, reply in calls if at <= command.at]
                turn, reply = max(earlier) if earlier else (question.last_turn, None)
                events.setdefault((watch.name, turn), Event("ran", watch.name, turn, reply))
    return list(events.values())


class SkillList:
    """An agent's list of skills, in which watches are looked up."""

    def __init__(self, listing: Sequence[ListedSkill]) -> None:
        self._by_bare_name: dict[str, list[ListedSkill]] = {}
        # Codex lists a bundled skill beside one of the same name.
        for skill in (skill for skill in listing if _BUNDLED_BY_CODEX not in skill.path):
            self._by_bare_name.setdefault(skill.name.rpartition(":")[2], []).append(skill)

    def find(self, watch: Watch | None) -> ListedSkill | None:
        """Return the watch's entry. Codex may put a plugin's name before a skill's own."""
        names = watch.invoked_as if watch else ()
        alike = [skill for name in names for skill in self._by_bare_name.get(name.rpartition(":")[2], ())]
        prefixed = any(":" in name for name in names)
        renamed = (skill for skill in alike if "/.claude/" not in skill.path and prefixed != (":" in skill.name))
        return next(chain((skill for skill in alike if skill.name in names), renamed), None)


def other_skills(watches: Sequence[Watch], listing: Sequence[ListedSkill]) -> list[ListedSkill]:
    """Return the listed skills that are no watch's."""
    names = {name for watch in watches for name in watch.invoked_as}
    listed = {skill.name for skill in listing if _BUNDLED_BY_CODEX not in skill.path}
    renamed = set(map(SkillList(listing).find, (watch for watch in watches if listed.isdisjoint(watch.invoked_as))))
    return [s for s in listing if _BUNDLED_BY_CODEX in s.path or (s.name not in names and s not in renamed)]


@lru_cache(maxsize=32)  # The trials of a large library take turns at many desks.
def _pages(archive: bytes, watches: tuple[Watch, ...]) -> Pages:
    owners = {path: watch.name for watch in watches for path in watch.paths or ()}
    files = archived(archive, lambda path: path in owners or path.endswith(_PROSE))
    pages: list[PageText] = []
    for (owner, content), path in {(owners.get(path), content): path for path, content, _ in files}.items():
        front_matter, _, body = split_page(content, lenient=True)
        pages += PageText.forms(
            owner, path, *(part.decode("utf-8-sig", errors="replace") for part in (front_matter, body))
        )
    return Pages([page for page in pages if page.watch], [page for page in pages if not page.watch])


def _loaded(passage: Passage, watches: dict[str, Watch]) -> Iterator[str]:
    """Yield the skill that Claude Code says that it loaded. Its body may be too short to tell, or filled in."""
    if passage.step and not passage.step.skill and passage.step.tool != "prompt":
        return
    texts = (passage.text, passage.text.partition("\n")[2])  # A call's result has one line before the body.
    if found := next(filter(None, map(SKILL_BODY.match, texts)), None):
        page = f"{found['folder']}/{PAGE}"
        yield from (name for name, watch in watches.items() if page.endswith(tuple(map(_ending, watch.paths or ()))))


def _ending(path: str) -> str:
    """Return how a path of the workspace ends in a trial, wherever the agent keeps skills and plugins."""
    area, rest = split_place(path)
    return f"/{area}/{rest}" if area in (PROJECT, SKILLS) else f"/{rest}"


def _bundled_skills(passages: Sequence[Passage], bundled: Sequence[ListedSkill]) -> Iterator[Event]:
    """Yield the first opening of each. It only explains a miss, so the text of the call will do."""
    calls = [(passage, passage.step) for passage in passages if passage.step]
    for skill in bundled:
        page = "/".join(skill.path.split("/")[-3:])
        if first := next((each for each, step in calls if step.skill == skill.name or page in step.input), None):
            yield Event("bundled_skill", skill.name, first.turn, first.reply)
