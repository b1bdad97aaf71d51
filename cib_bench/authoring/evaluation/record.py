"""A trial's work as the judge is shown it: the answer, the calls and the changed files, with no sign of the arm."""

import difflib
import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from cib_bench.authoring.calls import commands_of
from cib_bench.formats.evidence import Observation, Step, Transcript
from cib_bench.formats.globs import Globs
from cib_bench.formats.workspace import PROJECT, Watch
from cib_bench.system.folders import TrialFolder
from cib_bench.trials.output_lines import shown_lines
from cib_bench.trials.trial import Trial, archived
from cib_bench.trials.work import FileChange, Work, net_changes

_ANSWER_CHARS, _INPUT_CHARS, _OUTPUT_CHARS = 40_000, 2_000, 2_000
_CALLS_CHARS, _FILES_CHARS = 60_000, 120_000
_SHORTEST_LINE = 12
_IN_A_SKILL = r"""[^\s"'`=]*(?:\.(?:agents|claude|codex)/(?:skills|plugins)|<trial>/agent|<agent>)"""
_SKILL_FOLDER = re.compile(rf"{_IN_A_SKILL}(?:/(?:[\w.:-]+/)*?skills)?/[\w.:-]+")
_LOOKS = re.compile(r"\s*\(?\s*(?:\S*/)?(?:cat|sed|head|tail|nl|less|more|ls|find|rg|grep|wc|awk|tree|file|stat)\s")
_LOOKING_TOOLS = ("Read", "Glob", "Grep", "view_image")
_SKILL_FILE = re.compile(r"SKILL\.md|\w\.skill\b")
_SEPARATOR = re.compile(r"&&|\|\||;|\n")
_SENTENCE = re.compile(r"(?:[^.!?\n]|[.!?](?=\w))+[.!?]?")
_USE = r"\b(?P<verb>us(?:e|ed|ing)|follow(?:s|ed|ing)?|load(?:ed|ing)?|appl(?:y|ied|ying)|per) "
_MOST_IDLE_WORDS = 3
"""A sentence with no more than these beside its mention of the skill says nothing else."""


class ShownCall(Struct, frozen=True):
    input: str
    output: str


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
    calls = [ShownCall("\n".join(commands_of(step)), "\n".join(shown_lines(step.output))) for step in work.steps]
    files = [ShownFile(path, *shown_change(each)) for path, each in work.changed.items()]
    answer = work.answer
    if blind:
        skills = tuple(watch for watch in trial.workspace.watches if watch.kind == "skill")
        calls = [call for step in work.steps if (call := blinded(step, _lines_of_skills(trial.archive, skills)))]
        files = [replace(file, path=_SKILL_FOLDER.sub("tools", file.path)) for file in files]
        answer = _SKILL_FOLDER.sub("tools", without_credit(answer, skill)).strip()
    room = max(_CALLS_CHARS // max(2 * len(calls), 1), 100)
    calls = [ShownCall(_cut(c.input, min(room, _INPUT_CHARS)), _cut(c.output, min(room, _OUTPUT_CHARS))) for c in calls]
    return WorkRecord(answer=_cut(answer, _ANSWER_CHARS), calls=calls, files=list(_fitted(files)))


def without_credit(answer: str, skill: str) -> str:
    """Return the answer with no word of having used the skill. What else such a sentence says is kept to be graded."""
    name = rf"[`*$/]*(?:[\w-]+:)?{re.escape(skill.rpartition(':')[2])}[`*]*"
    credit = re.compile(rf"{_USE}(?:(?:the |my |your )?{name}|the) skill\b(?!'s)", re.IGNORECASE)

    def cleaned(sentence: re.Match[str]) -> str:
        rest, mentions = credit.subn("", sentence[0])
        if mentions and len(re.findall(r"[\w']+", rest)) <= _MOST_IDLE_WORDS:
            return ""
        return credit.sub(r"\g<verb> the usual approach", sentence[0])

    return _SENTENCE.sub(cleaned, answer)


def shown_change(change: FileChange) -> tuple[str, str]:
    """Return what became of a file, and its text or its diff."""
    if not change.exists:
        return "deleted", ""
    if change.after is None or (change.existed and change.before is None):
        return "edited" if change.existed else "added", "[not text, or too large to show]"
    if not change.existed:
        return "added", change.after
    diff = difflib.unified_diff((change.before or "").splitlines(), change.after.splitlines(), lineterm="")
    return "edited", "\n".join(list(diff)[2:])


def blinded(step: Step, skill_lines: frozenset[str]) -> ShownCall | None:
    """Return the call without its reads of skills, or None if it is nothing else. A run of a skill's script is work."""
    if step.skill or step.tool == "prompt":
        return None
    parts = [part for command in commands_of(step) for part in _SEPARATOR.split(command)]
    reads = [
        part for part in parts if _SKILL_FOLDER.search(part) and (step.tool in _LOOKING_TOOLS or _LOOKS.match(part))
    ]
    if reads and len(reads) == len([part for part in parts if part.strip()]):
        return None
    given = "\n".join(commands_of(step))
    for read in reads:
        given = re.sub(
            rf"{re.escape(read)}(?:{_SEPARATOR.pattern})|(?:{_SEPARATOR.pattern})?{re.escape(read)}", "", given
        )
    output = (line for line in shown_lines(step.output) if _unnumbered(line) not in skill_lines)
    output = (line for line in output if not (reads and _SKILL_FOLDER.search(line)) and not _SKILL_FILE.search(line))
    return ShownCall(*(_SKILL_FOLDER.sub("tools", text).strip() for text in (given, "\n".join(output))))


@lru_cache(maxsize=4)
def _lines_of_skills(archive: bytes, skills: tuple[Watch, ...]) -> frozenset[str]:
    folders = tuple(f"{path.rpartition('/')[0]}/" for skill in skills for path in skill.paths or ())
    pages = archived(archive, lambda place: place.startswith(folders) and place.endswith(".md"))
    lines = (line.strip() for _, content, _ in pages for line in content.decode(errors="replace").splitlines())
    return frozenset(line for line in lines if len(line) >= _SHORTEST_LINE)


def _unnumbered(line: str) -> str:
    return re.sub(r"^(?:\S+\.md[:-])?\s*\d+[\t\u2192:-]|^\S+\.md:", "", line).strip()


def _fitted(files: list[ShownFile]) -> Iterator[ShownFile]:
    """Yield the files, with the longest texts cut to one length so that all fit."""
    left, most = _FILES_CHARS, _FILES_CHARS
    for at, size in enumerate(sizes := sorted(len(file.text) for file in files)):
        if size > (most := left // (len(sizes) - at)):
            break
        left -= size
    return (ShownFile(file.path, file.change, _cut(file.text, most)) for file in files)


def _cut(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    return f"{text[: most // 2]}\n[{len(text) - most:,} characters are left out here]\n{text[len(text) - most // 2 :]}"
