"""From families to design rows: `cross` lists the trials, and `freeze` gives them ids and an order."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cib_bench.formats.design import PLACEMENTS, DesignRow, Placement
from cib_bench.formats.errors import InputError
from cib_bench.stats.seeded import SeededRandom, opaque
from cib_bench.trials.conditions.family import STANDARD_WORDINGS, Family, Situation, Wording
from cib_bench.trials.conditions.layout import PLAIN, Surroundings, lay_out, skill_name


class PlannedTrial(NamedTuple):
    """A trial that is planned, but has no id or place in the order yet."""

    family: Family
    variant: int
    situation: Situation
    placement: Placement
    wording: Wording
    replicate: int = 0
    surroundings: Surroundings = PLAIN


def cross(
    families: Sequence[Family],
    placements: Sequence[Placement] = PLACEMENTS,
    wordings: Sequence[Wording] = STANDARD_WORDINGS,
    replicates: int = 1,
    surroundings: Surroundings = PLAIN,
) -> list[PlannedTrial]:
    """A block for each family, placement and replicate: one variant's situations in every wording.

    Variants take turns as in a Latin square, which spreads them evenly over placements and replicates.
    """
    trials = []
    blocks = itertools.product(enumerate(families), enumerate(placements), range(replicates))
    for (row, family), (column, placement), replicate in blocks:
        variant = (row + column + replicate) % len(family.variants)
        for situation, wording in itertools.product(family.variants[variant], wordings):
            trials.append(PlannedTrial(family, variant, situation, placement, wording, replicate, surroundings))
    return trials


def freeze(trials: Iterable[PlannedTrial], name: str, seed: int = 0) -> list[DesignRow]:
    """The trials as rows, in random order. Designs that differ in `name` or `seed` share no id."""
    rows: dict[str, DesignRow] = {}
    for order, trial in enumerate(SeededRandom("order", name, seed).shuffled(list(trials))):
        row = _row(trial, order, name, seed)
        if rows.setdefault(row.id, row) is not row:
            raise InputError(
                f"the case {row.case_id!r} is planned twice at {row.placement} in the arm {row.arm!r}; "
                "give each case, placement and arm once"
            )
    return list(rows.values())


def _row(trial: PlannedTrial, order: int, name: str, seed: int) -> DesignRow:
    family, situation = trial.family, trial.situation
    block = opaque("block", name, seed, family.case_id, trial.variant, trial.placement, trial.replicate, length=12)
    layout = lay_out(family.condition, situation, trial.wording, trial.placement, skill_name(block), trial.surroundings)
    return DesignRow(
        format="cib-design/1",
        id=opaque("trial", block, trial.wording.arm, situation.condition_true),
        suite="routing",
        case_id=family.case_id,
        variant=trial.variant,
        replicate=trial.replicate,
        block=block,
        layer=family.layer,
        label_source=family.label_source,
        terms=family.terms,
        placement=trial.placement,
        arm=trial.wording.arm,
        condition_true=situation.condition_true,
        order=order,
        prompt=layout.prompt,
        files=layout.files,
        oracle=layout.oracle,
    )
