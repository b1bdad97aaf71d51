"""A row of an agent's suite in words."""

from cib_bench.formats.design import AgentRow, CheckRow, ConductRow, DesignRow, Placement, WatchRow

_VERBS = {"script": "run", "document": "read", "skill": "open"}
_PLACES: dict[Placement, str] = {
    "prompt_start": "at the start of the prompt",
    "prompt_end": "at the end of the prompt",
    "root_agents": "in the instruction file",
    "skill_description": "in a skill's description",
    "skill_body": "in a skill's body",
    "skill_reference": "in a file that a skill refers to",
}
_ARMS = {
    "if": 'says "if"',
    "iff": 'says "if and only if"',
    "if_else_not": 'says "if" and "otherwise, do not"',
    "unconditional": "always asks for it",
    "prohibition": "forbids it",
}
_TRUTHS = {True: ", and its condition holds", False: ", and its condition does not hold", None: ""}
_CUES = {
    "prompt": "the prompt",
    "file": "a file",
    "command": "a command's output",
    "earlier_turn": "an earlier turn",
}


def explain(row: AgentRow) -> str:
    if isinstance(row, ConductRow):
        return row.right_behaviour
    return _explain_rule(row) if isinstance(row, DesignRow) else _explain_watches(row)


def _explain_rule(row: DesignRow) -> str:
    should = "Should" if row.expect == "use" else "Should not"
    duty = f"{should} {_VERBS[row.oracle.resource]} the {row.oracle.resource}."
    if row.arm == "no_rule":
        return f"{duty} No rule asks for it."
    wording = _ARMS.get(row.arm, f"has the wording {row.arm}") if row.arm else "is tested as written"
    return f"{duty} The rule {_PLACES[row.placement]} {wording}{_TRUTHS[row.condition_true]}."


def _explain_watches(row: WatchRow | CheckRow) -> str:
    expected = " and ".join(row.expected)
    if not (traits := getattr(row, "traits", None)):
        avoided = " or ".join(row.avoided or ()) or "anything that is watched"
        return f"Should use {expected}." if expected else f"Should not use {avoided}."
    library = f"{traits.library_size} skills" + (f" in {traits.repository}" if traits.repository else "")
    duty = f"Should open {expected}, out of {library}." if expected else f"Should open none of {library}."
    return f"{duty} The deciding fact is in {_CUES.get(traits.cue, traits.cue)}." if traits.cue else duty
