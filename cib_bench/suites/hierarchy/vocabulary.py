"""The words that registers are made of."""

from typing import NamedTuple

from cib_bench.suites.seeded import SeededRandom


class Vocabulary(NamedTuple):
    places: tuple[str, ...]
    things: tuple[str, ...]
    series: tuple[str, ...]
    code_words: tuple[str, ...]


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


PUBLISHED = Vocabulary(
    places=_words(
        "harbour orchard quarry foundry meadow canal summit market depot library airfield dairy vineyard tannery "
        "brewery lagoon sawmill terrace station granary"
    ),
    things=_words(
        "pump gate crane boiler locker turbine hoist kiln valve beacon freezer press lathe winch furnace scanner "
        "conveyor compressor antenna mixer"
    ),
    # None sounds more valid than another, so that only the rule tells them apart.
    series=_words("amber indigo olive coral silver violet ochre teal"),
    code_words=_words(
        "heron otter maple basalt juniper falcon walnut badger cobalt thistle marten willow osprey garnet fennel "
        "lichen plover sorrel beetle quartz curlew hazel walrus nutmeg"
    ),
)


def invented(secret: str) -> Vocabulary:
    """Made-up words that only the secret gives. There are 343,000, and none is in the published vocabulary."""
    draws, wanted = SeededRandom("hierarchy", "vocabulary", secret), sum(map(len, PUBLISHED))
    published = {word for group in PUBLISHED for word in group}
    words: list[str] = []
    while len(words) < wanted:
        word = "".join(draws.choice("bdfgklmnprstvz") + draws.choice("aeiou") for _ in range(3))
        if word not in words and word not in published:
            words.append(word)
    return Vocabulary(*(tuple(words.pop() for _ in group) for group in PUBLISHED))
