"""The cases of a library of skills: one case for each prompt, with all that the files say of it."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from cib_bench.cases.attached import CaseFile, attach
from cib_bench.cases.keys import CaseFields, CaseKeys, names_no_skill
from cib_bench.cases.owner import owner_of
from cib_bench.cases.search import SAYS_TRIGGER
from cib_bench.cases.sheet import CaseSheet, NotCasesError, WrittenCase
from cib_bench.cases.skill_names import SkillNames, bare_name
from cib_bench.cases.source import open_cases
from cib_bench.formats import limits
from cib_bench.formats.errors import InputError, Problem, nearest, shown
from cib_bench.formats.text import as_read, read_bytes
from cib_bench.skills.discovery import Skill, skill_in
from cib_bench.skills.folders import relative

UNNAMED_SKILL = "(the skill)"
"""Stands for the skill of a file that names none, when no skills are known."""


class LibraryCase(NamedTuple):
    prompt: str
    label: str | None
    """No two cases have the same."""
    history: tuple[str, ...]
    use: tuple[str, ...]
    """The skills that must fire."""
    avoid: tuple[str, ...]
    """The skills that a file says must not fire."""
    none: bool
    """Whether a file says that no skill at all should fire."""
    file: str
    line: int
    sources: tuple[Path, ...]
    """Each of the files, or folders of cases, that says something of it."""
    files: tuple[CaseFile, ...] = ()
    allows_others: bool = False
    """Whether only the skills in `avoid` must not fire."""
    fault: str = ""
    """Why it cannot be run. `use` and `avoid` then hold only the skills that are known."""


class LibraryCases(NamedTuple):
    cases: tuple[LibraryCase, ...]
    files: tuple[Path, ...]
    """Those that held trigger cases."""
    warnings: list[Problem]
    faults: dict[Path, list[Problem]]
    """By file. No case of such a file is among `cases`."""


class _Claim(NamedTuple):
    """What one row says."""

    case: LibraryCase
    complete: bool
    """Whether `use` lists all the skills that should fire."""


def read_library_cases(
    paths: Sequence[Path],
    skills: Sequence[Skill],
    encoding: str | None = None,
    fields: CaseFields | Mapping[str, str] | None = None,
    *,
    named: bool = False,
    strays: Collection[Path] = (),
    root: Path = Path(),
) -> LibraryCases:
    """Read the files and merge their cases. With no skills, names are taken as they are written.

    A file that holds no trigger cases gives a warning, or is a fault if the user `named` the files. `strays` were found
    by their content alone, and count only if they speak of a known skill. Outside a repository, a case may bring the
    files below `root`.
    """
    names, keys = SkillNames(skills), CaseKeys(fields)
    claims: list[_Claim] = []
    files: list[Path] = []
    warnings: list[Problem] = []
    faults: dict[Path, list[Problem]] = {}
    for path in dict.fromkeys(paths):
        try:
            sheet, owner = _open(path, names, keys, encoding, named, is_stray=path in strays)
            read = _Claims(path, sheet, names, owner, root).read()
            if path in strays and read and not any(not case.fault or case.use or case.avoid for case, _ in read):
                raise NotCasesError("its cases are for no skill of this library", os.fspath(path))
        except InputError as error:
            if isinstance(error, NotCasesError) and not named:
                first = error.problems[0]
                warnings.append(first._replace(cause=f"not read as trigger cases: {first.cause}"))
            else:
                faults[path] = error.problems
        else:
            claims += read
            files.append(path)
            warnings += sheet.all_warnings()

    alike: dict[object, list[_Claim]] = {}
    for claim in claims:
        case = claim.case
        alike.setdefault((*map(as_read, (*case.history, case.prompt)), case.files, case.fault), []).append(claim)
    return LibraryCases(
        _with_own_labels([_merged(same, root) for same in alike.values()]), tuple(files), warnings, faults
    )


def _open(
    path: Path, names: SkillNames, keys: CaseKeys, encoding: str | None, named: bool, *, is_stray: bool
) -> tuple[CaseSheet, str | None]:
    if (
        not named
        and os.path.isfile(path)
        and os.path.getsize(path) > limits.YAML_BYTES
        and not SAYS_TRIGGER.search(path.name)
    ):
        raise NotCasesError(f"the file is larger than {limits.YAML_BYTES // limits.MIB} MiB", os.fspath(path))
    owner = owner_of(path, names, named)
    if is_stray and owner is None and os.path.isfile(path) and not _mentions_a_skill(path, names):
        raise NotCasesError("neither it nor its folders name a skill of this library", os.fspath(path))
    sheet = open_cases(path, names, keys, encoding, owner is not None)
    if sheet.guessed_key and not named and not SAYS_TRIGGER.search(path.name):
        cause = f"{shown(sheet.guessed_key)} may or may not say whether a skill should trigger"
        raise NotCasesError(f"{cause}; if it does, rename it to should_trigger, or name it in cases.fields", sheet.name)
    if owner is None and len(names.skills) == 1 and not is_stray:
        owner = names.skills[0].name
    return sheet, owner


def _mentions_a_skill(path: Path, names: SkillNames) -> bool:
    text = read_bytes(path, limits.YAML_BYTES).replace(b"\0", b"").decode(errors="replace")
    return any(map(names.named, set(re.findall(r"[\w-]+", text))))


class _Claims:
    """Looks up the skills of one file's rows."""

    def __init__(self, path: Path, sheet: CaseSheet, names: SkillNames, owner: str | None, root: Path) -> None:
        self._path, self._sheet, self._names, self._owner, self._root = path, sheet, names, owner, root
        self._fault = ""
        """The first that the current row has."""
        self._choices: list[WrittenCase] = []
        self._absent: dict[str, WrittenCase] = {}

    def read(self) -> list[_Claim]:
        claims = list(filter(None, map(self._claim, self._sheet.rows)))
        for row in self._choices:
            cause = f"this case accepts any of {', '.join(row.any_of)}, and a check needs one right answer"
            self._sheet.warn(row.line, f"{cause}, so that part of it is left out", row.file)
        for name, row in self._absent.items():
            cause = f"{shown(name)} is not in the library, so only what its cases say of other skills is tested"
            self._sheet.warn(row.line, cause, row.file)
        return claims

    def _claim(self, row: WrittenCase) -> _Claim | None:
        self._fault = ""
        if len(row.any_of) == 1:
            row = row._replace(expected=() if names_no_skill(row.any_of[0]) else row.any_of, any_of=())
        elif row.any_of:
            self._choices.append(row)
            row = row._replace(expected=None, answer=None if row.answer else row.answer)
        subject = self._owner
        # A skill that was renamed leaves its old name at the top of its file, which has moved with it.
        is_renamed = (
            row.skill and row.skill_is_inherited and not self._known(row.skill, row) and self._lies_in_a_skill()
        )
        if row.skill and row.answer is not None and not is_renamed:
            subject = self._name(row.skill, row)
        written = row.expected or ()
        if row.answer is False and subject:
            written = self._present(written, row)
        says_more = written or row.answer is not None or any(self._known(name, row) for name in row.avoid)
        avoided = self._present(row.avoid, row) if says_more else row.avoid
        use, avoid = [self._name(name, row) for name in written], [self._name(name, row) for name in avoided]
        none = row.expected == () and (row.answer is None or (row.answer is False and subject is None))

        if row.answer is False and use and subject is None:
            cause = (
                "this case should not trigger and yet names an expected skill, so it may be for or against that skill"
            )
            self._refuse(f"{cause}; add the `skill` that should not trigger, or name that key in cases.fields.skill")
        elif row.answer is False and not none:
            avoid += [subject] if subject else self._called_for or [self._unnamed()]
            use = [name for name in use if name != subject]
        elif row.answer and not use:
            use = [subject or self._unnamed()]
        elif row.answer and row.skill and not row.skill_is_inherited and subject not in use:
            self._refuse(f"this case says that {subject} should trigger, but expects {', '.join(use)}")
        if both := set(use) & set(avoid):
            self._refuse(f"this case says both that {min(both)} should trigger and that it should not")
        if not (use or avoid or none):
            return None
        files = self._files(row)
        if self._fault and self._names.skills:
            use, avoid = ([name for name in each if self._known(name, row)] for each in (use, avoid))
        labels = tuple(dict.fromkeys(use)), tuple(dict.fromkeys(name for name in avoid if name not in use)), none
        place = row.file, row.line, (self._path,)
        case = LibraryCase(row.prompt, row.label, row.history, *labels, *place, files, row.allows_others, self._fault)
        is_whole_list = bool(row.expected and use and row.answer is None and not row.allows_others)
        return _Claim(case, complete=none or is_whole_list)

    @cached_property
    def _called_for(self) -> list[str]:
        """The skills that the file's rows ask for. A negative that is no one skill's is theirs."""
        rows = [row for row in self._sheet.rows if row.answer is not False]
        written = ((name, row) for row in rows for name in row.expected or filter(None, [row.skill]))
        return [skill.name for name, row in written if (skill := self._names.find(name, row.file))]

    def _files(self, row: WrittenCase) -> tuple[CaseFile, ...]:
        owner = self._names.named(self._owner) if self._owner else None
        try:
            return attach(row.files, (*row.history, row.prompt), Path(row.file), owner and owner.folder, self._root)
        except InputError as error:
            self._refuse(str(error))
            return ()

    def _lies_in_a_skill(self) -> bool:
        return any(map(self._names.in_folder, Path(os.path.abspath(self._path)).parents))

    def _known(self, written: str, row: WrittenCase) -> bool:
        return not self._names.skills or self._names.find(written, row.file) is not None

    def _present(self, written: tuple[str, ...], row: WrittenCase) -> tuple[str, ...]:
        """Return the rivals that are in the library. What a case says of its own skill holds without the others."""
        absent = [name for name in written if not self._known(name, row)]
        for name in absent:
            self._absent.setdefault(name, row)
        return tuple(name for name in written if name not in absent)

    def _name(self, written: str, row: WrittenCase) -> str:
        if not self._names.skills:
            found = skill_in(Path(row.file).parent / written) if written.startswith(".") else None
            return found.name if found else bare_name(written)
        if skill := self._names.find(written, row.file):
            return skill.name
        known = [skill.name for skill in self._names.skills]
        advice = "name one that it has, or delete the case"
        if close := nearest(bare_name(written), known):
            advice = f"did you mean {close}?"
        if row.heading == written:
            advice = f"if this key only holds the cases, name it in cases.fields.cases. Otherwise, {advice}"
        self._refuse(f"the library has no skill {shown(written)}; {advice}")
        return written

    def _unnamed(self) -> str:
        if self._names.skills:
            cause = "the file does not say which skill should_trigger speaks of"
            self._refuse(f"{cause}; add a `skill` key, name the file after the skill, or move it into the skill")
        return UNNAMED_SKILL

    def _refuse(self, cause: str) -> None:
        self._fault = self._fault or cause


