import json

import pytest
from msgspec.structs import replace

from cib_bench.cli import main
from cib_bench.formats.canonical import json_document, json_line, json_lines, sha256
from cib_bench.formats.design import File, Part
from cib_bench.release.store import find_split
from tests.support.designs import pick, split_rows


@pytest.fixture
def cib(capsys):
    return lambda *arguments: (main(arguments), *capsys.readouterr())


def write_release(folder, **splits):
    (folder / "data/routing").mkdir(parents=True)
    files = {}
    for name, rows in splits.items():
        (folder / f"data/routing/{name}.jsonl").write_bytes(content := json_lines(rows))
        files[f"data/routing/{name}.jsonl"] = {"rows": len(rows), "bytes": len(content), "sha256": sha256(content)}
    manifest = {"format": "cib-release/1", "version": "2.0.0", "files": files}
    (folder / "checksums.json").write_bytes(json_document(manifest))


def test_list_gives_each_splits_rows_and_digest(cib):
    digest = find_split("core").checksum
    assert ["routing", "core", "432", digest] in [line.split() for line in cib("list")[1].splitlines()]
    entry = {"config": "routing", "split": "core", "rows": 432, "sha256": digest, "files": ["data/routing/core.jsonl"]}
    assert entry in json.loads(cib("list", "--json")[1])["splits"]


def test_list_shows_no_digest_for_a_damaged_file(cib, tmp_path):
    write_release(tmp_path, smoke=split_rows("smoke"))
    (tmp_path / "data/routing/smoke.jsonl").write_bytes(b"")
    code, out, err = cib("list", "--release", ".")
    assert (code, out) == (2, "")
    assert "fails its checksum" in err


def test_filters_combine(cib):
    flags = ["--split", "core", "--placement", "skill_body", "--arm", "iff", "--case", "literal_flag"]
    wanted = ("skill_body", "iff", "literal_flag")
    ids = [row.id for row in split_rows("core") if (row.placement, row.arm, row.case_id) == wanted]
    assert ids
    assert [line.split()[0] for line in cib("list", *flags)[1].splitlines()] == ["id", *ids]
    assert [trial["id"] for trial in json.loads(cib("list", *flags, "--json")[1])] == ids


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["list", "--split", "smoke", "--arm", "unless"], "it has if, if_else_not, iff"),
        (["list", "--arm", "if"], "needs --split"),
        (["list", "--split", "train"], "the routing splits are"),
        (["show", "zzz"], "no id in this release starts with 'zzz'"),
        (["show", "0"], "so give more of the id"),
    ],
)
def test_a_mistake_is_told_what_would_work(cib, arguments, message):
    code, out, err = cib(*arguments)
    assert (code, out) == (2, "")
    assert message in err


def test_show_finds_a_trial_by_the_start_of_its_id(cib):
    row = pick(placement="skill_body", condition_true=False)
    out = cib("show", row.id[:10])[1]
    for text in (row.id, "skill_body", "<<seed>>", "expect          avoid", *row.prompt.splitlines()):
        assert text in out
    assert all(f"File {file.path} ({file.role}" in out for file in row.files)
    assert json.loads(cib("show", row.id, "--json")[1]) == json.loads(json_line(row))


def test_an_id_in_two_splits_is_one_trial_unless_the_rows_differ(cib, tmp_path):
    same, changed = (replace(pick("smoke"), id=name) for name in ("a", "ab"))
    write_release(tmp_path, challenge=[same, changed], challenge_diamond=[same, replace(changed, order=77)])
    assert "challenge, challenge_diamond" in cib("show", "a", "--release", ".")[1]
    assert "so give --split" in cib("show", "ab", "--release", ".")[2]
    assert json.loads(cib("show", "ab", "--release", ".", "--split", "challenge_diamond", "--json")[1])["order"] == 77


def test_a_trials_text_stays_text(cib, tmp_path):
    image = File(role="plain", path="a\nOracle", parts=(Part("base64", "AAECAw=="),))
    row = replace(pick("smoke"), case_id="two\nlines", prompt="\x1b[2J\nOracle", files=(image,), arm=None)
    write_release(tmp_path, mine=[row])
    out = cib("show", row.id, "--release", ".")[1]
    assert "\x1b" not in out
    assert out.splitlines().count("Oracle") == 1
    assert "<<4 bytes of binary data>>" in out
    assert len(cib("list", "--split", "mine", "--release", ".")[1].splitlines()) == 2
