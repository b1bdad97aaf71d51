"""The skill author's commands: init, scan, check, draft, improve, doctor and capabilities."""

import shlex
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from cib_bench.agents import BACKENDS, adapter_type
from cib_bench.agents.codex.install import find_install
from cib_bench.authoring.author_page import explained
from cib_bench.authoring.draft import draft
from cib_bench.authoring.draft_rules import RulesDraft, draft_rules, is_instruction_file
from cib_bench.authoring.drafted_check import draft_first, drafting_offer
from cib_bench.authoring.improve import improve
from cib_bench.authoring.improve_view import improvement_view
from cib_bench.authoring.invocation import Invocation
from cib_bench.authoring.screen import SCREEN_LINES
from cib_bench.check import run as checking
from cib_bench.check.doctor import diagnose
from cib_bench.check.scan import Scan, dry_run, scan
from cib_bench.check.scan_view import scan_view
from cib_bench.check.scope import WHOLE, Scope
from cib_bench.check.starter import write_skill_starter, write_starter
from cib_bench.check.told import with_short_paths
from cib_bench.cli.author_progress import AuthorProgress
from cib_bench.cli.common import Exit, add_json, show, show_json, show_view, tell
from cib_bench.cli.running import (
    add_options,
    add_run_flags,
    add_setup_flags,
    interrupt_on_termination,
    show_conclusion,
)
from cib_bench.config.records import DEFAULT_WINDOW
from cib_bench.formats.errors import InputError
from cib_bench.formats.gate import Decision
from cib_bench.project.library import NoCasesError
from cib_bench.report.parts import cost_in_words, scripted_notices
from cib_bench.report.view import Facts, Text, View
from cib_bench.report.wording import plural
from cib_bench.runner.options import SHARD, optional_path, options_in

_SCAN_HAS_THEM = "`cib scan {} --json` has those of your files"


def configure_init(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="cib.yaml", metavar="FILE", help="(default: cib.yaml)")
    parser.add_argument("--skill", metavar="DIR", help="test the skill in this folder")
    parser.add_argument("--cases", metavar="FILE", help="the skill's test set, as CSV, JSON or YAML")


def run_init(args: Namespace) -> Exit:
    """Write a config to start from: an example, or one for your own skill. An existing file is never overwritten."""
    path = Path(args.file).expanduser()
    check = f"  cib check {shlex.quote(str(path))}"
    if args.skill is None:
        if args.cases is not None:
            raise InputError("--cases needs --skill; in any other config, write `cases: {file: PATH}`")
        write_starter(path)
        wrote, then = f"Wrote {path}", "Then put in your own condition and cases, and ask a real model:"
    else:
        cases = None if args.cases is None else Path(args.cases).expanduser()
        loaded = write_skill_starter(path, Path(args.skill).expanduser(), cases)
        if cases is None:
            show(f"Wrote {path}. Its cases are placeholders, and its verdict means nothing until you replace them.")
            show("Then run:", check)
            return Exit.OK
        for warning in loaded.warnings:
            tell(f"warning: {warning}")
        found = loaded.config.cases
        wrote = f"Wrote {path}, with {len(found.required)} required and {len(found.unnecessary)} unnecessary cases"
        then = "Then ask a real model:"
    show(f"{wrote}. Try it with no key, against the scripted model:", f"{check} --scripted keyword", then, check)
    return Exit.OK


def configure_check(parser: ArgumentParser) -> None:
    parser.add_argument(
        "config", nargs="?", type=Path, default=Path("cib.yaml"), help="or a folder of skills (default: cib.yaml)"
    )
    parser.add_argument("--dry-run", action="store_true", help="show what the check would do, and call no model")
    parser.add_argument("--draft", action="store_true", help="first have your agent write cases for skills with none")
    parser.add_argument(
        "--baseline", type=Path, metavar="RUN", help="an earlier check; fail only on what got worse or is new"
    )
    parser.add_argument("--changed-since", metavar="REF", help="run only the cases near what changed since this commit")
    chosen = parser.add_argument_group("cases to run").add_argument
    chosen(
        "--skill", action="append", default=[], metavar="NAME", help="only this skill's or plugin's; may be repeated"
    )
    chosen("--case", action="append", default=[], metavar="TEXT", help="a name or part of a prompt; may be repeated")
    chosen("--repetitions", type=int, metavar="N", help="trials of each case (default: the config's, or 1)")
    chosen("--window", type=int, metavar="N", help=f"replies in a trial (default: the config's, or {DEFAULT_WINDOW})")
    add_run_flags(parser, SHARD)


