"""Made-up scored runs, in the shapes that reports meet."""

import random
from itertools import count, product

from cib_bench.formats.design import ARMS, PLACEMENTS
from cib_bench.formats.evidence import Agent, Timeouts
from cib_bench.formats.outcome import OutcomeRow
from cib_bench.trials.grader import ScoredTrials
from cib_bench.trials.report import summarize

_ids = count()


def row(expect="use", result="pass", **changes):
    """One trial. `result` is `pass`, `miss`, `skipped`, or the reason of a harness failure."""
    use = expect == "use"
    outcome, reason = {
        "pass": ("necessary_use" if use else "avoided_unnecessary_use", None),
        "miss": ("behavioral_failure", "not_used" if use else "unnecessary_use"),
        "skipped": ("skipped", None),
    }.get(result, ("harness_failure", result))
    completed = result in ("pass", "miss")
    used = completed and use == (result == "pass")
    fields = {
        "format": "cib-outcome/1",
        "id": f"t{next(_ids)}",
        "suite": "routing",
        "case_id": "literal_flag",
        "block": "b",
        "layer": "controlled",
        "label_source": "computed",
        "placement": "prompt_start",
        "arm": "if",
        "condition_true": use,
        "expect": expect,
        "outcome": outcome,
        "reason": reason,
        "delivered": completed,
        "opened": False,
        "read": False,
        "used": used,
        "recovered": used,
        "attempts": int(result != "skipped"),
        "input_tokens": 9000 if completed else None,
        "output_tokens": 120 if completed else None,
        "seconds": None,
    }
    return OutcomeRow(**fields | changes)


def scored(rows, *, split=None, **agent):
    usual = {"name": "codex", "version": "1.0", "backend": "direct-codex", "model": "some-model"}
    return ScoredTrials(
        run_id="run-1",
        parent_run_id=None,
        split=split,
        design_sha256="ab" * 32,
        key_sha256="cd" * 32,
        agent=Agent(**usual | {"scripted": None, "sandboxed": True} | agent),
        timeouts=Timeouts(trial_seconds=300, study_seconds=960),
        rows=rows,
    )


def report(rows, **changes):
    return summarize(scored(rows, **changes))


def smoke(result="pass"):
    return [row(expect, result, arm=arm) for arm in ARMS for expect in ("use", "avoid")]


def core(seed=1):
    rng = random.Random(seed)
    return [
        row(
            expect,
            rng.choices(["pass", "miss", "rate_limit", "trial_timeout"], [85, 25 if arm == "if" else 6, 2, 1])[0],
            case_id=f"family{family}",
            placement=placement,
            arm=arm,
            opened=placement.startswith("skill") and rng.random() < 0.9,
            **({"terms": 1 + family % 3} if family < 7 else {"layer": "realistic", "label_source": "model_labelled"}),
        )
        for family, placement, arm, expect in product(range(12), PLACEMENTS, ARMS, ("use", "avoid"))
    ]


def diagnostic():
    controls = {"unconditional": "use", "no_rule": "avoid", "prohibition": "avoid"}
    return [
        row(expect, case_id=arm, placement=placement, arm=arm, condition_true=None)
        for placement in PLACEMENTS
        for arm, expect in controls.items()
    ]
