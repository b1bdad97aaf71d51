"""Show one trial of a release: its factors, prompt, files and oracle."""

from argparse import ArgumentParser, Namespace

from cib_bench.cli import flags
from cib_bench.cli.output import Exit, show, show_json
from cib_bench.formats.design import Factors, File, Part
from cib_bench.release.browse import FoundTrial, find_trial
from cib_bench.release.store import Release
from cib_bench.report import escape
from cib_bench.suites.single_turn.suite import single_turn_suite


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="a trial's id, or enough of its start")
    parser.add_argument("--split", metavar="NAME", help="look only in this split")
    flags.add_release(parser)
    flags.add_json(parser)


def run(args: Namespace) -> Exit:
    trial = find_trial(Release.open(args.release), args.id, args.split)
    if args.json:
        show_json(trial.row)
    else:
        show(*map(escape.terminal, _lines(trial) if trial.row.suite == "routing" else _task_lines(trial)))
    return Exit.OK


def _lines(trial: FoundTrial) -> list[str]:
    row, oracle = trial.row, trial.row.oracle
    factors = {name: getattr(row, name) for name in (*Factors.__struct_fields__, "order", "writable")}
    lines = [*_fields({"id": row.id, "split": ", ".join(trial.splits), **factors}), "", "Prompt", *_quoted(row.prompt)]
    for file in row.files:
        lines += ["", _heading(file), *_quoted("".join(map(_text, file.parts)))]
    lines += ["", "Oracle", *_fields({"expect": oracle.expect, "resource": oracle.resource, "proof": oracle.proof})]
    for text in oracle.delivery:
        lines += ["", "Must reach the model", *_quoted(text)]
    return lines


def _task_lines(trial: FoundTrial) -> list[str]:
    suite = single_turn_suite(trial.row.suite)
    asked = suite.question(trial.row)
    facts = {"id": asked.id, "suite": trial.row.suite, "split": ", ".join(trial.splits), "kind": asked.kind}
    lines = _fields({**facts, "size": asked.size, "metric": suite.metric(asked.kind)})
    for message in asked.messages:
        lines += ["", message.role.capitalize(), *_quoted(message.content)]
    return [*lines, "", "A right answer", *_quoted(suite.sample_reply(trial.row, right=True))]


def _fields(values: dict[str, object]) -> list[str]:
    def spelled(value: object) -> str:
        return "-" if value is None else str(value).lower() if isinstance(value, bool) else str(value)

    return [f"{name:<16}{spelled(value)}" for name, value in values.items()]


def _heading(file: File) -> str:
    slots = dict.fromkeys(_text(part) for part in file.parts if part.kind == "slot")
    notes = [file.role, *(["executable"] if file.executable else []), *([f"slots {' '.join(slots)}"] if slots else [])]
    return f"File {file.path} ({', '.join(notes)})"


def _text(part: Part) -> str:
    if part.kind == "base64":
        return f"<<{len(part.value.rstrip('=')) * 3 // 4:,} bytes of binary data>>"
    return f"<<{part.value}>>" if part.kind == "slot" else part.value


def _quoted(text: str) -> list[str]:
    """Behind a bar, so that no line of a trial can pass for one of ours."""
    return [f"  | {line}" if line else "  |" for line in text.removesuffix("\n").split("\n")]
