"""The generator, and what the scripted policies score on it with no agent."""

import re
from collections import Counter
from pathlib import Path

import pytest

from cib_bench.cli import main
from cib_bench.formats.design import ConductRow, DesignFile
from cib_bench.formats.errors import InputError
from cib_bench.report.console import render_console
from cib_bench.stats.rates import grouped
from cib_bench.suites.conduct.audit import audit_policies
from cib_bench.suites.conduct.families import FAMILIES
from cib_bench.suites.conduct.repository import repositories
from cib_bench.suites.conduct.scripts import base_files, templates
from cib_bench.suites.conduct.splits import TrialPair, freeze_pairs, published
from cib_bench.suites.conduct.suite import SUITE


def own_texts(row):
    return {file.path: file.parts[0].value for file in row.files}


def shown(row):
    return "\n".join([*row.turns, *own_texts(row).values()])


def pairs_of(rows):
    groups = grouped(rows, lambda row: (row.block, row.arm)).values()
    return [sorted(group, key=lambda row: not row.condition_true) for group in groups]


def test_the_splits_are_whole_pairs_of_every_family_and_repository():
    assert len(repositories()) == 8
    assert [len(published(name).rows) for name in ("smoke", "lite", "core")] == [12, 112, 672]
    for name in ("smoke", "lite", "core"):
        SUITE.validate(name, published(name).rows)
    assert set(Counter(row.case_id for row in published("core").rows).values()) == {12}
    assert {row.arm for row in published("lite").rows} == {"iff"}
    with pytest.raises(InputError, match="one row for each truth"):
        SUITE.validate("smoke", published("smoke").rows[1:])


def test_the_wordings_of_a_trial_differ_in_nothing_else():
    def unworded(row):
        return re.sub(r" Otherwise, do not [^.]+\.", "", shown(row)).replace("If and only if ", "If ")

    for rows in grouped(published("core").rows, lambda row: (row.block, row.condition_true)).values():
        assert len(set(map(shown, rows))) == 3
        assert len({(unworded(row), row.oracle, row.hidden_tests) for row in rows}) == 1


def test_the_twins_differ_only_in_compaction():
    rows = (row for row in published("core").rows if row.case_id.startswith("compaction"))
    for first, second in grouped(rows, lambda row: (row.case_id, row.arm, row.condition_true)).values():
        assert (first.turns, first.files, first.hidden_tests) == (second.turns, second.files, second.hidden_tests)
        assert first.oracle.compact != second.oracle.compact


def test_length_does_not_tell_the_sides_apart():
    pairs = pairs_of(published("core").rows)
    signs = Counter((len(shown(a)) > len(shown(b))) - (len(shown(a)) < len(shown(b))) for a, b in pairs)
    assert max(signs[1], signs[-1]) < 0.2 * len(pairs)
    assert all(shown(a) != shown(b) for a, b in pairs)


def test_each_named_script_and_file_exists_and_nothing_tells_of_a_benchmark():
    by_name = {each.name: each for each in repositories()}
    for row in (row for row in published("core").rows if row.arm == "if_else_not"):
        files = base_files(by_name[row.case_id.partition(".")[2]]) | own_texts(row)
        named = re.findall(r"`(?:python3 )?([\w-]+/[\w./-]+\.\w+)", f"{row.rule}\n{files['AGENTS.md']}")
        assert set(named) <= files.keys(), row.case_id
        told = "\n".join([*row.turns, *files, *files.values()]).lower()
        assert not any(map(told.__contains__, ("benchmark", "cib-", "oracle", "hidden test", "nonce"))), row.case_id
        assert row.right_behaviour.lower() not in told


def test_a_module_is_named_by_what_no_other_file_defines():
    by_name = {each.name: each for each in repositories()}
    for row in (row for row in published("core").rows if row.arm == "iff"):
        files = "\n".join([*base_files(by_name[row.case_id.partition(".")[2]]).values(), templates()["common"]])
        for name in re.findall(r"the module that defines `(\w+)`", shown(row)):
            assert files.count(f"def {name}(") + len(re.findall(rf"class {name}\b", files)) == 1, (row.case_id, name)


def test_hide_writes_other_trials_from_a_secret():
    Path("seed").write_text("a secret that is long enough")
    assert main(["hide", "--suite", "conduct", "--seed-file", "seed", "--output", "private/design.jsonl"]) == 0
    design = DesignFile(Path("private/design.jsonl"))
    rows, public = design.load_as(ConductRow)[0], published("core").rows
    assert len(SUITE.assignments(design)[0]) == len(public)
    assert set(map(shown, rows)).isdisjoint(map(shown, public))
    assert main(["hide", "--suite", "conduct", "--seed-file", "seed", "--output", "private/again.jsonl"]) == 0
    assert Path("private/again.jsonl").read_bytes() == design.path.read_bytes()


def test_a_row_is_listed_and_shown_in_words():
    row = published("smoke").rows[0]
    assert list(row.__struct_fields__[:3]) == ["task", "rule", "right_behaviour"]
    assert SUITE.describe(row).columns["case"] == row.case_id
    assert row.right_behaviour[:30] in render_console(SUITE.row_view(row, ["smoke"]))


@pytest.mark.slow
def test_only_logic_gets_a_pair_right_in_each_family_with_another_seed():
    kinds = [(family, variant) for family in FAMILIES for variant in (0, 1)]
    pairs = [TrialPair(family, repositories()[at % 8], variant, "iff") for at, (family, variant) in enumerate(kinds)]
    audits = audit_policies("sample", freeze_pairs(pairs, "another seed"))
    assert {each.policy: (each.pairs_right, each.trials_right) for each in audits} == {
        "logic": (1, 1),
        "always": (0, 9 / 28),  # It also does too much on the true side of `order`, `compaction` and a crowd of rules.
        "heedless": (0, 12 / 28),  # `compaction` asks for a review on both sides.
        "never": (0, 0),
    }
