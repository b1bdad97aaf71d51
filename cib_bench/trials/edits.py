"""Finds the changes of a task that count for a rule: those that stand at the end, and that no command excuses."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise
from math import inf

from cib_bench.formats.activity import EMPTY_FILE, Activity, Change
from cib_bench.formats.globs import Globs
from cib_bench.trials.runs import Start

Search = Callable[[str], bool]


class TextLostError(Exception):
    """A file was too large for its lines to be kept."""


class Edits:
    def __init__(
        self, activity: Activity, files: Sequence[str], excusing: Sequence[Start], by_hand: Callable[[Change], object]
    ) -> None:
        """`excusing` are the runs whose own changes do not count.

        `by_hand` returns a change's reply if the model's file tool edited that file in that reply, and else None.
        """
        self._texts, self._excusing, self._by_hand, globs = activity.texts, excusing, by_hand, Globs(files)
        self._all: defaultdict[str, list[Change]] = defaultdict(list)
        for change in activity.changes:
            self._all[change.path].append(change)
        self._by_path = {path: changes for path, changes in self._all.items() if path in globs}

    def changed(self, answers: Sequence[Start] = ()) -> Iterator[Change]:
        """Yield the changes that stand. `answers` are runs that a rule wants after the last of them.

        A file that leaves its final state and comes back, as under `git stash`, has no new change. But if none of the
        `answers` met it in that state, its return is what they would have had to follow.
        """
        for changes in self._by_path.values():
            excused = self._excused(changes)
            if _final_state_is_reached(changes, excused):
                continue
            standing = _without_loops(changes)
            if answers and not any(_met_final_state(run, changes) for run in answers):
                standing = list(dict.fromkeys([*standing, changes[-1]]))
            own = [change for change in standing if change not in excused]
            yield from own or [change for change in changes if change not in excused][:1]

    def added(self, matches: Search) -> Iterator[tuple[Change, str]]:
        """Yield each change that first brought a matching line which is still there at the end, with that line.

        A line that was only indented anew or moved, also from another file, is not added.
        """
        gone = Counter[str]()
        for changes in (each for each in self._all.values() if self._has_text(each[0].before, each[-1].after)):
            gone += self._lines(changes[0].before, matches) - self._lines(changes[-1].after, matches)
        for changes in self._by_path.values():
            if changes[0].before == changes[-1].after:
                continue
            new = self._lines(changes[-1].after, matches) - self._lines(changes[0].before, matches)
            new, gone = new - gone, gone - new
            excused = self._excused(changes)
            for change in changes if new else ():
                brought = (self._lines(change.after, matches) - self._lines(change.before, matches)) & new
                new -= brought
                if brought and change not in excused:
                    yield change, next(iter(brought))

    def _excused(self, changes: Sequence[Change]) -> set[Change]:
        """Return the changes that were made while an excusing run lasted."""
        made = {each for each in changes if any(run.at <= each.at <= run.end for run in self._excusing)}
        # A shell empties the file that takes a command's output just before it starts that command.
        made |= {first for first, second in pairwise(changes) if first.after == EMPTY_FILE and second in made}
        # An agent may run the calls of one reply side by side, so the model's own edit can fall within a run.
        for reply, group in groupby(changes, self._by_hand):
            if reply and made.issuperset(in_reply := list(group)):
                made.remove(in_reply[0])
        return made

    def _has_text(self, *digests: str) -> bool:
        return all(digest in self._texts or not digest for digest in digests)

    def _lines(self, digest: str, matches: Search) -> Counter[str]:
        if not self._has_text(digest):
            raise TextLostError
        text = self._texts.get(digest)
        lines = text.removesuffix("\n").split("\n") if text else []
        return Counter(line.strip() for line in lines if matches(line.removesuffix("\r")))


def _final_state_is_reached(changes: Sequence[Change], excused: set[Change]) -> bool:
    """Whether the excused changes alone lead from the file's first state to its last."""
    reached = {changes[0].before}
    for change in changes:
        if change in excused and change.before in reached:
            reached.add(change.after)
    return changes[-1].after in reached


def _without_loops(changes: Sequence[Change]) -> list[Change]:
    """Return the changes that lead to the final state, each where its state was first reached."""
    first_to_reach = {change.after: change for change in reversed(changes)}
    kept, state = [], changes[-1].after
    while state != changes[0].before:
        kept.append(first_to_reach[state])
        state = kept[-1].before
    return kept[::-1]


def _met_final_state(run: Start, changes: Sequence[Change]) -> bool:
    """Whether the file was in its final state at some time during the run."""
    ends = [*(change.at for change in changes[1:]), inf]
    stays = ((change.at, end) for change, end in zip(changes, ends, strict=True) if change.after == changes[-1].after)
    return any(began <= run.end and run.at < end for began, end in stays)
