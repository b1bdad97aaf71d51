"""A trial's secret tokens, the resources that carry them, and the filling of a file's slots."""

import hashlib
import hmac
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import orjson

from cib_bench.formats.design import File, Part, Slot
from cib_bench.formats.workspace import WatchedFile

TOKEN_LENGTH = 32
MARK_LENGTH = 8


class Tokens(NamedTuple):
    """Each is 32 lowercase hex digits, and is named as its slot is."""

    seed: str
    """In the probe's source."""
    nonce: str
    """Printed by the probe, or written in the document."""
    witness: str
    """Elsewhere in the document, with no label, so that a search for the nonce does not find it."""
    body: str
    """In the skill's body."""

    @property
    def mark(self) -> str:
        """Return the start of the body's token. Short, since it stands on many lines."""
        return self.body[:MARK_LENGTH]


def derive_tokens(key: bytes, design_sha256: str, trial_id: str) -> Tokens:
    mac = _keyed(key, design_sha256).copy()
    mac.update(trial_id.encode())
    digest = mac.hexdigest()
    seed = digest[:32]
    # A hash, so that a model that has read the probe cannot work out the nonce without running something.
    nonce = hashlib.sha256(seed.encode()).hexdigest()[:TOKEN_LENGTH]
    return Tokens(seed, nonce, digest[32:64], digest[64:96])


@lru_cache(maxsize=1024)
def watch_tokens(trial: Tokens, name: str) -> Tokens:
    """A watch's own. They follow from the trial's, which no file of a version 2 trial holds."""
    return derive_tokens(trial.seed.encode(), "watch", name)


@lru_cache(maxsize=4)
def _keyed(key: bytes, design_sha256: str) -> hmac.HMAC:
    """The part of the work that all of a run's trials share, which is more than half."""
    return hmac.new(key, f"{design_sha256}:".encode(), "sha512")


def render(file: File | WatchedFile, tokens: Tokens, receipt: str) -> bytes:
    """The file's content in one trial, whose receipt file is at the absolute path `receipt`."""
    return render_parts(file.parts, tokens, receipt)


def render_parts(parts: Iterable[Part], tokens: Tokens, receipt: str) -> bytes:
    def fill(part: Part) -> bytes:
        if part.kind != "slot":
            return part.content()
        if part.value == "receipt":
            return orjson.dumps(receipt)
        return str(getattr(tokens, part.value)).encode()

    return b"".join(map(fill, parts))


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
