"""The private page of a check, which has all that its author needs, and the console's short form of it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import cast

from msgspec.structs import replace

from cib_bench.authoring.advice import next_step
from cib_bench.authoring.calls import commands_of, dated_calls
from cib_bench.authoring.failures import FailedTrial, SentText, failed_trials, undone_work
from cib_bench.authoring.invocation import Invocation
from cib_bench.authoring.screen import SCREEN_LINES, in_one_screen
from cib_bench.authoring.timeline import rule_in_words, timeline
from cib_bench.check.cases import KINDS, kind_of
from cib_bench.check.rules import rules_section
from cib_bench.check.told import stored_warnings
from cib_bench.check.view import figure_blocks, further_sections, public_view, verdict_headline
from cib_bench.config.records import DEFAULT_TASK_WINDOW, DEFAULT_WINDOW
from cib_bench.formats.design import CheckRow
from cib_bench.formats.evidence import FinalResult, Step
from cib_bench.formats.files import write_file
from cib_bench.formats.gate import Decision
from cib_bench.formats.outcome import REASONS, OutcomeRow
from cib_bench.formats.rules import Rule
from cib_bench.report.alike import grouped
from cib_bench.report.html import render_html
from cib_bench.report.view import Block, Card, Excerpt, Facts, Items, Notice, Section, Table, View
from cib_bench.report.wording import natural, plural, shortened
from cib_bench.runner.run import Conclusion, Run
from cib_bench.trials.failed_cases import in_words
from cib_bench.trials.judgments import CUTS
from cib_bench.trials.report import Report
from cib_bench.trials.trial import read_trials

_MOST_STEPS = 4
_UNFOLDED_CHARS = 400
_UNFOLDED_LINES = 6

_PRIVATE = Notice("Private", "This page shows your prompts and descriptions, and what the agent ran and answered.")
_CONTROL, _RULE, _CUT = "The control trial", "Failed trials", "Tasks that were cut"
_HARNESS, _UNJUDGED = "Harness failures", "Failures in other wordings, which are not judged"


def explained(checked: Conclusion, asked: Invocation | None = None, lines: int = SCREEN_LINES) -> Conclusion:
    """Write the private page of a check that has a verdict, and add its short form to the console's view.

    `asked` is stored with the run, for the commands that both suggest. So the page follows from the folder alone, and
    `cib report` rebuilds it as it was. The console's view is cut to fit in `lines`.
    """
    if asked and checked.folder:
        asked.store(checked.folder)
    if not checked.judged:
        return checked
    judged = cast(Sequence[tuple[Run, Report]], checked.judged)
    failures = [trial for each in judged for trial in failed_trials(*each)]
    run, report = judged[-1]
    recorded = Invocation.of(run)
    if not run.folder.elsewhere and report.decision:  # Another folder gets nothing private.
        prompts = {trial.id: trial.turns[-1] for trial in read_trials(run.design)[0]}
        undone = [_undone_card(*each) for each in undone_work(run, report)]
        page = author_view(report, report.decision, failures, prompts, recorded, stored_warnings(run.folder), undone)
        write_file(run.folder.failures, render_html(page).encode())
    here = recorded.from_here(run.folder.path, {})
    label = "Failed trials, private" if failures else "Every case, private"
    view = checked.view.plus(Facts([(label, str(run.folder.failures))] if run.folder.failures.exists() else []))
    return checked._replace(view=in_one_screen(view, list(_briefs(failures, here)), lines))


def author_view(
    report: Report,
    decision: Decision,
    failures: Sequence[FailedTrial],
    prompts: Mapping[str, str],
    invocation: Invocation,
    warnings: Sequence[str] = (),
    undone: Sequence[Card] = (),
) -> View:
    """The verdict, then the failures by skill, then all that the public page has."""
    cards: defaultdict[str, list[Card]] = defaultdict(list)
    links: dict[str, str] = {}
    for number, alike in enumerate(sorted(_alike(failures), key=lambda alike: _rank(alike[0])), 1):
        cards[_group(alike[0])].append(_card(alike, anchor := f"failure-{number}", invocation))
        links |= {f"{each.outcome.id} {each.rule.name}" if each.rule else each.outcome.id: anchor for each in alike}
    public = public_view(report, decision)
    blocks = [
        replace(verdict_headline(decision), introduction=None),
        *(Section(title, found, "failed") for title, found in cards.items()),
        *([Section("Work that was not done", undone)] if undone else []),
        Section("Figures", list(figure_blocks(decision, explained=True))),
        *([rules_section(decision)] if decision.rules else []),
        *further_sections(report, decision, prompts, links),
        *([Section("Warnings", list(_by_cause(warnings)))] if warnings else []),
    ]
    return replace(
        public,
        blocks=blocks,
        notices=[_PRIVATE, *public.notices],
        title=f"{public.title} (private)",
        context=[decision.name or "", *public.context],
        footer=[f"Paste the commands in {invocation.folder}."] if failures else [],
        contents=True,
    )


def _by_cause(warnings: Sequence[str]) -> Iterator[Block]:
    for first, *others in grouped(warnings):
        yield Items([first])
        if others:
            yield Table([], [[each] for each in others], folded_as=f"{len(others):,} more like it", wraps=True)


def _briefs(failures: Sequence[FailedTrial], invocation: Invocation) -> Iterator[Section]:
    """For the console: why each trial that counts against the check failed."""
    for first, *others in _alike([trial for trial in failures if trial.counts]):
        row, more = first.outcome, f", and {plural(len(others), 'more trial')} alike" if others else ""
        lines = [f"{label:<10}{text}" for label, text in _in_brief(first, invocation)]
        title = f"Case {row.case_id}: {in_words(row)} ({kind_of(row) if row.judged else row.reason})"
        title = f"Task {first.design.case_id} broke the rule {first.rule.name}" if first.rule else title
        yield Section(title + more, [Items(lines)])


def _rerun(trial: FailedTrial, invocation: Invocation) -> list[str]:
    """The command that runs its case alone, unless it is the control, which is no case."""
    window = trial.design.row.window if isinstance(trial.design.row, CheckRow) else None
    usual = DEFAULT_TASK_WINDOW if trial.design.question.task else DEFAULT_WINDOW
    command = invocation.rerun(trial.design.case_id, None if window == usual else window)
    return [command] if command and not trial.is_control else []


def _alike(failures: Sequence[FailedTrial]) -> list[list[FailedTrial]]:
    """Repetitions that failed alike are told once, and so is an outage."""
    groups: defaultdict[tuple[object, ...], list[FailedTrial]] = defaultdict(list)
    for trial in failures:
        row = trial.outcome
        case = (row.case_id, trial.counts or row.arm, in_words(row)) if row.judged or row.reason in CUTS else None
        groups[_group(trial), row.reason, case].append(trial)
    return list(groups.values())


def _group(trial: FailedTrial) -> str:
    """The title of its section: that of the skill or rule to mend, if there is one."""
    if trial.is_control:
        return _CONTROL
    if not trial.counts:
        return _UNJUDGED
    if trial.outcome.reason in CUTS:
        return _CUT
    if not trial.outcome.judged and trial.outcome.reason != "not_delivered":
        return _HARNESS
    return next(iter(trial.culprits), _RULE if trial.outcome.judged else _HARNESS)


def _rank(trial: FailedTrial) -> tuple[object, ...]:
    group = _group(trial)
    place = {_CONTROL: 0, _CUT: 2, _HARNESS: 2, _UNJUDGED: 3}.get(group, 1)
    return place, natural(group), KINDS.index(kind_of(trial.outcome))


def _in_brief(trial: FailedTrial, invocation: Invocation) -> Iterator[tuple[str, str]]:
    evidence, step = trial.evidence, next_step(trial)
    if rule := trial.rule:
        yield from (
            ("rule", shortened(rule.quote or rule_in_words(rule))),
            ("prompt", shortened(trial.design.turns[-1])),
        )
        lines = _timeline(trial)[-_MOST_STEPS:]
        yield from (("" if at else "agent", shortened(line)) for at, line in enumerate(lines))
    elif trial.outcome.judged:
        yield "prompt", shortened(trial.design.turns[-1])
        commands = _ran(trial) or ["nothing"]
        yield from (("ran", shortened(command)) for command in commands[:_MOST_STEPS])
        if len(commands) > _MOST_STEPS:
            yield "", f"and {len(commands) - _MOST_STEPS} more"
        yield ("answered", shortened(evidence.answer)) if evidence.answer else ("ended", _why_no_answer(trial))
    elif evidence.detail:
        yield "cause", shortened(evidence.detail)
    yield "next", step.action
    if command := step.command(invocation):
        yield "try", command
    yield from (("rerun", command) for command in _rerun(trial, invocation))


def _card(alike: Sequence[FailedTrial], anchor: str, invocation: Invocation) -> Card:
    trial, *others = alike
    row, evidence, step = trial.outcome, trial.evidence, next_step(trial)
    was_offered = not trial.rule and (row.judged or row.reason == "not_delivered")
    offered = [*map(_offer, trial.offers)] if was_offered else []
    steps = list(_steps(evidence.steps))
    if trial.design.question.task and steps:
        calls = list(dated_calls(evidence.steps, len(trial.design.turns)))
        steps = [Excerpt(calls, f"all {plural(len(calls), 'call')}")]
    glanced = row.watches.glanced
    answer = Excerpt([evidence.answer]) if evidence.answer else Excerpt([], caption=_why_no_answer(trial))
    parts = {
        "Cause": [Excerpt([evidence.detail])] if evidence.detail else [],
        "Rule": list(_rule(trial.rule)) if trial.rule else [],
        "Timeline": [Excerpt(["\n".join(_timeline(trial))])] if trial.rule else [],
        "Prompt": list(_prompt(trial.design.turns)),
        "Was sent": offered,
        "Ran": steps or [Excerpt([], caption="nothing")],
        "Glanced at": [Excerpt([], caption=", ".join(glanced))] if glanced else [],
        "Answered" if evidence.answer else "Ended": [answer],
        "Rerun": [Excerpt([command]) for command in _rerun(trial, invocation)],
        "More": [
            *([Excerpt(evidence.delivered, "all that the model was given")] if evidence.delivered else []),
            *([Excerpt([*map(_summary, others)], f"{plural(len(others), 'more trial')} alike")] if others else []),
        ],
    }
    cases = list(dict.fromkeys(each.design.case_id for each in alike))
    return Card(
        title=cases[0] + (f", and {plural(len(cases) - 1, 'more case')}" if len(cases) > 1 else ""),
        aside=(f"broke {trial.rule.name}" if trial.rule else in_words(row))
        + (f", in the {row.arm!r} wording" if row.arm else ""),
        code=row.id,
        excerpts=[(label, excerpts) for label, excerpts in parts.items() if excerpts],
        status=kind_of(row),
        next_step=f"{step.action} {step.more}".strip(),
        command=step.command(invocation),
        anchor=anchor,
    )


def _undone_card(row: OutcomeRow, command: str, result: FinalResult) -> Card:
    ending = "ran out of time" if result.exit_code is None else f"exited with {result.exit_code}"
    excerpts = [("Command", [Excerpt([command])]), ("Printed", [Excerpt([result.output])] if result.output else [])]
    return Card(row.case_id, f"its `succeeds` {ending}", row.id, excerpts, status="not done")


def _rule(rule: Rule) -> Iterator[Excerpt]:
    yield Excerpt([rule.quote] if rule.quote else [], caption=rule_in_words(rule))


def _timeline(trial: FailedTrial) -> list[str]:
    assert trial.rule is not None
    return timeline(trial.rule, trial.evidence.events or (), trial.evidence.steps, len(trial.design.turns))


def _prompt(turns: Sequence[str]) -> Iterator[Excerpt]:
    *earlier, prompt = turns
    if earlier:
        yield Excerpt(earlier, plural(len(earlier), "earlier message"))
    if len(prompt) > _UNFOLDED_CHARS or len(prompt.splitlines()) > _UNFOLDED_LINES:
        yield from (Excerpt([shortened(prompt)]), Excerpt([prompt], f"the whole prompt, {len(prompt):,} characters"))
    else:
        yield Excerpt([prompt])


def _offer(offer: SentText) -> Excerpt:
    role = {"expected": "expected", "unwanted": "not wanted", "bundled": "the agent's own skill"}[offer.role]
    loss = {
        "whole": "",
        "cut": f", cut to {len(offer.text):,} of {len(offer.written):,} characters",
        "name_only": ", listed by its name alone",
        "dropped": ", dropped by the agent",
    }[offer.sent]
    return Excerpt([offer.text], caption=f"{offer.name} ({role}){loss}" if offer.name else "The rule")


def _steps(steps: Sequence[Step]) -> Iterator[Excerpt]:
    for step in steps:
        yield Excerpt(commands_of(step))
        if step.output:
            yield Excerpt([step.output], "output" if step.seen else "output, not shown to the model")


def _summary(trial: FailedTrial) -> str:
    row, evidence = trial.outcome, trial.evidence
    ending = evidence.detail or evidence.answer or _why_no_answer(trial)
    return "\n".join([f"{row.case_id} ({row.id})", *_ran(trial), ending])


def _why_no_answer(trial: FailedTrial) -> str:
    match ending := trial.evidence.ending:
        case "stopped_on_proof":
            return "cib stopped the trial before any answer, since its result was certain"
        case "window":
            return f"cib stopped the trial before any answer, within its window of {trial.design.question.window}"
        case _ if trial.design.question.fault:
            return "no agent was started"
        case "completed" | "skipped":
            return "the agent finished with no answer"
        case _:
            return REASONS[ending]


def _ran(trial: FailedTrial) -> list[str]:
    return [command for step in trial.evidence.steps for command in commands_of(step)]
