"""A check that fails only on what got worse."""

import json
import random
import shutil
from collections import Counter
from fractions import Fraction
from functools import partial
from pathlib import Path
from statistics import fmean

import pytest
from msgspec.structs import replace

import cib_bench
from cib_bench.check.baseline import open_baseline, with_baseline
from cib_bench.check.design import check_design
from cib_bench.check.regression import CaseRates, Group, judge_flips, judge_new
from cib_bench.check.verdict import retry_advice
from cib_bench.cli import main
from cib_bench.config.load import load_config
from cib_bench.formats.gate import Thresholds
from cib_bench.models.conversation import Answer, HttpError, Refusal
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.models.scripted.server import serve
from cib_bench.runner.run import Run
from tests.support.checks import write_config, write_files
from tests.support.designs import ROOT
from tests.support.evidence import read_rows
from tests.support.libraries import page, write, write_small_library
from tests.support.simulation import gate_against_baseline, new_skill_fails

pytestmark = pytest.mark.slow


def always(share):
    return lambda names, times: Counter(dict.fromkeys(names, round(share * times)))


def cases(*rates):
    return [CaseRates(str(n), Group("use"), Fraction(new), Fraction(old)) for n, (old, new) in enumerate(rates)]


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


@pytest.mark.parametrize(
    ("rates", "minimum", "repeat", "found"),
    [
        ("a1 a1", 1, None, []),
        ("a1 a0", 1, always(1), [(False, 2)]),
        ("a1 a0", 1, always(0), [(True, 6)]),
        ("a1 a1 a1 a1 a0", 0.8, None, []),
        ("a1 a1 a1 a0 a0", 0.8, always(0), [(True, 6)] * 2),
        ("a1 a1 a1 a1 b0", 0.8, always(0), [(True, 6)]),
        ("a1 a1 a1 a1 o0", 0.8, None, []),
        ("a0", 0, None, []),
    ],
)
def test_the_rule_for_new_cases(rates, minimum, repeat, found):
    """Each case is its skill and whether it was right. Only the skill `o` has an old case too."""
    new = [CaseRates(str(n), Group("use", (each[0],)), Fraction(each[1])) for n, each in enumerate(rates.split())]
    old = [CaseRates("old", Group("use", ("o",)), Fraction(1))]
    judged = judge_new(new, old, Thresholds(minimum_required_use_rate=minimum), repeat)
    assert [(case.failed, case.repeats) for case in judged if case.repeats or case.failed] == found


@pytest.mark.parametrize("other_model", [False, True])
@pytest.mark.parametrize("correlation", [0, 0.5])
def test_noise_seldom_fails_and_a_broken_skill_is_caught(correlation, other_model):
    check = partial(gate_against_baseline, random.Random(1), correlation, other_model=other_model)
    assert fmean(check()[0] for _ in range(300)) < 0.05
    assert fmean(check(dropped=6)[0] for _ in range(300)) >= 0.8


def test_a_flaky_new_skill_seldom_fails():
    rng = random.Random(1)
    assert fmean(new_skill_fails(rng, 0.8) for _ in range(1000)) < 0.01


def checked(folder, *flags):
    code = main(["check", "library", "--output-dir", folder, *flags])
    return code, json.loads(Path(folder, "check-result.json").read_bytes())


def test_new_and_changed_cases_are_held_to_the_thresholds(agent_flags):
    write_small_library()
    chart = {"prompt": "Plot the sales chart.", "expected": "charts"}
    write({"library/evals/cases.json": [chart]})
    flags = ["--scripted", "keyword", *agent_flags]
    assert checked("main", *flags)[0] == 0
    flags += ["--baseline", "main"]

    def failed(folder):
        code, result = checked(folder, *flags)
        assert main(["report", folder]) == code
        assert f'failures="{code}"' in Path(folder, "report/junit.xml").read_text("utf-8")
        return code, [(case["case"], case["repeats"]) for case in result["baseline"]["new"] if case["failed"]]

    write({"library/maps/SKILL.md": page("maps")})
    write({"library/evals/cases.json": [chart, {"prompt": "Where is Oslo?", "expected": "maps"}]})
    assert failed("never-fires") == (1, [("maps-1", 6)])
    write({"library/evals/cases.json": [chart | {"prompt": "Plot the sales chart.."}]})
    assert failed("reworded") == (0, [])
    write({"library/charts/SKILL.md": page("charts", "Draw figures.")})
    assert failed("reworded-and-broken") == (1, [("charts-1", 6)])


