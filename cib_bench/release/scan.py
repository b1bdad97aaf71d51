"""The publication scan: nothing private may be in what is published as sanitized.

Fields are allow-listed by their record. This guards their values, since a submitter names the agent and the model.
"""

import io
import re
from collections.abc import Iterable
from typing import Any

from msgspec.structs import asdict

from cib_bench.formats.errors import InputError
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.reader import RecordDecoder, read_lines
from cib_bench.release.card import record_of
from cib_bench.release.store import OUTCOMES, Release
from cib_bench.release.submissions import EVIDENCE

_CREDENTIAL = r"(?<![A-Za-z0-9])(sk-[\w-]{16,}|(hf|gh[opsu])_[A-Za-z0-9]{20,}|AKIA[A-Z0-9]{16}|eyJ[\w-]{8,}\.eyJ)"
_PRIVATE = {
    "a credential": rf"{_CREDENTIAL}|Bearer \S",
    "a nonce or a key": r"CANARY:|[0-9a-fA-F]{32}",
    "a session id": r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
    "a local path": r"""(^|[\s=:,("'])(~|\.{1,2})?/\w|(^|\W)[A-Za-z]:[\\/]|\\\\|file:/""",
    "a transcript": r'[\r\n]|\{\s*"|.{200}',
}
_SHORTEST_SECRET = 8


def scan_release(release: Release) -> None:
    """Raise `InputError` if the outcomes hold anything private, or the kept evidence holds a credential."""
    secrets: set[str] = set()
    for path in release.manifest.files:
        if path.startswith(f"{EVIDENCE}/"):
            secrets |= scan_evidence(path, release.read(path))
    for paths in release.splits(OUTCOMES).values():
        for path in paths:
            scan_outcomes(path, release.read(path), record_of(path), secrets)


def scan_evidence(name: str, content: bytes) -> set[str]:
    """Evidence shows its key and sessions by design. Returns those, which nothing sanitized may hold."""
    decode = RecordDecoder(EvidenceRow, name)
    secrets = set()
    for number, line in read_lines(io.BytesIO(content)):
        row = decode(line, number)
        if re.search(_CREDENTIAL, line.decode().replace("\\n", " ")):
            raise InputError("not fit to publish: the row holds what looks like a credential", name, number, row.id)
        secrets |= {row.run.key, row.session or ""}
    return {secret for secret in secrets if len(secret) >= _SHORTEST_SECRET}


def scan_outcomes(name: str, content: bytes, record: type, secrets: Iterable[str]) -> None:
    decode: RecordDecoder[Any] = RecordDecoder(record, name)
    secrets = set(secrets)
    lengths = {len(secret) for secret in secrets}
    cleared: set[tuple[str, str]] = set()
    for number, line in read_lines(io.BytesIO(content)):
        row = decode(line, number)
        for field, value in asdict(row).items():
            if not isinstance(value, str) or (field, value) in cleared:
                continue
            # A digest has the shape of a key, so for it only the known secrets can be looked for.
            shapes = {} if field.endswith("_sha256") else _PRIVATE
            found = [kind for kind, pattern in shapes.items() if re.search(pattern, value)]
            if any(value[at : at + size] in secrets for size in lengths for at in range(len(value) - size + 1)):
                found.append("a key or a session id")
            if found:
                # The value is not repeated, since this message may end up in a public log.
                raise InputError(
                    f"not fit to publish: `{field}` holds what looks like {found[0]}", name, number, row.id
                )
            cleared.add((field, value))
