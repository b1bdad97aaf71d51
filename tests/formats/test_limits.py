"""Files made to exhaust a machine get a clear refusal from a process that has little memory."""

import gzip
import io
import resource
from pathlib import Path

import pytest

from cib_bench import InputError
from cib_bench.formats import limits
from cib_bench.formats.design import DesignFile
from cib_bench.formats.reader import clean_bytes
from cib_bench.release.store import find_split
from tests.support.commands import cib
from tests.support.evidence import as_text, perfect_evidence

CAP = 400 * limits.MIB
capped = pytest.mark.linux("an RLIMIT_AS that is enforced")


def refusal(*arguments):
    done = cib(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)))
    assert done.returncode == 2
    return done.stderr


def bomb(name, unit, mebibytes=4096, head=b"", tail=b""):
    member = gzip.compress(unit * (limits.MIB // len(unit)))
    Path(name).write_bytes(gzip.compress(head) + member * mebibytes + gzip.compress(tail))
    return name


@capped
@pytest.mark.parametrize(
    ("unit", "message"),
    [
        (b"x", "line 1: the line is longer than 64 MiB"),
        (b"\n", "more than 10,000 blank lines in a row"),
        (b"{}\n", "line 1: expected the format 'cib-evidence/1'"),
    ],
)
def test_a_gzip_bomb_as_evidence(unit, message):
    assert message in refusal("verify", bomb("bomb.gz", unit), "--split", "smoke")


@capped
def test_a_valid_row_repeated_without_end():
    row = as_text(perfect_evidence()[:1]).encode()
    assert refusal("verify", bomb("bomb.gz", row), "--split", "smoke").count("repeated id") == limits.PROBLEMS


@capped
def test_an_endless_line():
    assert "line 1: the line is longer than 64 MiB" in refusal("verify", "/dev/zero", "--split", "smoke")


@capped
def test_a_line_of_millions_of_objects_is_never_built():
    file = bomb("wide.gz", b"{},", 30, head=b'{"id":[', tail=b"{}]}")
    assert "line 1: expected the format" in refusal("verify", file, "--split", "smoke")


@capped
@pytest.mark.parametrize("opening", ["[", '{"a":'])
def test_deep_nesting_in_an_otherwise_valid_row(opening):
    nested = opening * 200_000 + "0" + ("]" if opening == "[" else "}") * 200_000
    Path("deep.jsonl").write_text(as_text(perfect_evidence()).replace("{", f'{{"note":{nested},', 1), encoding="utf-8")
    assert "line 1: the JSON is nested too deeply" in refusal("verify", "deep.jsonl", "--split", "smoke")


@capped
def test_a_gzip_bomb_of_many_lines_as_a_manifest():
    bomb("checksums.json", b"0," * 500 + b"\n")
    assert "the file holds more than 64 MiB" in refusal("list", "--release", ".")


@capped
def test_a_yaml_alias_bomb_as_a_config():
    levels = [f"k{n}: &k{n} [{', '.join([f'*k{n - 1}' if n else 'x'] * 9)}]" for n in range(12)]
    Path("cib.yaml").write_text("\n".join(["schema_version: cib-check/2", *levels]), encoding="utf-8")
    assert "counting each alias" in refusal("check", "cib.yaml")


def test_a_checksummed_design_is_not_read_without_end(monkeypatch):
    monkeypatch.setattr(limits, "LINES", 1000)
    with pytest.raises(InputError, match="line 1001: the file has more than 1,000 lines"):
        DesignFile(Path(bomb("design.gz", b"x\n", 1)), checksum="0" * 64).load()


def test_white_space_counts_towards_a_files_size():
    with pytest.raises(InputError, match="line 2: the file holds more than 1 MiB"):
        clean_bytes(io.BytesIO(b"{}\n" + b" " * limits.MIB), limits.MIB)


def test_a_design_may_have_exactly_as_many_trials_as_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "TRIALS", 6)
    assert len(find_split("smoke").load()[0]) == 6
    monkeypatch.setattr(limits, "TRIALS", 5)
    with pytest.raises(InputError, match="line 6: the design has more than 5 trials"):
        find_split("smoke").load()