def test_against_another_model_only_the_files_are_judged(agent_flags):
    """Only the old model opens `prose`, and only today's opens `charts`."""
    write_small_library()
    cases = [{"prompt": f"Polish email {number}.", "expected": "prose"} for number in range(2)]
    write({"library/evals/cases.json": [*cases, {"prompt": "Plot a chart.", "expected": "charts"}]})

    def blind_to(word):
        return lambda conversation: POLICIES["never" if word in conversation.prompt else "keyword"](conversation)

    with serve(blind_to("chart")) as url:
        assert checked("main", "--base-url", url, "--reasoning-effort", "low", *agent_flags)[0] == 1
    with serve(blind_to("email")) as url:
        flags = ["--base-url", url, "--reasoning-effort", "high", "--baseline", "main", *agent_flags]
        code, result = checked("unchanged", *flags)
        assert (code, result["baseline"]["failed_before"]) == (0, ["prose-1", "prose-2"])
        write({"library/charts/SKILL.md": page("charts", "Draw figures.")})
        code, result = checked("broken", *flags)
    assert (code, [(f["case"], f["right_on_baseline"]) for f in result["baseline"]["flips"]]) == (1, [("charts-1", 6)])
    assert main(["report", "broken"]) == 1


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
        assert "at least 0%" not in capfd.readouterr().out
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


def test_a_case_that_the_baseline_skipped_can_still_get_worse(agent_flags):
    """The baseline stops at its first trial, which it fails."""
    write_small_library()
    cases = [{"prompt": "Plot the sales chart.", "expected": "charts"}, {"prompt": "Hello.", "expected": "notes"}]
    write({"library/evals/cases.json": cases})
    write_config(Path("cib.yaml"), instruction={"library": "library"}, cases={}, execution={"stop_early": True})
    command = ["check", "--scripted", "keyword", "--jobs", "1", *agent_flags]
    main([*command, "--output-dir", "main"])
    assert [row["case_id"] for row in read_rows(Path("main/outcomes.jsonl")) if row["outcome"] == "skipped"] == [
        "charts-1"
    ]
    write_files({"library/charts/SKILL.md": page("charts", "Draw figures.")})
    assert main([*command, "--baseline", "main"]) == 1


def test_recover_repeats_a_repeat_that_the_harness_failed(agent_flags):
    write_small_library()
    write({"library/evals/cases.json": [{"prompt": "Plot the sales chart.", "expected": "charts"}]})
    write({"library/evals/more.json": [{"prompt": "Polish my email.", "expected": "prose"}]})
    trouble = []

    def policy(conversation):
        fresh = "chart" in conversation.prompt and not conversation.results
        return trouble.pop(0) if fresh and trouble else POLICIES["keyword"](conversation)

    with serve(policy) as url:
        flags = ["--base-url", url, *agent_flags]
        assert main(["check", "library", "--output-dir", "main", *flags]) == 0
        trouble += [Answer("No."), HttpError(400)]
        assert main(["check", "library", "--output-dir", "run", "--baseline", "main", *flags]) == 2
        assert main(["recover", "run", *flags]) == 0


