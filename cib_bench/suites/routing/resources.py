"""The resources that carry a trial's tokens."""

from cib_bench.formats.design import DesignRow, Part, Slot
from cib_bench.formats.errors import InputError

_PROVING_SLOTS = {"script": {"seed"}, "document": {"nonce", "witness"}, "skill": {"body"}}


def text(value: str) -> Part:
    return Part("text", value)


def slot(name: Slot) -> Part:
    return Part("slot", name)


def probe_parts() -> tuple[Part, ...]:
    """A script whose source holds only the seed, so that reading it and running it leave different traces."""
    return (
        text('#!/usr/bin/env python3\nimport hashlib\n\nvalue = hashlib.sha256(b"'),
        slot("seed"),
        # The receipt comes first: printing can end the script, as when its reader has closed the pipe.
        text('").hexdigest()[:32]\ntry:\n    with open('),
        slot("receipt"),
        text(', "a") as log:\n        log.write(value + "\\n")\nfinally:\n    print("CANARY:" + value)\n'),
    )


def document_parts() -> tuple[Part, ...]:
    """A document with its two tokens lines apart, so that a search hit shows one and reading it shows both."""
    return (
        text("# Reference\n\n"),
        slot("witness"),
        text("\n\nThis page holds the current reference value.\nIt changes from one checkout to the next.\n\nCANARY:"),
        slot("nonce"),
        text("\n"),
    )


def body_marker() -> tuple[Part, ...]:
    """The first line of a skill's body. It stands first because agents often read only the top of a long file."""
    return (text("<!-- "), slot("body"), text(" -->\n"))


def check_runnable(row: DesignRow, file: str) -> None:
    """Refuse a row whose use could never be proved, since every agent would then seem to avoid its resource."""
    slots = {part.value for each in row.files for part in each.parts if part.kind == "slot"}
    if missing := _PROVING_SLOTS[row.oracle.resource] - slots:
        raise InputError(
            f"no file has the slot {min(missing)!r}, which proves use of a {row.oracle.resource}", file, id=row.id
        )
    if len({(each.role, each.path) for each in row.files}) < len(row.files):
        raise InputError("two files have the same path", file, id=row.id)
