"""The next step for each kind of failure."""

import re
from collections.abc import Callable
from typing import NamedTuple

from cib_bench.authoring.failures import FailedTrial, SentText
from cib_bench.authoring.invocation import Invocation
from cib_bench.formats.outcome import Reason
from cib_bench.formats.rules import Rule
from cib_bench.formats.workspace import PROJECT, split_place
from cib_bench.trials.freezing import names_skill
from cib_bench.trials.trial import Trial, archived

_RULES = re.compile(r"/(?:(?:AGENTS|CLAUDE)(?:\.\w+)?|\.claude/rules/.+)\.md$")
_WHATEVER_THE_TASK = re.compile(
    r"\b(?:always(?!.*\b(?:when|if|for)\b)|anything|everything|(?:every|each|any|all) (?:\w+ )?"
    r"(?:task|request|session|conversation|prompt|turn|response|work)s?)\b",
    re.IGNORECASE,
)


class NextStep(NamedTuple):
    action: str
    """All that the console has room for."""
    more: str = ""
    improve: SentText | None = None
    """The skill whose description a rewrite may mend."""
    other_command: Callable[[Invocation], str | None] | None = None

    def command(self, invocation: Invocation) -> str | None:
        if self.improve and self.improve.is_skill:
            return invocation.improve(self.improve.name)
        return self.other_command(invocation) if self.other_command else None


def _then_recover(action: str) -> NextStep:
    more = "Then this command repeats the trials that failed with no fault of the model's."
    return NextStep(action, more, other_command=Invocation.recover)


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
    "bundled_skill": NextStep("Say how your skill differs from the one that the agent brings itself."),
    "hook_failed": NextStep(
        "Mend the hook that failed, and check again.",
        "The model was not told what the hook would have said. A hook has no network and only the system's programs.",
    ),
    "asked": NextStep(
        "Put what the agent asked for in the prompt, or the files that it looked for in the workspace.",
        "It stopped to ask the user before it began. If the skill should come first, say that in its description.",
    ),
    "faulty_case": NextStep("Mend the case, or remove it.", "It fails until then, and no model is called for it."),
    "not_listed": NextStep(
        "Mend that, or remove the skill's cases.",
        "The model would never be told of the skill, so no model was called.",
        other_command=Invocation.scan,
    ),
    "broke_rule": NextStep(
        "Give the rule its exact command or path, say when it applies, and put it near the top of the file.",
        "If it must never be broken, enforce it with a hook or in CI. If the agent did right, correct the config.",
    ),
    "reply_limit": NextStep(
        "Raise execution.window, or make the task smaller.",
        "The agent was still at work, so the rules that it had not broken by then are not judged.",
    ),
    "search_limit": NextStep("Make the rule's pattern simpler, or leave large files out with `in`."),
    "not_compacted": NextStep(
        "Give the task a longer `history`, or use a version of the agent that `cib doctor` accepts."
    ),
    "trial_timeout": NextStep(
        "Raise --trial-timeout-seconds.",
        "In a check of your own files, a smaller execution.window ends a trial before the agent does the whole task.",
    ),
    "study_timeout": NextStep("Raise --study-timeout-seconds, and repeat the command with --resume."),
    "interrupted": NextStep(_RESUME),
    "aborted": NextStep("Mend the fault that the first trials met, and repeat the command with --resume."),
    "transport": _then_recover("Check the network, any proxy and --base-url."),
    "auth": _then_recover("Log in again, or correct the API key. `cib doctor` shows which is used."),
    "rate_limit": _then_recover("Lower --jobs, or wait until the limit is lifted."),
    "rejected": _then_recover("Check that the endpoint offers this --model and --reasoning-effort."),
    "sandbox": _then_recover("Run `cib doctor`, which says why commands cannot start and how to mend that."),
    "crash": _then_recover("Read the cause, and run `cib doctor` to test the agent."),
    "output_limit": NextStep("Make the commands print less, or raise the endpoint's limit on output."),
    "unknown_format": NextStep("Use a version of the agent that `cib doctor` accepts, or upgrade cib-bench."),
    "no_credit": _then_recover("Add credit to the account, or use another key."),
    "refused": NextStep("Reword the prompt or remove the case, since the model or a filter declines it."),
    "context_limit": NextStep("Shorten the prompt and the instructions, or use a model with a longer context."),
    "wrong_model": _then_recover("Give --model a name that the endpoint really serves."),
    "not_delivered": NextStep(
        "Scan your files, to see what the agent drops or cuts, and why.", other_command=Invocation.scan
    ),
}
"""Where the step does not depend on which skills took part."""


