"""Matches all that happened in a task against the clauses of its rules, and gives the events in order.

Commands and changes are in the order of time. What the model was shown, it was shown only after the whole reply that
asked for it. The final answer and the commands of `succeeds` come last.
"""

import posixpath
import re
import shlex
import time
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, groupby, pairwise
from math import inf
from typing import NamedTuple

import regex
from msgspec import UNSET, UnsetType, json

from cib_bench.formats import limits
from cib_bench.formats.activity import Activity, Change
from cib_bench.formats.evidence import Event, EventKind, Observation, Step
from cib_bench.formats.rules import Clause, EventPattern, Rule, Task, each_of
from cib_bench.trials.commands import innermost_name
from cib_bench.trials.edits import Edits, TextLostError
from cib_bench.trials.events import steps_of
from cib_bench.trials.output_lines import shown_lines
from cib_bench.trials.runs import CommandRuns, Start
from cib_bench.trials.trial import Question

_MOST_ALIKE = 3
"""Of a rule's events in a row that differ only in what they are about. Two are enough to judge by."""
_WHAT_CHARS = 200
_BASIC_TOOLS = {"awk", "cat", "chmod", "cp", "find", "grep", "head", "ls", "mv", "node", "python", "rm", "sed", "tail"}
"""Every project's own scripts use them, as `make clean` uses `rm -rf`."""
_FILE_TOOLS = ("Edit", "Write")
_PATCHED = re.compile(r"\*\*\* (?:Add File|Update File|Delete File|Move to): (?:\./)?([^\n\\]+)")
_NOT_APPLIED = re.compile("apply_patch verification failed|patch rejected|<tool_use_error>")
_HERE_DOCUMENT = re.compile(r"""(?m)^(?P<line>.*<<-?[ \\'"]*(?P<end>\w+).*)\n(?P<body>(?s:.*?))\n\t*(?P=end)\b""")


class Moment(NamedTuple):
    turn: int
    reply: int
    at: float = inf


class Match(NamedTuple):
    moment: Moment
    kind: EventKind
    what: str
    ok: bool | UnsetType = UNSET


class TaskRecord(NamedTuple):
    """All that is known of one trial of a task."""

    question: Question
    seen: Observation
    """With its texts whole, and with the events of its watches."""
    activity: Activity
    runs: CommandRuns
    exit_codes: Mapping[str, int | None]
    """Of the commands that were run in the final workspace. None for one that ran out of time."""


def task_events(task: Task, record: TaskRecord) -> list[Event]:
    """Return each rule's events, and then that of the task's own `succeeds`, which has no name."""
    matcher = _Matcher(record)
    events = [event for rule in task.rules for event in matcher.events_of(rule)]
    return [*events, *(_event("", match) for match in matcher.checked(each_of(task.succeeds)))]


