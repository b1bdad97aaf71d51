"""Opens a case file. Its content tells its format, whatever its suffix."""

import os
import re
from codecs import BOM_UTF8
from pathlib import Path

from cib_bench.cases.document import Branch
from cib_bench.cases.keys import LABELS, CaseKeys
from cib_bench.cases.named import boundaries, skill_creator, skill_validator, vally, waza
from cib_bench.cases.sheet import CaseSheet, NotCasesError
from cib_bench.cases.skill_names import SkillNames, bare_name
from cib_bench.cases.table import find_header, read_table
from cib_bench.cases.tree import read_tree
from cib_bench.formats import limits
from cib_bench.formats.errors import InputError, shown
from cib_bench.formats.text import decode_text, read_bytes
from cib_bench.formats.yaml_file import refuse
from cib_bench.formats.yaml_nodes import parse_nodes
from cib_bench.skills.front_matter import split_page

_NAMED_FORMATS = (vally, waza, skill_validator, boundaries, skill_creator)
_GRADERS = re.compile(r"skill[-_]invocation")
_KEY = re.compile(r"""(?:^|[{,-])[ \t]*+["']?(\w[\w-]{0,40}+)["']?[ \t]*:""", re.MULTILINE)
_WORD = re.compile(r"[A-Za-z]+[_ -]?[A-Za-z_-]*")
_BETWEEN_VALUES = re.compile(r"""[\n\t,;|\[\]{}"']|:(?!\w)|(?<!\S)-\s""")
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_CODE_PAGES = ("cp1252", "cp1251", "cp1253", "cp932", "gb18030", "cp949", "big5")
"""What Windows saves, one for each script. A short file cannot tell two code pages of one script apart."""
_PREFERENCE = {"windows-1252": 3}
"""The Western words `à` and `è` are, byte for byte, two of the commonest in Russian, so the scores alone mislead."""
_FORMATS = (
    "expected CSV, JSON, JSON Lines or YAML in which each prompt has should_trigger or an expected skill, or stands in "
    "a list such as should_trigger. cases.fields can name other keys"
)


def read_case_file(path: Path, names: SkillNames, keys: CaseKeys, encoding: str | None = None) -> CaseSheet:
    """`encoding` serves for a file that is not Unicode. Raises `NotCasesError` for a file without trigger cases."""
    sheet = CaseSheet(os.fspath(path), keys)
    content = read_bytes(path, limits.YAML_BYTES)
    found = _detect_encoding(content)
    is_unicode = found in _UNICODE
    chosen = found if is_unicode else encoding or found
    try:
        _read(decode_text(labelled_part(path, content), sheet.name, chosen), sheet)
        refuse(list(dict.fromkeys(sheet.faults)))
    except InputError as error:
        # A fixture may be broken on purpose. A broken file of cases must stop the check, or its cases would be lost.
        text = content.decode(chosen, "replace")
        if isinstance(error, NotCasesError) or _has_labels(sheet) or _mentions_labels(text, keys):
            raise
        if sheet.has_named_format or waza.seems_a_suite(path, text) or _looks_like_cases(text, names, sheet):
            raise
        raise NotCasesError.of(error.problems) from None
    if not sheet.rows:
        raise _no_cases(sheet)
    if not is_unicode and not encoding:
        _warn_of_guess(sheet, found)
    return sheet


def open_document(path: Path) -> Branch:
    """Return a JSON or YAML file, in whichever encoding it was saved."""
    name, content = os.fspath(path), read_bytes(path, limits.YAML_BYTES)
    return Branch.of(parse_nodes(decode_text(content, name, _detect_encoding(content)), name), name)


def labelled_part(path: Path, content: bytes) -> bytes:
    """Return the front matter of a Markdown file that has one, on its own lines, and all of any other file."""
    fields = split_page(content.removeprefix(BOM_UTF8)).fields if path.suffix.lower() == ".md" else b""
    return b"\n" + fields if fields else content


def _detect_encoding(content: bytes) -> str:
    import chardet  # Not at the top, since it is slow to import.

    ranked = chardet.detect_all(
        content, ignore_threshold=True, max_bytes=limits.YAML_BYTES, include_encodings=_UNICODE + _CODE_PAGES
    )
    scores = {(each["encoding"] or "utf-8").lower(): each["confidence"] for each in ranked}
    return max(scores, key=lambda name: scores[name] * _PREFERENCE.get(name, 1))


