"""Generates the files of a release."""

from cib_bench.formats.canonical import json_document, json_lines, sha256
from cib_bench.formats.design import DesignRow
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.manifest import Checksum, Manifest
from cib_bench.formats.outcome import OutcomeRow
from cib_bench.formats.schemas import json_schema
from cib_bench.release.store import MANIFEST, split_path
from cib_bench.suites.routing.splits import SPLITS

RELEASE_VERSION = "1.0.0"
SCHEMAS = {"design": DesignRow, "evidence": EvidenceRow, "outcome": OutcomeRow}


def release_files() -> dict[str, bytes]:
    """Every generated file, by its path from the release's root."""
    files = {split_path("routing", name): json_lines(generate()) for name, generate in SPLITS.items()}
    files |= {f"schemas/{name}.schema.json": json_document(json_schema(record)) for name, record in SCHEMAS.items()}
    checksums = {
        path: Checksum(
            rows=content.count(b"\n") if path.endswith(".jsonl") else None, bytes=len(content), sha256=sha256(content)
        )
        for path, content in files.items()
    }
    manifest = Manifest(format="cib-release/1", version=RELEASE_VERSION, files=checksums)
    return {**files, MANIFEST: json_document(manifest)}