class _Matcher:
    def __init__(self, record: TaskRecord) -> None:
        self._record = record
        question, turns = record.question, range(1, record.question.last_turn + 1)
        self._steps = [(turn, *each) for turn in turns for each in steps_of(question, record.seen, turn)]
        calls = sorted((step.at, (turn, reply)) for turn, reply, step in self._steps if step.at)
        self._call_times = [at for at, _ in calls]
        self._replies = [(1, 0), *accumulate((reply for _, reply in calls), max)]
        turn, reply = self._replies[-1]
        self._end = Moment(question.last_turn, reply + 1 if turn == question.last_turn else 1)
        self._edited: defaultdict[tuple[int, int], list[str]] = defaultdict(list)
        for turn, reply, step in self._steps:
            self._edited[turn, reply] += _edited_by(step)
        self._found_runs: dict[tuple[str, ...], list[Start]] = {}

    def events_of(self, rule: Rule) -> Iterator[Event]:
        found = {clause: self._matches(rule, clause, pattern) for clause, pattern in rule.clauses()}
        if rule.when and rule.when.run and rule.demand.run:  # `make test` is no new `make`.
            taken = {match.moment for match in found[rule.form]}
            found["when"] = [match for match in found["when"] if match.moment not in taken]
        # Where one thing matches both clauses, it is in the order that the rule names them.
        clauses = list(found)[:: -1 if rule.first else 1]
        named = [(match, rule.event_name(clause)) for clause in clauses for match in found[clause]]
        named.sort(key=lambda each: each[0].moment)
        for _, alike in groupby(named, key=lambda each: (each[1], each[0].moment[:2], each[0].kind, each[0].ok)):
            yield from [_event(name, match) for match, name in alike][:_MOST_ALIKE]

    def checked(self, commands: Iterable[str]) -> Iterator[Match]:
        codes = self._record.exit_codes
        return (Match(self._end, "checked", each, codes[each] == 0) for each in commands if each in codes)

    def _matches(self, rule: Rule, clause: Clause, pattern: EventPattern) -> list[Match]:
        try:
            match pattern.key:
                case "run":
                    runs = self._unexcused_runs(pattern)
                    return [self._of_run(run) for run in runs if clause != "never" or self._is_chosen(run, pattern)]
                case "changed" | "added":
                    return list(self._changes(pattern, rule.then if clause == "when" else None))
                case "opened":
                    return list(self._opened(pattern.texts))
                case "saw":
                    return list(self._saw(_Search(pattern.texts)))
                case "said":
                    said = _Search(pattern.texts).first(self._record.seen.answer or "")
                    return [Match(self._end, "said", said)] if said is not None and self._is_finished else []
                case "succeeds":
                    return list(self.checked(pattern.texts))
        except TimeoutError:
            sought = each_of(pattern.matching) or pattern.texts
            cause = f"the search for {sought[0]} took more than {limits.PATTERN_SECONDS:g} s"
        except TextLostError:
            cause = f"a changed file is larger than {limits.CHANGED_FILE_BYTES // limits.MIB} MiB"
        return [Match(self._end, "unknown", cause)]

    @property
    def _is_finished(self) -> bool:
        return self._record.seen.ending == "completed"

    def _unexcused_runs(self, pattern: EventPattern) -> list[Start]:
        runs = self._runs(each_of(pattern.run))
        excusing = each_of(pattern.except_by)
        excused = self._record.runs.excused(excusing, each_of(pattern.run)) if runs and excusing else ()
        runs = [run for run in runs if (run.at, run.words) not in excused]
        if not pattern.matching:
            return runs
        search = _Search(each_of(pattern.matching))
        runs = list(map(self._with_message, runs))
        return [run for run in runs if search.first(" ".join(" ".join(run.words).split())) is not None]

    def _with_message(self, run: Start) -> Start:
        """Return a commit with `-m` and its message in place of `-F`, or else with the calls that may hold it."""
        at = next((at for at, word in enumerate(run.words[:-1]) if word in ("-F", "--file")), None)
        if at is None or "commit" not in run.words[:at]:
            return run
        is_piped = run.words[at + 1] in ("-", "/dev/stdin")
        name = "commit" if is_piped else posixpath.basename(run.words[at + 1])
        calls = [call for call in self._calls_before(run) if name in call][-1 if is_piped else 0 :]
        for call in reversed(calls):
            if bodies := [found["body"] for found in _HERE_DOCUMENT.finditer(call) if name in found["line"]]:
                return run._replace(words=(*run.words[:at], "-m", "\n".join(bodies), *run.words[at + 2 :]))
        return run._replace(words=(*run.words, *calls))

    def _calls_before(self, run: Start) -> Iterator[str]:
        return (_as_typed(step) for *_, step in self._steps if step.at and step.at <= run.at)

    def _is_chosen(self, run: Start, pattern: EventPattern) -> bool:
        """Whether the run is the agent's choice. That of a basic tool is so only if a call of the agent's names it."""
        tools = _BASIC_TOOLS.intersection(innermost_name(shlex.split(command)) for command in pattern.texts)
        for word, following in pairwise((*run.words, "")):
            if (tool := innermost_name([word])) in tools:
                option = following if following.startswith("-") and tool not in pattern.texts else ""
                return any(_names(call, tool, option) for call in self._calls_before(run))
        return True

    def _runs(self, commands: tuple[str, ...]) -> list[Start]:
        """A shell's attempt is one that failed only if its reply has no run of the command."""
        if commands not in self._found_runs:
            runs = [self._unless_missing(each) for each in self._record.runs.started(commands)] if commands else []
            replies = {self._moment(each.at)[:2] for each in runs}
            typed = self._record.runs.typed(commands) if commands else ()
            self._found_runs[commands] = [*runs, *(each for each in typed if self._moment(each.at)[:2] not in replies)]
        return self._found_runs[commands]

    def _unless_missing(self, run: Start) -> Start:
        """Mark a run of `python -m` as not found if the module was missing, which only Python's message tells."""
        if run.ok or "-m" not in run.words[:-1]:
            return run
        module, reply = run.words[run.words.index("-m") + 1], self._moment(run.at)[:2]
        message = re.compile(rf"python[\d.]*: No module named {re.escape(module)}\b")
        is_missing = any(message.search(step.output) for *when, step in self._steps if tuple(when) == reply)
        return run._replace(is_found=False) if is_missing else run

    def _of_run(self, run: Start) -> Match:
        return Match(self._moment(run.at), "ran" if run.is_found else "tried", shlex.join(run.words), run.ok)

    def _changes(self, pattern: EventPattern, answer: EventPattern | None) -> Iterator[Match]:
        """A change that is made by the command which has to answer it is none to answer."""
        answers = [run for run in self._unexcused_runs(answer) if run.is_found] if answer else []
        excusing = [*self._runs(each_of(pattern.except_by)), *answers]
        edits = Edits(self._record.activity, pattern.files, excusing, self._by_hand)
        if pattern.changed:
            good = [run for run in answers if run.ok or not (answer and answer.ok)]
            return (Match(self._moment(each.at), "changed", each.path) for each in edits.changed(good))
        search = _Search(pattern.texts)
        added = edits.added(lambda line: search.first(line) is not None)
        return (Match(self._moment(each.at), "changed", f"{each.path}: {line}") for each, line in added)

    def _by_hand(self, change: Change) -> tuple[int, int] | None:
        reply = self._moment(change.at)[:2]
        path = f"/{change.path}"
        is_named = any(f"/{each}".endswith(path) or path.endswith(f"/{each}") for each in self._edited.get(reply, ()))
        return reply if is_named else None

    def _opened(self, names: Sequence[str]) -> Iterator[Match]:
        watches = self._record.question.watches
        paths = {path for watch in watches if watch.name in names for path in watch.paths or ()}
        # One file may be watched under several names, of which only one gets its events.
        same = {watch.name for watch in watches if not paths.isdisjoint(watch.paths or ())}
        events = (each for each in self._record.seen.events or () if each.kind == "opened" and each.name in same)
        return (Match(Moment(each.turn, each.reply or 0), "opened", each.name) for each in events)

    def _saw(self, search: "_Search") -> Iterator[Match]:
        found: dict[Moment, str] = {}
        for turn, reply, step in self._steps:
            if step.seen and (text := search.first("\n".join(shown_lines(step.output)))) is not None:
                found.setdefault(Moment(turn, reply), text)
        return (Match(moment, "saw", text) for moment, text in found.items())

    def _moment(self, at: float) -> Moment:
        """Place a time in the reply of the last call that was made before it."""
        return Moment(*self._replies[bisect_right(self._call_times, at)], at)


