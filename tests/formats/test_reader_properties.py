import gzip
import io
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from cib_bench import InputError
from cib_bench.formats.evidence import EvidenceRow
from cib_bench.formats.reader import RecordDecoder, read_lines
from cib_bench.verify.decoders import EvidenceDecoder
from tests.support.evidence import perfect_evidence

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
TEXT = st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from("\n\r\x85\u2028\ufeff\u0a0a"), max_size=12)
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
MAGIC = [b"", b"\x1f\x8b", b"\x1f\x8b\x08\0", b"\xff\xfe", b"\xff\xfe\0\0", b"\0", b"PK\x03\x04"]


@seeded
@given(
    rows=st.lists(st.tuples(st.integers(0, 2), TEXT), min_size=1, max_size=5),
    ending=st.sampled_from(["\n", "\r\n", " \t\n"]),
    encoding=st.sampled_from(ENCODINGS),
    split_at=st.none() | st.integers(0, 40),
)
def test_however_rows_are_saved_each_comes_back_with_its_line_number(rows, ending, encoding, split_at):
    lines, expected = [], []
    for blanks, text in rows:
        lines += [""] * blanks + [json.dumps({"text": text}, ensure_ascii=False)]
        expected.append((len(lines), lines[-1].encode()))
    content = ending.join(lines).encode(encoding)
    if split_at is not None:
        content = gzip.compress(content[:split_at]) + gzip.compress(content[split_at:])
    assert list(read_lines(io.BytesIO(content))) == expected


@seeded
@given(st.sampled_from(MAGIC), st.binary(max_size=60))
def test_any_bytes_give_lines_or_an_input_error(magic, rest):
    found = attempt(lambda: list(read_lines(io.BytesIO(magic + rest))))
    assert isinstance(found, str) or all(line and b"\n" not in line for _, line in found)


def test_a_damaged_row_is_judged_alike_whatever_row_came_before():
    line = json.dumps(perfect_evidence()[0]).encode()
    whole = RecordDecoder(EvidenceRow, "file")

    @settings(seeded, max_examples=300)
    @given(st.integers(0, len(line)), st.integers(0, 2), st.sampled_from([b"", b"0", b"g", b'"', b"\\", b"\xff", b"["]))
    def alike(place, cut, insert):
        damaged, decode = line[:place] + insert + line[place + cut :], EvidenceDecoder("file")
        decode(line, 1)
        assert attempt(lambda: fields(decode(damaged, 2))) == attempt(lambda: fields(whole(damaged, 2)))

    alike()


def fields(row):
    return [getattr(row, name) for name in EvidenceRow.__struct_fields__]


def attempt(read):
    """The result, or the refusal's message."""
    try:
        return read()
    except InputError as error:
        return str(error)
