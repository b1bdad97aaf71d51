"""Seeded simulations of `cib check --baseline` and `cib improve`, with their own rules and a noisy agent.

Run from the repository's root: python -m benchmarks.gate_noise [--runs 4000]
"""

import argparse
import random
from functools import partial
from itertools import product
from statistics import fmean

from tests.support.simulation import gain_of_an_idle_rewrite, gate_against_baseline, new_skill_fails


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=4000)
    runs = range(parser.parse_args().runs)
    rng = random.Random(1)
    print("| baseline's model | correlation | unchanged fails | repeats | a drop is caught |")
    for model, correlation in product(("the same", "another"), (0, 0.2, 0.5, 0.8)):
        check = partial(gate_against_baseline, rng, correlation, other_model=model == "another")
        failed, repeats = zip(*(check() for _ in runs), strict=True)
        caught = [check(dropped=6)[0] for _ in runs]
        print(f"| {model} | {correlation} | {fmean(failed):.1%} | {fmean(repeats):.0f} | {fmean(caught):.1%} |")
    print("\n| a new skill's 6 cases are right | it fails |")
    for chance in (0.9, 0.8, 0.7, 0.5, 0.2, 0):
        print(f"| {chance:.0%} | {fmean(new_skill_fails(rng, chance) for _ in runs):.1%} |")
    rng = random.Random(1)
    print("\n| rewrites that change nothing | mean gain, in points | called better |")
    for rounds in (1, 5):
        gains = [gain_of_an_idle_rewrite(rng, rounds=rounds) for _ in runs]
        print(f"| {rounds} | {100 * fmean(g.value for g in gains):+.1f} | {fmean(g.low > 0 for g in gains):.1%} |")


if __name__ == "__main__":
    main()
