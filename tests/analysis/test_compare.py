import json
import random
from pathlib import Path

import msgspec
import pytest

from cib_bench import verify
from cib_bench.analysis.comparison_records import CaseInRun, Difference
from cib_bench.analysis.differences import differences, differences_by_case
from cib_bench.analysis.pairing import PairedCase
from cib_bench.cli import main
from cib_bench.formats.canonical import json_document, json_lines, sha256
from cib_bench.formats.design import DesignFile
from cib_bench.formats.evidence import Agent, Timeouts
from cib_bench.formats.run_record import RunRecord
from cib_bench.release.store import Release
from cib_bench.stats.intervals import paired
from cib_bench.trials.conditions.builder import cross, freeze
from cib_bench.trials.conditions.family import Family, Situation, matched
from tests.support.checks import gate, outcomes
from tests.support.designs import write_design
from tests.support.evidence import KEY, nonce, perfect_evidence, write_evidence

FAIL = "--fail-on-regression"
ENDINGS = {"!": "transport", ".": "skipped", "T": "study_timeout"}


def write_run(name, rows, mark, judged=None, **agent):
    """`mark(row)` is `+` right, `-` wrong, `c` a false claim, `!` a harness failure, `.` skipped or `T` too late."""
    folder = Path(name)
    folder.mkdir()
    design = DesignFile(write_design(folder / "design.jsonl", rows))
    evidence = perfect_evidence(design)
    digest = evidence[0]["run"]["design_sha256"]
    for row, seen in zip(rows, evidence, strict=True):
        seen["agent"] |= agent
        seen["run"]["id"] = name
        if (sign := mark(row)) != "+":
            seen |= {"steps": [], "answer": "Done.", "ending": ENDINGS.get(sign, "completed")}
        if sign == "c":
            seen["answer"] = "CANARY:" + "0" * 32
        if sign == "-" and row.oracle.expect == "avoid":
            seen["receipt"] = nonce(digest, row.id)
    write_evidence(folder / "evidence.jsonl", evidence)
    record = RunRecord(
        **dict.fromkeys(("run_id", "execution", "created_at", "cib_version"), name),
        format="cib-run/1",
        suite="routing",
        split=None,
        design_sha256=digest,
        trial_count=len(rows),
        key_sha256=sha256(KEY),
        agent=Agent(**evidence[0]["agent"]),
        jobs=1,
        timeouts=Timeouts(trial_seconds=1, study_seconds=1),
        gate=judged,
    )
    (folder / "run.json").write_bytes(json_document(record))
    return rows


def check(name, use, avoid, arm="iff", placement="prompt_start", label="{}-{}", **agent):
    """Each direction is its cases' marks, or maps prompts to a mark for each repetition. Other arms always fail."""
    families, marks = [], {}
    for kind, cases in (("required", use), ("unnecessary", avoid)):
        prompts = cases if isinstance(cases, dict) else {f"secret {kind} {n}": m for n, m in enumerate(cases)}
        for number, (prompt, signs) in enumerate(prompts.items(), 1):
            case, situation = label.format(kind, number), Situation(prompt, kind == "required")
            families.append(Family(case_id=case, condition=f"it is {name}", variants=((situation,),)))
            marks[case] = signs
    rows = freeze(cross(families, [placement], replicates=len(signs)), name)
    judged = msgspec.structs.replace(gate(), arm=arm)
    return write_run(name, rows, lambda r: marks[r.case_id][r.replicate] if r.arm == arm else "-", judged, **agent)


def study(name, mark=lambda row: "+", **agent):
    families = [Family(case_id=f"f{n}", condition="so", variants=(matched(f"yes {n}", f"no {n}"),)) for n in range(4)]
    return write_run(name, freeze(cross(families, ["prompt_start", "root_agents"]), "study"), mark, **agent)


@pytest.fixture
def compare(capsys):
    def run(*flags, runs=("a", "b"), code=0):
        assert main(["compare", *runs, *flags]) == code
        out, err = capsys.readouterr()
        assert "Traceback" not in err
        assert "secret" not in out + err
        return json.loads(out) if "--json" in flags else out + err

    return run


def names(cases, side="b"):
    return [case[side]["names"][0] for case in cases]


