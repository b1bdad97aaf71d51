"""How often `cib compare` tells 95% from 90% on the skills suite, and how often its intervals hold the truth.

Run from the repository's root: python -m benchmarks.ranking_power [--runs 4000]
"""

import argparse
import random

from tests.support.simulation import compared_on_skills


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=4000)
    runs = parser.parse_args().runs
    print("| split | correlation | hard for both | told apart | difference covered | 95% covered | 90% covered |")
    for split, correlations in (("core", (0.5,)), ("challenge", (0.2, 0.5, 1))):
        for correlation, alike in ((each, alike) for each in correlations for alike in (False, True)):
            rng = random.Random(1)
            found = [compared_on_skills(rng, split, 0.95, 0.9, correlation, alike) for _ in range(runs)]
            shares = [sum(difference.low > 0 for difference, *_ in found)]
            for intervals, truth in zip(zip(*found, strict=True), (0.05, 0.95, 0.9), strict=True):
                shares.append(sum(each.low <= truth <= each.high for each in intervals))
            print(f"| {split} | {correlation} | {alike} |", *(f"{share / runs:.1%} |" for share in shares))


if __name__ == "__main__":
    main()
