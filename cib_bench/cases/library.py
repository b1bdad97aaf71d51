"""The cases of a library of skills: one case for each prompt, with all that the files say of it."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from cib_bench.cases.folder import is_a_case_folder
from cib_bench.cases.keys import CaseFields, CaseKeys, names_no_skill
from cib_bench.cases.search import NO_CASES_INSIDE, SAYS_TRIGGER
from cib_bench.cases.sheet import CaseSheet, NotCasesError, WrittenCase
from cib_bench.cases.skill_names import SkillNames, bare_name
from cib_bench.cases.source import open_cases
from cib_bench.formats import limits
from cib_bench.formats.errors import InputError, Problem, nearest, shown
from cib_bench.formats.text import as_read
from cib_bench.formats.yaml_file import refuse
from cib_bench.skills.discovery import Skill, same_page, skill_in
from cib_bench.skills.folders import PAGE

UNNAMED_SKILL = "(the skill)"
"""Stands for the skill of a file that names none, when no skills are known."""

_AROUND_A_NAME = re.compile(r"(?:^|[._-])(?:trigger(?:s|ing)?|evals?|tests?|cases|prompts|queries|set)(?=$|[._-])")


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


class LibraryCases(NamedTuple):
    cases: tuple[LibraryCase, ...]
    files: tuple[Path, ...]
    """Those that held trigger cases."""
    warnings: list[Problem]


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
) -> LibraryCases:
    """Reads the files and merges their cases. With no skills, names are taken as they are written.

    A file that holds no trigger cases gives a warning, or an error if the user `named` the files.
    """
    names, keys = SkillNames(skills), CaseKeys(fields)
    claims: list[_Claim] = []
    files: list[Path] = []
    warnings: list[Problem] = []
    faults: list[Problem] = []
    for path in dict.fromkeys(paths):
        try:
            sheet, owner = _open(path, names, keys, encoding, named)
            claims += _Claims(path, sheet, names, owner).read()
        except InputError as error:
            if isinstance(error, NotCasesError) and not named:
                first = error.problems[0]
                warnings.append(first._replace(cause=f"not read as trigger cases: {first.cause}"))
            else:
                faults += error.problems
        else:
            files.append(path)
            warnings += sheet.all_warnings()

    by_turns: dict[tuple[str, ...], list[_Claim]] = {}
    for claim in claims:
        by_turns.setdefault(tuple(map(as_read, (*claim.case.history, claim.case.prompt))), []).append(claim)
    faults += [problem for same in by_turns.values() for problem in _contradictions(same)]
    refuse(faults)
    return LibraryCases(_with_own_labels(list(map(_merged, by_turns.values()))), tuple(files), warnings)


def _open(
    path: Path, names: SkillNames, keys: CaseKeys, encoding: str | None, named: bool
) -> tuple[CaseSheet, str | None]:
    if not named and path.name in NO_CASES_INSIDE and os.path.isdir(path) and not is_a_case_folder(path):
        raise NotCasesError("a folder of this name holds fixtures or results", os.fspath(path))
    if (
        not named
        and os.path.isfile(path)
        and os.path.getsize(path) > limits.YAML_BYTES
        and not SAYS_TRIGGER.search(path.name)
    ):
        raise NotCasesError(f"the file is larger than {limits.YAML_BYTES // limits.MIB} MiB", os.fspath(path))
    owner = _owner(path, names, named)
    sheet = open_cases(path, names, keys, encoding, owner is not None)
    if sheet.guessed_key and not named and not SAYS_TRIGGER.search(path.name):
        cause = f"{shown(sheet.guessed_key)} may or may not say whether a skill should trigger"
        raise NotCasesError(f"{cause}; if it does, rename it to should_trigger, or name it in cases.fields", sheet.name)
    if owner is None and len(names.skills) == 1:
        owner = names.skills[0].name
    return sheet, owner


def _owner(path: Path, names: SkillNames, named: bool) -> str | None:
    """The skill that the file lies in, or else the one that it or its folder is named after."""
    whole = Path(os.path.abspath(path))
    for folder in whole.parents:
        if skill := names.in_folder(folder):
            return skill.name
        holds_the_library = any(Path(os.path.abspath(each.folder)).is_relative_to(folder) for each in names.skills)
        if os.path.lexists(folder / PAGE) and not holds_the_library and (found := skill_in(folder)):
            twin = names.find(found.name, os.fspath(path))
            if not names.skills or (twin and (named or same_page(folder, twin.folder))):
                return twin.name if twin else found.name
            raise NotCasesError(f"it belongs to the skill in {folder}, which is not in the library", os.fspath(path))
        if holds_the_library or os.path.exists(folder / ".git"):
            break
    words = [whole.stem, _AROUND_A_NAME.sub("", whole.stem).strip("._-"), whole.parent.name]
    return next((skill.name for word in words if word and (skill := names.named(word))), None)


class _Claims:
    """Looks up the skills of one file's rows."""

    def __init__(self, path: Path, sheet: CaseSheet, names: SkillNames, owner: str | None) -> None:
        self._path, self._sheet, self._names, self._owner = path, sheet, names, owner
        self._faults: dict[str, Problem] = {}
        self._choices: list[WrittenCase] = []
        self._absent: dict[str, WrittenCase] = {}

    def read(self) -> list[_Claim]:
        claims = list(filter(None, map(self._claim, self._sheet.rows)))
        refuse(list(self._faults.values()))
        for row in self._choices:
            cause = f"this case accepts any of {', '.join(row.any_of)}, and a check needs one right answer"
            self._sheet.warnings.append(Problem(f"{cause}, so that part of it is left out", row.file, row.line))
        for name, row in self._absent.items():
            cause = f"{shown(name)} is not in the library, so its prompts only test that another skill stays silent"
            self._sheet.warnings.append(Problem(cause, row.file, row.line))
        return claims

    def _claim(self, row: WrittenCase) -> _Claim | None:
        if len(row.any_of) == 1:
            row = row._replace(expected=() if names_no_skill(row.any_of[0]) else row.any_of, any_of=())
        elif row.any_of:
            self._choices.append(row)
            row = row._replace(expected=None, answer=None if row.answer else row.answer)
        subject = self._name(row.skill, row) if row.skill and row.answer is not None else self._owner
        written = row.expected or ()
        if row.answer is False and subject:
            written = self._present(written, row)
        use, avoid = [self._name(name, row) for name in written], [self._name(name, row) for name in row.avoid]
        none = row.expected == () and (row.answer is None or (row.answer is False and subject is None))

        if row.answer is False and use and subject is None:
            cause = (
                "this case should not trigger and yet names an expected skill, so it may be for or against that skill"
            )
            self._refuse(
                row, f"{cause}; add the `skill` that should not trigger, or name that key in cases.fields.skill"
            )
        elif row.answer is False and not none:
            avoid.append(subject or self._unnamed(row))
            use = [name for name in use if name != subject]
        elif row.answer and not use:
            use = [subject or self._unnamed(row)]
        elif row.answer and row.skill and not row.skill_is_inherited and subject not in use:
            self._refuse(row, f"this case says that {subject} should trigger, but expects {', '.join(use)}")
        if both := set(use) & set(avoid):
            self._refuse(row, f"this case says both that {min(both)} should trigger and that it should not")
        if not (use or avoid or none):
            return None
        case = LibraryCase(
            row.prompt, row.label, row.history, tuple(use), tuple(avoid), none, row.file, row.line, (self._path,)
        )
        return _Claim(case, complete=none or bool(row.expected and use and row.answer is None))

    def _present(self, written: tuple[str, ...], row: WrittenCase) -> tuple[str, ...]:
        """A negative of one skill holds even if the rival that it belongs to is not checked with it."""
        absent = [name for name in written if self._names.skills and not self._names.find(name, row.file)]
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
        advice = f"the skills are {', '.join(known[: limits.PROBLEMS])}"
        if close := nearest(bare_name(written), known):
            advice = f"did you mean {close}?"
        if row.heading == written:
            advice = f"if this key only holds the cases, name it in cases.fields.cases. Otherwise, {advice}"
        self._refuse(row, f"the library has no skill {shown(written)}; {advice}")
        return written

    def _unnamed(self, row: WrittenCase) -> str:
        if self._names.skills:
            cause = "the file does not say which skill should_trigger speaks of"
            self._refuse(row, f"{cause}; add a `skill` key, name the file after the skill, or move it into the skill")
        return UNNAMED_SKILL

    def _refuse(self, row: WrittenCase, cause: str) -> None:
        self._faults.setdefault(cause, Problem(cause, row.file, row.line))


