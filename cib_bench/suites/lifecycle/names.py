"""Names that say nothing of a thing's role, group or place in any order."""

from cib_bench.suites.seeded import SeededRandom


def fresh_names(draws: SeededRandom, prefix: str, count: int) -> list[str]:
    """All of one length, so that sorting them as text and by number agree."""
    return [f"{prefix}{number}" for number in draws.sample(range(100, 1000), count)]