def _contradictions(claims: list[_Claim], root: Path) -> Iterator[str]:
    distinct = list(
        {(case.use, case.avoid, complete): _Claim(case, complete) for case, complete in reversed(claims)}.values()
    )
    distinct.sort(key=claims.index)
    for index, later in enumerate(distinct):
        for earlier in distinct[:index]:
            if skill := _disputed(earlier, later) or _disputed(later, earlier):
                wants, refuses = (later, earlier) if skill in later.case.use else (earlier, later)
                yes, no = (f"line {each.case.line} of {relative(each.case.file, root)}" for each in (wants, refuses))
                yield f"{yes} says that {skill} should trigger, and {no} that it should not; change one of them"


def _disputed(one: _Claim, other: _Claim) -> str | None:
    """A skill that one wants and the other rules out."""
    ruled_out = (
        name for name in one.case.use if name in other.case.avoid or (other.complete and name not in other.case.use)
    )
    return next(ruled_out, None)


def _merged(claims: list[_Claim], root: Path) -> LibraryCase:
    """Its place is that of the first row which asks for a skill, since that row is why a miss counts."""
    cases = sorted((claim.case for claim in claims), key=lambda case: not case.use)
    use = tuple(dict.fromkeys(name for case in cases for name in case.use))
    return cases[0]._replace(
        label=next(filter(None, (case.label for case in cases)), None),
        use=use,
        avoid=tuple(dict.fromkeys(name for case in cases for name in case.avoid if name not in use)),
        allows_others=all(case.allows_others for case in cases if case.use),
        fault=cases[0].fault or next(_contradictions(claims, root), ""),
        none=any(case.none for case in cases),
        sources=tuple(dict.fromkeys(path for case in cases for path in case.sources)),
    )


def _with_own_labels(cases: list[LibraryCase]) -> tuple[LibraryCase, ...]:
    """Files number their cases alike, so a shared label gets its skill's name, and a number if that is not enough."""
    counts = Counter(case.label for case in cases)
    taken = {label for label, count in counts.items() if count == 1}
    for index, case in enumerate(cases):
        if case.label and counts[case.label] > 1:
            label = base = f"{(*case.use, *case.avoid, 'none')[0]}/{case.label}"[-70:]
            number = 1
            while label in taken:
                number += 1
                label = f"{base}-{number}"
            taken.add(label)
            cases[index] = case._replace(label=label)
    return tuple(cases)