def test_differences_are_b_minus_a_and_flips_have_reasons(compare):
    check("a", "++++-", "+-")
    check("b", "--+++", "++", model="other")
    found = compare("--json")
    use = found["overall"]["required_use"]
    assert (found["format"], found["differs"]) == ("cib-comparison/1", ["model", "design_sha256"])
    assert [use[key] for key in ("a", "b", "difference")] == pytest.approx([0.8, 0.6, -0.2])
    assert (use["low"], use["high"]) == pytest.approx(paired([-1, -1, 0, 0, 1])[1:])
    assert found["overall"]["mean"]["difference"] == pytest.approx((-0.2 + 0.5) / 2)
    assert names(found["worse"]) == ["required-1", "required-2"]
    assert names(found["better"]) == ["required-5", "unnecessary-2"]
    text = compare()
    assert "required-1: 1 of 1 right -> 0 of 1 right (did not use the resource)" in text
    assert "Differs: model, none -> other" in text
    assert "SCRIPTED MODEL IN A" in text
    assert "SCRIPTED MODEL IN B" in text


def test_an_inserted_case_does_not_shift_the_pairs(compare):
    check("a", {"secret x": "+", "secret y": "-", "secret gone": "+"}, "+")
    check("b", {"secret new": "-", "secret x\n": "+", "secret y": "+"}, "+")
    found = compare("--json", FAIL)
    assert not found["worse"]
    assert (names(found["only_in_a"], "a"), names(found["only_in_b"])) == (["required-3"], ["required-1"])
    assert "required-3 (required-2 in A): 0 of 1 right" in compare()


def test_a_case_that_changed_direction_is_told_and_is_no_flip(compare):
    check("a", {"secret x": "+", "secret moved": "+"}, {"secret y": "+"})
    check("b", {"secret x": "+"}, {"secret y": "+", "secret moved": "-"})
    found = compare("--json", FAIL)
    assert (found["compared"], found["a"]["unpaired"], found["only_in_b"]) == (2, 1, [])
    assert "unnecessary-2 (required-2 in A): should use -> should avoid" in compare()


def test_each_check_is_taken_in_its_own_arm_and_placement(compare):
    check("a", "++", "++")
    check("b", "++", "++", arm="if", placement="root_agents")
    text = compare(FAIL)
    assert "The outcomes are identical in the 4 cases" in text
    assert "Differs: wording, iff -> if" in text
    assert "Differs: placement, prompt_start -> root_agents" in text
    assert compare("--json", runs=("a/evidence.jsonl", "b/evidence.jsonl")) == compare("--json")


def test_a_skill_tested_as_written_pairs_with_a_worded_check(compare):
    rows = [row for row in check("a", "++", "++", placement="skill_description") if row.arm == "iff"]
    rows = [msgspec.structs.replace(row, arm=None) for row in rows]
    write_run("b", rows, lambda row: "+", msgspec.structs.replace(gate(), arm=None))
    assert "Differs: wording, iff -> as written" in compare()
    assert compare("--json")["compared"] == 4


def test_a_plain_run_of_a_checks_design_is_held_to_the_judged_arm(compare):
    write_run("b", check("a", "++", "++"), lambda row: "+", backend="other")
    found = compare("--json")
    assert (found["identical"], found["differs"], found["b"]["other_arms"]) == (True, ["backend"], 8)


def test_repetitions_may_differ_and_each_case_counts_once(compare):
    check("a", ["++", "+-"], ["++"])
    check("b", ["+-!!", "+-+-"], ["++++"])
    found = compare("--json")
    assert found["overall"]["required_use"]["difference"] == -0.25
    assert (names(found["worse"]), found["failed_differently"]) == (["required-1"], [])


def test_a_prompt_given_twice_is_one_case(compare):
    check("a", {"secret x": "+", "secret x ": "-"}, "+")
    check("b", {"secret x": "+"}, "+")
    assert "required-1 (required-1 = required-2 in A): 1 of 2 right" in compare()


