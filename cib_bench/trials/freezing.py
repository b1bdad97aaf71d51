"""Turns files and watches into a stored workspace. The same input gives the same bytes on any machine."""

import re
from collections.abc import Iterable
from io import BytesIO
from typing import Any, NamedTuple
from zipfile import ZipFile, ZipInfo

from cib_bench.formats.canonical import json_line, sha256
from cib_bench.formats.workspace import Watch, Workspace


class Frozen(NamedTuple):
    digest: str
    attachments: dict[str, bytes]


def pack(files: Iterable[tuple[str, bytes, bool]]) -> bytes:
    """Zip each path with its content and whether it is executable. Dates and compression would vary, so it has none."""
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        for path, content, executable in files:
            entry = ZipInfo(path)
            entry.create_system, entry.external_attr = 3, (0o100755 if executable else 0o100644) << 16
            archive.writestr(entry, content)
    return buffer.getvalue()


def freeze(archive: bytes, watches: tuple[Watch, ...], **settings: Any) -> Frozen:
    """`settings` are the other fields of `Workspace`."""
    settings["format"] = (
        "cib-workspace/2" if settings.get("project_settings") or settings.get("no_tools") else "cib-workspace/1"
    )
    workspace = Workspace(archive=sha256(archive), watches=watches, **settings)
    digest = sha256(record := json_line(workspace))
    return Frozen(digest, {f"{digest}.json": record, f"{workspace.archive}.zip": archive})


def names_skill(body: str, name: str) -> bool:
    """A name that may be an everyday word, such as `pdf` or `review`, counts only where it is set off as a skill's."""
    if name not in body:
        return False
    word = re.escape(name)
    as_a_skill = (
        rf"[`$/:\[*]{word}(?![\w.-]\w)(?!\w)|(?<![\w.-]){word}(?:\W{{1,3}}skill\b|/SKILL\.md)|\bskill\W+{word}\b"
    )
    return re.search(rf"(?<![\w-]){word}(?![\w-])" if re.search(r"[-_:]", name) else as_a_skill, body) is not None