def next_step(trial: FailedTrial) -> NextStep:
    reason = trial.outcome.reason
    assert reason is not None
    if fault := trial.design.question.fault:
        step = BY_REASON[reason]
        return step._replace(action=f"{fault.cause[:1].upper()}{fault.cause[1:].rstrip('.')}. {step.action}")
    if trial.outcome.outcome == "harness_failure" and reason != "not_delivered":
        return BY_REASON[reason]
    if trial.rule:
        return _for_a_broken_rule(trial, trial.rule)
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
    if reason in ("extra", "unnecessary_use") and unwanted and (rule := _standing_rule(trial.design, unwanted)):
        return NextStep(
            f"{rule} demands {unwanted.name} on every task, so add it to instruction.always_allowed in a config.",
            "The agent obeyed that rule. If the skill is not wanted here, narrow the rule and not the description.",
        )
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
                "The agent only glanced at it: a few lines, a search hit or a script's source.",
            )
        case "not_opened":
            return _for_a_miss(trial, wanted)
        case "bundled_skill" if rival := first.get("bundled"):
            return NextStep(
                f"Say in {_text(wanted)} when it is to be used in place of {rival.name}, a skill of the agent's own.",
                "If the agent's own skill will do here, correct the case instead.",
                wanted,
            )
        case "hook_failed":
            hook = next(event.name for event in trial.evidence.events or () if event.kind == reason)
            return NextStep(f"Mend the hook that failed, and check again: {hook}", BY_REASON[reason].more)
        case _:
            return BY_REASON[reason]


def _for_a_broken_rule(trial: FailedTrial, rule: Rule) -> NextStep:
    events = trial.evidence.events or ()
    if trial.offers:
        return NextStep(
            "Move the rule to a file that the agent loads for this work, or correct that file's `paths`.",
            "The model was never shown the sentence, so its wording was not tested. A scan says what is cut.",
            other_command=Invocation.scan,
        )
    if not rule.never and any(e.kind == "tried" and e.name == rule.event_name(rule.form) for e in events):
        return NextStep(
            "Give the command in a form that works in this project, such as by its path or with its launcher.",
            "The agent tried it, and the program was not found.",
        )
    step = BY_REASON["broke_rule"]
    if any(event.kind == "compacted" for event in events):
        more = "The context was compacted, which may lose a nested or path-scoped rule, and one that the user typed."
        return step._replace(more=f"{more} {step.more}")
    return step


def _standing_rule(trial: Trial, skill: SentText) -> str | None:
    """Return the file and line of an instruction that calls for the skill whatever the task."""
    files = archived(trial.archive, lambda place: place.startswith(f"{PROJECT}/") and bool(_RULES.search(place)))
    for place, content, _ in files if skill.is_skill else ():
        for number, line in enumerate(content.decode(errors="replace").splitlines(), 1):
            if names_skill(line, skill.name.rpartition(":")[2]) and _WHATEVER_THE_TASK.search(line):
                return f"Line {number} of {split_place(place)[1]}"
    return None


def _for_lost_text(offer: SentText) -> NextStep:
    """Return the next step for a text that was dropped or cut.

    No rewrite helps while the model is not sent the text.
    """
    if offer.sent == "dropped":
        return NextStep(
            f"Scan your files, to see why the agent drops {offer.name}.",
            "The model was never told of it, so its wording was not tested.",
            other_command=Invocation.scan,
        )
    action = f"Shorten {_text(offer)}, and put its triggers first." if offer.text else "Install fewer skills at once."
    sent = f"The model was sent only {len(offer.text):,} of the description's {len(offer.written):,} characters"
    return NextStep(action, f"{sent}, and a scan says why.", other_command=Invocation.scan)


def _for_a_miss(trial: FailedTrial, wanted: SentText | None) -> NextStep:
    action = f"Add this kind of request, in the user's words, to {_text(wanted)}."
    if trial.evidence.ending == "window":
        more = "The agent was still at work when the window closed. If it would choose later, raise execution.window."
        return NextStep(action, more, wanted)
    return NextStep(action, "If the agent does this well without the skill, correct the case instead.", wanted)


def _text(offer: SentText | None) -> str:
    if not offer or not offer.name:
        return "the rule"
    return f"the description of {offer.name}" if offer.is_skill else f"the rule for {offer.name}"
