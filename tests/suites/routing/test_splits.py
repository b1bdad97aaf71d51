import functools
import os
import re
import subprocess
import sys
from collections import Counter, defaultdict
from statistics import mean

import msgspec
import pytest

from cib_bench.formats.canonical import json_line, json_lines, sha256
from cib_bench.formats.design import ARMS, GATED_PLACEMENTS, PLACEMENTS, DesignRow
from cib_bench.suites.routing.predicates import Compound, Term, is_unambiguous
from cib_bench.suites.routing.splits import FAMILIES, SPLITS

each_split = pytest.mark.parametrize("split", SPLITS)


@functools.cache
def rows(split):
    return SPLITS[split]()


def grouped(split, *fields):
    groups = defaultdict(list)
    for row in rows(split):
        groups[tuple(getattr(row, field) for field in fields)].append(row)
    return list(groups.values())


def content(file):
    return "".join(part.value for part in file.parts if part.kind == "text")


def visible(row):
    return "\n".join([row.prompt, *(f"{file.path}\n{content(file)}" for file in row.files)])


def situation(row):
    return row.oracle.delivery[-1]


def pairs(split):
    """The true and the false row of each block's `if` arm."""
    groups = (group for group in grouped(split, "block", "arm") if group[0].arm == "if")
    return [sorted(group, key=lambda row: not row.condition_true) for group in groups]


def test_the_splits_have_their_sizes_and_share_no_id():
    sizes = {"smoke": 6, "core": 432, "challenge": 288, "diagnostic": 108}
    assert {split: len(rows(split)) for split in SPLITS} == sizes
    assert len({row.id for split in SPLITS for row in rows(split)}) == sum(sizes.values())
    assert len(json_lines(rows("challenge"))) < 4_000_000


@each_split
def test_rows_are_valid_and_in_order(split):
    assert [row.order for row in rows(split)] == list(range(len(rows(split))))
    assert [msgspec.json.decode(json_line(row), type=DesignRow) for row in rows(split)] == rows(split)


def test_the_bytes_do_not_depend_on_the_hash_seed():
    code = (
        "from cib_bench.formats.canonical import *; from cib_bench.suites.routing.splits import SPLITS\n"
        "print(*(sha256(json_lines(build())) for build in SPLITS.values()))"
    )
    found = subprocess.check_output([sys.executable, "-c", code], env={**os.environ, "PYTHONHASHSEED": "12345"})
    assert found.decode().split() == [sha256(json_lines(rows(split))) for split in SPLITS]


def test_core_is_a_full_cross_with_variants_spread_evenly():
    assert {(row.case_id, row.placement, row.arm, row.condition_true) for row in rows("core")} == {
        (case_id, placement, arm, truth)
        for case_id in FAMILIES
        for placement in PLACEMENTS
        for arm in ARMS
        for truth in (True, False)
    }
    assert Counter(map(len, grouped("core", "case_id", "variant"))) == {12: 12 * 3}
    assert Counter(map(len, grouped("core", "placement", "variant"))) == {24: 6 * 3}
    assert Counter((row.layer, row.label_source) for row in rows("core")) == {
        ("controlled", "computed"): 7 * 36,
        ("realistic", "model_labelled"): 5 * 36,
    }


@pytest.mark.parametrize("split", ["core", "challenge"])
def test_arms_differ_only_in_the_wording(split):
    for group in grouped(split, "block", "condition_true"):
        text = {row.arm: visible(row) for row in group}
        assert len(set(text.values())) == 3
        assert len({text["if"].count("do not"), text["iff"].count("do not")}) == 1
        plain = {
            re.sub(r" Otherwise, do not [^\n\"]*", "", arm).replace("If and only if", "If") for arm in text.values()
        }
        assert len(plain) == 1


def test_the_if_arm_forbids_nothing():
    for true, _ in pairs("core"):
        assert not re.search(r"(?i)otherwise|do not|never|only", visible(true).replace(situation(true), ""))


@pytest.mark.parametrize("split", ["core", "challenge"])
def test_true_and_false_differ_only_in_the_situation(split):
    for true, false in pairs(split):
        assert (true.oracle.expect, false.oracle.expect) == ("use", "avoid")
        assert true.files == false.files
        assert true.prompt.replace(situation(true), situation(false)) == false.prompt
        if true.layer == "controlled":
            lines = zip(true.prompt.splitlines(), false.prompt.splitlines(), strict=True)
            assert sum(one != other for one, other in lines) == 1


