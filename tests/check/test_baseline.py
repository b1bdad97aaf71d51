"""A check that fails only on what got worse."""

import json
import random
from collections import Counter
from fractions import Fraction
from pathlib import Path
from statistics import fmean

import pytest

import cib_bench
from cib_bench.check.regression import ComparedRates, judge_flips
from cib_bench.cli import main
from cib_bench.models.conversation import Answer, HttpError
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.models.scripted.server import serve
from tests.support.checks import write_files
from tests.support.libraries import page, write_small_library
from tests.support.simulation import gate_against_baseline


def always(share):
    return lambda names, times: Counter(dict.fromkeys(names, round(share * times)))


def cases(*rates):
    return [ComparedRates(str(n), ("skill",), Fraction(old), Fraction(new)) for n, (old, new) in enumerate(rates)]


@pytest.mark.parametrize(
    ("rates", "repeat", "replay", "found"),
    [
        ([(1, 1), (0, 0), (0, 1)], None, None, []),
        ([(1, 0)], always(1), None, [(False, 2, None)]),
        ([(1, 0)], always(0), always(1), [(True, 6, 6)]),
        ([(1, 0)], always(0), always(0.5), [(False, 6, 3)]),
        ([(1, 0)], always(0), None, [(True, 6, None)]),
        ([(0.5, 0)], always(0), None, [(False, 6, None)]),
        ([(1, 0), (1, 0), (1, 1)], always(0), always(0), [(True, 6, None)] * 2),
        ([(1, 0), (1, 0), (1, 1), (1, 1)], always(0), always(0), [(False, 6, 0)] * 2),
    ],
)
def test_the_rule(rates, repeat, replay, found):
    flips = judge_flips(cases(*rates), repeat, replay)
    assert [(flip.regressed, flip.repeats, flip.right_on_baseline) for flip in flips] == found


@pytest.mark.parametrize("correlation", [0, 0.5])
def test_noise_seldom_fails_and_a_broken_skill_is_caught(correlation):
    rng = random.Random(1)
    assert fmean(gate_against_baseline(rng, correlation)[0] for _ in range(300)) <= 0.05
    assert fmean(gate_against_baseline(rng, correlation, dropped=6)[0] for _ in range(300)) >= 0.8


def test_a_lasting_flip_fails_a_passing_one_does_not_and_an_outage_gives_no_verdict(agent_flags, capfd):
    write_small_library()
    trouble = []

    def policy(conversation):
        fresh = "chart" in conversation.prompt and not conversation.results
        return trouble.pop(0) if fresh and trouble else POLICIES["keyword"](conversation)

    def check(folder, *flags):
        code = main(["check", "library", "--base-url", url, "--output-dir", folder, *flags, *agent_flags])
        return code, json.loads(Path(folder, "check-result.json").read_bytes())

    with serve(policy) as url:
        assert check("main")[0] == 1
        trouble += [Answer("No."), *[HttpError(400)] * 2]
        assert check("noisy", "--baseline", "main")[0] == 2
        code, result = check("noisy", "--baseline", "main", "--resume")
        assert (code, result["baseline"]["failed_before"]) == (0, ["notes-2"])
        assert [(flip["case"], flip["repeats"]) for flip in result["baseline"]["flips"]] == [("charts-1", 2)]

        write_files({"library/charts/SKILL.md": page("charts", "Draw figures.")})
        code, result = check("broken", "--baseline", "main")
    assert (code, result["headline"].partition(".")[0]) == (
        1,
        "1 of the 4 cases in common with the baseline got worse: charts-1",
    )
    assert [(flip["repeats_right"], flip["right_on_baseline"]) for flip in result["baseline"]["flips"]] == [(0, 6)]
    assert result["cost"]["trials"] == 4 + 6 + 6
    for folder, failures in (("noisy", 0), ("broken", 1)):
        assert f'failures="{failures}"' in Path(folder, "report/junit.xml").read_text("utf-8")
    assert (main(["report", "broken"]), json.loads(Path("broken/check-result.json").read_bytes())) == (1, result)

    Path("library/evals/cases.json").write_text('[{"prompt": "Draw it.", "expected": "charts"}]', encoding="utf-8")
    with pytest.raises(cib_bench.InputError, match="none of this check's cases"):
        cib_bench.check("library", baseline="main", scripted="keyword")
