"""The resources that carry a trial's tokens."""

from cib_bench.formats.design import Part, Slot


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