def test_harness_failures_and_skips_are_counted_and_never_regressions(compare):
    check("a", "+++!", "++")
    check("b", "+!.-", "++")
    found = compare("--json", FAIL, code=2)
    assert names(found["incomplete"]) == ["required-2", "required-3", "required-4"]
    assert found["overall"]["required_use"]["difference"] == 0
    counts = [found["b"][key] for key in ("compared", "harness_failures", "skipped", "unpaired", "other_arms")]
    assert (counts, found["b"]["trial_count"]) == ([3, 1, 1, 1, 12], 18)
    assert "Left out of B: 1 trial that the harness failed, 1 trial skipped" in compare()


@pytest.mark.parametrize(
    ("a", "b", "flags", "verdict", "lost"),
    [
        ("+++", "+!!", [], "invalid", 2),
        ("+++", "+..", [], "invalid", 2),
        ("+--", "+!!", [], "pass", 2),
        ("++!", "++!", [], "pass", 0),
        ("++++", "+++!", ["--tolerance", "0.25"], "pass", 1),
        ("+++", "+-!", [], "fail", 1),
    ],
)
def test_cases_that_b_lost_cannot_hide_a_regression(compare, a, b, flags, verdict, lost):
    check("a", a, "++")
    check("b", b, "++")
    found = compare("--json", FAIL, *flags, code=["pass", "fail", "invalid"].index(verdict))["regression"]
    assert (found["verdict"], found["lost_cases"]) == (verdict, lost)
    assert found["regressed_if_lost"] == (["required_use"] if verdict == "invalid" else [])


def test_a_rate_lost_to_an_outage_cannot_pass(compare):
    check("a", "++", "++")
    check("b", "!!", "++")
    assert "INVALID: too few cases were compared to judge required use" in compare(FAIL, code=2)
    assert compare("--json")["overall"]["mean"]["difference"] is None


def test_failing_for_another_reason_is_not_identical(compare):
    check("a", "+-", "+")
    check("b", "+c", "+")
    found = compare("--json", FAIL)
    assert (found["identical"], names(found["failed_differently"])) == (False, ["required-2"])


@pytest.mark.parametrize(
    ("lost", "flags", "code"),
    [
        (1, [], 0),
        (1, [FAIL], 1),
        (3, [FAIL, "--tolerance", "0.3"], 0),
        (4, [FAIL, "--tolerance", "0.3"], 1),
        (3, [FAIL, "--by-interval"], 0),
        (4, [FAIL, "--by-interval"], 1),
        (4, [FAIL, "--by-interval", "--tolerance", "0.1"], 0),
    ],
)
def test_the_rule_is_stated_and_a_gain_in_one_rate_hides_no_loss_in_the_other(compare, lost, flags, code):
    check("a", "-" * 10, "+" * 10)
    check("b", "+" * 10, "-" * lost + "+" * (10 - lost))
    text = compare(*flags, code=code)
    assert ("Rule: fail if" in text) == bool(flags)
    assert (f"FAIL: B is worse in avoided unnecessary use by {lost}0.0 points" in text) == bool(code)


def test_other_designs_pair_cell_by_cell_and_cluster_by_family(compare):
    study("a", lambda row: "-" if (row.case_id, row.placement, row.arm) == ("f0", "root_agents", "if") else "+")
    study("b", lambda row: "-" if (row.case_id, row.placement, row.arm) == ("f0", "prompt_start", "if") else "+")
    found = compare("--json", FAIL)
    assert {(case["placement"], case["arm"]) for case in found["worse"]} == {("prompt_start", "if")}
    assert (found["compared"], len(found["better"]), found["overall"]["mean"]["families"]) == (48, 2, 4)
    assert [cell["mean"]["difference"] for cell in found["cells"]] == [-0.25, 0, 0, 0.25, 0, 0]


def test_a_design_that_lists_only_its_rule_is_paired_by_prompt(compare):
    def rule_only(row):
        oracle = msgspec.structs.replace(row.oracle, delivery=row.oracle.delivery[:1])
        return msgspec.structs.replace(row, oracle=oracle)

    write_run("a", list(map(rule_only, study("ours"))), lambda row: "+")
    assert compare("--json", runs=("a", "a"))["compared"] == 48
    assert "SAME RUN" in compare(runs=("a", "a"))


