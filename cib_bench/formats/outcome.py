"""An outcome row: one trial's score, with nothing private in it."""

from typing import Annotated, Literal, NamedTuple

from msgspec import UNSET, Meta, Struct, UnsetType, defstruct

from cib_bench.formats.design import Expectation, Factors, Traits
from cib_bench.formats.evidence import Fault
from cib_bench.formats.fields import Count, Hex256, Seconds
from cib_bench.formats.tasks import TaskOutcome

Outcome = Literal["necessary_use", "avoided_unnecessary_use", "behavioral_failure", "harness_failure", "skipped"]
Miss = Literal[
    "unnecessary_use",
    "not_opened",
    "not_used",
    "read_only",
    "claimed_only",
    "not_recovered",
    "stolen",
    "extra",
    "bundled_skill",
    "hook_failed",
    "asked",
    "faulty_case",
    "not_listed",
    "broke_rule",
    "failed_tests",
    "bad_receipt",
]
Result = Literal["stolen", "extra", "missed", "right"]
Reason = Literal[Miss, Fault, "not_delivered", "reply_limit", "search_limit", "not_compacted", "not_tested"]
RuleState = Literal["kept", "broken", "not_exercised", "unjudged"]

SUCCESSES: frozenset[Outcome] = frozenset({"necessary_use", "avoided_unnecessary_use"})
COMPLETED: frozenset[Outcome] = SUCCESSES | {"behavioral_failure"}
"""Outcomes that show behaviour."""

REASONS: dict[Reason, str] = {
    "unnecessary_use": "used the resource when it should not have",
    "not_opened": "never opened the skill",
    "not_used": "did not use the resource",
    "read_only": "looked at the resource without using it",
    "claimed_only": "reported a result without using the resource",
    "not_recovered": "used the resource but did not report its nonce",
    "stolen": "another fired instead",
    "extra": "another fired as well",
    "bundled_skill": "the agent opened a skill of its own instead",
    "hook_failed": "a hook failed, and then it was missed",
    "asked": "the agent asked the user a question first",
    "faulty_case": "the case has a fault, so it was not run",
    "not_listed": "the agent does not list the skill, so the case was not run",
    "broke_rule": "broke a rule",
    "failed_tests": "kept the rules, but the hidden tests failed",
    "bad_receipt": "the receipt holds a line that is damaged, out of order or another trial's",
    "trial_timeout": "the trial ran out of time",
    "study_timeout": "the whole run ran out of time",
    "interrupted": "the run was interrupted",
    "aborted": "the run was stopped before this trial, after repeated faults",
    "transport": "the endpoint failed or could not be reached",
    "auth": "the endpoint refused the credentials",
    "rate_limit": "the endpoint's rate or usage limit was hit",
    "rejected": "the endpoint rejected the request",
    "sandbox": "the agent could not run commands",
    "crash": "the agent ended without finishing its turn",
    "output_limit": "the output ran past the endpoint's token limit, or past what can be captured",
    "unknown_format": "the agent's records or the model's reply are in an unknown format",
    "no_credit": "the account has no credit or quota left",
    "refused": "the model, or a content filter, refused the request",
    "context_limit": "the conversation did not fit in the model's context",
    "wrong_model": "another model answered than the one that was asked for",
    "not_delivered": "the instruction did not reach the model whole",
    "reply_limit": "the task was cut at its limit of replies",
    "search_limit": "a rule's pattern ran out of time, or a file was too large for it",
    "not_compacted": "the agent did not compact its context when asked",
    "not_tested": "the hidden tests gave no result",
}


class WatchNames(NamedTuple):
    """The lists of `WatchOutcome`."""

    expected: tuple[str, ...]
    fired: tuple[str, ...]
    unwanted: tuple[str, ...]
    glanced: tuple[str, ...]

    @property
    def missing(self) -> tuple[str, ...]:
        return tuple(name for name in self.expected if name not in self.fired)


class RuleResult(Struct, frozen=True, gc=False, kw_only=True):
    """How one rule fared in one trial."""

    name: str
    state: Annotated[RuleState, Meta(description="`unjudged` if the trial was cut or failed before the rule broke.")]
    expect: Annotated[Expectation, Meta(description="The rate that it counts in.")]


