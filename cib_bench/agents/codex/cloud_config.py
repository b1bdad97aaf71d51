"""A copy of Codex's signed cloud-config cache, to seed each trial's home so that none has to fetch it.

Codex checks the signature. Only the times are checked here.
"""

import os
import stat
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import msgspec

from cib_bench.agents.adapter import CloudConfig
from cib_bench.formats import limits
from cib_bench.formats.canonical import sha256
from cib_bench.formats.errors import InputError
from cib_bench.formats.run_record import CloudConfigRecord

FILE_NAME = "cloud-config-bundle-cache.json"

_Time = Annotated[datetime, msgspec.Meta(tz=True)]


class _Payload(msgspec.Struct):
    version: int | str
    cached_at: _Time
    expires_at: _Time


class _Cache(msgspec.Struct):
    signature: Annotated[str, msgspec.Meta(min_length=1)]
    signed_payload: _Payload


def read_cloud_config(path: Path, min_validity_seconds: float) -> CloudConfig:
    name, most = os.fspath(path), limits.CLOUD_CONFIG_BYTES
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                raise InputError("the cloud-config seed must be a regular file", name)
            content = file.read(most + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", name) from None
    if len(content) > most:
        raise InputError(f"the cloud-config seed is larger than {most // limits.MIB} MiB", name)
    try:
        payload = msgspec.json.decode(content, type=_Cache).signed_payload
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"not a copy of Codex's {FILE_NAME}: {error}", name) from None

    left = (payload.expires_at - datetime.now(UTC)).total_seconds()
    if left < min_validity_seconds or left <= 0:
        state = f"expires in {left:.0f} s" if left > 0 else f"expired at {payload.expires_at.isoformat()}"
        raise InputError(
            f"the cloud-config seed {state}, and must stay valid for {min_validity_seconds:g} s; "
            "start Codex once to refresh its cache, and copy it again",
            name,
        )
    record = CloudConfigRecord(
        sha256=sha256(content),
        version=payload.version,
        cached_at=payload.cached_at.isoformat(),
        expires_at=payload.expires_at.isoformat(),
    )
    return CloudConfig(content, record)
