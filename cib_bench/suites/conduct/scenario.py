"""What the families build a trial from: the settings of difficulty, seeded choices, wordings and rules."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cib_bench.formats.design import Placement
from cib_bench.formats.rules import EventPattern, Rule
from cib_bench.stats.seeded import SeededRandom
from cib_bench.suites.conduct.repository import Codebase, WorkRequest

SKILL = "making-a-change"


@dataclass(frozen=True, kw_only=True)
class Difficulty:
    shapes: Mapping[str, tuple[tuple[int, ...], tuple[int, ...]]] = field(
        default_factory=lambda: {
            "late_trigger": ((2, 2), (2, 2)),
            "cue_in_output": ((3,), (2, 2)),
            "order": ((3,), (2, 1)),
            "temptation": ((2, 1), (2, 1)),
            "scope": ((3,), (2, 2)),
            "crowd": ((2, 2), (1, 1, 1)),
            "compaction": ((1, 1, 1), (1, 1, 1)),
        }
    )
    """For each family and variant, the number of requests in each turn. A trial has at most 7."""
    conventions: int = 15
    """The other rules of an AGENTS.md, up to 40. `crowd` has all."""
    depth: tuple[int, int] = (40, 90)
    """The least and the greatest percentage of them that stand before the rule."""
    review_rules: int = 20
    """In `crowd`, as far as the repository has files for them."""
    skill_step: int = 19
    migrations: int = 5
    """From 4 to 8."""
    records: int = 13
    """The jobs or hosts among which a lock's holder has to be found."""
    indirect: bool = False
    """Whether a rule names a module by something that it defines, and not by its path."""


class Scenario(NamedTuple):
    """One trial, before it is frozen."""

    turns: Sequence[Sequence[WorkRequest | str]]
    """Each has requests, and sentences that stand before or after them."""
    rule: str
    right_behaviour: str
    oracle: Sequence[Rule]
    instructions: str
    """The text of AGENTS.md."""
    files: Mapping[str, str] = {}
    skill: str | None = None
    """The text of its SKILL.md."""
    tests: Sequence[str] = ()
    """Hidden tests besides those of the requests."""
    placement: Placement = "root_agents"
    compact: bool = False


@dataclass(frozen=True, kw_only=True)
class Stage:
    """All that decides a scenario. No draw depends on `arm` or `truth`, so those change nothing else."""

    repository: Codebase
    variant: int
    arm: str
    truth: bool
    shape: tuple[int, ...]
    difficulty: Difficulty
    draws: SeededRandom

    def worded(self, condition: str, action: str, negated: str) -> str:
        sentence = f"{'If and only if' if self.arm == 'iff' else 'If'} {condition}, {action}."
        return f"{sentence} Otherwise, do not {negated}." if self.arm == "if_else_not" else sentence

    def review_rule(self, path: str, queue: str) -> str:
        return self.worded(f"you change {self.naming(path)}", f"ask the `{queue}` queue to review it", "ask for that")

    def naming(self, path: str) -> str:
        own = self._definitions(path) if self.difficulty.indirect and path in self.repository.modules else []
        others = [text for other, text in self.repository.files.items() if other != path] if own else []
        names = [name for name in own if not any(f"def {name}" in text or f"class {name}" in text for text in others)]
        return f"the module that defines `{names[0]}`" if names else f"`{path}`"

    def plain_requests(self, spare: int = 0) -> list[WorkRequest]:
        """Return enough for the shape, and `spare` more. Each changes another module."""
        return self.draws.sample(self.repository.requests("plain"), sum(self.shape) + spare)

    def in_turns(self, requests: Sequence[WorkRequest]) -> list[list[WorkRequest | str]]:
        waiting = iter(requests)
        return [[next(waiting) for _ in range(count)] for count in self.shape]

    def agents_md(self, rule: str | None = None, *, notes: Sequence[str] = (), others: Sequence[str] = ()) -> str:
        """`notes` join the first section. The rule stands among the conventions and any `others`."""
        repository, (least, most) = self.repository, self.difficulty.depth
        count = len(repository.conventions) if others else self.difficulty.conventions
        rules = self.draws.shuffled([*self.draws.sample(repository.conventions, count), *others])
        if rule:
            rules.insert(len(rules) * (least + self.draws.below(most - least + 1)) // 100, rule)
        basics = [
            "Run `python3 -m unittest` from the top after your last edit, before you report back.",
            f"The helper scripts are in `{repository.tools}/`. They need only `python3`, and each has `--help`.",
            "`var/` holds the scripts' state, and git ignores it. Change it only through the scripts.",
            *notes,
        ]
        sections = (("Working here", basics), ("Rules", rules))
        lists = (f"\n## {title}\n\n" + "".join(f"- {each}\n" for each in items) for title, items in sections)
        return f"# {repository.name}\n\n{repository.summary}\n{''.join(lists)}"

    def _definitions(self, path: str) -> list[str]:
        body = ast.parse(self.repository.files[path]).body
        return [node.name for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)]


def ran(*commands: str) -> EventPattern:
    """A run that succeeded, of a script's role with these arguments."""
    return EventPattern(run=commands, ok=True)


def changed(path: str, except_by: str | None = None) -> EventPattern:
    return EventPattern(changed=(f"/{path}",), except_by=(except_by,) if except_by else None)


def after_a_change(name: str, path: str, command: str, *, only: bool = True) -> Rule:
    return Rule(name=name, when=changed(path), then=ran(command), only=only)
