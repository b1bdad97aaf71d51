import json
from collections import Counter

import pytest

from cib_bench.cli import main
from cib_bench.formats.errors import InputError
from cib_bench.release.store import find_split
from cib_bench.study.sample import sampled


def rows_of(design):
    return [json.loads(line) for line in design.held().content.splitlines()]


@pytest.mark.parametrize(
    ("suite", "pair"),
    [("skills", ["case_id"]), ("routing", ["case_id", "placement", "arm"]), ("hierarchy", ["case_id"])],
)
def test_a_sample_holds_whole_pairs_and_every_smaller_sample(suite, pair):
    design = find_split("challenge", suite)
    small, large = rows_of(sampled(design, 7)), rows_of(sampled(design, 40))
    assert (len(small), len(large)) == (6, 40)
    assert set(Counter(tuple(row[key] for key in pair) for row in large).values()) == {2}
    assert all(row in large for row in small)
    assert all(row in rows_of(design) for row in small)
    assert (sampled(design, 40).split, sampled(design, 10_000).split) == (None, "challenge")
    with pytest.raises(InputError, match="at least 2"):
        sampled(design, 1)


def test_a_sample_is_run_and_verified_as_a_design_of_its_own(capsys):
    flags = ["--suite", "hierarchy", "--split", "challenge", "--provider", "mock", "--limit", "10"]
    assert main(["run", *flags, "--output-dir", "run"]) == 0
    capsys.readouterr()
    assert main(["verify", "run/evidence.jsonl", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (len(report["rows"]), report["run"]["split"]) == (10, None)


@pytest.mark.parametrize("suite", ["skills", "lifecycle"])
def test_a_dry_run_prices_the_trials_and_writes_nothing(suite, capsys, tmp_path):
    def priced(limit):
        flags = ["--suite", suite, "--split", "core", "--model", "any", "--price", "1,10", "--limit", limit]
        assert main(["run", *flags, "--dry-run", "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    some, whole = priced("40"), priced("1000")
    assert some["trials"] <= 40 < whole["trials"]
    assert 0 < some["estimate"]["low_usd"] < some["estimate"]["high_usd"] < whole["estimate"]["high_usd"]
    assert not (tmp_path / "results").exists()
