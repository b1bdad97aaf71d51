"""A trial's secret tokens, and the filling of a file's slots with them."""

import hashlib
import hmac
from functools import lru_cache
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
    mac = _keyed(key, design_sha256).copy()
    mac.update(trial_id.encode())
    digest = mac.hexdigest()
    seed = digest[:32]
    # A hash, so that a model that has read the probe cannot work out the nonce without running something.
    nonce = hashlib.sha256(seed.encode()).hexdigest()[:TOKEN_LENGTH]
    return Tokens(seed, nonce, digest[32:64], digest[64:96])


@lru_cache(maxsize=1)
def _keyed(key: bytes, design_sha256: str) -> hmac.HMAC:
    """The part of the work that all of a run's trials share, which is more than half."""
    return hmac.new(key, f"{design_sha256}:".encode(), "sha512")


def render(file: File, tokens: Tokens, receipt: str) -> bytes:
    """The file's content in one trial, whose receipt file is at the absolute path `receipt`."""

    def fill(part: Part) -> bytes:
        if part.kind != "slot":
            return part.content()
        if part.value == "receipt":
            return orjson.dumps(receipt)
        return str(getattr(tokens, part.value)).encode()

    return b"".join(map(fill, file.parts))