def run_check(args: Namespace) -> int:
    """Check a config, or a folder of skills, and give a verdict: exit 0 if it passes, 1 if it fails, 2 if there is no
    valid result.
    """
    interrupt_on_termination()
    flags, chosen = options_in(args), (tuple(args.skill), tuple(args.case))
    scope = Scope(optional_path(args.baseline), args.changed_since, *chosen, args.repetitions, args.window)
    if args.dry_run:
        return _dry_run(args, flags, scope)
    with AuthorProgress(args.config, "the private page and --json have them all") as progress:
        given = draft_first(args.config, flags, scope, progress) if args.draft else flags
        checked = checking.run_check(args.config, given, progress, scope)
    if isinstance(checked.summary, Decision) and progress.warnings:
        checked = checked._replace(summary={**msgspec.to_builtins(checked.summary), "all_warnings": progress.warnings})
    if isinstance(error := checked.error, InputError):
        checked = checked._replace(error=InputError(with_short_paths(str(error), args.config)))
    asked = Invocation.given(args.config, flags)
    code = show_conclusion(explained(checked, asked, SCREEN_LINES - progress.lines), args)
    if isinstance(error, NoCasesError):
        _offer_cases(args.config, flags, scope)
    return code


def _dry_run(args: Namespace, flags: Mapping[str, Any], scope: Scope) -> Exit:
    if args.draft and (offer := drafting_offer(args.config, flags, scope)):
        show_json(offer) if args.json else show(f"{offer} No model was called.")
        return Exit.OK
    try:
        return _show_scan(dry_run(args.config, flags, scope), args.config, args)
    except InputError as error:
        tell(f"error: {with_short_paths(str(error), args.config)}")
        if isinstance(error, NoCasesError):
            _offer_cases(args.config, flags, scope)
        return Exit.INVALID


def _offer_cases(config: Path, flags: Mapping[str, Any], scope: Scope) -> None:
    """Where there is nothing to check for want of cases, tell the next command and its price."""
    if offer := drafting_offer(config, flags, scope):
        tell(f"Next: {Invocation.given(config, flags).drafted(scope.skills)}\n{offer}")


def configure_draft(parser: ArgumentParser) -> None:
    parser.add_argument(
        "path", type=Path, metavar="PATH", help="an AGENTS.md or CLAUDE.md, a folder of skills, or a library's config"
    )
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FILE",
        help="(default: the project's cib.yaml for rules, and evals/drafted-triggers.yaml in PATH for skills)",
    )
    add_run_flags(parser)


def run_draft(args: Namespace) -> Exit:
    """Have your agent write a new file for you to review: the rules of an instruction file with tasks for them, or
    trigger cases for the skills that have none.
    """
    interrupt_on_termination()
    is_of_rules = is_instruction_file(args.path)
    rest = "the run's folder has the answers" if is_of_rules else _SCAN_HAS_THEM.format(shlex.quote(str(args.path)))
    with AuthorProgress(args.path, rest) as progress:
        write = draft_rules if is_of_rules else draft
        found = write(args.path, args.output, options_in(args), progress)
    if args.json:
        show_json(found)
    elif isinstance(found, RulesDraft):
        _show_rules_draft(found)
    elif not found.file:
        show("Every skill has cases that call for it, so nothing was written.")
    else:
        counts = f"{plural(len(found.cases), 'case')} for {plural(len({case.skill for case in found.cases}), 'skill')}"
        said = [
            f"Wrote {counts} to {found.file}.",
            "They are model-written. Read them, and mend or delete what is wrong.",
        ]
        cost = Facts([("Cost", cost_in_words(found.cost, found.scripted))])
        show_view(View([Text(said), cost], scripted_notices(found.scripted)))
    return Exit.OK


def _show_rules_draft(found: RulesDraft) -> None:
    kinds = Counter(sentence.kind for sentence in found.unchecked)
    said = [
        f"Wrote {plural(len(found.rules), 'rule')} and {plural(len(found.tasks), 'task')} to {found.file}.",
        f"Its comments list {plural(kinds.total(), 'unchecked sentence')}: {kinds['not_exact']:,} with no exact rule, "
        f"{kinds['passed_over']:,} that the model passed over, and {kinds['no_instruction']:,} with no instruction.",
        "It is model-written. Read it, and mend or delete what is wrong.",
    ]
    check = f"cib check {shlex.quote(found.file)} --dry-run"
    facts = Facts([("Cost", cost_in_words(found.cost, found.scripted)), ("Next", check)])
    show_view(View([Text(said), facts], scripted_notices(found.scripted)))


