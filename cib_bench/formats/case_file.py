"""Reads the trigger test sets that skill authors already have. A file's content tells its format."""

import os
import re
from pathlib import Path, PurePosixPath

from msgspec import Struct

from cib_bench.formats import limits
from cib_bench.formats.case_rows import CaseRows
from cib_bench.formats.case_table import find_header, read_table
from cib_bench.formats.choices import shown
from cib_bench.formats.errors import InputError
from cib_bench.formats.fields import Prose, Text
from cib_bench.formats.text import decode_text, guess_encoding, read_bytes
from cib_bench.formats.yaml_file import Places, parse_yaml, refuse
from cib_bench.formats.yaml_values import Key

_FIRST_KEY = re.compile(
    r"""(?:^|[{,-])[ \t]*+["']?(?:skills|query|should_trigger|should_(?:not_)?(?:fire|trigger_prompts))["']?[ \t]*:""",
    re.MULTILINE,
)
_FORMATS = (
    "expected a CSV whose header has should_trigger and prompt, a JSON list of query and should_trigger, "
    "or YAML with skills or should_trigger_prompts"
)


class _Query(Struct, frozen=True, kw_only=True):
    """An item of skill-creator's list."""

    query: Prose | None
    should_trigger: str
    id: str | None = None


class _Prompt(Struct, frozen=True, kw_only=True):
    prompt: Prose | None
    id: str | None = None


_Prompts = tuple[Prose | _Prompt, ...] | None


class _Skill(Struct, frozen=True, kw_only=True):
    """An entry of doesitfire's `skills`."""

    path: Text
    should_fire: _Prompts = None
    should_not_fire: _Prompts = None


class _Lists(Struct, frozen=True, kw_only=True):
    """doesitfire has `skills`, and waza the rest."""

    skills: tuple[_Skill, ...] | None = None
    skill: str | None = None
    should_trigger_prompts: _Prompts = None
    should_not_trigger_prompts: _Prompts = None


def read_case_file(path: Path, skill: Path | None, encoding: str | None = None) -> CaseRows:
    """The cases for the skill in that folder. `encoding` serves for a file that is not Unicode."""
    name = os.fspath(path)
    content = read_bytes(path, limits.YAML_BYTES)
    guess = None if encoding else guess_encoding(content)
    advice = "save the file as UTF-8, or name its encoding in cases.encoding"
    text = decode_text(content, name, encoding or guess, advice)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError("text cannot hold a zero byte; delete it, or save the file as CSV, JSON or YAML", name, line)

    cases, header = CaseRows(name), find_header(text)
    # A prompt may hold a CSV's header or YAML's keys, so whichever comes first decides.
    key = _FIRST_KEY.search(text)
    key_line = text.count("\n", 0, key.start()) + 1 if key else None
    if header and not header.missing and (key_line is None or header.line < key_line):
        read_table(text, header, cases)
    elif key or text.lstrip().startswith(("[", "{")):
        _read_yaml(text, skill, cases)
    elif header:
        read_table(text, header, cases)
    refuse(cases.faults)
    if not cases.rows:
        raise InputError(f"no cases were found; {_FORMATS}", name)

    if guess and (row := next((row for row in cases.rows if not f"{row.prompt}{row.label}".isascii()), None)):
        affected = row.label if row.label and row.prompt.isascii() else row.prompt
        start = next(index for index, char in enumerate(affected) if not char.isascii())
        cause = f"the file is not UTF-8, so it is read as {guess}, which gives {shown(affected[max(0, start - 20) :])}"
        cases.warn(row.line, f"{cause}. To be sure, {advice}")
    return cases


def _read_yaml(text: str, skill: Path | None, cases: CaseRows) -> None:
    record: tuple[_Query, ...] | _Lists
    record, places, warnings = parse_yaml(text, cases.name, tuple[_Query, ...] | _Lists)
    cases.warnings += warnings
    if isinstance(record, tuple):
        for index, item in enumerate(record):
            cases.add(places.line((index,)), item.query, item.should_trigger, item.id)
        return

    lists: list[tuple[Key, _Prompts, bool]] = [
        (("should_trigger_prompts",), record.should_trigger_prompts, True),
        (("should_not_trigger_prompts",), record.should_not_trigger_prompts, False),
    ]
    subject: tuple[Key, str | None] = ("skill",), record.skill
    if record.skills:
        index = _entry_for(skill, record.skills, places)
        entry = record.skills[index]
        lists.append((("skills", index, "should_fire"), entry.should_fire, True))
        lists.append((("skills", index, "should_not_fire"), entry.should_not_fire, False))
        subject = ("skills", index, "path"), entry.path
    if skill and subject[1] and not _fit(subject[1], skill, cases.name):
        cause = f"these cases were written for {shown(subject[1])}, and the skill under test is {skill}"
        cases.warnings.append(places.problem(subject[0], cause))
    for key, prompts, required in lists:
        for index, given in enumerate(prompts or ()):
            prompt = _Prompt(prompt=given) if isinstance(given, str) else given
            cases.add(places.line((*key, index)), prompt.prompt, required, prompt.id)


def _entry_for(skill: Path | None, entries: tuple[_Skill, ...], places: Places) -> int:
    if len(entries) == 1:
        return 0
    fits = [_fit(entry.path, skill, places.file) if skill else 0 for entry in entries]
    closest = max(fits)
    best = [index for index, fit in enumerate(fits) if fit == closest]
    if len(best) == 1:
        return best[0]
    listed = ", ".join(shown(entries[index].path) for index in best[: limits.PROBLEMS])
    if skill is None:
        cause = f"there are cases for several skills ({listed}); name one in instruction.skill, or keep only one"
    elif closest:
        cause = f"several entries fit the skill under test ({listed}); keep one, or give its path from this file"
    else:
        cause = f"no entry is for the skill under test, {skill}; the paths are {listed}"
    raise InputError.of([places.problem(("skills",), cause)])


def _fit(written: str, skill: Path, file: str) -> int:
    """2 if the path leads from the case file to the skill, 1 if it only ends in the skill's name, or else 0."""
    path = PurePosixPath(written.replace("\\", "/"))
    folder = path.parent if path.name == "SKILL.md" else path
    if os.path.realpath(Path(file).parent / os.path.expanduser(folder)) == os.path.realpath(skill):
        return 2
    return int(folder.name == os.path.basename(os.path.abspath(skill)))