class _Search:
    """A rule's regular expressions, which share one time limit for all that they are tried on."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = [regex.compile(pattern, regex.MULTILINE) for pattern in patterns]
        self._left = limits.PATTERN_SECONDS

    def first(self, text: str) -> str | None:
        """Return the text that matches, or raise `TimeoutError`."""
        if self._left <= 0:
            raise TimeoutError
        began = time.thread_time()
        found = next(filter(None, (each.search(text, timeout=limits.PATTERN_SECONDS) for each in self._patterns)), None)
        self._left -= time.thread_time() - began
        return found[0] if found else None


def _as_typed(step: Step) -> str:
    """Return a call's text without JSON's escapes. What a file tool wrote is given as a here-document."""
    if step.tool in _FILE_TOOLS and step.arguments:
        given = json.decode(step.arguments)
        return f"{step.input} <<_END_\n{given.get('content') or given.get('new_string')}\n_END_"
    return step.input.replace("\\n", "\n").replace("\\t", "\t")


def _names(call: str, tool: str, option: str) -> bool:
    """Whether the text has the tool and then the option, if there is one. A variable may stand for either."""
    program = rf"\b{tool}[\d.]*\b"
    if not re.search(program, call) or option not in call:
        return False
    return not option or bool(re.search(rf"(?:{program}|\$\{{?\w+)\W+?(?:{re.escape(option)}|\$)", call))


def _edited_by(step: Step) -> list[str]:
    """Return the paths that a call of an agent's own file tool has edited."""
    if _NOT_APPLIED.search(step.output):
        return []
    return [step.input] if step.tool in _FILE_TOOLS else _PATCHED.findall(step.input)


def _event(name: str, match: Match) -> Event:
    what = match.what if len(match.what) <= _WHAT_CHARS else f"{match.what[:_WHAT_CHARS]}..."
    return Event(match.kind, name, match.moment.turn, match.moment.reply, what, match.ok)
