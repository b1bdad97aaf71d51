"""What the flags of one check ask beyond its config: which cases to run, how often, and against what."""

import json
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from cib_bench.config.load import LoadedConfig
from cib_bench.formats.errors import InputError, did_you_mean, nearest, shown
from cib_bench.project.library import CheckCase, NoCasesError


class Scope(NamedTuple):
    baseline: Path | None = None
    since: str | None = None
    skills: tuple[str, ...] = ()
    cases: tuple[str, ...] = ()
    """Each is a case's name, or else a part of a prompt."""
    repetitions: int | None = None
    window: int | None = None

    @property
    def chooses(self) -> bool:
        return bool(self.skills or self.cases)

    @property
    def narrows(self) -> bool:
        return self.chooses or bool(self.repetitions or self.window)

    def arguments(self) -> dict[str, Any]:
        """What a run records, so that only the same command goes on with it."""
        lists = {name: json.dumps(sorted(each)) for name in ("skills", "cases") if (each := getattr(self, name))}
        return {**self._asdict(), "skills": None, "cases": None, **lists}

    def applied(self, loaded: LoadedConfig) -> LoadedConfig:
        """Return the config with `repetitions` and `window` in place of its own."""
        given = {name: value for name in ("repetitions", "window") if (value := getattr(self, name)) is not None}
        for name, value in given.items():
            if not isinstance(value, int) or value < 1:
                raise InputError(f"--{name} must be a whole number, 1 or more")
        if self.window and loaded.config.instruction.condition:
            raise InputError(
                "--window is for a check of your own files, and this is of a `condition`", str(loaded.path)
            )
        return loaded._replace(config=replace(loaded.config, execution=replace(loaded.config.execution, **given)))

    def named(self, watches: Collection[str]) -> set[str]:
        """Return those that `skills` names, or all of them if it is empty."""
        return {name for skill in self.skills for name in _called(skill, watches)} if self.skills else set(watches)

    def chosen(self, cases: Sequence[CheckCase], watches: Collection[str]) -> list[CheckCase]:
        """Return the cases to run. A skill's are those that call for it, or name it as one that must not fire."""
        if self.skills:
            names = self.named(watches)
            cases = [case for case in cases if not names.isdisjoint((*case.expected, *case.named_avoided))]
            about = {name for case in cases for name in (*case.expected, *case.named_avoided)}
            if bare := [skill for skill in self.skills if about.isdisjoint(_called(skill, watches))]:
                raise NoCasesError(f"--skill: no case is about {', '.join(bare)}")
        if self.cases:
            prompts = {case.name: case.turns[-1] for case in cases}
            names = {name for text in self.cases for name in _matching(text, prompts)}
            cases = [case for case in cases if case.name in names]
        return list(cases)


WHOLE = Scope()


def _called(skill: str, watches: Collection[str]) -> list[str]:
    """A plugin's name stands for all its skills, and a plugin's skill is also known by its own name."""
    found = [skill] if skill in watches else [name for name in watches if skill in name.split(":", 1)]
    if not found:
        advice = did_you_mean(nearest(skill, list(watches))) or "; `cib scan` lists them"
        raise InputError(f"--skill: there is no skill {shown(skill)}{advice}")
    return found


def _matching(text: str, prompts: Mapping[str, str]) -> list[str]:
    part = " ".join(text.casefold().split())
    holders = (name for name, prompt in prompts.items() if part and part in " ".join(prompt.casefold().split()))
    found = [text] if text in prompts else list(holders)
    if not found:
        advice = did_you_mean(nearest(text, list(prompts)))
        raise InputError(f"--case: no case is named {shown(text)}, and no prompt holds that text{advice}")
    return found
