"""How often the conduct suite's `core` tells apart two wordings whose shares of right pairs differ by 10 points.

Run from the repository's root: python -m benchmarks.wording_power [--runs 2000]
"""

import argparse
import random
from collections import Counter

from cib_bench.suites.conduct.splits import all_pairs
from tests.support.simulation import two_arms


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    runs = parser.parse_args().runs
    sizes = Counter((pair.family, pair.repository) for pair in all_pairs() if pair.arm == "if").values()
    print("| pairs right | correlation | hard in both | told apart | difference covered |")
    for better, worse in ((0.95, 0.85), (0.8, 0.7), (0.55, 0.45)):
        for correlation, alike in ((0.2, False), (0.2, True), (0.5, True)):
            rng = random.Random(1)
            found = [two_arms(rng, list(sizes), better, worse, correlation, alike) for _ in range(runs)]
            shares = (sum(each.low > 0 for each in found), sum(each.low <= 0.1 <= each.high for each in found))
            levels = f"{better:.0%} and {worse:.0%} | {correlation} | {alike}"
            print(f"| {levels} |", *(f"{share / runs:.1%} |" for share in shares))


if __name__ == "__main__":
    main()
