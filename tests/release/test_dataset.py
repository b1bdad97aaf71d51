"""What `load_split` refuses. What it loads is in test_hub.py, where `datasets` is already imported."""

import shutil
import subprocess
import sys

import pytest

from cib_bench import InputError, load_split
from tests.support.designs import ROOT


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        (["train"], {}, "unknown split 'train'; the routing splits are .*core"),
        (["routing"], {}, "'routing' is a config, .*the routing splits are .*core"),
        (
            ["routing", "core"],
            {},
            r"the configs are routing, .*, outcomes. .*load_split\('core', 'routing'\)",
        ),
        (["core", "results"], {}, "the configs are routing, skills, conduct, .*, workspaces, outcomes$"),
        (["core"], {"revision": "v1.0.0"}, "needs `repo`"),
        (["core"], {"release": ".", "repo": "owner/name"}, "give either"),
        (["core"], {"release": "."}, "not a release"),
    ],
)
def test_a_mistake_is_told_the_valid_choices(arguments, keywords, message):
    with pytest.raises(InputError, match=message):
        load_split(*arguments, **keywords)


def test_an_edited_split_is_refused(tmp_path):
    shutil.copy(ROOT / "checksums.json", tmp_path)
    (tmp_path / "data/routing").mkdir(parents=True)
    smoke = "data/routing/smoke.jsonl"
    (tmp_path / smoke).write_bytes((ROOT / smoke).read_bytes().replace(b'"avoid"', b'"use"', 1))
    with pytest.raises(InputError, match="fails its checksum"):
        load_split("smoke", release=tmp_path)


def test_the_package_and_the_commands_load_no_data_library_until_it_is_used():
    code = "import sys; from cib_bench.cli import browse, releases; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True, encoding="utf-8").stdout
    assert {"datasets", "huggingface_hub", "pandas"}.isdisjoint(modules.split())
