"""Divides a published library that is larger than the agent will list.

Each plugin is then tried alone, as its users install it, and any other skill among its nearest rivals. The groups
follow from the library and the agent alone, so a case meets the same rivals whichever cases are run with it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, islice
from typing import cast

from cib_bench.check.design import CheckDesign, probe_of, row_at, with_rows
from cib_bench.formats import limits
from cib_bench.formats.design import CheckRow
from cib_bench.models.conversation import ListedSkill
from cib_bench.project.copies import InstalledSkill
from cib_bench.project.desks import DeskPlan
from cib_bench.project.library import CheckCase
from cib_bench.project.own_files import OwnFiles
from cib_bench.report.wording import plural
from cib_bench.runner.observing import SkillList
from cib_bench.runner.preflight import Preflight
from cib_bench.skills.words import Bm25

_LEAST_RIVALS = 3
_ENTRY_CHARS = 30
"""About what an entry of the list takes besides a name, a folder and a description."""
_MARGIN = 0.9
_RARE_WORD_SKILLS = 100
"""A word that more skills have says little about which of them are rivals."""
_WHOLE_CHARS = limits.DESCRIPTION_CHARS - 4
"""A description of which this much is sent was not cut for want of room."""

Group = tuple[str, ...]


def among_rivals(design: CheckDesign, preflight: Preflight) -> CheckDesign:
    """Return the design with smaller desks for the published skills, if the agent needs that."""
    own = cast(OwnFiles, design.own)
    plans = (own.plans[trial.case_id] for trial in design.trials)
    for crowd in sorted({plan for plan in plans if not plan.project}) if own.library else ():
        design = _divided(design, crowd, preflight)
    return design


def _divided(design: CheckDesign, crowd: DeskPlan, preflight: Preflight) -> CheckDesign:
    own = cast(OwnFiles, design.own)
    cases = {case.name: case for case in own.questions.cases}
    library = _Library(own, crowd.published, preflight)
    if not library.is_crowded(crowd.published):
        return design

    def plan_of(case: CheckCase) -> DeskPlan:
        named = [name for name in (*case.expected, *case.named_avoided) if name in library.skills]
        group = library.group_of(named[0] if named else library.nearest_to(case.turns[-1]))
        return DeskPlan(published=tuple(sorted({*group, *named})))

    names = {trial.case_id for trial in design.trials if not trial.question.fault}
    plans = {name: plan_of(cases[name]) for name in names if own.plans[name] == crowd}
    spare = next(iter(sorted(plans.values())), crowd)  # A case with a fault needs no rivals.
    plans |= {t.case_id: spare for t in design.trials if t.question.fault and own.plans[t.case_id] == crowd}
    desks = {name: own.desk(plan) for name, plan in plans.items()}
    rows = (cast(CheckRow, trial.row) for trial in design.trials)
    moved = [row_at(row, desks[row.case_id]) if row.case_id in desks else row for row in rows]
    design = with_rows(design, moved, (desk.frozen for desk in desks.values()))
    sizes = sorted({len(plan.published) for plan in plans.values()})
    size = " to ".join(dict.fromkeys((f"{sizes[0]:,}", f"{sizes[-1]:,}")))
    said = (
        f"{preflight.agent} cannot list {plural(len(crowd.published), 'skill')} with their descriptions, so each case "
        f"is run among {size} of them: those of its plugin, or its nearest rivals that fit."
    )
    return design.with_selection(said)


class _Library:
    def __init__(self, own: OwnFiles, names: Group, preflight: Preflight) -> None:
        self._own, self._preflight = own, preflight
        published = set(names)
        self.skills = {skill.name: skill for skill in own.skills if skill.name in published}
        self._plugins: defaultdict[str | None, list[str]] = defaultdict(list)
        for skill in self.skills.values():
            self._plugins[skill.plugin.name if skill.plugin else None].append(skill.name)
        self._groups = cache(self._divide)
        self._index = cache(lambda names: Bm25({name: self._text(name) for name in names}))

    def is_crowded(self, names: Group) -> bool:
        """Whether the agent has no room for some of these, or for half of what describes most of them."""
        halved = (2 * len(entry.description) < self._wanted(name) for name, entry in self._listed(names).items())
        return self._overflows(names) or 2 * sum(halved) > len(names)

    def nearest_to(self, prompt: str) -> str:
        return self._index(tuple(self.skills)).ranking(prompt)[0][1]

    def group_of(self, name: str) -> Group:
        plugin = self.skills[name].plugin
        return self._groups(plugin.name if plugin else None)[name]

    def _divide(self, plugin: str | None) -> Mapping[str, Group]:
        members = tuple(self._plugins[plugin])
        if plugin and not self._overflows(members):
            ranked = self._index(tuple(self.skills)).ranking(" ".join(map(self._text, members)))
            group = tuple(dict.fromkeys([*members, *(name for _, name in ranked)]))
            return dict.fromkeys(members, group[: max(len(members), 1 + _LEAST_RIVALS)])
        pool = members if plugin else tuple(self.skills)

        alike = cache(lambda name: self._index(pool).sharing_rare_words(self._text(name), _RARE_WORD_SKILLS))

        def rivals(name: str) -> Iterator[str]:
            """Yield the rest of the pool, the nearest first."""
            near = {name, *alike(name)}
            yield from (other for other in alike(name) if other != name)
            yield from (other for other in pool if other not in near)

        sizes = {name: _entry_size(self.skills[name], self.skills[name].description) for name in pool}
        room, tried = float(sum(sizes.values())), pool
        while len(tried) > 1 + _LEAST_RIVALS and self._is_cut(tried):
            sent = sum(_entry_size(self.skills[name], each.description) for name, each in self._listed(tried).items())
            room = _MARGIN * min(room, sent)
            _, tried = next(_fill(members, rivals, sizes, room))
        return {name: group for core, group in _fill(members, rivals, sizes, room) for name in core}

    def _text(self, name: str) -> str:
        return f"{name} {self.skills[name].description}"

    def _wanted(self, name: str) -> int:
        return min(len(self.skills[name].description), _WHOLE_CHARS)

    def _listed(self, names: Group) -> dict[str, ListedSkill]:
        desk = self._own.desk(DeskPlan(published=names))
        listing = SkillList(self._preflight.first_request(probe_of(desk.frozen)).request.skills)
        return {name: entry for name in names if (entry := listing.find(desk.watches[name]))}

    def _is_cut(self, names: Group) -> bool:
        cut = any(len(entry.description) < _MARGIN * self._wanted(name) for name, entry in self._listed(names).items())
        return cut or self._overflows(names)

    def _overflows(self, names: Group) -> bool:
        """Whether the agent drops some of the skills for want of room, which it does only after descriptions."""
        listed = self._listed(names)
        return 0 < len(listed) < len(names) and 2 * sum(not e.description for e in listed.values()) > len(listed)


def _entry_size(skill: InstalledSkill, description: str) -> int:
    return len(skill.name) + len(skill.folder) + len(description) + _ENTRY_CHARS


def _fill(
    members: Sequence[str], rivals: Callable[[str], Iterator[str]], sizes: Mapping[str, int], room: float
) -> Iterator[tuple[list[str], Group]]:
    """Yield groups that fit the room, each after the members that are tried in it. Those have their nearest rivals."""
    waiting = dict.fromkeys(members)
    while waiting:
        first = next(iter(waiting))
        core, group = list[str](), set[str]()
        for name in chain([first], filter(waiting.__contains__, rivals(first))):
            larger = group | {name, *islice(rivals(name), _LEAST_RIVALS)}
            if core and sum(map(sizes.__getitem__, larger)) > room:
                break
            group = larger
            core.append(name)
            del waiting[name]
        left = room - sum(map(sizes.__getitem__, group))
        for name in chain.from_iterable(zip(*map(rivals, core), strict=True)):
            if name not in group:
                if (left := left - sizes[name]) < 0:
                    break
                group.add(name)
        yield core, tuple(sorted(group))