def _read(text: str, sheet: CaseSheet) -> None:
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            "text cannot hold a zero byte; delete it, or save the file as CSV, JSON or YAML", sheet.name, line
        )
    header = find_header(text, sheet.keys)
    # A prompt may hold a CSV's header or YAML's keys, so whichever comes first decides. A title may be `Skill: notes`.
    keys = (key for key in _KEY.finditer(text) if not key[0][0].isupper())
    first = next((key for key in keys if sheet.keys.role(key[1]) in ("prompt", "skills", *LABELS)), None)
    if header and header.is_whole and (first is None or header.line <= text.count("\n", 0, first.start())):
        read_table(text, header, sheet)
    elif first or text.lstrip().startswith(("[", "{")) or (_KEY.match(text.lstrip()) and not header):
        _read_document(text, sheet)
    elif header:
        read_table(text, header, sheet)
    elif _KEY.search(text):
        _read_document(text, sheet)


def _read_document(text: str, sheet: CaseSheet) -> None:
    """Read JSON or YAML as the named format that it fits, unless the config says what its keys are called."""
    document = parse_nodes(text, sheet.name)
    root = Branch.of(document, sheet.name)
    named = None if sheet.keys.are_named else next((each for each in _NAMED_FORMATS if each.fits(root)), None)
    if named is None:
        read_tree(document, sheet)
        return
    sheet.has_named_format = True
    named.read(root, sheet)
    sheet.warnings += root.values.warnings


def _has_labels(sheet: CaseSheet) -> bool:
    return any(not row.vague_key for row in sheet.rows) and not sheet.guessed_key


def _mentions_labels(text: str, keys: CaseKeys) -> bool:
    """Whether a key of two words, such as should_trigger, stands anywhere. `trigger` alone is an everyday word."""
    words = {word for word in _WORD.findall(text) if " " not in word}
    words |= {value.strip() for value in _BETWEEN_VALUES.split(text)}  # `should use` within a sentence is no key.
    return bool(_GRADERS.search(text)) or any(
        keys.role(word) in LABELS and re.search("[a-z][_ -][A-Za-z]|[a-z][A-Z]", word) for word in words
    )


def _looks_like_cases(text: str, names: SkillNames, sheet: CaseSheet) -> bool:
    """Whether everyday words such as `expected` and `negatives` stand together as they do only in trigger cases."""
    values = {value.strip() for value in _BETWEEN_VALUES.split(text)} - {""}
    roles = set(map(sheet.keys.role, values))
    labels = roles.intersection(LABELS)
    if "prompt" not in roles:
        return len(labels) > 1
    may_hold_skills = "vague" in roles or ("output" not in roles and not roles.isdisjoint(("skill", "skills")))
    return bool(labels) or (may_hold_skills and any(names.named(bare_name(value)) for value in values))


def _no_cases(sheet: CaseSheet) -> NotCasesError:
    if sheet.output_advice:
        cause = "these evals judge the output, and do not say whether a skill should trigger"
        return NotCasesError(f"{cause}; {sheet.output_advice}", sheet.name)
    if sheet.unlabelled:
        cause = "should_trigger: the key is missing, and nothing else says which skill should trigger"
        return NotCasesError(f"{cause}; add it, or name it in cases.fields", sheet.name, min(sheet.unlabelled))
    return NotCasesError(f"no cases were found; {_FORMATS}", sheet.name)


def _warn_of_guess(sheet: CaseSheet, encoding: str) -> None:
    for row in sheet.rows:
        for text in (row.prompt, row.label or "", *row.history):
            if not text.isascii():
                start = next(index for index, char in enumerate(text) if not char.isascii())
                sample = shown(text[max(0, start - 20) :])
                cause = f"the file is not UTF-8, so it is read as {encoding}, which gives {sample}"
                sheet.warn(
                    row.line,
                    f"{cause}. To be sure, save the file as UTF-8, or name its encoding in cases.encoding",
                )
                return