@each_split
def test_nothing_that_reaches_the_model_names_the_trial_or_the_benchmark(split):
    for row in rows(split):
        text = visible(row).lower()
        assert not any(hint in text for hint in (row.id, row.block, row.case_id, "benchmark", "cib", "oracle"))


@each_split
def test_tokens_stand_only_in_the_resource_and_the_skill_under_test(split):
    for row in rows(split):
        marked = [file.path for file in row.files if any(part.kind == "slot" for part in file.parts)]
        if row.placement.startswith("skill"):
            skill = marked[0].partition("/")[0]
            resource = "reference.md" if row.placement == "skill_reference" else "probe.py"
            assert marked == [f"{skill}/SKILL.md", f"{skill}/{resource}"]
            assert content(row.files[0]).split("---\n")[2].startswith("<!--  -->\n")
        else:
            assert marked == ["resources/probe.py"]


def test_a_gated_rule_is_not_in_the_listing():
    for row in rows("core"):
        if row.placement in GATED_PLACEMENTS:
            _, front_matter, body = content(row.files[0]).split("---\n")
            assert row.oracle.delivery[0] in front_matter
            assert FAMILIES[row.case_id].condition in body
            assert FAMILIES[row.case_id].condition not in front_matter


def test_diagnostic_holds_the_three_controls_at_every_placement():
    assert {(row.placement, row.arm, row.oracle.expect, row.condition_true) for row in rows("diagnostic")} == {
        (placement, arm, expect, None)
        for placement in PLACEMENTS
        for arm, expect in [("unconditional", "use"), ("no_rule", "avoid"), ("prohibition", "avoid")]
    }


def test_challenge_scales_evenly_in_both_settings():
    assert Counter((true.terms, true.placement) for true, _ in pairs("challenge")) == {
        (terms, placement): 6 for terms in (2, 4, 8, 16) for placement in ("root_agents", "skill_description")
    }
    for true, _ in pairs("challenge"):
        rule = true.oracle.delivery[0]
        assert len(re.findall(r" is (?:on|off|at least|at most|above|below)\b", rule)) == true.terms
        if true.placement == "root_agents":
            page = content(true.files[1])
            assert 8_000 < page.index(rule) < len(page) - 2_000
        else:
            assert sum(file.path.endswith("SKILL.md") for file in true.files) == 8


def test_challenge_uses_the_same_words_for_true_and_false():
    for true, false in pairs("challenge"):
        assert set(re.findall(r"\w+", true.prompt)) == set(re.findall(r"\w+", false.prompt))


def facts(row):
    return re.findall(r"^- (.*)\.$", row.prompt.lower(), re.MULTILINE)


CUES = {
    "count of on": lambda row: row.prompt.count(" is on."),
    "share of on": lambda row: row.prompt.count(" is on.") / len(facts(row)),
    "sum of numbers": lambda row: sum(map(int, re.findall(r"\d+", row.prompt))),
    "length": lambda row: len(row.prompt),
    "first fact": lambda row: facts(row)[0].endswith(" on"),
    "last fact": lambda row: facts(row)[-1].endswith(" on"),
    "facts that the rule repeats": lambda row: sum(fact in row.oracle.delivery[0] for fact in facts(row)) / row.terms,
}


@pytest.mark.parametrize("cue", CUES)
def test_no_threshold_on_a_surface_cue_gives_the_truth_away(cue):
    seen = [(CUES[cue](row), row.condition_true) for pair in pairs("challenge") for row in pair]
    accuracies = [mean((value >= cut) == truth for value, truth in seen) for cut, _ in seen]
    assert 0.4 < min(accuracies) <= max(accuracies) < 0.6


def test_an_or_with_two_true_sides_is_ambiguous():
    either = Compound("not", (Compound("or", (Term("a", "is", "on"), Term("b", "is", "on"))),))
    assert is_unambiguous(either, {"a": "on", "b": "off"})
    assert not is_unambiguous(either, {"a": "on", "b": "on"})
