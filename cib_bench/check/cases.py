"""A config's cases: its own lists, then its case file's, checked together."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from cib_bench.check.paths import locate, skill_folder
from cib_bench.formats.case_file import read_case_file
from cib_bench.formats.choices import shown
from cib_bench.formats.config import Case, Cases, Config
from cib_bench.formats.errors import Problem
from cib_bench.formats.text import as_read
from cib_bench.formats.yaml_file import Places
from cib_bench.formats.yaml_values import Key

PLACEHOLDER = "REPLACE ME"
"""How a prompt starts that `cib init` wrote for want of real ones."""

_KINDS = {True: "required", False: "unnecessary"}


class GatheredCases(NamedTuple):
    cases: Cases
    file: Path | None
    faults: list[Problem]
    warnings: list[Problem]


class _Origin(NamedTuple):
    places: Places
    key: Key

    def label(self) -> "_Origin":
        key = (*self.key, "label")
        return _Origin(self.places, key) if key in self.places.lines else self

    def problem(self, cause: str) -> Problem:
        return self.places.problem(self.key, cause)

    def seen_from(self, other: "_Origin") -> str:
        line = f"line {self.places.line(self.key)}"
        return line if self.places is other.places else f"{line} of {self.places.file}"


def gather_cases(config: Config, places: Places, base: Path) -> GatheredCases:
    cases = config.cases
    lists = {True: list(cases.required), False: list(cases.unnecessary)}
    origins = {
        required: [_Origin(places, ("cases", kind, index)) for index in range(len(lists[required]))]
        for required, kind in _KINDS.items()
    }
    path = locate(cases.file, base) if cases.file else None
    faults: list[Problem] = []
    warnings: list[Problem] = []
    if path:
        skill = config.instruction.skill
        file = read_case_file(path, skill_folder(locate(skill, base)) if skill else None, cases.encoding)
        lines = Places(file.name, {(index,): row.line for index, row in enumerate(file.rows)})
        for index, row in enumerate(file.rows):
            lists[row.required].append(Case(prompt=row.prompt, label=row.label))
            origins[row.required].append(_Origin(lines, (index,)))
        cases = replace(cases, required=tuple(lists[True]), unnecessary=tuple(lists[False]))
        warnings += file.warnings
        for required in (required for required in _KINDS if not lists[required]):
            cause = f"there is no case that should {'' if required else 'not '}trigger, and a check needs both kinds"
            faults.append(Problem(f"{cause}; add one here, or under cases.{_KINDS[required]} in the config", file.name))

    placed = list(zip(origins[True] + origins[False], cases.named(), strict=True))
    contradictions, repeats = _repeated_prompts(placed)
    faults += [*_repeated_names(placed), *contradictions]
    warnings += repeats
    if left := next((origin for origin, (_, prompt, _) in placed if prompt.startswith(PLACEHOLDER)), None):
        warnings.append(
            left.problem("this case is a placeholder; the verdict means nothing until each one is replaced")
        )
    return GatheredCases(cases, path, faults, warnings)


_Placed = list[tuple[_Origin, tuple[str, str, bool]]]


def _repeated_names(placed: _Placed) -> Iterator[Problem]:
    seen: dict[str, _Origin] = {}
    for origin, (name, _, _) in placed:
        if (first := seen.setdefault(as_read(name), origin)) is not origin:
            cause = f"the case on {first.label().seen_from(origin)} is also named {shown(name)}"
            yield origin.label().problem(f"{cause}; give each its own name")


def _repeated_prompts(placed: _Placed) -> tuple[list[Problem], list[Problem]]:
    """Prompts that are in both lists, and prompts that are twice in one."""
    contradictions, repeats = [], []
    seen: dict[str, tuple[_Origin, bool]] = {}
    for origin, (_, prompt, required) in placed:
        first, was_required = seen.setdefault(as_read(prompt), (origin, required))
        if first is origin:
            continue
        cause = f"{shown(prompt)} is also on {first.seen_from(origin)}"
        if was_required != required:
            contradictions.append(origin.problem(f"{cause}, under required; it cannot be in both lists"))
        else:
            repeats.append(origin.problem(f"{cause}, so it counts twice; execution.repetitions repeats all cases"))
    return contradictions, repeats
