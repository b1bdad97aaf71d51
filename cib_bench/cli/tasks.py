"""The commands for generated tasks: hide and audit."""

import os
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from cib_bench.cli.common import Exit, add_json, show, show_json, show_view, tell
from cib_bench.formats import limits
from cib_bench.formats.canonical import json_lines, sha256
from cib_bench.formats.design import WORKSPACES
from cib_bench.formats.errors import InputError
from cib_bench.formats.files import write_new_file
from cib_bench.formats.text import decode_text, read_bytes
from cib_bench.release.store import MANIFEST
from cib_bench.report.view import Block, Section, Table, Text, View
from cib_bench.suites import SUITES
from cib_bench.suites.conduct import splits as conduct
from cib_bench.suites.conduct.audit import PolicyAudit, audit_policies
from cib_bench.suites.hierarchy.generate import hidden
from cib_bench.suites.single_turn import audit
from cib_bench.suites.single_turn.suite import SingleTurnSuite, single_turn_suite
from cib_bench.suites.skills.audit import SplitAudit, audit_splits
from cib_bench.suites.skills.splits import hidden as hidden_skills

SKILLS, CONDUCT = "skills", "conduct"

_SHORTEST_SEED = 16
_PRIVATE = 0o600


def configure_hide(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--suite", choices=("hierarchy", SKILLS, CONDUCT), default="hierarchy", help="(default: hierarchy)"
    )
    seed = f"a secret of {_SHORTEST_SEED} bytes or more, such as the output of `openssl rand -hex 32`"
    parser.add_argument("--seed-file", required=True, metavar="FILE", help=seed)
    parser.add_argument("--output", required=True, metavar="FILE", help="a new file, which only you can read")


def run_hide(args: Namespace) -> Exit:
    """Write a hidden split from a private seed. Run and verify it with --design."""
    output = Path(args.output).expanduser()
    _refuse_release(output)
    secret = _secret(Path(args.seed_file).expanduser())
    of_agents: dict[str, Callable[[str], tuple[list[Any], dict[str, bytes]]]] = {
        SKILLS: hidden_skills,
        CONDUCT: conduct.hidden,
    }
    tasks, attachments = of_agents[args.suite](secret) if args.suite in of_agents else (hidden(secret), {})
    content = json_lines(tasks)
    write_new_file(output, content, _PRIVATE)
    for name, attachment in attachments.items():
        if not (path := output.parent / WORKSPACES / name).exists():  # Its name is its digest, so it is the same.
            write_new_file(path, attachment, _PRIVATE)
    kept = f"it, the folder `{WORKSPACES}` beside it" if attachments else "it"
    show(
        f"Wrote {len(tasks)} tasks to {output}, with SHA-256 {sha256(content)}.",
        f"The file holds the answers, so keep {kept} and the seed private. Run it with:",
        f"  cib run --design {shlex.quote(str(output))} {'--scripted logic' if attachments else '--provider mock'}",
    )
    return Exit.OK


def _secret(path: Path) -> str:
    seed = read_bytes(path, limits.MIB)
    with suppress(InputError):  # Text is the same seed however an editor saved it. Anything else is taken as it is.
        seed = decode_text(seed, os.fspath(path)).strip().encode("utf-8")
    if len(seed) < _SHORTEST_SEED:
        cause = f"a seed of under {_SHORTEST_SEED} bytes could be guessed; make one with `openssl rand -hex 32`"
        raise InputError(cause, os.fspath(path))
    return sha256(seed)


def _refuse_release(output: Path) -> None:
    # Both as typed and with links followed, since a release's data folder may itself be a link.
    for folder in (*Path(os.path.abspath(output)).parents, *Path(os.path.realpath(output)).parents):
        if folder.name.lower() == "data" and (folder.parent / MANIFEST).is_file():
            raise InputError("is inside a release's data folder, which gets published", os.fspath(output))


def configure_audit(parser: ArgumentParser) -> None:
    suites = [SKILLS, CONDUCT, *_audited_suites()]
    parser.add_argument("--suite", metavar="NAME", choices=suites, help=f"{', '.join(suites)} (default: all)")
    parser.add_argument(
        "--count",
        metavar="N",
        type=int,
        help=f"fresh tasks of each kind (default: {audit.FULL_TASKS}, or {audit.QUICK_TASKS} with --quick)",
    )
    parser.add_argument(
        "--quick", action="store_true", help="use few tasks, allow for sampling error, and skip the released splits"
    )
    add_json(parser)


