"""A trial's work as the judge is shown it: the answer, the calls and the changed files, with no sign of the arm."""

import difflib
import posixpath
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from cib_bench.authoring.calls import commands_of
from cib_bench.authoring.evaluation.blinding import (
    ShownCall,
    blinded,
    lines_of_skills,
    without_credit,
    without_skill_paths,
)
from cib_bench.formats.evidence import Observation, Transcript
from cib_bench.formats.globs import Globs
from cib_bench.formats.workspace import PROJECT
from cib_bench.system.folders import TrialFolder
from cib_bench.trials.output_lines import shown_lines
from cib_bench.trials.trial import Trial, archived
from cib_bench.trials.work import FileChange, Work, net_changes

_ANSWER_CHARS, _INPUT_CHARS, _OUTPUT_CHARS = 40_000, 2_000, 2_000
_CALLS_CHARS, _FILES_CHARS, _IGNORED_CHARS = 60_000, 120_000, 40_000
_LEAST_FILE_CHARS = 400
"""Of the room for each file that is shown."""
_NOT_SHOWN = "[not text, or too large to show]"
_LEFT_OUT = "are left out here]"


class ShownFile(Struct, frozen=True):
    path: str
    change: str
    """`added`, `edited` or `deleted`."""
    text: str
    """A new file's text, or an edited one's diff."""


class WorkRecord(Struct, frozen=True, kw_only=True):
    answer: str
    calls: list[ShownCall]
    files: list[ShownFile]

    @property
    def has_gaps(self) -> bool:
        return self.holds(_NOT_SHOWN) or self.holds(_LEFT_OUT)

    def holds(self, quote: str) -> bool:
        """Whether one of its texts has the quotation, whatever the white space and the signs of a diff."""
        texts = [self.answer, *(text for call in self.calls for text in (call.input, call.output))]
        texts += [text for file in self.files for text in (file.path, file.text, re.sub(r"(?m)^[-+]", "", file.text))]
        wanted = " ".join(quote.split())
        return bool(wanted) and any(wanted in " ".join(text.split()) for text in texts)


def work_of(trial: Trial, transcript: Transcript, seen: Observation, agent: str, opened: Iterable[str]) -> Work:
    """`seen` has its texts whole. Paths of this machine are replaced, as in evidence."""
    root = next(path for path, mask in transcript.local_paths.items() if mask == "<trial>")
    start = f"{trial.workspace.cwd}/".lstrip("/")
    places = {f"{TrialFolder(Path(root)).workspace}/{start}": "", **transcript.local_paths}

    def masked(text: str) -> str:
        for path in sorted(places, key=len, reverse=True):
            text = text.replace(path, places[path])
        return text

    def from_start(path: str) -> str:
        return posixpath.relpath(f"/{path}", f"/{start}")

    given, top = {}, f"{PROJECT}/"
    if (task := trial.question.task) and task.kept:
        globs = Globs(task.kept)
        found = archived(trial.archive, lambda place: place.startswith(top) and place.removeprefix(top) in globs)
        files = {place.removeprefix(top): content for place, content, _ in found} | case_files_of(trial)
        given = {from_start(path): content for path, content in files.items() if path in globs}
    changes = net_changes(transcript.activity) if transcript.activity else {}
    for path, change in changes.items():
        if change.is_ignored and change.after:  # A log names the skill's script that wrote it.
            changes[path] = change._replace(after=masked(change.after), content=change.content or change.after.encode())
    return Work(
        agent=agent,
        answer=masked(seen.answer or ""),
        steps=[replace(step, input=masked(step.input), output=masked(step.output)) for step in seen.steps],
        changed={from_start(path): change for path, change in changes.items()},
        given=given,
        opened=list(opened),
    )


def case_files_of(trial: Trial) -> dict[str, bytes]:
    """Return the files that its case brings, by their paths in the workspace."""
    return {each.path: b"".join(part.content() for part in each.parts) for each in trial.files}


def record_of(work: Work, trial: Trial, skill: str, *, blind: bool) -> WorkRecord:
    """If it is `blind`, every skill's reads are taken out, in both arms, so that their absence tells nothing either."""
    own = {command for step in work.steps if not step.nested for command in commands_of(step)}
    steps = [step for step in work.steps if not (step.nested and own.issuperset(commands_of(step)))]
    calls = [ShownCall("\n".join(commands_of(step)), "\n".join(shown_lines(step.output))) for step in steps]
    files = [*_fitted(work, _FILES_CHARS, ignored=False), *_fitted(work, _IGNORED_CHARS, ignored=True)]
    answer = work.answer
    if blind:
        skills = tuple(watch for watch in trial.workspace.watches if watch.kind == "skill")
        calls = [call for step in steps if (call := blinded(step, lines_of_skills(trial.archive, skills)))]
        files = [ShownFile(without_skill_paths(f.path), f.change, without_skill_paths(f.text)) for f in files]
        answer = without_skill_paths(without_credit(answer, skill)).strip()
    room = max(_CALLS_CHARS // max(2 * len(calls), 1), 100)
    calls = [ShownCall(_cut(c.input, min(room, _INPUT_CHARS)), _cut(c.output, min(room, _OUTPUT_CHARS))) for c in calls]
    return WorkRecord(answer=_cut(answer, _ANSWER_CHARS), calls=calls, files=files)


def shown_change(change: FileChange) -> tuple[str, str]:
    """Return what became of a file, and its text or its diff."""
    if not change.exists:
        return "deleted", ""
    if change.after is None or (change.existed and change.before is None):
        return "edited" if change.existed else "added", _NOT_SHOWN
    if not change.existed:
        return "added", change.after
    diff = difflib.unified_diff((change.before or "").splitlines(), change.after.splitlines(), lineterm="")
    return "edited", "\n".join(list(diff)[2:])


def _fitted(work: Work, room: int, *, ignored: bool) -> list[ShownFile]:
    """Return the files that git ignores, or the others, with the longest texts cut to one length so that all fit.

    If there are too many, those of the fullest top folder are left out first, since a tool has made them.
    """
    paths = [path for path, each in work.changed.items() if each.is_ignored == ignored]
    in_folder = Counter(path.partition("/")[0] for path in paths)
    kept = set(sorted(paths, key=lambda path: in_folder[path.partition("/")[0]])[: room // _LEAST_FILE_CHARS])
    files = [ShownFile(path, *shown_change(work.changed[path])) for path in paths if path in kept]
    left, most = room, room
    for at, size in enumerate(sizes := sorted(len(file.text) for file in files)):
        if size > (most := left // (len(sizes) - at)):
            break
        left -= size
    files = [ShownFile(file.path, file.change, _cut(file.text, most)) for file in files]
    if more := len(paths) - len(kept):
        files.append(ShownFile("...", "added", f"[{more:,} more files {_LEFT_OUT}"))
    return files


def _cut(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    return f"{text[: most // 2]}\n[{len(text) - most:,} characters {_LEFT_OUT}\n{text[len(text) - most // 2 :]}"
