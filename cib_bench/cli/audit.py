"""Score shortcuts on fresh tasks of the single-turn suites, and exit 1 if one does too well. No model is called."""

from argparse import ArgumentParser, Namespace
from typing import get_args

from cib_bench.cli import flags
from cib_bench.cli.output import Exit, show, show_json, table, tell
from cib_bench.formats.errors import InputError
from cib_bench.formats.tasks import TaskSuite
from cib_bench.suites.single_turn import audit
from cib_bench.suites.single_turn.suite import single_turn_suite

_SUITES: tuple[TaskSuite, ...] = get_args(TaskSuite)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--suite", metavar="NAME", choices=_SUITES, help=f"{' or '.join(_SUITES)} (default: both)")
    parser.add_argument(
        "--count",
        metavar="N",
        type=int,
        help=f"fresh tasks of each kind (default: {audit.FULL_TASKS}, or {audit.QUICK_TASKS} with --quick)",
    )
    parser.add_argument(
        "--quick", action="store_true", help="use few tasks, allow for sampling error, and skip the released splits"
    )
    flags.add_json(parser)


def run(args: Namespace) -> Exit:
    default = audit.QUICK_TASKS if args.quick else audit.FULL_TASKS
    tasks = default if args.count is None else args.count
    if tasks < 1:
        raise InputError(f"--count must be at least 1, not {tasks}")
    allowance = audit.sampling_allowance(tasks) if args.quick else 0.0
    if audit.LIMIT + allowance >= 1:
        raise InputError(f"with --quick and --count {tasks}, the allowance is so wide that no shortcut could fail")
    kinds = []
    for name in [args.suite] if args.suite else _SUITES:
        suite, shortcuts = single_turn_suite(name), audit.shortcuts_of(name)
        for each in audit.audit_kinds(name, suite, shortcuts, tasks, with_splits=not args.quick):
            kinds.append(each)
            if not args.quick:
                tell(f"Audited {name} {each.kind}")
    result = audit.judge(kinds, allowance)
    if args.json:
        show_json(result)
    else:
        show(*_table(kinds), "", *_verdict(result, tasks))
    return Exit.OK if result.passed else Exit.MISSED


def _table(kinds: list[audit.KindAudit]) -> list[str]:
    rows = [("suite", "kind", "set", "tasks", "score", "best shortcut")]
    for each in kinds:
        for source, scores in [("fresh", each.fresh), *each.splits.items()]:
            shortcut, score = scores.best()
            rows.append((each.suite, each.kind, source, f"{scores.tasks:,}", f"{score:.3f}", shortcut))
    return table(rows, right=(3, 4))


def _verdict(result: audit.Audit, tasks: int) -> list[str]:
    bound = f"{result.limit}"
    if result.allowance:
        bound += (
            f" + {result.allowance:.3f} for sampling error ({audit.STANDARD_ERRORS} standard errors of a coin toss)"
        )
    if result.passed:
        return [f"Passed: on {tasks:,} fresh tasks of each kind, no shortcut scores above {bound}."]
    return [
        f"Failed: {shortcut} scores {each.fresh.shortcuts[shortcut]:.3f} on {each.suite} {each.kind}, above {bound}."
        for each, shortcut in audit.leaks(result.kinds, result.allowance)
    ]
