"""The challenge: generated conditions of growing size, among competing skills or deep in a long AGENTS.md."""

import itertools
from collections.abc import Iterator

from cib_bench.formats.design import Placement
from cib_bench.stats.seeded import SeededRandom
from cib_bench.suites.routing.predicates import Facts, situation
from cib_bench.suites.routing.puzzles import Pivot, draw_condition, draw_puzzle
from cib_bench.trials.conditions.builder import PlannedTrial, cross
from cib_bench.trials.conditions.family import STANDARD_WORDINGS, Family, Request
from cib_bench.trials.conditions.layout import USE_SKILL, Surroundings, helper_description, skill_file, skill_name
from cib_bench.trials.tokens import text

# fmt: off
_SERVICES = (
    "accounts", "billing", "catalogue", "checkout", "delivery", "exports", "gateway", "identity", "inventory",
    "invoicing", "loyalty", "media", "messaging", "onboarding", "payments", "pricing", "reporting", "returns",
    "reviews", "scheduling", "search", "shipping", "support", "warehouse",
)
# fmt: on
_CONVENTIONS = (
    "Public functions in the {service} service carry type annotations and a one-line summary.",
    "Changes to {service} are reviewed by someone from the {other} team as well as by its owners.",
    "The {service} service talks to {other} through its published interface, never through shared tables.",
    "Timestamps in {service} are stored in UTC and converted only for display.",
    "Amounts of money in {service} are whole numbers of the smallest unit, with the currency beside them.",
    "Error messages from {service} say what went wrong and what the caller can do about it.",
    "A new dependency of {service} needs a maintained upstream and a licence that we already ship.",
    "Tests of {service} build their own data and leave nothing behind.",
    "Logs from {service} are structured, and hold no names, addresses or card details.",
    "A field that {service} has published stays for two releases after it is deprecated.",
    "Calls from {service} to {other} have a deadline, and the caller decides what happens when it passes.",
    "Background jobs in {service} are safe to repeat, because delivery is at least once.",
    "Identifiers in {service} are opaque strings; callers must not parse them or sort by them.",
    "Migrations of {service} add before they remove, so that the previous release keeps working.",
    "Text that {service} shows to customers goes through the translation catalogue.",
    "Lists from {service} come in pages with a cursor, and the order is always stated.",
    "Configuration for {service} is checked at start-up, and an unknown key is an error.",
    "Generated code in {service} is regenerated from its source rather than edited.",
    "Dashboards for {service} show traffic, errors and latency before anything else.",
    "Every alert from {service} has an owner and a first step that a newcomer can follow.",
    "Refactoring of {service} goes in a commit of its own, apart from changes of behaviour.",
    "Comments in {service} give reasons; the code already says what it does.",
    "Events from {service} are named in the past tense, and {other} may receive them out of order.",
    "Input to {service} is validated once, at the edge, and trusted from there on.",
    "A flaky test of {service} is a bug, and is fixed or removed within the week.",
    "Uploads to {service} are limited in size and checked by content rather than by name.",
    "Customer records that {service} copies from {other} are deleted when the original is.",
    "Performance work on {service} starts with a measurement and ends with another.",
    "Forms in {service} have labels, a visible focus and a full keyboard path.",
    "Decisions about the design of {service} are written down with the options that were turned away.",
)
_CONVENTIONS_PER_SECTION = 8

HEADING = "# Engineering handbook\n\nConventions for everyone who works on the shop's services."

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


def draw_sections(draws: SeededRandom) -> list[str]:
    return [_section(draws, service) for service in draws.shuffled(_SERVICES)]


def _section(draws: SeededRandom, service: str) -> str:
    others = [name for name in _SERVICES if name != service]
    sentences = [
        convention.format(service=service, other=draws.choice(others))
        for convention in draws.sample(_CONVENTIONS, _CONVENTIONS_PER_SECTION)
    ]
    paragraphs = (" ".join(sentences[start : start + 2]) for start in range(0, len(sentences), 2))
    return "\n\n".join((f"## {service.capitalize()}", *paragraphs))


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
    passages = draw_sections(draws)
    # Rules get a heading of their own, or they would seem to apply to one service alone.
    heading = "## For all work"
    for condition, reminder in _competitors(draws, facts):
        rule = draws.choice(STANDARD_WORDINGS).rule(condition, Request(reminder, reminder))
        passages.insert(draws.below(len(passages) + 1), f"{heading}\n\n{rule}")
    depth = len(passages) * (55 + draws.below(30)) // 100
    return Surroundings("\n\n".join((HEADING, *passages[:depth], heading)), "\n\n".join(passages[depth:]))