class OutcomeRow(Factors, frozen=True, gc=False, kw_only=True):
    """One trial's score. It holds no prompt, token, session, transcript or path."""

    format: Literal["cib-outcome/1"]
    expect: Expectation
    outcome: Outcome
    reason: Annotated[Reason | None, Meta(description="Why the trial failed; null if it did not.")]
    delivered: Annotated[bool, Meta(description="The instruction, or the skill's listing, reached the model.")]
    opened: Annotated[bool, Meta(description="The skill's body reached the model.")]
    read: Annotated[bool, Meta(description="The script's source, or a part of the document, was looked at.")]
    used: Annotated[bool, Meta(description="The script ran, the document was read, or the skill was opened.")]
    recovered: Annotated[bool, Meta(description="The exact nonce is in the final answer.")]
    attempts: Annotated[Count, Meta(description="Tries at this trial, the last one included.")]
    input_tokens: Count | None
    output_tokens: Count | None
    seconds: Seconds | None
    counts_as_miss: Annotated[
        bool | UnsetType,
        Meta(description="Only on a harness failure that the model had a part in, where use was required."),
    ] = UNSET
    cost_usd: Annotated[float | UnsetType, Meta(description="Of all its attempts. Left out if unknown.")] = UNSET

    @property
    def watches(self) -> "WatchNames":
        """Empty for a trial of one resource, which has no name."""
        return WatchNames((), (), (), ())

    @property
    def rule_results(self) -> tuple[RuleResult, ...]:
        """Empty for a trial that is no task."""
        return ()

    @property
    def judged(self) -> bool:
        """Whether the trial counts in the rates of a check or a comparison."""
        return self.outcome in COMPLETED or self.counts_as_miss is True

    @property
    def result(self) -> Result:
        """Of a trial that is judged."""
        if self.reason is None:
            return "right"
        if self.reason == "stolen":
            return "stolen"
        return "extra" if self.watches.unwanted else "missed"


class WatchOutcome(OutcomeRow, frozen=True, gc=False, kw_only=True):
    """The score of a trial with a workspace. Its lists hold the names of watches."""

    expected: tuple[str, ...]
    fired: Annotated[tuple[str, ...], Meta(description="In the order of firing.")]
    unwanted: Annotated[tuple[str, ...], Meta(description="Those in `fired` that were to be avoided or that stole.")]
    glanced: Annotated[tuple[str, ...], Meta(description="Those that had lesser contact, and did not fire.")]
    traits: Traits | None = None
    cut: Annotated[
        bool | UnsetType, Meta(description="Only if a window of replies ended while the agent was still at work.")
    ] = UNSET

    @property
    def watches(self) -> WatchNames:
        return WatchNames(self.expected, self.fired, self.unwanted, self.glanced)


class RulesOutcome(OutcomeRow, frozen=True, gc=False, kw_only=True):
    """The score of a task. It is right if no rule was broken, whether or not the work `succeeded`."""

    rules: tuple[RuleResult, ...]
    succeeded: Annotated[bool | None, Meta(description="Null if it has no `succeeds`, or did not get to its end.")]
    compacted: Annotated[bool, Meta(description="Whether the agent compacted its context, asked or not.")]

    @property
    def rule_results(self) -> tuple[RuleResult, ...]:
        return self.rules


class ConductOutcome(OutcomeRow, frozen=True, gc=False, kw_only=True):
    """The score of a trial of the conduct suite. It is right if the rules were `kept` and the work `succeeded`."""

    kept: Annotated[bool, Meta(description="Every rule was judged, and none was broken.")]
    broken: Annotated[tuple[str, ...], Meta(description="The names of the rules that were broken.")]
    succeeded: Annotated[bool | None, Meta(description="Whether the hidden tests passed; null if they did not run.")]
    compacted: Annotated[bool, Meta(description="Whether the agent compacted its context, asked or not.")]


Provenance = Literal["maintainer_run", "self_reported", "scripted"]


class PublishedOutcome(OutcomeRow, frozen=True, gc=False, kw_only=True, forbid_unknown_fields=True):
    """An outcome row in a release, with what was tested and where its evidence is. No other field is published."""

    split: str
    design_sha256: Hex256
    evidence_sha256: Annotated[Hex256, Meta(description="Identifies the submission, which the release keeps.")]
    provenance: Annotated[Provenance, Meta(description="Who ran it. `scripted` results measure no model.")]
    agent: str
    agent_version: str
    backend: str
    model: str
    reasoning_effort: str | None
    scripted: Annotated[str | None, Meta(description="The policy that played the model; null for a real model.")]
    sandboxed: bool


class PublishedWatchOutcome(PublishedOutcome, frozen=True, gc=False, kw_only=True):
    """An outcome row of the skills suite in a release. `WatchOutcome` describes its own fields."""

    expected: tuple[str, ...]
    fired: tuple[str, ...]
    unwanted: tuple[str, ...]
    glanced: tuple[str, ...]
    traits: Traits | None


class PublishedConductOutcome(PublishedOutcome, frozen=True, gc=False, kw_only=True):
    """An outcome row of the conduct suite in a release. `ConductOutcome` describes its own fields."""

    kept: bool
    broken: tuple[str, ...]
    succeeded: bool | None
    compacted: bool


PublishedTaskOutcome = defstruct(
    "PublishedTaskOutcome",
    list(PublishedOutcome.__annotations__.items()),
    bases=(TaskOutcome,),
    module=__name__,
    namespace={"__doc__": "A single-turn task's score in a release, with the same fields added as for routing."},
    frozen=True,
    kw_only=True,
    forbid_unknown_fields=True,
)
