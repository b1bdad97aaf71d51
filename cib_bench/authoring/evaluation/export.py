"""An evaluation in the folders of skill-creator, whose viewer opens them. Its totals are those of our own result."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from statistics import fmean, stdev

from cib_bench.authoring.evaluation.effects import compared, is_in_gain, score_of, tokens_of
from cib_bench.authoring.evaluation.grading import GradedWork
from cib_bench.formats.canonical import json_document, sha256
from cib_bench.formats.evaluation import Evaluation, SkillEffect

_ITERATION = "iteration-1"
_NAME_CHARS = 100


def skill_creator_files(
    result: Evaluation, skill: SkillEffect, trials: Sequence[GradedWork], began: str
) -> Iterator[tuple[PurePosixPath, bytes]]:
    """Yield the files of one skill, with their paths. Only trials that count in its gain are among them."""
    if not (runs := [trial for pair in compared(trials) for trial in pair]):
        return
    top = PurePosixPath(_file_name(skill.name), _ITERATION)
    arms = {"with": "with_skill", "without": "old_skill" if result.against else "without_skill"}
    labels = {trial.case.name: trial.case.label for trial in runs}
    are_numbers = all(label.isdecimal() for label in labels.values()) and len(set(labels.values())) == len(labels)
    ids = {name: int(label) if are_numbers else number for number, (name, label) in enumerate(labels.items(), 1)}
    listed = []
    for trial in runs:
        case, seconds, tokens = trial.case, trial.finished.outcome.seconds or 0, tokens_of(trial) or 0
        folder = top / f"eval-{ids[case.name]}" / arms[trial.arm] / f"run-{trial.replicate + 1}"
        expectations = list(_expectations(trial))
        passed = sum(each["passed"] is True for each in expectations)
        summary = {"passed": passed, "failed": len(expectations) - passed, "total": len(expectations)}
        totals = {**summary, "pass_rate": score_of(trial)}
        about = {"eval_id": ids[case.name], "eval_name": case.label}
        timing = {"total_tokens": tokens, "duration_ms": round(1000 * seconds), "total_duration_seconds": seconds}
        yield folder / "eval_metadata.json", json_document({**about, "prompt": "\n\n".join(case.turns)})
        yield folder / "grading.json", json_document({"expectations": expectations, "summary": totals})
        yield folder / "timing.json", json_document(timing)
        yield from ((folder / "outputs" / name, content) for name, content in _outputs(trial))
        calls = len(trial.finished.evidence.steps)
        figures = {**totals, "time_seconds": seconds, "tokens": tokens, "tool_calls": calls, "errors": 0}
        place = {"configuration": arms[trial.arm], "run_number": trial.replicate + 1}
        listed.append({**about, **place, "result": figures, "expectations": expectations})
    model = result.model if result.scripted is None else f"scripted: {result.scripted}"
    metadata = {"skill_name": skill.name, "executor_model": model, "analyzer_model": model, "timestamp": began}
    repetitions = 1 + max(trial.replicate for trial in runs)
    benchmark = {
        "metadata": {**metadata, "evals_run": list(ids.values()), "runs_per_configuration": repetitions},
        "runs": listed,
        "run_summary": _summary(skill, runs, arms),
        "notes": [skill.why, *(["A script played the model. No real model was measured."] if result.scripted else [])],
    }
    yield top / "benchmark.json", json_document(benchmark)


def _expectations(trial: GradedWork) -> Iterator[dict[str, object]]:
    for assertion, grade in zip(trial.case.assertions, trial.grades, strict=True):
        if is_in_gain(assertion) and grade.passed is not None:
            evidence = f"Model-judged. {grade.evidence}" if assertion.is_sentence else grade.evidence
            yield {"text": assertion.text, "passed": grade.passed, "evidence": evidence}


def _outputs(trial: GradedWork) -> Iterator[tuple[str, bytes]]:
    """The viewer shows no folder within `outputs`, so each file has its path for a name."""
    assert trial.work is not None
    yield "final-answer.md", trial.work.answer.encode(errors="replace")
    for path, change in trial.work.changed.items():
        if change.exists and (change.content is not None or change.after is not None):
            yield _file_name(path), change.content or (change.after or "").encode(errors="replace")


def _summary(skill: SkillEffect, runs: Sequence[GradedWork], arms: dict[str, str]) -> dict[str, object]:
    def spread(values: Sequence[float], mean: float | None = None) -> dict[str, float]:
        deviation = stdev(values) if len(values) > 1 else 0
        return {
            "mean": fmean(values) if mean is None else mean,
            "stddev": deviation,
            "min": min(values),
            "max": max(values),
        }

    summary = {}
    for (arm, name), estimate in zip(arms.items(), (skill.with_skill, skill.without_skill), strict=True):
        own = [trial for trial in runs if trial.arm == arm]
        summary[name] = {
            "pass_rate": spread([score_of(trial) or 0 for trial in own], estimate.rate),
            "time_seconds": spread([trial.finished.outcome.seconds or 0 for trial in own]),
            "tokens": spread([tokens_of(trial) or 0 for trial in own]),
        }
    ours, theirs = summary.values()
    places = {"pass_rate": 2, "time_seconds": 1, "tokens": 0}
    return {**summary, "delta": {key: f"{ours[key]['mean'] - theirs[key]['mean']:+.{n}f}" for key, n in places.items()}}


def _file_name(text: str) -> str:
    """Return a name that is safe on any disk. Where the text had to change, a part of its digest keeps it unique."""
    name = re.sub(r"[^A-Za-z0-9._-]|^\.", "_", text)[-_NAME_CHARS:]
    return name if name == text != "final-answer.md" else f"{sha256(text.encode(errors='replace'))[:6]}-{name}"