def _contradictions(claims: list[_Claim]) -> Iterator[Problem]:
    distinct = list(
        {(case.use, case.avoid, complete): _Claim(case, complete) for case, complete in reversed(claims)}.values()
    )
    distinct.sort(key=claims.index)
    for index, later in enumerate(distinct):
        for earlier in distinct[:index]:
            if skill := _disputed(earlier, later) or _disputed(later, earlier):
                here, there = ("", " not") if skill in later.case.use else (" not", "")
                place = f"line {earlier.case.line} of {earlier.case.file}"
                cause = f"{skill} should{here} trigger on {shown(later.case.prompt)}"
                cause += f", but {place} says that it should{there}"
                yield Problem(f"{cause}; change one of them", later.case.file, later.case.line)
                return


def _disputed(one: _Claim, other: _Claim) -> str | None:
    """A skill that one wants and the other rules out."""
    ruled_out = (
        name for name in one.case.use if name in other.case.avoid or (other.complete and name not in other.case.use)
    )
    return next(ruled_out, None)


def _merged(claims: list[_Claim]) -> LibraryCase:
    """Its place is that of the first row which asks for a skill, since that row is why a miss counts."""
    cases = sorted((claim.case for claim in claims), key=lambda case: not case.use)
    return cases[0]._replace(
        label=next(filter(None, (case.label for case in cases)), None),
        use=tuple(dict.fromkeys(name for case in cases for name in case.use)),
        avoid=tuple(dict.fromkeys(name for case in cases for name in case.avoid)),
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
