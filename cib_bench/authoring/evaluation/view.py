"""An evaluation for the console, for its public page, and for the private page that has both arms side by side."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from cib_bench.authoring.calls import commands_of
from cib_bench.authoring.evaluation.effects import compared, score_of
from cib_bench.authoring.evaluation.grading import GradedWork
from cib_bench.authoring.evaluation.record import shown_change
from cib_bench.check.watches import differences_section
from cib_bench.formats.evaluation import Arm, AssertionFigures, Contrasted, Evaluation, Finding, PerTrial, SkillEffect
from cib_bench.report import parts
from cib_bench.report.view import Block, Card, Excerpt, Headline, Items, Notice, Section, Table, TableCell, Text, View
from cib_bench.report.wording import percent, plural, points, shortened, span
from cib_bench.stats.rates import grouped

FINDINGS: dict[Finding, str] = {
    "hurt": "hurt",
    "helped": "helped",
    "never_fired": "never fired",
    "too_few_cases": "too few cases",
    "not_run": "not run",
}
"""In the order in which they are told."""

_JUDGED = Notice("Model-judged", "A model graded the sentences. Its accuracy has not been measured against people.")
_PRIVATE = Notice("Private", "This page shows your prompts, and what the agent answered and wrote.")
_WORDS = {
    "Pass rate": "The share of a case's assertions that passed, as a mean over the cases.",
    "Gain": "The pass rate with the skill minus that of the other arm, in points.",
    "Fired": "The share of the trials with the skill, of cases that call for it, in which the agent opened it.",
    "Demanded": "A case in which the skill did not fire, run once more with the skill called by its name.",
}
_MOST_ROWS, _MOST_TOLD, _MOST_IDLE = 12, 4, 2
_SHOWN_CHARS, _SHOWN_FILES = 20_000, 30


def console_view(result: Evaluation) -> View:
    skills = _worst_first(result)
    blocks: list[Block] = [Headline(result.headline), Section("", [_summary(result, skills[:_MOST_ROWS])])]
    for skill in skills[:_MOST_TOLD]:
        idle = [each for each in skill.assertions if each.tests_nothing and each.case][:_MOST_IDLE]
        ungraded = [each for each in skill.assertions if each.ungraded][:_MOST_IDLE]
        lines = [skill.why, *_kinds(skill)]
        lines += [f"Passes in both arms: {shortened(each.text, 100)}" for each in idle]
        lines += [f"Not graded: {shortened(f'{each.text}: {each.ungraded}', 140)}" for each in ungraded]
        blocks.append(Section(skill.name, [Items(lines)]))
    more = [f"The pages have {plural(len(skills) - _MOST_TOLD, 'more skill')}."] if len(skills) > _MOST_TOLD else []
    return View([*blocks, Section("", [Text(more)])], _notices(result))


def public_view(result: Evaluation) -> View:
    return _page(result, {})


def private_view(result: Evaluation, trials: Sequence[GradedWork], warnings: Sequence[str]) -> View:
    cards = {
        skill: [_card(result, each) for each in grouped(own, lambda t: (t.case.name, t.replicate)).values()]
        for skill, own in grouped(trials, lambda trial: trial.case.skill).items()
    }
    page = _page(result, cards).plus(*([Section("Warnings", [Items(warnings, bulleted=True)])] if warnings else []))
    return replace(page, notices=[_PRIVATE, *page.notices], title=f"{page.title} (private)")


def _page(result: Evaluation, cards: dict[str, list[Card]]) -> View:
    skills = _worst_first(result)
    facts = {
        "Model": result.model if result.scripted is None else f"{result.model} (scripted: {result.scripted})",
        "Agent": result.agent,
        "Trials": f"{result.trials:,}, of which {result.harness_failures:,} have no grade and {result.cut:,} were cut",
        "Reads of the cases, or of a skill that was left out": f"{result.leaks:,}",
        "Cost": parts.cost_in_words(result.cost, result.scripted),
    }
    arms = [name.lower() for name in _arm_names(result).values()]
    blocks = [
        Headline(result.headline, introduction=f"Each case was run {arms[0]}, and {arms[1]}."),
        Section("Gains", [_summary(result, skills)]),
        *(Section(skill.name, [*_details(result, skill), *cards.get(skill.name, ())]) for skill in skills),
        differences_section(result.differences),
        parts.what_was_run(facts),
        parts.glossary("Trial", "Interval", more=_WORDS),
    ]
    return View(
        blocks,
        _notices(result),
        title=f"{result.name}{' (scripted)' if result.scripted else ''} · cib-bench eval",
        heading=f"cib-bench eval: {result.name}",
        context=[result.name, f"{result.model} in {result.agent}", plural(result.trials, "trial")],
        contents=True,
    )


def _notices(result: Evaluation) -> list[Notice]:
    is_judged = any(skill.model_judged for skill in result.skills)
    return [*parts.scripted_notices(result.scripted), *([_JUDGED] if is_judged else [])]


def _worst_first(result: Evaluation) -> list[SkillEffect]:
    return sorted(result.skills, key=lambda skill: (not skill.missed, list(FINDINGS).index(skill.finding)))


def _arm_names(result: Evaluation) -> dict[Arm, str]:
    what = "the skill" if result.subject == "skills" else "the file"
    other = f"As at {result.against}" if result.against else "Without it"
    return {"with": f"With {what}", "without": other, "demanded": "Demanded"}


def _summary(result: Evaluation, skills: Sequence[SkillEffect]) -> Table:
    def line(skill: SkillEffect) -> list[str | TableCell]:
        finding = TableCell("(judged)" if skill.model_judged else "", status=FINDINGS[skill.finding])
        figures = (percent(skill.fired.rate), _change(skill.tokens), _change(skill.seconds))
        return [skill.name, finding, *_rates(skill), *figures]

    headings = ["Skill" if result.subject == "skills" else "File", "Finding", *_rate_headings(result)]
    return Table([*headings, "Fired", "Tokens", "Time"], list(map(line, skills)), right=range(2, 10))


def _rate_headings(result: Evaluation) -> list[str]:
    return ["Cases", "With", "Old" if result.against else "Without", "Gain", "95% interval"]


def _rates(found: Contrasted) -> list[str]:
    gain, rates = found.gain, (percent(found.with_skill.rate), percent(found.without_skill.rate))
    return [f"{gain.cases:,}", *rates, points(gain.rate), span(gain.low, gain.high, points)]


def _change(means: PerTrial) -> str:
    return f"{means.with_skill / means.without_skill - 1:+.0%}" if means.with_skill and means.without_skill else "n/a"


def _kinds(skill: SkillEffect) -> list[str]:
    if not (skill.exact and skill.judged):
        return []
    exact, judged = points(skill.exact.gain.rate), points(skill.judged.gain.rate)
    return [f"The gain is {exact} on exact assertions, and {judged} on model-judged ones."]


def _details(result: Evaluation, skill: SkillEffect) -> Iterator[Block]:
    yield Text([skill.why], "plain")
    kinds = (("Exact", skill.exact), ("Model-judged", skill.judged), ("Demanded", skill.demanded))
    if rows := [[label, *_rates(found)] for label, found in kinds if found]:
        yield Table(["Over", *_rate_headings(result)], rows, right=range(1, 6))
    if skill.assertions:
        headings = ["Assertion", "Case", *_rate_headings(result)[1:3], "Note"]
        yield Table(headings, list(map(_assertion_line, skill.assertions)), wraps=True)
    if skill.not_run and skill.finding != "not_run":
        yield Items([f"{name} was not run, since {cause}" for name, cause in skill.not_run.items()], bulleted=True)


def _assertion_line(each: AssertionFigures) -> list[str]:
    counts = ((each.passed_with, each.graded_with), (each.passed_without, each.graded_without))
    notes = {
        f"not graded: {each.ungraded}": each.ungraded,
        "model-judged": each.model_judged,
        "not in the gain": not each.in_gain and not each.ungraded,
        "passes in both arms": each.tests_nothing,
    }
    note = ", ".join(words for words, applies in notes.items() if applies)
    return [each.text, each.case or "all", *(f"{passed} of {n}" if n else "-" for passed, n in counts), note]


def _card(result: Evaluation, trials: Sequence[GradedWork]) -> Card:
    """`trials` are one repetition of a case, in each of its arms."""
    case, names = trials[0].case, _arm_names(result)

    def side_by_side(texts: Sequence[Sequence[str]], *, code: bool = False) -> list[Excerpt]:
        return [
            Excerpt(each or ["(none)"], caption=names[trial.arm], is_code=code)
            for trial, each in zip(trials, texts, strict=True)
        ]

    answers = [[_cut(t.work.answer)] if t.work and t.work.answer else [] for t in trials]
    changes = [list(_changes(trial)) for trial in trials]
    calls = [[command for step in t.finished.evidence.steps for command in commands_of(step)] for t in trials]
    counted = {t.arm: t for t in (*trials, *(t for pair in compared(trials) for t in pair))}.values()
    scores = [f"{names[t.arm].lower()} {'no grade' if t.fault else percent(score_of(t))}" for t in counted]
    excerpts = {
        "Prompt": [Excerpt(case.turns)],
        "Grades": side_by_side([[trial.fault] if trial.fault else list(_grades(trial)) for trial in trials]),
        "Answer": side_by_side(answers),
        "Changes": side_by_side(changes, code=True) if any(changes) else [],
        "Ran": [
            Excerpt(each, f"{names[t.arm]}: {plural(len(each), 'call')}")
            for t, each in zip(trials, calls, strict=True)
            if each
        ],
    }
    is_unfired = case.should_fire and not trials[0].fired and not trials[0].fault
    return Card(
        title=case.name + (f", repetition {trials[0].replicate + 1}" if trials[0].replicate else ""),
        aside=", ".join(scores),
        code=trials[0].finished.trial.id,
        excerpts=[(label, each) for label, each in excerpts.items() if each],
        status="never fired" if is_unfired else None,
    )


def _grades(trial: GradedWork) -> Iterator[str]:
    for assertion, grade in zip(trial.case.assertions, trial.grades, strict=True):
        if grade.passed is not None:
            by = " (model-judged)" if assertion.is_sentence else ""
            yield f"{'Passed' if grade.passed else 'FAILED'}{by}: {assertion.text}\n    {grade.evidence}"


def _changes(trial: GradedWork) -> Iterator[str]:
    changed = list(trial.work.changed.items()) if trial.work else []
    for path, change in changed[:_SHOWN_FILES]:
        what, text = shown_change(change)
        yield f"{path} ({what})\n{_cut(text)}".rstrip()
    if len(changed) > _SHOWN_FILES:
        yield f"and {plural(len(changed) - _SHOWN_FILES, 'more file')}"


def _cut(text: str) -> str:
    more = f"\n[and {len(text) - _SHOWN_CHARS:,} more characters]" if len(text) > _SHOWN_CHARS else ""
    return text[:_SHOWN_CHARS] + more
