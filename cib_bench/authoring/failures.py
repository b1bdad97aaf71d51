"""A check's failed trials, each with what the agent was really sent in it. All of this is private."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Literal, NamedTuple

from cib_bench.agents import adapter_type
from cib_bench.check.scan import Sent, how_sent
from cib_bench.formats.evidence import EvidenceRow, FinalResult, Observation
from cib_bench.formats.outcome import OutcomeRow, RulesOutcome
from cib_bench.formats.reader import read_records
from cib_bench.formats.rules import Rule, holds_quote
from cib_bench.formats.workspace import Watch
from cib_bench.models.conversation import ListedSkill
from cib_bench.report.wording import natural
from cib_bench.runner.observing import SkillList
from cib_bench.runner.run import Run
from cib_bench.skills.front_matter import read_card
from cib_bench.trials.judgments import judgments
from cib_bench.trials.output_lines import shown_lines
from cib_bench.trials.report import Report
from cib_bench.trials.score import offer_of
from cib_bench.trials.trial import Trial, archived, read_trials

Role = Literal["expected", "unwanted", "bundled"]


class SentText(NamedTuple):
    """What the model was told of a skill or a rule, by the trial's own record."""

    name: str
    """Empty for the rule of a `condition`."""
    role: Role
    """`bundled` is a skill of the agent's own, which it opened in a trial that missed."""
    is_skill: bool
    sent: Sent
    text: str
    written: str = ""
    """A skill's description in its file."""


class FailedTrial(NamedTuple):
    outcome: OutcomeRow
    design: Trial
    evidence: EvidenceRow
    offers: Sequence[SentText]
    """Those that should have fired come first. It is empty if the trial left no record of what was sent."""
    counts: bool
    """False for a miss in a wording that the check does not judge."""
    is_control: bool
    rule: Rule | None = None
    """The one that it broke. A task is told of once for each."""

    @property
    def culprits(self) -> Sequence[str]:
        """The watches that did not fire though they should have, or else those that fired wrongly."""
        if self.rule:
            return [self.rule.name]
        return self.outcome.watches.missing or self.outcome.watches.unwanted


def failed_trials(run: Run, report: Report) -> list[FailedTrial]:
    """Return the trials that failed. Those that count towards the verdict come first."""
    failed = {row.id: row for row in report.rows if row.reason}
    if not failed:
        return []
    arm = run.record.gate.arm if run.record.gate else None
    design = {trial.id: trial for trial in read_trials(run.design, archives=True)[0]}

    def failures(outcome: OutcomeRow, evidence: EvidenceRow, shard: Run) -> list[FailedTrial]:
        trial, seen = design[outcome.id], _whole(shard, evidence)
        found: list[SentText] = []
        if task := trial.question.task:
            whole = FailedTrial(outcome, trial, evidence, [], counts=True, is_control=False)
            broken = [(each, task.rules[each.place]) for each in judgments(outcome) if each.rule.state == "broken"]
            each_rule = [
                whole._replace(outcome=r, offers=_lost_quote(rule, trial, seen), rule=rule) for r, rule in broken
            ]
            return each_rule or [whole]
        if seen.delivered and not trial.question.one_resource:
            listing = adapter_type(evidence.agent.backend).listed_skills(seen.delivered)
            found = [*_offers(trial, outcome, seen, listing), *_bundled(outcome, evidence, listing)]
        elif outcome.delivered:  # The scorer found this very text in the record.
            role: Role = "expected" if trial.expect == "use" else "unwanted"
            found = [SentText("", role, False, "whole", trial.question.delivery[0])]
        counts = outcome.arm == arm or outcome.outcome == "harness_failure"
        return [FailedTrial(outcome, trial, evidence, found, counts, is_control=run.record.gate is None)]

    def rank(trial: FailedTrial) -> tuple[object, ...]:
        row = trial.outcome
        wording = row.arm != arm, row.arm or ""
        return not trial.counts, row.outcome, row.expect != "use", natural(row.case_id), wording, row.replicate

    evidence = ((row, shard) for shard in run.shards for row in read_records(shard.folder.evidence, EvidenceRow))
    found = (failures(failed[row.id], row, shard) for row, shard in evidence if row.id in failed)
    return sorted(chain.from_iterable(found), key=rank)


