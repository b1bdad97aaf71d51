"""What the published splits of the skills suite hold, and what they can tell apart."""

import json
import random
import re
from collections import Counter, defaultdict
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pytest
from msgspec.structs import replace

from cib_bench import InputError, load_split, run, verify
from cib_bench.api import choose_design
from cib_bench.cli import main
from cib_bench.formats.canonical import json_lines
from cib_bench.formats.design import WatchRow
from cib_bench.formats.evidence import Observation, Step
from cib_bench.formats.outcome import SUCCESSES
from cib_bench.release.store import Release, find_split
from cib_bench.suites.skills.audit import audit_splits, shortcuts
from cib_bench.suites.skills.core import repositories
from cib_bench.suites.skills.freezing import MARKER, DraftRow, SkillText, freeze_library, freeze_split
from cib_bench.suites.skills.splits import hidden, published
from cib_bench.trials.score import score
from cib_bench.trials.tokens import derive_tokens
from cib_bench.trials.trial import TrialReader
from tests.support.simulation import compared_on_skills


def trials(split):
    design = find_split(split, "skills")
    return list(map(TrialReader(design, archives=True).trial, design.load_as(WatchRow)[0]))


def project_files(trial):
    with ZipFile(BytesIO(trial.archive)) as archive:
        return "\n".join(archive.read(name).decode() for name in archive.namelist())


def test_core_has_many_different_prompts_of_every_kind():
    rows = [trial.row for trial in trials("core")]
    needed = Counter(len(row.expected) for row in rows)
    assert len({row.prompt for row in rows}) == len({row.case_id for row in rows}) == len(rows) >= 600
    assert 0.27 < needed[0] / len(rows) < 0.33
    assert needed[2] >= 50
    assert {row.label_source for row in rows} == {"model_labelled"}
    assert len({(row.traits.style, bool(row.expected)) for row in rows}) == 12
    assert len(trials("smoke")) == 12


@pytest.mark.parametrize("name", repositories())
def test_a_repository_tests_each_skill_and_gives_none_away(name):
    repository = repositories()[name]
    names = {skill.name for skill in repository.skills}
    assert {skill for each in repository.prompts for skill in each.use} == names
    assert len(names) >= 8
    texts = [*repository.files.values(), *(each.prompt for each in repository.prompts)]
    assert [name for name in names for text in texts if name in text] == []


@pytest.mark.parametrize("split", ["core", "challenge"])
def test_no_skill_allows_another_and_no_agent_is_shown_the_marker(split):
    found = trials(split)
    assert {trial.row.marker for trial in found} == {MARKER}
    assert not any(MARKER[-36:] in turn for trial in found for turn in trial.turns)
    for trial in {trial.row.workspace: trial for trial in found}.values():
        assert MARKER[-36:] not in project_files(trial) + repr(trial.workspace)
        assert [watch.name for watch in trial.workspace.watches if watch.calls] == []
        assert len(trial.workspace.watches) == trial.row.traits.library_size


def test_the_two_sides_of_a_pair_have_the_same_words_and_different_labels():
    pairs, cells = defaultdict(list), Counter()
    for trial in trials("challenge"):
        pairs[trial.row.case_id].append(trial)
        cells[trial.row.traits.cue, trial.row.traits.library_size, trial.row.arm] += 1
    assert (len(cells), set(cells.values())) == (4 * 3 * 3, {24})
    for first, second in pairs.values():
        words = [Counter(re.findall(r"\w+", f"{' '.join(t.turns)} {project_files(t)}")) for t in (first, second)]
        assert words[0] == words[1]
        assert first.row.expected != second.row.expected
        assert first.workspace.watches == second.workspace.watches
        assert (first.row.prompt == second.row.prompt) == (first.row.traits.cue != "prompt")


def test_no_shortcut_reaches_its_limit():
    assert [(audit.split, audit.leaks()) for audit in audit_splits()] == [("core", []), ("challenge", [])]


