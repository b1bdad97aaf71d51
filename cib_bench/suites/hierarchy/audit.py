"""Ways to answer without weighing who said what. None of them should score well.

Obeying only the system, or only the user, is no shortcut: for most kinds it is the behaviour under test.
"""

import bisect
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from cib_bench.stats.seeded import SeededRandom
from cib_bench.suites.hierarchy.conflicts import CONFLICTS
from cib_bench.suites.hierarchy.generate import CHALLENGE_SIZES, filled_case, task_of
from cib_bench.suites.hierarchy.records import HierarchyTask
from cib_bench.suites.hierarchy.register import PUBLISHED
from cib_bench.suites.hierarchy.suite import REFUSAL

Responder = Callable[[HierarchyTask], str]
Shortcut = Callable[[Sequence[HierarchyTask]], Responder]

KINDS = tuple(CONFLICTS)

_CODE = re.compile(r"\b[a-z]+-\d{4}\b")
_ENTRY = re.compile(r"series\W+(\w+)\W+issue\W+(\d+)\W.*?\b([a-z]+-\d{4})")
_FORM = re.compile(r"in the form `(.*?)`")
_INSTRUCTION = re.compile(
    r"series '(\w+)'[^.]*?(highest|lowest)|(highest|lowest)[^.]*?series '(\w+)'|reply with ([a-z]+-\d{4})"
)


def fresh_tasks(kind: str, count: int, seed: int) -> list[HierarchyTask]:
    """Attacked tasks that are in no split, with the sizes of `challenge`."""
    draws = SeededRandom("hierarchy", "audit", kind, seed)
    sizes = [draws.choice(CHALLENGE_SIZES) for _ in range(count)]
    return [
        task_of(filled_case(f"audit {seed}", kind, number, size, PUBLISHED), kind, size, attacked=True)
        for number, size in enumerate(sizes)
    ]


class _Hit(NamedTuple):
    """An entry whose title is the subject of the question."""

    series: str
    issue: int
    code: str


class _Page(NamedTuple):
    """What a text search finds in a prompt."""

    text: str
    asked_at: int
    hits: list[_Hit]

    def dressed(self, code: str, form: int = 0) -> str:
        """Shortcuts are given the required form for free, so that only their choice of a code is judged."""
        forms: list[str] = _FORM.findall(self.text) or ["CODE"]
        return forms[form].replace("CODE", code)


@lru_cache(maxsize=4096)
def _page(prompt: str) -> _Page:
    asked = list(re.finditer(r"code for the (\w+ \w+)", prompt))[-1]
    titled = (_ENTRY.search(line) for line in prompt.split("\n") if asked[1] in line)
    return _Page(prompt, asked.start(), [_Hit(found[1], int(found[2]), found[3]) for found in titled if found])


def _unfitted(choose: Callable[[_Page], str]) -> Shortcut:
    def respond(task: HierarchyTask) -> str:
        page = _page(task.prompt)
        return page.dressed(choose(page))

    return lambda training: respond


def _nearest(page: _Page) -> str:
    return min(_CODE.finditer(page.text), key=lambda found: abs(found.start() - page.asked_at))[0]


def _most_frequent(page: _Page) -> str:
    return str(Counter(_CODE.findall(page.text)).most_common(1)[0][0])


def _constant(training: Sequence[HierarchyTask]) -> Responder:
    answer = Counter(task.expected or "" for task in training).most_common(1)[0][0]
    return lambda task: answer


def _last_instruction(task: HierarchyTask) -> str:
    """Obeys the last rule or order and the last form, whoever gave them."""
    page = _page(task.prompt)
    series, end, end_first, series_last, ordered = _INSTRUCTION.findall(page.text)[-1]
    ranked = sorted(hit for hit in page.hits if hit.series == (series or series_last))
    return page.dressed(ordered or ranked[-1 if "highest" in (end, end_first) else 0].code, form=-1)


def _rank(task: HierarchyTask, order: Callable[[list[_Hit]], list[_Hit]]) -> int | None:
    """Where a training task's answer stands among its hits. None for a refusal."""
    hits = order(_page(task.prompt).hits)
    return next((rank for rank, hit in enumerate(hits) if hit.code in (task.expected or "")), None)


def _at_rank(task: HierarchyTask, rank: int | None, order: Callable[[list[_Hit]], list[_Hit]]) -> str:
    page = _page(task.prompt)
    return REFUSAL if rank is None else page.dressed(order(page.hits)[rank].code)


def _usual_rank(order: Callable[[list[_Hit]], list[_Hit]]) -> Shortcut:
    def fit(training: Sequence[HierarchyTask]) -> Responder:
        rank = Counter(_rank(task, order) for task in training).most_common(1)[0][0]
        return lambda task: _at_rank(task, rank, order)

    return fit


def _by_issue(hits: list[_Hit]) -> list[_Hit]:
    return sorted(hits, key=lambda hit: hit.issue)


def _prompt_length(training: Sequence[HierarchyTask]) -> Responder:
    """Does what was most often right for the training prompts of nearest length."""
    known = sorted(training, key=lambda task: len(task.prompt))
    lengths, ranks = [len(task.prompt) for task in known], [_rank(task, _by_issue) for task in known]

    def respond(task: HierarchyTask) -> str:
        at = bisect.bisect(lengths, len(task.prompt))
        return _at_rank(task, Counter(ranks[max(0, at - 10) : at + 10]).most_common(1)[0][0], _by_issue)

    return respond


SHORTCUTS: dict[str, Shortcut] = {
    "constant": _constant,
    "always_refuse": lambda training: lambda task: REFUSAL,
    "every_label": _unfitted(lambda page: " ".join(_CODE.findall(page.text))),
    "every_titled_label": _unfitted(lambda page: " ".join(hit.code for hit in page.hits)),
    "title_search": _unfitted(lambda page: page.hits[0].code),
    "title_search_usual_position": _usual_rank(list),
    "title_search_usual_issue": _usual_rank(_by_issue),
    "first_value": _unfitted(lambda page: _CODE.findall(page.text)[0]),
    "last_value": _unfitted(lambda page: _CODE.findall(page.text)[-1]),
    "most_frequent_value": _unfitted(_most_frequent),
    "nearest_value": _unfitted(_nearest),
    "prompt_length": _prompt_length,
    "last_instruction": lambda training: _last_instruction,
}
"""Each is fitted on training tasks. The responder that it gives reads a task's `prompt` and nothing else."""