def run_audit(args: Namespace) -> Exit:
    """Score shortcuts that need no understanding, and exit 1 if one does too well. No model is called."""
    default = audit.QUICK_TASKS if args.quick else audit.FULL_TASKS
    tasks = default if args.count is None else args.count
    if tasks < 1:
        raise InputError(f"--count must be at least 1, not {tasks}")
    allowance = audit.sampling_allowance(tasks) if args.quick else 0.0
    if audit.LIMIT + allowance >= 1:
        raise InputError(f"with --quick and --count {tasks}, the allowance is so wide that no shortcut could fail")
    kinds = []
    suites = _audited_suites()
    for name in (name for name in suites if args.suite in (None, name)):
        suite, shortcuts = suites[name], audit.shortcuts_of(name)
        for each in audit.audit_kinds(name, suite, shortcuts, tasks, with_splits=not args.quick):
            kinds.append(each)
            if not args.quick:
                tell(f"Audited {name} {each.kind}")
    played = "smoke" if args.quick else "core"
    policies = audit_policies(played, conduct.published(played)) if args.suite in (None, CONDUCT) else []
    result = audit.judge(kinds, allowance, audit_splits() if args.suite in (None, SKILLS) else [], policies)
    if args.json:
        show_json(result)
    else:
        generated = [_table(kinds), Section("", [Text(_verdict(result, tasks))])] if kinds else []
        show_view(View([*generated, *_skills_blocks(result.skills), *_conduct_blocks(result.conduct)]))
    return Exit.OK if result.passed else Exit.MISSED


def _audited_suites() -> dict[str, SingleTurnSuite[Any]]:
    return {name: suite for name in SUITES if (suite := single_turn_suite(name))}


def _table(kinds: list[audit.KindAudit]) -> Table:
    rows = []
    for each in kinds:
        for source, scores in [("fresh", each.fresh), *each.splits.items()]:
            shortcut, score = scores.best()
            rows.append((each.suite, each.kind, source, f"{scores.tasks:,}", f"{score:.3f}", shortcut))
    return Table(["suite", "kind", "set", "tasks", "score", "best shortcut"], rows, right=(3, 4))


def _skills_blocks(audits: list[SplitAudit]) -> list[Block]:
    if not audits:
        return []
    rows = [
        (SKILLS, each.split, f"{each.trials:,}", f"{score:.3f}", f"{each.limits[name]}", name)
        for each in audits
        for name, score in each.shortcuts.items()
    ]
    failed = [
        f"Failed: {name} is above its limit on {SKILLS} {each.split}." for each in audits for name in each.leaks()
    ]
    table = Table(["suite", "split", "trials", "score", "limit", "shortcut"], rows, right=(2, 3, 4))
    return [
        Section("", [table]),
        Section("", [Text(failed or [f"Passed: no shortcut on {SKILLS} is above its limit."])]),
    ]


def _conduct_blocks(audits: list[PolicyAudit]) -> list[Block]:
    if not audits:
        return []
    rows = [
        (CONDUCT, each.split, f"{each.pairs:,}", f"{each.pairs_right:.3f}", f"{each.required:g}", each.policy)
        for each in audits
    ]
    failed = [f"Failed: {each.policy} does not score {each.required:g}." for each in audits if not each.passed]
    table = Table(["suite", "split", "pairs", "score", "required", "scripted policy"], rows, right=(2, 3, 4))
    return [
        Section("", [table]),
        Section("", [Text(failed or [f"Passed: only logic gets a pair of {CONDUCT} right."])]),
    ]


def _verdict(result: audit.Audit, tasks: int) -> list[str]:
    bound = f"{result.limit}"
    if result.allowance:
        bound += (
            f" + {result.allowance:.3f} for sampling error ({audit.STANDARD_ERRORS} standard errors of a coin toss)"
        )
    if not audit.leaks(result.kinds, result.allowance):
        return [f"Passed: on {tasks:,} fresh tasks of each kind, no shortcut scores above {bound}."]
    return [
        f"Failed: {shortcut} scores {each.fresh.shortcuts[shortcut]:.3f} on {each.suite} {each.kind}, above {bound}."
        for each, shortcut in audit.leaks(result.kinds, result.allowance)
    ]
