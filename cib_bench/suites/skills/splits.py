"""The published splits of the skills suite."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice

from cib_bench.suites.skills.challenge import CUES, challenge_questions
from cib_bench.suites.skills.core import core_questions
from cib_bench.suites.skills.freezing import DraftRow, FrozenSplit, freeze_split

_SEED = "skills-1"


def _smoke() -> Iterator[DraftRow]:
    """A pair for each cue, and four prompts of one repository: for no skill, for one, for another one, and for two."""
    generated = list(challenge_questions(_SEED))
    for cue in CUES:
        yield from islice((question for question in generated if question.traits.cue == cue), 2)
    written = list(core_questions())
    for skills, count in ((0, 1), (1, 2), (2, 1)):
        yield from islice((question for question in written if len(question.expected) == skills), count)


QUESTIONS: dict[str, Callable[[], Iterator[DraftRow]]] = {
    "smoke": _smoke,
    "core": core_questions,
    "challenge": lambda: challenge_questions(_SEED),
}


@cache
def published(split: str) -> FrozenSplit:
    return freeze_split(f"{_SEED} {split}", QUESTIONS[split]())


def hidden(secret: str) -> FrozenSplit:
    """Like `challenge`, with other libraries, resources and labels."""
    return freeze_split(secret, challenge_questions(secret))
