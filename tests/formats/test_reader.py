import codecs
import gzip
import io
import json
from pathlib import Path

import pytest

from cib_bench import InputError, verify
from cib_bench.formats import limits
from cib_bench.formats.design import DesignFile
from cib_bench.release.store import find_split
from tests.support.evidence import as_text, perfect_evidence

SAVED = {
    "byte-order-mark": lambda text: text.encode("utf-8-sig"),
    "joined-files-with-marks": lambda text: b"".join(f"{line}\n".encode("utf-8-sig") for line in text.split("\n")),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "powershell": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16-without-mark": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "blank-lines": lambda text: ("\n" + text.replace("\n", "\n \t\n\n")).encode(),
    "no-last-newline": lambda text: text.rstrip("\n").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "joined-gzip": lambda text: b"".join(gzip.compress(f"{line}\n".encode()) for line in text.split("\n")),
    "gzip-of-utf-16": lambda text: gzip.compress(text.encode("utf-16")),
}


@pytest.fixture
def text():
    rows = perfect_evidence()
    rows[0]["answer"] += " one\u2028two\u2029three\x85 \u010a\u0a0a 🙂"
    return as_text(rows)


def scored(content):
    return verify(io.BytesIO(content), "smoke")


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_evidence_as_people_save_it_gives_the_clean_result(text, save):
    assert scored(save(text)) == scored(text.encode())


def test_row_order_does_not_change_the_report(text):
    assert scored("\n".join(reversed(text.split("\n"))).encode()) == scored(text.encode())


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_design_keeps_its_digest_however_it_is_saved(save):
    smoke = find_split("smoke")
    Path("design").write_bytes(save(smoke.path.read_text("utf-8")))
    assert DesignFile(Path("design")).load() == smoke.load()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: gzip.compress(data)[:-20], "gzip data is damaged or cut short"),
        (lambda data: data.decode().encode("utf-16")[:-1], "text is damaged or cut short"),
        (lambda data: data.replace(b"Done", b"Don\xe9"), "not UTF-8"),
        (lambda data: b"PK\x03\x04" + data, "zip archive"),
        (lambda data: b"[1, 2]\n" + data, "line 1: not a JSON object"),
        (lambda data: b'{"x":' + b"[" * 100_000, "nested too deeply"),
        (lambda data: b"\n" * 20_000 + data, "blank lines in a row"),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause(text, damage, message):
    with pytest.raises(InputError, match=message):
        scored(damage(text.encode()))


def test_a_line_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", limits.MIB)
    with pytest.raises(InputError, match="line 1: the line is longer than 1 MiB"):
        scored(gzip.compress(b"x" * 2 * limits.MIB))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda row: row["files"][0].update(path="../outside"), "stay inside the workspace"),
        (lambda row: row["files"][0].update(path="/etc/outside"), "stay inside the workspace"),
        (lambda row: row["files"][0]["parts"][0].update(kind="slot", value="key"), "unknown slot 'key'"),
        (lambda row: row["files"][0]["parts"][0].update(kind="base64", value="!"), "base64"),
        (lambda row: row["oracle"].update(delivery=[]), r"\$\.oracle\.delivery"),
        (lambda row: row.update(promt="typo"), "unknown field `promt`"),
    ],
)
def test_a_bad_design_row_is_refused(edit, message):
    row = json.loads(find_split("smoke").path.read_bytes().split(b"\n")[0])
    edit(row)
    Path("design.jsonl").write_text(json.dumps(row), encoding="utf-8")
    with pytest.raises(InputError, match=f"design.jsonl, line 1, id {row['id']}: .*{message}"):
        DesignFile(Path("design.jsonl")).load()


def test_a_design_that_repeats_an_id_is_refused():
    Path("design.jsonl").write_bytes(find_split("smoke").path.read_bytes() * 2)
    with pytest.raises(InputError, match=r"line 7, id \S+: the design repeats this id"):
        DesignFile(Path("design.jsonl")).load()
