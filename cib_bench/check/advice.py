"""The next step for each kind of failure."""

import shlex
from typing import NamedTuple

from cib_bench.check.failures import FailedTrial, SentText
from cib_bench.formats.outcome import Reason


class NextStep(NamedTuple):
    action: str
    """All that the console has room for."""
    more: str = ""
    improve: SentText | None = None
    """The skill whose description a rewrite may mend."""

    @property
    def command(self) -> str | None:
        skill = self.improve
        return f"cib improve PATH --skill {shlex.quote(skill.name)}" if skill and skill.is_skill else None


_RECOVER = "`cib recover RUN` repeats the trials that failed with no fault of the model's."
_RESUME = "Repeat the command with --resume."

BY_REASON: dict[Reason, NextStep] = {
    "not_used": NextStep(
        "Say plainly when the resource must be used, and give its path or its exact command.",
        "The agent had the instruction, and did not follow it.",
    ),
    "claimed_only": NextStep(
        "Say that the result must come from the resource itself.", "The agent reported a result that it never got."
    ),
    "not_recovered": NextStep(
        "Read the answer, and check that the prompt does not forbid extra output.",
        "The agent used the resource, but left its result out of the answer.",
    ),
    "trial_timeout": NextStep(
        "Raise --trial-timeout-seconds.",
        "In a check of your own files, execution.window can end a trial before the agent does the whole task.",
    ),
    "study_timeout": NextStep("Raise --study-timeout-seconds, and repeat the command with --resume."),
    "interrupted": NextStep(_RESUME),
    "aborted": NextStep("Mend the fault that the first trials met, and repeat the command with --resume."),
    "transport": NextStep("Check the network, any proxy and --base-url.", _RECOVER),
    "auth": NextStep("Log in again, or correct the API key. `cib doctor` shows which is used.", _RECOVER),
    "rate_limit": NextStep("Lower --jobs, or wait until the limit is lifted.", _RECOVER),
    "rejected": NextStep("Check that the endpoint offers this --model and --reasoning-effort.", _RECOVER),
    "sandbox": NextStep("Run `cib doctor`, which says why commands cannot start and how to mend that.", _RECOVER),
    "crash": NextStep("Read the cause, and run `cib doctor` to test the agent.", _RECOVER),
    "output_limit": NextStep("Make the commands print less, or raise the endpoint's limit on output."),
    "unknown_format": NextStep("Use a version of the agent that `cib doctor` accepts, or upgrade cib-bench."),
    "no_credit": NextStep("Add credit to the account, or use another key.", _RECOVER),
    "refused": NextStep("Reword the prompt or remove the case, since the model or a filter declines it."),
    "context_limit": NextStep("Shorten the prompt and the instructions, or use a model with a longer context."),
    "wrong_model": NextStep("Give --model a name that the endpoint really serves.", _RECOVER),
    "not_delivered": NextStep("Run `cib scan PATH`, which says what the agent drops or cuts, and why."),
}
"""Where the step does not depend on which skills took part."""


def next_step(trial: FailedTrial) -> NextStep:
    reason = trial.outcome.reason
    assert reason is not None
    if trial.outcome.outcome == "harness_failure" and reason != "not_delivered":
        return BY_REASON[reason]
    unfired = (offer for offer in trial.offers if offer.role == "expected" and reason != "extra")
    for offer in trial.offers if reason == "not_delivered" else unfired:
        if offer.sent != "whole":
            return _for_lost_text(offer)
    if trial.is_control:
        return NextStep(
            "Read what the agent ran, and mend what kept it from the resource.",
            "This prompt demanded the resource, so the set-up is at fault and not the description.",
        )
    first = {offer.role: offer for offer in reversed(trial.offers)}
    wanted, unwanted = first.get("expected"), first.get("unwanted")
    match reason:
        case "stolen" if wanted and unwanted:
            return NextStep(
                f"Add this kind of request to {_text(wanted)}, and rule it out in {_text(unwanted)}.",
                f"If {unwanted.name} is the better choice here, correct the case instead.",
                wanted,
            )
        case "stolen" | "extra":
            return NextStep(
                f"Narrow {_text(unwanted)}, so that it leaves this request to {wanted.name if wanted else 'others'}.",
                "If both are wanted, add it to the case's `use`, or to instruction.always_allowed.",
                unwanted,
            )
        case "unnecessary_use":
            return NextStep(
                f"Narrow {_text(unwanted)}, and say which requests it is not for.",
                "If it was right to fire here, correct the case instead.",
                unwanted,
            )
        case "read_only":
            return NextStep(
                f"Say in {_text(wanted)} that it is to be read whole, or run, before the work begins.",
                "The agent only glanced at it: a few lines, a search hit, a script's source or another copy.",
            )
        case "not_opened":
            return _for_a_miss(trial, wanted, first.get("unwatched"))
        case _:
            return BY_REASON[reason]


def _for_lost_text(offer: SentText) -> NextStep:
    """No rewrite helps while the model is not sent the text."""
    if offer.sent == "dropped":
        return NextStep(
            f"Run `cib scan PATH`, which says why the agent drops {offer.name}.",
            "The model was never told of it, so its wording was not tested.",
        )
    action = f"Shorten {_text(offer)}, and put its triggers first." if offer.text else "Install fewer skills at once."
    sent = f"The model was sent only {len(offer.text):,} of the description's {len(offer.written):,} characters"
    return NextStep(action, f"{sent}, and `cib scan PATH` says why.")


def _for_a_miss(trial: FailedTrial, wanted: SentText | None, rival: SentText | None) -> NextStep:
    action = f"Add this kind of request, in the user's words, to {_text(wanted)}."
    if rival:
        return NextStep(action, f"The agent chose {rival.name}, a skill of its own, so say how yours differs.", wanted)
    if trial.evidence.ending == "window":
        more = "The agent was still at work when the window closed. If it would choose later, raise execution.window."
        return NextStep(action, more, wanted)
    return NextStep(action, "If the agent does this well without the skill, correct the case instead.", wanted)


def _text(offer: SentText | None) -> str:
    if not offer or not offer.name:
        return "the rule"
    return f"the description of {offer.name}" if offer.is_skill else f"the rule for {offer.name}"