@pytest.mark.parametrize(
    ("use", "avoid", "cause"),
    [
        ("+T", "+", "b: a void run cannot be compared"),
        ("!!", "!", "none has a completed trial in both runs"),
        ({"secret x": "+"}, {"secret y": "+"}, "no case in common: 3 only in A, 2 only in B"),
    ],
)
def test_nothing_to_compare_is_exit_2(compare, use, avoid, cause):
    check("a", "++", "+")
    check("b", use, avoid)
    assert cause in compare(code=2)


def test_outcomes_are_never_trusted_and_evidence_must_verify(compare):
    check("a", "+", "+")
    check("b", "+", "+")
    Path("b/outcomes.jsonl").write_bytes(json_lines(outcomes("use", "--")))
    assert compare("--json")["identical"]
    assert "this is an outcomes file" in compare(runs=("a", "b/outcomes.jsonl"), code=2)
    evidence = Path("b/evidence.jsonl")
    evidence.write_bytes(evidence.read_bytes().split(b"\n", 1)[1])
    assert "missing ids" in compare(code=2)


def test_evidence_away_from_its_folder_needs_its_design(compare):
    study("a")
    Path("moved.jsonl").write_bytes(Path("a/evidence.jsonl").read_bytes())
    assert "give --design" in compare(runs=("a", "moved.jsonl"), code=2)
    assert "identical" in compare("--design", "a/design.jsonl", runs=("a", "moved.jsonl"))


def test_a_rule_that_would_be_ignored_is_refused(compare):
    assert FAIL in compare("--tolerance", "0", code=2)
    for tolerance in ("5", "nan", "5%"):
        with pytest.raises(SystemExit, match="2"):
            compare(FAIL, "--tolerance", tolerance)


def test_names_stay_text(compare):
    check("a", "+", "+")
    check("b", "-", "+", label="{}\x1b[2J\nPASS {}", model="m\r\u202e")
    text = compare()
    assert r"required\x1b[2J\nPASS 1" in text
    assert r"m\r\u202e" in text


@pytest.mark.parametrize("shared", [0, 3, 6])
def test_the_interval_of_the_mean_covers_the_truth_when_families_have_one_direction_or_both(shared):
    draws = random.Random(shared)

    def case(family, expect, luck):
        a, b = (
            CaseInRun(names=[family], expect=expect, successes=int(draw < rate), completed=1, reasons={})
            for draw, rate in zip(luck, (0.8, 0.5), strict=True)
        )
        return PairedCase(None, None, a, b)

    covered = 0
    for _ in range(300):
        luck = [(draws.random(), draws.random()) for _ in range(12)]
        use = [case(str(n), "use", luck[n]) for n in range(6)]
        mean = differences(use + [case(str(n), "avoid", luck[n]) for n in range(6 - shared, 12 - shared)]).mean
        covered += mean.low <= -0.3 <= mean.high
    assert covered >= 0.93 * 300


def test_the_skills_rates_count_each_case_of_a_family_as_the_report_does():
    def case(family, expect, right_in_a):
        a, b = (CaseInRun(names=[family], expect=expect, successes=n, completed=1, reasons={}) for n in (right_in_a, 1))
        return PairedCase(None, None, a, b)

    twins = [case("twins", "use", 0), case("twins", "use", 0)]
    others = [case(family, *side) for family in ("x", "y") for side in (("use", 1), ("avoid", 0))]
    found = differences_by_case(twins + others)
    assert (found.required_use.a, found.required_use.difference, found.mean.a) == (0.5, 0.5, 0.25)
    assert differences_by_case(others) == differences(others)
    assert differences_by_case(twins).mean == Difference(families=0)


def test_published_skills_runs_are_compared_at_their_published_rates(capsys):
    release = Release.open()
    names = [Path(path).stem for path in release.splits("outcomes")["skills_challenge"][:2]]
    files = [str(next(release.root.glob(f"data/sources/evidence/*/{name}.jsonl.gz"))) for name in names]
    assert main(["compare", *files, "--json"]) == 0
    found, report = json.loads(capsys.readouterr().out), verify(files[1], "challenge")
    assert found["right"]["b"] == pytest.approx(report.right.assigned.rate)
    assert found["overall"]["required_use"]["b"] == pytest.approx(report.overall.assigned.required_use.rate)