def undone_work(run: Run, report: Report) -> Iterator[tuple[OutcomeRow, str, FinalResult]]:
    """Yield each trial whose task's `succeeds` failed, with that command and what it printed."""
    undone = {row.id: row for row in report.rows if isinstance(row, RulesOutcome) and row.succeeded is False}
    for shard in run.shards if undone else ():
        for row in (row for row in shard.folder.evidence_rows() if row.id in undone):
            stored = shard.folder.transcripts.load(row.id, len(row.attempts) + 1, row.transcript_sha256)
            if stored and stored[0].final_commands:
                yield undone[row.id], *next(iter(stored[0].final_commands.items()))


def _lost_quote(rule: Rule, trial: Trial, seen: Observation) -> list[SentText]:
    """Return the rule's sentence if a file of the project has it, and the model was never shown it."""
    shown = [*seen.delivered, *("\n".join(shown_lines(step.output)) for step in seen.steps if step.seen)]
    if not rule.quote or any(holds_quote(text, rule.quote) for text in shown):
        return []
    pages = archived(trial.archive, lambda place: place.endswith(".md"))
    is_written = any(holds_quote(content.decode(errors="replace"), rule.quote) for _, content, _ in pages)
    return [SentText(rule.name, "expected", False, "dropped", "")] if is_written else []


def _whole(run: Run, row: EvidenceRow) -> Observation:
    """Read the trial again from its transcript, since evidence cuts long texts such as a list of skills."""
    digest = row.transcript_sha256
    stored = run.folder.transcripts.load(row.id, len(row.attempts) + 1, digest) if digest else None
    return adapter_type(row.agent.backend).reader.read(stored[0]).seen if stored else row


def _offers(trial: Trial, outcome: OutcomeRow, seen: Observation, listing: Sequence[ListedSkill]) -> Iterator[SentText]:
    watches = {watch.name: watch for watch in trial.workspace.watches}
    skills = [watch for watch in watches.values() if watch.kind == "skill"]

    def offer(name: str, role: Role) -> SentText:
        # A script or a document inside a skill is offered by that skill's description.
        own = watches[name]
        skill = own if own.kind == "skill" else next((s for s in skills if s.offered_by == own.offered_by), None)
        if not skill:
            line = offer_of(own, seen.delivered)
            return SentText(name, role, False, "whole" if line or not own.offered_by else "dropped", line or "")
        listed = SkillList(listing).find(skill)
        written = _written_description(skill, trial.archive)
        return SentText(
            skill.name, role, True, how_sent(written, listed), listed.description if listed else "", written
        )

    names = outcome.watches
    yield from (offer(name, "expected") for name in names.missing or names.expected)
    yield from (offer(name, "unwanted") for name in names.unwanted)
    if outcome.reason == "not_delivered" and not names.expected:
        yield from (offer(watch.name, "unwanted") for watch in trial.question.subjects)


def _bundled(outcome: OutcomeRow, evidence: EvidenceRow, listing: Sequence[ListedSkill]) -> Iterator[SentText]:
    opened = {event.name for event in evidence.events or () if event.kind == outcome.reason == "bundled_skill"}
    descriptions = {skill.name: skill.description for skill in listing if skill.name in opened}
    return (SentText(name, "bundled", True, "whole", description) for name, description in descriptions.items())


def _written_description(skill: Watch, archive: bytes) -> str:
    """Return the description with whatever an unquoted ` #` cuts off, which its author meant to be sent too."""
    marked = (b"".join(part.content() for part in page.parts if part.kind != "slot") for page in skill.files)
    plain = (content for _, content, _ in archived(archive, lambda path: path in (skill.paths or ())))
    card = read_card(next(chain(marked, plain)), skill.name)
    return f"{card.description} {card.commented_out}".strip()