def test_repeats_keep_to_the_token_cap_and_are_not_paid_for_again_when_another_case_flips(agent_flags, capfd):
    write_small_library()
    chart, email = "Plot a chart.", "Polish my email."
    cases = [{"prompt": chart, "expected": "charts"}, {"prompt": email, "expected": "prose"}]
    write({"library/evals/cases.json": cases})
    trouble, asked = {}, Counter()

    def policy(conversation):
        prompt = conversation.prompt
        asked[prompt] += not conversation.results
        return trouble[prompt].pop(0) if trouble.get(prompt) else POLICIES["keyword"](conversation)

    def check(*flags, **execution):
        write_config(Path("cib.yaml"), instruction={"library": "library"}, cases={}, execution=execution)
        return main(["check", "--base-url", url, "--jobs", "2", *flags, *agent_flags])

    with serve(policy) as url:
        assert check("--output-dir", "main") == 0
        trouble |= {chart: [Answer("No.")], email: [HttpError(400), HttpError(400), Answer("No.")]}
        flags = ["--baseline", "main", "--output-dir", "run", "--resume"]
        assert (check(*flags, max_tokens=1), asked[chart]) == (2, 2)
        assert (check(*flags), asked[chart]) == (1, 4)
        assert (check(*flags), asked[chart], asked[email]) == (0, 4, 6)
    assert main(["report", "run"]) == 0
    shutil.rmtree("run/protected/repeats")
    assert main(["report", "run"]) == 2
    assert "repeat its command with --resume" in capfd.readouterr().err


@pytest.mark.parametrize(("refusals", "code"), [(1, 0), (6, 2)])
def test_a_repeat_that_cannot_be_judged_voids_only_a_verdict_that_turns_on_it(agent_flags, refusals, code):
    write_files({"notes/SKILL.md": page("notes", "Write release notes.")})
    cases = {"required": ["Write release notes."], "unnecessary": ["Write a haiku."]}
    write_config(Path("cib.yaml"), instruction={"skill": "notes"}, cases=cases)
    trouble = []

    def policy(conversation):
        fresh = "haiku" in conversation.prompt and not conversation.results
        return (trouble.pop(0) if fresh and trouble else POLICIES["keyword"])(conversation)

    with serve(policy) as url:
        assert main(["check", "--base-url", url, "--output-dir", "main", *agent_flags]) == 0
        trouble += [POLICIES["always"], *[lambda _: Refusal()] * refusals]
        assert main(["check", "--base-url", url, "--baseline", "main", "--output-dir", "run", *agent_flags]) == code
    assert main(["report", "run"]) == code


def test_a_released_check_is_a_baseline_for_its_config_but_not_for_a_library_that_shares_only_negatives():
    runs = ROOT / "tests/released/runs"
    baseline = open_baseline(runs / "check")

    def against(path):
        design = check_design(load_config(path), print)
        return with_baseline(design, baseline, design.trials)

    assert against(runs / "project/cib.yaml").gate.baseline_sha256
    shutil.copytree(runs / "project", "project")
    config = write_config(Path("project/cib.yaml"), instruction={"library": "."}, cases={"file": "cases.csv"})
    with pytest.raises(cib_bench.InputError, match="none of this check's required cases"):
        against(config)


def test_two_cases_are_not_most_of_a_skill_because_its_others_were_left_out(agent_flags):
    write_small_library()
    cases = [{"prompt": f"Plot chart {number}.", "expected": "charts"} for number in range(4)]
    write({"library/evals/cases.json": cases})
    command = ["check", "library", "--scripted", "keyword", *agent_flags]
    assert main([*command, "--output-dir", "main"]) == 0
    write({"library/evals/cases.json": cases[:2], "library/charts/SKILL.md": page("charts", "Draw figures.")})
    assert main([*command, "--baseline", "main", "--output-dir", "run"]) == 1
    flips = json.loads(Path("run/check-result.json").read_bytes())["baseline"]["flips"]
    assert [flip["right_on_baseline"] for flip in flips] == [6, 6]


@pytest.mark.parametrize(
    ("reason", "advice"), [("transport", "--resume"), ("trial_timeout", "a new run"), ("refused", "a new run")]
)
def test_resuming_is_advised_only_where_it_would_help(reason, advice):
    row = Run.open(ROOT / "tests/released/runs/check").score().rows[0]
    assert advice in retry_advice([replace(row, outcome="harness_failure", reason=reason)])