def configure_improve(parser: ArgumentParser) -> None:
    parser.add_argument(
        "config", nargs="?", type=Path, default=Path("cib.yaml"), help="or a folder of skills (default: cib.yaml)"
    )
    parser.add_argument("--skill", metavar="NAME", help="(default: the one that misses the most training cases)")
    parser.add_argument(
        "--write", action="store_true", help="put the description in its SKILL.md, unless it loses cases"
    )
    add_run_flags(parser)


def run_improve(args: Namespace) -> Exit:
    """Propose a better description for a skill, and test it on held-out cases. Exit 1 if the proposal loses cases."""
    interrupt_on_termination()
    with AuthorProgress(args.config, _SCAN_HAS_THEM.format(shlex.quote(str(args.config)))) as progress:
        found = improve(args.config, args.skill, options_in(args), progress, write=args.write)
    if args.json:
        show_json(found)
    else:
        show_view(improvement_view(found))
    return Exit.MISSED if found.proposal and found.proposal.harms else Exit.OK


def configure_scan(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="a folder of skills, a config or a case file"
    )
    parser.add_argument(
        "--backend",
        action="append",
        choices=BACKENDS,
        default=[],
        help="may be repeated (default: each that is installed)",
    )
    add_json(parser)


def run_scan(args: Namespace) -> Exit:
    """Show the skills and cases that a check would find, and what each agent is really sent. No model is called."""
    interrupt_on_termination()
    found = scan(args.paths, args.backend)
    code = _show_scan(found, args.paths[0], args)
    if (
        len(args.paths) == 1
        and found.skills
        and not (args.json or found.rules)
        and not any(case.use for case in found.cases)
    ):
        sys.stdout.flush()
        _offer_cases(args.paths[0], {"backend": args.backend[0]} if args.backend else {}, WHOLE)
    return code


def _show_scan(found: Scan, path: Path, args: Namespace) -> Exit:
    with AuthorProgress(path, "--json has them all") as progress:
        for warning in found.warnings:
            progress.warn(warning)
    if args.json:
        show_json(found)
    else:
        show_view(scan_view(found))
    return Exit.OK


def configure_login(parser: ArgumentParser) -> None:
    parser.add_argument("--device-auth", action="store_true", help="sign in with a code, where there is no browser")
    add_options(parser.add_argument, "agent_bin")


def run_login(args: Namespace) -> Exit:
    """Run `codex login` with the Codex that trials use, which pip does not put on PATH.

    For a Claude subscription, run `claude setup-token` and set CLAUDE_CODE_OAUTH_TOKEN.
    """
    codex = find_install(optional_path(args.agent_bin)).binary
    # Trials can use a login only if it is in a file, and not in the system's keyring.
    command = [str(codex), "login", "--config", 'cli_auth_credentials_store="file"']
    signed_in = subprocess.run([*command, *(["--device-auth"] if args.device_auth else [])], check=False)
    return Exit.INVALID if signed_in.returncode else Exit.OK


def configure_doctor(parser: ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="also examine this check, with its own instruction")
    add_setup_flags(parser)


def run_doctor(args: Namespace) -> Exit:
    """Examine the agent, login, sandbox and delivery, and give each failure's fix. No model is called."""
    interrupt_on_termination()
    findings = []
    for finding in diagnose(args.config, options_in(args)):
        findings.append(finding)
        if not args.json:
            status = finding.status if finding.status == "ok" else finding.status.upper()
            show(
                f"{status:<8}{finding.topic:<14}{finding.detail}",
                *([f"{'':<22}Fix: {finding.fix}"] if finding.fix else []),
            )
    ready = all(finding.status != "failed" for finding in findings)
    if args.json:
        show_json({"ready": ready, "findings": findings})
    return Exit.OK if ready else Exit.INVALID


def configure_capabilities(parser: ArgumentParser) -> None:
    add_json(parser)


def run_capabilities(args: Namespace) -> Exit:
    """List each backend's placements, the evidence that it gives, and its gaps."""
    backends = {name: adapter_type(name).capabilities for name in BACKENDS}
    if args.json:
        show_json(backends)
        return Exit.OK
    for name, able in backends.items():
        show(name, f"  Placements: {', '.join(able.placements)}", "  Evidence:")
        show(*(f"    {line}" for line in able.evidence), "  Gaps:", *(f"    {line}" for line in able.gaps))
    return Exit.OK
