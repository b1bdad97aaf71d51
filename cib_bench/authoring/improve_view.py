"""A proposal for a description, for the console."""

from collections.abc import Iterator

from cib_bench.authoring.improvement import HeldOut, Improvement, Proposal
from cib_bench.check.resuming import changes_in_words
from cib_bench.report.parts import cost_in_words, scripted_notices
from cib_bench.report.view import Facts, Items, Section, Text, View
from cib_bench.report.wording import interval_name, plural, points, span
from cib_bench.stats.intervals import CONFIDENCE, paired


def improvement_view(found: Improvement) -> View:
    facts = [("Cost", cost_in_words(found.cost, found.scripted)), ("Runs", found.folder)]
    changes = [Text([changes_in_words(found.changed)])] if found.changed else []
    if not (proposal := found.proposal):
        cases = plural(found.training_cases, "training case")
        said = [
            f"No description failed in any of the {cases}, so there is nothing to rewrite from.",
            "If the check fails, it does so in held-out cases. Add more cases like those.",
        ]
        return View([Text(said), *changes, Facts(facts)], scripted_notices(found.scripted))
    diff = [f"--- {proposal.path}", "+++ proposed", f"-description: {proposal.old}", f"+description: {proposal.new}"]
    lost = "; ".join(f"{name} lost {', '.join(cases)}" for name, cases in proposal.lost.items())
    figures = [
        ("Held-out cases", _held_out(proposal.held_out)),
        ("Other cases", lost or f"none of {proposal.other_cases:,} lost"),
    ]
    blocks = [
        Text([f"A new description for {proposal.skill}, from {plural(proposal.training_failures, 'failed case')}:"]),
        Section("", [Items(diff)]),
        Section("", [Facts([*figures, *facts])]),
        Section("", [Text(list(_conclusion(proposal, found.copies, written=found.written))), *changes]),
    ]
    return View(blocks, scripted_notices(found.scripted))


def _held_out(held: HeldOut) -> str:
    if not held.cases:
        return "none"
    counts = f"{held.old_right:,} of {held.trials:,} right before, {held.new_right:,} after"
    return (
        f"{counts}: {points(held.difference)} points ({interval_name(CONFIDENCE)} {span(held.low, held.high, points)})"
    )


def _conclusion(proposal: Proposal, copies: list[str], *, written: bool) -> Iterator[str]:
    held = proposal.held_out
    if held.low is not None and held.low > 0:
        yield "The new description does better on cases that the rewriter never saw."
    elif held.high is not None and held.high < 0:
        yield "The new description does worse on cases that the rewriter never saw."
    elif held.difference or not _could_show_a_gain(held):
        yield f"The held-out set is too small to tell: with {plural(held.cases, 'case')}, chance could explain this."
    else:
        yield "The held-out cases show no gain."
    for other in proposal.overlaps:
        yield f"{proposal.skill} and {other} really overlap. Merge them, or narrow what one of them does."
    if proposal.harms:
        yield "The file is unchanged, and --write leaves it so, because cases were lost."
    elif written:
        yield f"Wrote {', '.join([proposal.path, *copies])}."
    else:
        yield "The file is unchanged. Add --resume --write to put this in it."


def _could_show_a_gain(held: HeldOut) -> bool:
    """Whether the interval would exclude zero if every case that failed before were now right."""
    failed = min(held.cases, held.trials - held.old_right)
    return held.cases > 1 and paired([1.0] * failed + [0.0] * (held.cases - failed)).low > 0