def test_the_audit_finds_a_split_that_words_alone_solve():
    skills = [SkillText(name, f"All about {name}.", "Go.\n") for name in ("pears", "plums")]
    library, traits = freeze_library({}, skills, git=False), published("core").rows[0].traits
    asked = {"pears": ("pears",), "plums": ("plums",), "pears plums": ("pears", "plums"), "figs": ()}
    split = freeze_split("s", (DraftRow(text, (text,), use, library, traits) for text, use in asked.items()))
    assert shortcuts(split) == {"nothing": 0.25, "everything": 0.25, "bm25": 1}


@pytest.mark.parametrize("split", ["core", "challenge"])
def test_a_comparison_tells_95_from_90(split):
    rng = random.Random(1)
    assert sum(compared_on_skills(rng, split, 0.95, 0.9, 0.5, False)[0].low > 0 for _ in range(100)) >= 80


def test_a_hidden_split_is_its_seeds_own_and_keeps_its_workspaces_private(capsys):
    Path("seed").write_text("a secret of more than sixteen bytes", encoding="utf-8")
    assert main(["hide", "--suite", "skills", "--seed-file", "seed", "--output", "private/split.jsonl"]) == 0
    rows = [json.loads(line) for line in Path("private/split.jsonl").read_bytes().splitlines()]
    assert len(rows) == 864
    assert {row["workspace"] for row in rows}.isdisjoint(row.workspace for row in published("challenge").rows)
    assert {path.stat().st_mode & 0o077 for path in Path("private/workspaces").iterdir()} == {0}
    assert all(Path("private/workspaces", f"{row['workspace']}.json").is_file() for row in rows)
    assert hidden("one") == hidden("one")


def test_a_split_and_its_workspaces_load_as_datasets():
    rows, workspaces = load_split("smoke", "skills"), load_split("skills_smoke", "workspaces")
    assert set(rows["workspace"]) == set(workspaces["digest"])
    assert set(workspaces["marker"]) == {MARKER}


def test_rows_that_were_picked_from_two_splits_find_their_workspaces_in_the_release():
    picked = [load_split(split, "skills")[5] for split in ("core", "challenge")]
    Path("picked.jsonl").write_bytes(json_lines(picked))
    design = choose_design(None, None, "picked.jsonl", None)
    trials = map(TrialReader(design, archives=True).trial, design.load_as(WatchRow)[0])
    assert [len(trial.workspace.watches) for trial in trials] == [row["traits"]["library_size"] for row in picked]


def test_a_design_without_its_workspaces_says_so():
    Path("smoke.jsonl").write_bytes(json_lines([load_split("smoke", "skills")[0] | {"workspace": "0" * 64}]))
    with pytest.raises(InputError, match="keep the folder `workspaces` beside it"):
        run(design="smoke.jsonl", scripted="never")


def test_reading_the_whole_library_early_earns_nothing():
    for trial in (trial for trial in trials("challenge") if len(trial.turns) > 1):
        listing = "\n".join(watch.offered_by[0] for watch in trial.question.watches)
        calls = {
            w.name: Step(tool="Skill", input="", output="", seen=True, skill=w.invoked_as[0], turn=1)
            for w in trial.question.watches
        }
        seen = Observation(
            session="s", ending="completed", delivered=(listing, *trial.turns), steps=(), receipt="", answer=""
        )
        outcomes = [
            score(trial.question, derive_tokens(b"", "", ""), replace(seen, steps=tuple(map(calls.get, read)))).outcome
            for read in (calls, trial.question.expected)
        ]
        assert [outcome in SUCCESSES for outcome in outcomes] == [False, True]


def test_the_published_keyword_run_gets_no_pair_and_its_differences_are_those_of_its_rates(capsys):
    evidence = Release.open().root / "data/sources/evidence/scripted/e30de0792ba39ba9.jsonl.gz"
    report = verify(evidence)
    assert (report.run.split, report.right.assigned.successes) == ("challenge", 270)
    assert (report.pairs_right.successes, report.pairs_right.n, report.first_right.n) == (0, 432, 648)
    rates = {(cell.arm, cell.condition_true): cell.rate for cell in report.cells}
    for each in report.contrasts:
        shown = rates[each.treatment, each.condition_true] - rates[each.reference, each.condition_true]
        assert each.risk_difference == pytest.approx(shown)
    assert main(["analyze", str(evidence)]) == 0
    assert "not estimable" not in capsys.readouterr().out
