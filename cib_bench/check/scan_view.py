"""A scan, for the console."""

from collections.abc import Iterator, Sequence

from cib_bench.check.estimate import CostEstimate
from cib_bench.check.scan import AgentScan, Scan, ScannedCase
from cib_bench.check.watches import differences_section
from cib_bench.report.alike import in_few_lines
from cib_bench.report.view import Block, Facts, Items, Section, Table, Text, View
from cib_bench.report.wording import dollars, plural
from cib_bench.trials.trial import Window

# These keep a scan of any repository to one screen.
_MOST_DIFFERENCES = 4
_MOST_SKILLS = 8
_MOST_CASES = 5
_MOST_WARNINGS = 3
_MOST_FAULTS = 5
_MOST_NAMES = 3
_PROMPT_CHARS = 70


def scan_view(found: Scan) -> View:
    files = found.case_files
    named = files[0] if len(files) == 1 else plural(len(files), "file")
    place = f" in {named}" if files else ""
    window = f", each with a window of {Window(found.window, 'reply')}" if found.window else ""
    facts = [
        ("Rules", _some(found.rules, _MOST_SKILLS)) if found.rules else ("Skills", f"{len(found.skills):,}"),
        ("Tasks" if found.rules else "Cases", f"{len(found.cases):,}{place}"),
        ("Trials", f"{found.trials:,}{window if found.trials else ''}. No model was called."),
        *(("", sentence) for sentence in found.selection),
        *(("Estimated cost", estimate_in_words(agent.estimate)) for agent in found.agents if agent.estimate),
    ]
    blocks: list[Block] = [Facts(facts), *(() if found.rules else (*_skills(found), *_cases(found)))]
    blocks += [block for agent in found.agents for block in _agent(agent)]
    if differences := [each for agent in found.agents for each in agent.specific_differences]:
        blocks.append(differences_section(in_few_lines(differences, _MOST_DIFFERENCES, "--json has them all")))
    return View([*blocks, *_faults(found)])


def _faults(found: Scan) -> Iterator[Block]:
    if found.faults:
        lines = [*found.faults[:_MOST_FAULTS], *_more(len(found.faults) - _MOST_FAULTS), *found.way_out]
        yield Section("Files that would stop a check", [Items(lines, bulleted=True)])
    elif failing := [f"{case.name}: {case.fault}" for case in found.cases if case.fault]:
        lines = [*failing[:_MOST_WARNINGS], *_more(len(failing) - _MOST_WARNINGS), *found.way_out]
        yield Section("Cases that would fail without being run", [Items(lines, bulleted=True)])


def _more(count: int) -> list[str]:
    return [f"and {count:,} more, which --json lists"] if count > 0 else []


def _some(names: Sequence[str], most: int = _MOST_NAMES) -> str:
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest:,} more" if rest > 0 else "")


def estimate_in_words(estimate: CostEstimate) -> str:
    if estimate.low_usd is None or estimate.high_usd is None:
        return f"unknown, since no price is known for {estimate.model}; --price gives one"
    return f"{dollars(estimate.low_usd)} to {dollars(estimate.high_usd)} on {estimate.model}"


def _skills(found: Scan) -> Iterator[Block]:
    if not found.skills:
        return
    listed = sorted(found.skills, key=lambda skill: not skill.required_by)[:_MOST_SKILLS]
    rows = [[skill.name, str(skill.required_by), str(skill.avoided_by), skill.path] for skill in listed]
    notes = _more(len(found.skills) - len(rows))
    if untested := [skill.name for skill in found.skills if not skill.required_by]:
        notes.append(f"Untested, since no case calls for them: {_some(untested)}.")
    table = Table(["Name", "Required by", "Avoided by", "Folder"], rows, right=[1, 2])
    yield Section("Skills", [table, *([Text(notes)] if notes else [])])


def _cases(found: Scan) -> Iterator[Block]:
    def demand(case: ScannedCase) -> str:
        if case.fault:
            return "(has a fault)"
        return _some([*case.use, *(f"not {name}" for name in case.avoid if not case.use)]) or "nothing"

    def start(prompt: str) -> str:
        line = " ".join(prompt.split())
        return line if len(line) <= _PROMPT_CHARS else f"{line[:_PROMPT_CHARS]}..."

    if rows := [[demand(case), start(case.prompt)] for case in found.cases[:_MOST_CASES]]:
        more = len(found.cases) - len(rows)
        notes = [Text(_more(more))] if more else []
        if found.skills or any(case.use or case.avoid for case in found.cases):
            yield Section("Cases", [Table(["Should fire", "Prompt"], rows), *notes])


def _agent(agent: AgentScan) -> Iterator[Block]:
    if agent.error:
        yield Section(f"What {agent.backend} is sent", [Items(f"Not known: {agent.error}".splitlines())])
        return
    lines = [f"{plural(sum(skill.sent == 'whole' for skill in agent.skills), 'description')} whole"]
    for sent, label in (("cut", "Cut"), ("name_only", "Listed by name alone"), ("dropped", "Dropped")):
        lines += [f"{label}: {names}"] if (names := _some([s.name for s in agent.skills if s.sent == sent])) else []
    lines += [f"Its own skills: {_some(agent.rivals)}"] if agent.rivals else []
    warnings = in_few_lines(agent.warnings, _MOST_WARNINGS, "--json has them all")
    lines = [*(lines if agent.skills else ()), *warnings] or ["Nothing is cut or dropped."]
    yield Section(f"What {agent.agent} is sent", [Items(lines)])
