"""Seeded simulations of `cib check --baseline` and `cib improve`, with their own rules and a noisy agent.

Run from the repository's root: python -m benchmarks.gate_noise [--runs 4000]
"""

import argparse
import random
from statistics import fmean

from tests.support.simulation import gain_of_an_idle_rewrite, gate_against_baseline


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=4000)
    runs = range(parser.parse_args().runs)
    rng = random.Random(1)
    print("| correlation | baseline's files | unchanged fails | repeats | a drop is caught |")
    for correlation in (0, 0.2, 0.5, 0.8):
        for replay in (True, False):
            failed, repeats = zip(*(gate_against_baseline(rng, correlation, replay=replay) for _ in runs), strict=True)
            caught = [gate_against_baseline(rng, correlation, dropped=6, replay=replay)[0] for _ in runs]
            print(f"| {correlation} | {replay} | {fmean(failed):.1%} | {fmean(repeats):.0f} | {fmean(caught):.1%} |")
    print("\n| rewrites that change nothing | mean gain, in points | called better |")
    for rounds in (1, 5):
        gains = [gain_of_an_idle_rewrite(rng, rounds=rounds) for _ in runs]
        print(f"| {rounds} | {100 * fmean(g.value for g in gains):+.1f} | {fmean(g.low > 0 for g in gains):.1%} |")


if __name__ == "__main__":
    main()
