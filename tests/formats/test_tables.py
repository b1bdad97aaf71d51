import io
import json
from pathlib import Path

import msgspec
import pandas as pd
import pytest

from cib_bench import InputError, load_split, verify
from cib_bench.analysis.scored import open_scored
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.reader import conforming_lines, read_document, read_records
from cib_bench.release.store import Release, find_split
from cib_bench.suites.lifecycle.records import LifecycleTask
from tests.support.evidence import as_text, perfect_evidence

pytestmark = pytest.mark.filterwarnings("ignore:The default formatting of datetime")


def through_pandas(text):
    return pd.read_json(io.StringIO(text), lines=True).to_json(orient="records", lines=True).encode()


def test_evidence_is_the_same_after_pandas():
    rows = [row | {"started_at": "2031-02-03T04:05:06Z"} for row in perfect_evidence()]
    rows[2] |= {"ending": "trial_timeout", "began": True, "cost_usd": 0.25}
    clean, saved = as_text(rows).encode(), through_pandas(as_text(rows))
    assert verify(io.BytesIO(saved), "smoke") == verify(io.BytesIO(clean), "smoke")
    published = conforming_lines(saved, EvidenceRow).splitlines()
    strictly = msgspec.json.Decoder(EvidenceRow).decode
    assert list(map(strictly, published)) == list(map(strictly, clean.splitlines()))
    assert conforming_lines(clean, EvidenceRow) == clean


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"started_at": 1_900_000_000}, r"got `int` - at `\$.started_at`"),
        ({"usage": {"input_tokens": 2.5, "output_tokens": 1.0}}, r"got `float` - at `\$.usage.input_tokens`"),
        ({"began": None, "steps": None}, r"got `null` - at `\$.steps`"),
        ({"began": 0.5}, r"got `float` - at `\$.began`"),
        ({"seconds": float("nan")}, "JSON has no NaN, so write null"),
    ],
)
def test_what_no_table_explains_is_still_refused(change, message):
    with pytest.raises(InputError, match=message):
        verify(io.BytesIO(as_text(row | change for row in perfect_evidence()).encode()), "smoke")


@pytest.mark.parametrize("key", ["response", "parsed_answer"])
def test_counts_that_pandas_turned_into_floats_keep_their_score(key):
    design = find_split("diagnostic", "lifecycle")
    tasks = design.load_as(LifecycleTask)[0]
    rows = [{"id": task.id, key: task.answer if key == "response" else task.expected()} for task in tasks]
    rows[0][key] = None
    report = verify(io.BytesIO(through_pandas(as_text(rows))), "diagnostic")
    assert sum(row.score for row in report.rows) == len(tasks) - 1
    assert list(read_records(io.BytesIO(through_pandas(design.path.read_text("utf-8"))), LifecycleTask)) == tasks


def test_outcomes_that_were_loaded_and_saved_can_be_analysed():
    release = Release.open()
    (path,) = release.splits("outcomes")["skills_core"]
    load_split("skills_core", "outcomes").to_pandas().to_json("saved.jsonl", orient="records", lines=True)
    assert open_scored(Path("saved.jsonl")) == open_scored(release.root / path)


@pytest.mark.parametrize("content", [b"id,response\na,b\n", b"PAR1\x15\x04", json.dumps([{"id": "a"}]).encode()])
def test_another_export_of_a_table_is_refused_with_the_one_to_use(content):
    with pytest.raises(InputError, match='orient="records", lines=True'):
        verify(io.BytesIO(content), "core")


def test_a_document_is_not_told_to_have_rows():
    with pytest.raises(InputError, match=r"not a JSON object$"):
        read_document(io.BytesIO(b"[]"), EvidenceRow)
