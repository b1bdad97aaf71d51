"""The parts that every suite's view has: its notices, its failures and what was run."""

from collections.abc import Mapping, Sequence

from cib_bench.formats.money import Cost
from cib_bench.formats.outcome import REASONS
from cib_bench.formats.report import Estimate, FailureCount, Integrity
from cib_bench.report.view import Bar, Block, Facts, Figure, Items, Medium, Notice, Section, Table
from cib_bench.report.wording import dollars, fraction, percent, plural

HARNESS_FAILURES = "Harness failures"
OWN_DESIGN = "none: a design of its own"
FOOTER = (
    "Verification shows that the evidence is complete and consistent with a frozen design.",
    "It cannot show that the model was named truly, or that this was the only run.",
    "report.json has every figure, and a row for each trial.",
)
GLOSSARY = {
    "Trial": "One request, given to the agent in a fresh session.",
    "Case": "One prompt, with what the agent should do about it.",
    "Family": "One condition, with the situations in which it is true and false. Intervals count it as one case.",
    "Resource": "The script, document or skill that the rule is about.",
    "Placement": "Where the rule stands: in the prompt, the instruction file or a skill.",
    "Arm": 'One wording of the rule, such as "if", "if and only if" (iff) or "if, and otherwise not" (if_else_not).',
    "Listed": "The skill was in the list of skills that the model was sent.",
    "Opened": "The model was shown the skill's body.",
    "Used": "The script ran or the document was read. If the skill itself is tested, to open it is to use it.",
    "Fired": "The agent invoked or read the skill. A watched script or command fires when it runs.",
    "Missed": "What the case expects did not fire, and nothing else did in its place.",
    "Stolen": "Another fired in place of what the case expects.",
    "False fire": "Something fired in a trial that did not call for it.",
    "Lesser contact": "The agent saw a few lines or a search hit. That is not firing.",
    "Recall": "The share of the trials that call for it in which it fired.",
    "Harness": "All that is not the model: the agent's program, the sandbox, the endpoint and the time limits.",
    "Interval": "The range in which the rate would probably lie over many more cases like these.",
}


def run_notices(integrity: Integrity, scripted: str | None, sandboxed: bool | None) -> list[Notice]:
    found = []
    if not integrity.passed:
        found.append(Notice("Integrity failed", f"{integrity.why_void}, so this is not a valid result.", True))
    found += scripted_notices(scripted)
    if sandboxed is False:
        found.append(Notice("No sandbox", "The agent's commands were not kept from other trials or from secrets."))
    return found


def scripted_notices(scripted: str | None) -> list[Notice]:
    text = f"The policy '{scripted}' played the model. No real model was measured."
    return [] if scripted is None else [Notice("Scripted model", text)]


def cost_in_words(cost: Cost, scripted: str | None) -> str:
    if cost.usd is None:
        return "unknown" if scripted is None else "nothing, since a script played the model"
    paid = f"{dollars(cost.usd)} for {plural(cost.trials, 'trial')}"
    return paid if scripted is None else f"{paid} at the model's price; scripted, so nothing was spent"


def split_notices(split: str | None) -> list[Notice]:
    """Return a notice if the split was replaced, and so is named `<split>@<the start of its digest>`."""
    name, replaced, _ = (split or "").partition("@")
    text = f"This was scored against {split}, an earlier version of {name}. Scores of two versions are not comparable."
    return [Notice("Replaced split", text)] if replaced else []


def figure(label: str, estimate: Estimate, completed: Estimate, colour: str = "") -> Figure:
    return Figure(label, estimate, fraction(estimate), None if completed == estimate else completed, colour=colour)


def harness_failure_lines(failures: Sequence[FailureCount], assigned: int) -> Block:
    """For the console."""
    own = [failure for failure in failures if failure.outcome == "harness_failure"]
    failed = sum(failure.count for failure in own)
    total = f"{percent(failed / assigned if assigned else None):>5}  {failed:,} of {assigned:,}"
    reasons = [("", f"{failure.count:>5,}  {failure.reason}: {REASONS[failure.reason]}") for failure in own]
    return Facts([(HARNESS_FAILURES, total), *reasons], media=Medium.CONSOLE)


def failure_table(failures: Sequence[FailureCount]) -> Table:
    whose = {"harness_failure": "Harness", "behavioral_failure": "Agent"}
    rows = [(whose[each.outcome], each.reason, REASONS[each.reason], f"{each.count:,}") for each in failures]
    return Table(["Whose", "Reason", "Meaning", "Trials"], rows, right=[3])


def failure_bars(failures: Sequence[FailureCount]) -> list[Bar]:
    return [Bar(REASONS[failure.reason].capitalize(), failure.count, failure.reason) for failure in failures]


def what_was_run(facts: Mapping[str, str | None]) -> Section:
    pairs = [(label, value) for label, value in facts.items() if value]
    return Section("What was run", [Facts(pairs)], media=Medium.PAGES)


def glossary(*words: str, more: Mapping[str, str] = {}) -> Section:
    """`more` are words that only one suite has, with their meanings."""
    rows = [*more.items(), *((word, GLOSSARY[word]) for word in words)]
    return Section("Words on this page", [Table(["Word", "Meaning"], rows, wraps=True)], "words", media=Medium.PAGES)


def field_lines(values: Mapping[str, object]) -> list[str]:
    def spelled(value: object) -> str:
        if value is None:
            return "-"
        return str(value).lower() if isinstance(value, bool) else str(value)

    return [f"{name:<16}{spelled(value)}" for name, value in values.items()]


def quoted(title: str, text: str) -> Block:
    """Behind a bar, so that no line of a trial can pass for one of ours."""
    return Section(title, [Items([f"| {line}" if line else "|" for line in text.removesuffix("\n").split("\n")])])
