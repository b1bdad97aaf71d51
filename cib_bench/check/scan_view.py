"""A scan, for the console."""

from collections.abc import Iterator

from cib_bench.check.estimate import CostEstimate
from cib_bench.check.scan import AgentScan, Scan, ScannedCase
from cib_bench.check.watches import differences_section
from cib_bench.report.view import Block, Facts, Items, Section, Table, Text, View
from cib_bench.report.wording import dollars, plural
from cib_bench.trials.trial import Window

_MOST_CASES = 40
_PROMPT_CHARS = 70


def scan_view(found: Scan) -> View:
    counts = f"{plural(len(found.cases), 'case')} in {plural(len(found.case_files), 'file')}"
    window = f", each with a window of {Window(found.window, 'reply')}" if found.window else ""
    facts = [
        ("Skills", f"{len(found.skills):,}"),
        ("Cases", counts if found.case_files else f"{len(found.cases):,}"),
        *(("", file) for file in found.case_files),
        ("Trials", f"{found.trials:,}{window if found.trials else ''}. No model was called."),
        *(("", sentence) for sentence in found.selection),
        *(("Estimated cost", _estimate(agent.estimate)) for agent in found.agents if agent.estimate),
    ]
    blocks: list[Block] = [Facts(facts), *_skills(found), *_cases(found)]
    return View([*blocks, *(block for agent in found.agents for block in _agent(agent))])


def _estimate(estimate: CostEstimate) -> str:
    if estimate.low_usd is None or estimate.high_usd is None:
        return f"unknown, since no price is known for {estimate.model}; --price gives one"
    return f"{dollars(estimate.low_usd)} to {dollars(estimate.high_usd)} on {estimate.model}"


def _skills(found: Scan) -> Iterator[Block]:
    if not found.skills:
        return
    rows = [[skill.name, str(skill.required_by), str(skill.avoided_by), skill.path] for skill in found.skills]
    untested = [skill.name for skill in found.skills if not skill.required_by]
    notes = [Text([f"Untested, since no case calls for them: {', '.join(untested)}."])] if untested else []
    if not found.cases:
        notes.append(Text(["A check needs cases. Give a skill an evals/triggers.csv, or have `cib draft` write some."]))
    yield Section("Skills", [Table(["Name", "Required by", "Avoided by", "Folder"], rows, right=[1, 2]), *notes])


def _cases(found: Scan) -> Iterator[Block]:
    def demand(case: ScannedCase) -> str:
        return ", ".join([*case.use, *(f"not {name}" for name in case.avoid if not case.use)]) or "nothing"

    def start(prompt: str) -> str:
        return line if len(line := " ".join(prompt.split())) <= _PROMPT_CHARS else f"{line[:_PROMPT_CHARS]}..."

    if rows := [[demand(case), start(case.prompt)] for case in found.cases[:_MOST_CASES]]:
        more = len(found.cases) - len(rows)
        notes = [Text([f"and {more:,} more, which --json lists"])] if more else []
        if found.skills or any(case.use or case.avoid for case in found.cases):
            yield Section("Cases", [Table(["Should fire", "Prompt"], rows), *notes])


def _agent(agent: AgentScan) -> Iterator[Block]:
    if agent.error:
        yield Section(f"What {agent.backend} is sent", [Items(f"Not known: {agent.error}".splitlines())])
        return
    lines = [f"{plural(sum(skill.sent == 'whole' for skill in agent.skills), 'description')} whole"]
    for sent, label in (("cut", "Cut"), ("name_only", "Listed by name alone"), ("dropped", "Dropped")):
        lines += [f"{label}: {names}"] if (names := ", ".join(s.name for s in agent.skills if s.sent == sent)) else []
    lines += [f"Its own skills: {', '.join(agent.rivals)}"] if agent.rivals else []
    lines = [*(lines if agent.skills else ()), *agent.warnings] or ["Nothing is cut or dropped."]
    yield Section(f"What {agent.agent} is sent", [Items(lines)])
    if agent.differences:
        yield differences_section(agent.differences)
