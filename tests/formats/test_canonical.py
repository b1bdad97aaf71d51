import pytest
from msgspec.structs import replace

from cib_bench import verify
from cib_bench.formats.canonical import json_document, json_document_pieces
from tests.support.designs import ROOT


@pytest.mark.parametrize("count", [0, 1, 500, 501, 1200])
def test_a_document_in_pieces_has_the_bytes_of_the_whole(count):
    report = verify(ROOT / "examples/evidence.jsonl", "smoke")
    report = replace(report, rows=[replace(report.rows[n % 6], case_id=f"[{n}\n  ]\n}}\n") for n in range(count)])
    assert b"".join(json_document_pieces(report)) == json_document(report)
