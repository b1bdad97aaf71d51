"""A trial's secret tokens, and the filling of a file's slots with them."""

import hashlib
import hmac
from typing import NamedTuple

import orjson

from cib_bench.formats.design import File, Part

TOKEN_LENGTH = 32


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


def derive_tokens(key: bytes, design_sha256: str, trial_id: str) -> Tokens:
    digest = hmac.digest(key, f"{design_sha256}:{trial_id}".encode(), "sha512").hex()
    seed = digest[:32]
    # A hash, so that a model that has read the probe cannot work out the nonce without running something.
    nonce = hashlib.sha256(seed.encode()).hexdigest()[:TOKEN_LENGTH]
    return Tokens(seed, nonce, digest[32:64], digest[64:96])


def render(file: File, tokens: Tokens, receipt: str) -> bytes:
    """The file's content in one trial, whose receipt file is at the absolute path `receipt`."""

    def fill(part: Part) -> bytes:
        if part.kind != "slot":
            return part.content()
        if part.value == "receipt":
            return orjson.dumps(receipt)
        return str(getattr(tokens, part.value)).encode()

    return b"".join(map(fill, file.parts))
