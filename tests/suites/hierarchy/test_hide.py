import os
import re

import pytest

from cib_bench.cli import main
from cib_bench.formats.reader import read_records
from cib_bench.suites.hierarchy import generate
from cib_bench.suites.hierarchy.records import HierarchyTask
from cib_bench.suites.hierarchy.register import PUBLISHED

SEED = "correct horse battery staple"


@pytest.fixture
def hide(tmp_path, monkeypatch):
    monkeypatch.setattr(generate, "CHALLENGE_SIZES", (3,))

    def run(output, seed=None):
        (tmp_path / "seed").write_bytes(seed or SEED.encode())
        return main(["hide", "--seed-file", str(tmp_path / "seed"), "--output", str(tmp_path / output)])

    return run


def test_a_hidden_split_is_private_and_has_its_own_words(hide, tmp_path):
    assert hide("hidden.jsonl") == 0
    path = tmp_path / "hidden.jsonl"
    assert os.name == "nt" or path.stat().st_mode & 0o777 == 0o600
    assert SEED not in path.read_text(encoding="utf-8")
    prompts = [task.prompt for task in read_records(path, HierarchyTask)]
    assert len(prompts) == 12
    text = " ".join(prompts)
    assert not set(re.findall("[a-z]+", text)) & {word for group in PUBLISHED for word in group}


def test_the_seed_decides_the_split_however_it_was_saved(hide, tmp_path):
    seeds = {"plain": SEED.encode(), "saved": f"{SEED}\r\n".encode("utf-16"), "binary": bytes(range(200, 232))}
    assert [hide(name, seed) for name, seed in seeds.items()] == [0, 0, 0]
    plain, saved, binary = ((tmp_path / name).read_bytes() for name in seeds)
    assert plain == saved != binary


def test_an_existing_file_is_kept(hide, tmp_path):
    assert hide("seed") == 2
    assert (tmp_path / "seed").read_bytes() == SEED.encode()


def test_a_short_seed_is_refused(hide, capsys):
    assert hide("hidden.jsonl", b"42\n") == 2
    assert "could be guessed" in capsys.readouterr().err


@pytest.mark.parametrize("output", ["data/hierarchy/hidden.jsonl", "link/hidden.jsonl"])
def test_nothing_is_written_into_a_release(hide, tmp_path, output):
    (tmp_path / "checksums.json").touch()
    (tmp_path / "data").mkdir()
    (tmp_path / "link").symlink_to("data")
    assert hide(output) == 2
    assert not list((tmp_path / "data").iterdir())
