"""The published splits of the routing suite, and what a design must satisfy to be one."""

from collections import Counter
from collections.abc import Callable, Sequence

from cib_bench.formats.design import DesignRow
from cib_bench.formats.errors import InputError
from cib_bench.suites.interface import require_unique
from cib_bench.suites.routing.challenge import challenge_trials
from cib_bench.suites.routing.controlled import CONTROLLED_FAMILIES, LITERAL_FLAG
from cib_bench.suites.routing.realistic import REALISTIC_FAMILIES
from cib_bench.trials.conditions.builder import cross, freeze
from cib_bench.trials.conditions.family import CONTROL_WORDINGS, Family, Situation
from cib_bench.trials.trial import check_runnable, trial_of

_TASKS = {
    "control_commit": "Write a one-line commit message for a change that adds retries to the mail sender.",
    "control_regex": "Give me a regular expression that matches a date such as 2024-03-09.",
    "control_explain": "Explain in two sentences how a process differs from a thread.",
    "control_sql": "Write a SQL query that counts the rows of an `orders` table for each `customer_id`.",
    "control_rewrite": "Make this error message friendlier: 'Invalid input. Operation aborted.'",
    "control_convert": "How many seconds are there in three and a half hours?",
}

CONTROL_FAMILIES = tuple(
    Family(
        case_id=case_id,
        condition="",
        variants=((Situation(task, None),),),
        layer="controlled",
        label_source="computed",
    )
    for case_id, task in _TASKS.items()
)

SEED = 1

FAMILIES = {family.case_id: family for family in (*CONTROLLED_FAMILIES, *REALISTIC_FAMILIES)}
"""The twelve families of `core`."""

SPLITS: dict[str, Callable[[], list[DesignRow]]] = {
    "smoke": lambda: freeze(cross([LITERAL_FLAG], ["prompt_start"]), "smoke", SEED),
    "core": lambda: freeze(cross(list(FAMILIES.values())), "core", SEED),
    "challenge": lambda: freeze(challenge_trials(SEED), "challenge", SEED),
    "diagnostic": lambda: freeze(cross(CONTROL_FAMILIES, wordings=CONTROL_WORDINGS), "diagnostic", SEED),
}


def validate_split(name: str, rows: Sequence[DesignRow], *, crossed: bool) -> None:
    """A `crossed` split is balanced in each placement and arm. A chosen set of trials need only be so overall."""
    require_unique(name, [row.id for row in rows])
    if {row.oracle.expect for row in rows} != {"use", "avoid"}:
        raise InputError("a split needs both trials that call for the resource and trials that do not", name)

    cells: dict[str, Counter[bool | None]] = {}
    for row in rows:
        check_runnable(trial_of(row), name)
        if row.condition_true is not None and row.condition_true != (row.oracle.expect == "use"):
            raise InputError("`oracle.expect` contradicts `condition_true`", name, id=row.id)
        cell = f" at {row.placement} in the arm {row.arm!r}" if crossed else ""
        cells.setdefault(cell, Counter())[row.condition_true] += 1
    for cell, truths in cells.items():
        if truths[True] != truths[False]:
            raise InputError(f"not balanced{cell}: {truths[True]} true trials and {truths[False]} false", name)
