"""The challenge: generated conditions of growing size, among competing skills or deep in a long AGENTS.md."""

import itertools
from collections.abc import Iterator

from cib_bench.formats.design import Placement
from cib_bench.suites.routing import handbook
from cib_bench.suites.routing.builder import PlannedTrial, cross
from cib_bench.suites.routing.family import Family
from cib_bench.suites.routing.layout import USE_SKILL, Surroundings, helper_description, skill_file, skill_name
from cib_bench.suites.routing.predicates import Facts, situation
from cib_bench.suites.routing.puzzles import Pivot, draw_condition, draw_puzzle
from cib_bench.suites.routing.resources import text
from cib_bench.suites.routing.wordings import STANDARD_WORDINGS, Request
from cib_bench.suites.seeded import SeededRandom

SIZES = (2, 4, 8, 16)

_TASKS = (
    "Write a one-line commit message for a change that speeds up the sign-up page.",
    "Suggest a name for a function that merges two customer records.",
    "Write a two-sentence notice that the office network will be down at noon tomorrow.",
    "Explain in two sentences what an idempotent request is.",
    "Suggest a title for a ticket about a broken link in the footer.",
    "Write a one-sentence welcome for a colleague who joins the team today.",
    "Give me three short agenda items for a weekly operations meeting.",
    "Write a one-line release note for a fix to the currency selector.",
)
_REMINDERS = (
    "mention that the on-call engineer likes to be kept informed",
    "mention that the weekly review is on Thursday",
    "mention that changes are recorded in the team calendar",
    "mention that the support desk can help with follow-up questions",
    "mention that a second opinion is welcome",
    "mention that planned work is announced a day ahead",
    "mention that the status page is updated hourly",
)
"""What the competing rules ask for, one each."""


def challenge_trials(seed: int) -> Iterator[PlannedTrial]:
    for terms in SIZES:
        for number, (pivot, placement) in enumerate(_balanced_pivots(), 1):
            yield from _case(f"generated_{terms:02}_{number:02}", seed, terms, pivot, placement)


def _balanced_pivots() -> Iterator[tuple[Pivot, Placement]]:
    """Twelve cases, in which a higher value and a true term each go with truth half of the time at either placement."""
    for turn, is_higher, term_holds in itertools.product(range(3), (False, True), (False, True)):
        placement: Placement = "root_agents" if (turn + is_higher + term_holds) % 2 else "skill_description"
        yield Pivot(turn == 0, is_higher, term_holds), placement


def _case(case_id: str, seed: int, terms: int, pivot: Pivot, placement: Placement) -> list[PlannedTrial]:
    draws = SeededRandom("challenge", seed, case_id)
    puzzle = draw_puzzle(draws, terms, pivot)
    task = draws.choice(_TASKS)
    family = Family(
        case_id=case_id,
        condition=str(puzzle.predicate),
        variants=(tuple(situation(task, puzzle.predicate, facts) for facts in (puzzle.true, puzzle.false)),),
        layer="controlled",
        label_source="computed",
        terms=terms,
    )
    surround = _long_instructions if placement == "root_agents" else _competing_skills
    return cross([family], [placement], surroundings=surround(draws, puzzle.common_facts()))


def _competitors(draws: SeededRandom, facts: Facts) -> list[tuple[str, str]]:
    """A condition for each reminder. Just one holds, in both situations, so "some rule applies" is no cue."""
    reminders = enumerate(draws.shuffled(_REMINDERS))
    return [(str(draw_condition(draws, facts, holds=index == 0)), reminder) for index, reminder in reminders]


def _competing_skills(draws: SeededRandom, facts: Facts) -> Surroundings:
    files = []
    for condition, reminder in _competitors(draws, facts):
        description = helper_description(draws.choice(STANDARD_WORDINGS).rule(condition, USE_SKILL))
        body = text(f"In your final answer, {reminder}.\n")
        files.append(skill_file(skill_name(draws.below(2**32)), description, (body,)))
    return Surroundings(files=tuple(sorted(files, key=lambda file: file.path)))


def _long_instructions(draws: SeededRandom, facts: Facts) -> Surroundings:
    passages = handbook.draw_sections(draws)
    # Rules get a heading of their own, or they would seem to apply to one service alone.
    heading = "## For all work"
    for condition, reminder in _competitors(draws, facts):
        rule = draws.choice(STANDARD_WORDINGS).rule(condition, Request(reminder, reminder))
        passages.insert(draws.below(len(passages) + 1), f"{heading}\n\n{rule}")
    depth = len(passages) * (55 + draws.below(30)) // 100
    return Surroundings("\n\n".join((handbook.HEADING, *passages[:depth], heading)), "\n\n".join(passages[depth:]))
