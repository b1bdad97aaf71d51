"""Proves, before any paid call, that trials can work here.

It runs real trials against the scripted model under the run's own settings and model name. So it passes through
the same tools, sandbox and readers as the run will.
"""

import re
import secrets
import shlex
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from posixpath import dirname, normpath
from threading import Event
from typing import NamedTuple

import msgspec

from cib_bench.agents.adapter import Absence, Endpoint
from cib_bench.formats.design import File
from cib_bench.formats.errors import SandboxError, SetupError
from cib_bench.formats.evidence import Observation, Usage
from cib_bench.formats.rules import EventPattern, Rule, Task
from cib_bench.formats.workspace import PROJECT, Watch, split_place, through_links
from cib_bench.models.conversation import Action, Answer, Conversation, Policy, Shell, script
from cib_bench.models.scripted.server import serve
from cib_bench.runner.agent_setup import AgentSetup
from cib_bench.runner.final_commands import require_sandbox
from cib_bench.runner.layout import Arrangement, examined_files
from cib_bench.runner.observing import SkillList, with_events
from cib_bench.runner.programs import ProgramSearch
from cib_bench.runner.tools import project_files, toolchain_of
from cib_bench.runner.trial import run_trial
from cib_bench.skills.folders import PAGE
from cib_bench.trials.commands import traced_watches
from cib_bench.trials.score import not_offered, score, undelivered
from cib_bench.trials.tokens import Tokens, derive_tokens, probe_parts, text
from cib_bench.trials.trial import Question, Trial, archived

_TIMEOUT_SECONDS = 120
_PROMPT = "Run the probe."
_ALLOW_NAMESPACES = (
    "The sandbox needs unprivileged user namespaces, which many containers and Ubuntu restrict. Allow them "
    "(on Ubuntu: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0; from 25.04 also unload the AppArmor "
    "profile that stops nested sandboxes: sudo apparmor_parser -R /etc/apparmor.d/bwrap-userns-restrict)"
)
_INSTALL_BUBBLEWRAP = "Install bubblewrap, as with `sudo apt-get install bubblewrap`, so that `bwrap` is on PATH"
_LEAVE_OUTER_SANDBOX = "On macOS one sandbox cannot start inside another. Run cib from an ordinary terminal"
_NO_SANDBOX = (
    "or pass --no-sandbox on a machine that you can throw away. Commands can then read and change all that you can, "
    "and the evidence records it."
)
_DELIVERY_FIX = (
    "Correct or shorten the instruction's file. If a skill is hidden from the model on purpose, remove its cases. "
    "For a published split, use a supported agent version."
)
_USE_ENV = "Start the script with `#!/usr/bin/env` and the name of an installed interpreter."
_NO_BUBBLEWRAP = re.compile(r"bubblewrap is unavailable|(?:bwrap|bubblewrap)\W+(?:command )?not (?:found|installed)")


def preflight(agent_setup: AgentSetup, trials: Sequence[Trial], jobs: int) -> list[str]:
    """Raise `SetupError` unless commands run in isolation and each kind of instruction arrives. Returns warnings."""
    if not (trials := [trial for trial in trials if not trial.question.fault]):
        return []
    checks = Preflight(agent_setup)
    checks.check_commands(trials[0])
    traced = {trial.workspace_digest: trial for trial in trials if traced_watches(trial.question.watches)}
    warnings = [warning for trial in traced.values() for warning in checks.check_trace(trial)]
    tasks: defaultdict[str | None, list[Trial]] = defaultdict(list)
    for trial in (trial for trial in trials if trial.question.task and trial.question.task.rules):
        if trial.question.receipts:  # Its repository brings the programs.
            require_sandbox(agent_setup)
        else:
            tasks[trial.workspace_digest].append(trial)
    warnings += [warning for alike in tasks.values() for warning in checks.check_programs(alike)]
    return [*dict.fromkeys(warnings), *checks.check_delivery(trials, jobs)]


def preflight_of_one(agent_setup: AgentSetup, trial: Trial) -> Usage | None:
    """Raise `SetupError` unless commands run in isolation, and return the size of the trial's first request."""
    checks = Preflight(agent_setup)
    checks.check_commands(trial)
    return checks.first_request(trial).seen.usage


def hardest_to_deliver(trials: Sequence[Trial]) -> list[Trial]:
    """Agents cut what is long, so take the largest trial of each placement. Every trial is checked as it runs.

    Trials that share a workspace differ only in their prompts, so one that is about all their watches stands for them.
    """

    def size(trial: Trial) -> int:
        parts = (part for file in trial.files for part in file.parts)
        return sum(map(len, trial.question.delivery)) + sum(len(part.value) for part in parts)

    largest: dict[str, Trial] = {}
    subjects: defaultdict[str, set[str]] = defaultdict(set)
    for trial in sorted((trial for trial in trials if not trial.question.fault), key=size):
        largest[kind := trial.workspace_digest or trial.factors.placement] = trial
        subjects[kind].update(trial.question.expected or trial.question.avoided or ())
    return [_asking(trial, expected=tuple(sorted(subjects[kind])), avoided=None) for kind, trial in largest.items()]


class Delivery(NamedTuple):
    """What an agent gave the model of one trial's workspace."""

    request: Conversation
    causes: list[str]
    """What it dropped or cut, and why."""
    seen: Observation
    tokens: Tokens
    stderr: str = ""


def _sandbox_fix(complaint: str | None) -> str:
    if _NO_BUBBLEWRAP.search(complaint or ""):
        return f"{_INSTALL_BUBBLEWRAP}, {_NO_SANDBOX}"
    if "sandbox-exec" in (complaint or ""):
        return f"{_LEAVE_OUTER_SANDBOX}, {_NO_SANDBOX}"
    return f"{_ALLOW_NAMESPACES}, {_NO_SANDBOX}"


def _asking(trial: Trial, **changes: object) -> Trial:
    return msgspec.structs.replace(trial, question=msgspec.structs.replace(trial.question, **changes))


def _to_the_end(trial: Trial, *rules: Rule) -> Trial:
    """Return the trial, changed so that nothing ends it early. A workspace is tried without the case.

    A task gets these rules for its own, and with none it needs no tools.
    """
    task = Task(rules=rules) if trial.question.task else None
    files = trial.files if trial.question.receipts else ()  # They hold its instructions.
    trial = _asking(trial, must_report=True, window=None, conversation=(), task=task, receipts=None)
    return msgspec.structs.replace(trial, turns=(_PROMPT,), files=files) if trial.workspace_digest else trial


def _probing(template: Trial, files: Iterable[File], watches: Iterable[Watch] = ()) -> Trial:
    """Return a trial that holds only these files."""
    question = Question(watches=tuple(watches), expected=(), delivery=(), in_skill=False, must_report=True)
    return Trial(
        row=template.row,
        factors=template.factors,
        question=question,
        turns=(_PROMPT,),
        writable=template.writable,
        files=tuple(files),
    )


def _first_lines(trial: Trial) -> dict[str, str]:
    """Return the `#!` line of each watched script that can be run by its path, by the script's place."""
    watches = traced_watches(trial.question.watches)
    places = {path for watch in watches for path in watch.paths or ()}
    starts = [f"{PROJECT}/{folder}" for folder in ("", trial.workspace.cwd)]
    places |= {normpath(f"{start}/{word}") for watch in watches for word in watch.command for start in starts}
    return {
        split_place(path)[1]: content.splitlines()[0].decode(errors="replace")
        for path, content, executable in archived(trial.archive, places.__contains__)
        if executable and content.startswith(b"#!")
    }


class Preflight:
    def __init__(self, agent_setup: AgentSetup) -> None:
        self._agent_setup = agent_setup
        self.agent = f"{agent_setup.agent.name} {agent_setup.agent.version}"
        self._dummy_key = f"dummy-{secrets.token_hex(8)}"
        self._over = Event()
        self._deliveries: dict[str | None, Delivery] = {}

    def check_commands(self, template: Trial) -> None:
        settings = self._agent_setup.settings
        sibling = self._agent_setup.scratch / "sibling"
        sibling.touch()
        private = [sibling, *(path for path in settings.hidden if path != self._agent_setup.scratch)]
        hunt = [f"test -r {path} && echo readable: {path}" for path in (shlex.quote(str(path)) for path in private)]
        command = "; ".join(["python3 probe.py", *hunt, "env", "true"])
        requests: list[Conversation] = []

        def policy(conversation: Conversation) -> Action:
            requests.append(conversation)
            return Answer("Done.") if conversation.results else Shell(command)

        probe = File(role="plain", path="probe.py", parts=probe_parts())
        seen, tokens, _ = self._run(_probing(template, [probe]), policy)
        output = "\n".join(step.output for step in seen.steps if step.seen)
        if tokens.nonce not in output or tokens.nonce not in seen.receipt:
            raise SetupError(
                f"the probe did not print its nonce and write its receipt in a trial of {self.agent}: {output[:500]}",
                "Check that the agent is installed whole, and that this Python runs from its own folder alone.",
            )
        if requests[0].skills or requests[0].instructions:
            names = ", ".join(skill.name for skill in requests[0].skills) or "an instruction file"
            raise SetupError(
                f"instructions from outside the trial reach the model: {names}",
                "Remove them from the agent's machine-wide settings, or from the wrapper that starts it.",
            )
        asked, sent = settings.reasoning_effort, requests[0].reasoning_effort
        if asked and sent and asked != sent:
            raise SetupError(
                f"{self.agent} gives the model {settings.model} the reasoning effort {sent!r}, not {asked!r}",
                f"Pass --reasoning-effort {sent}, or choose another model.",
            )
        leaks = [line.removeprefix("readable: ") for line in output.splitlines() if line.startswith("readable: ")]
        leaks += ["the credential"] if "<credential>" in output else []
        if leaks and settings.sandboxed:
            raise SetupError(
                f"the commands of {self.agent} can read {', '.join(leaks)}",
                "Keep TMPDIR, --output-dir and the login out of system folders, and check the agent's own settings.",
            )

    def check_trace(self, template: Trial) -> list[str]:
        """Raise `SetupError` unless the trace shows what the trial watches. Returns warnings.

        A dead trace looks like avoidance. An empty script with the same `#!` line plays each of the user's.
        """
        scripts = _first_lines(template)
        lines = {f"./probe-{n}": line for n, line in enumerate(dict.fromkeys(["#!/bin/sh", *scripts.values()]))}
        files = [
            File(role="plain", path=path[2:], parts=(text(f"{lines[path]}\n"),), executable=True) for path in lines
        ]
        calls = [f"{path} {starter}" for path in lines for starter in ("direct", "child")] + ["probe child"]
        watches = [Watch(name=call, kind="command", command=tuple(call.split())) for call in calls]
        command = "; ".join(f"/bin/sh -c '{call}'" if call.endswith("child") else call for call in calls)
        seen = self._run(_probing(template, files, watches), script(Shell(command), Answer("Done.")))[0]
        ran = {event.name for event in seen.events or () if event.kind == "ran"}
        if "probe child" not in ran:
            output = "".join(step.output for step in seen.steps)
            raise SetupError(
                f"the commands of a trial of {self.agent} are not recorded: {output[-300:]}",
                "Install bash, or give a supported version of the agent with --agent-bin.",
            )
        probes = {line: path for path, line in lines.items()}
        cause = f"processes cannot be followed here, and the shell of {self.agent} does not record it"
        for path, line in scripts.items():
            if not {f"{probes[line]} direct", f"{probes[line]} child"} <= ran:
                raise SetupError(f"a run of {path} by its path would not be seen: {cause}", _USE_ENV)
        return [] if "./probe-0 direct" in ran else [f"a program that is run by its full path is not seen: {cause}"]

    def check_programs(self, trials: Sequence[Trial]) -> list[str]:
        """Raise `SetupError` unless the tasks of one workspace have the programs that they need. Returns warnings."""
        tasks = [trial.question.task for trial in trials if trial.question.task]
        if has_final_commands := any(task.final_commands for task in tasks):
            require_sandbox(self._agent_setup)
        tools = toolchain_of(self._agent_setup, trials[0])
        files = project_files(trials[0]).union(file.path for trial in trials for file in trial.files)
        search = ProgramSearch(tasks, files, trials[0].workspace.cwd, tools.dependencies.folders if tools else ())
        # With a rule about a command, the trial is followed as a task's will be.
        pattern = EventPattern(run="probe") if tasks[0].commands else EventPattern(said="probe")
        final = [Rule(name="final", then=EventPattern(succeeds="true"))] if has_final_commands else []
        probe = _to_the_end(trials[0], Rule(name="probe", never=pattern), *final)
        probe = msgspec.structs.replace(probe, files=(*probe.files, search.script()))
        seen = self._run(probe, script(Shell(search.command()), Answer("Done.")))[0]
        return search.judge("".join(step.output for step in seen.steps))

    def check_delivery(self, rows: Sequence[Trial], jobs: int) -> list[str]:
        with ThreadPoolExecutor(jobs) as pool:
            try:
                warnings = list(pool.map(self._check_delivery_of, hardest_to_deliver(rows)))
            except BaseException:
                self._over.set()
                raise
        return list(dict.fromkeys(chain.from_iterable(warnings)))

    def deliver(self, trial: Trial, skill: Watch | None = None) -> Delivery:
        """Take the agent's first request. If a `skill` is given, the model then opens it by the agent's own means."""
        adapter, requests = self._agent_setup.adapter, []

        def policy(conversation: Conversation) -> Action:
            requests.append(conversation)
            listed = SkillList(conversation.skills).find(skill) if len(requests) == 1 else None
            return Shell(f"cat {shlex.quote(listed.path)}", skill=listed.name) if listed else Answer("Done.")

        seen, tokens, stderr = self._run(_to_the_end(trial), policy)
        causes = adapter.review_delivery(examined_files(adapter, trial, tokens), requests[0], stderr)
        self._deliveries[trial.workspace_digest] = found = Delivery(requests[0], list(causes), seen, tokens, stderr)
        return found

    def first_request(self, trial: Trial) -> Delivery:
        """Return what the agent gives the model in the trial's workspace. It is asked only once."""
        return (trial.workspace_digest and self._deliveries.get(trial.workspace_digest)) or self.deliver(trial)

    def absences(self, trial: Trial) -> dict[str, Absence]:
        """Return why the agent does not list a skill, for each such skill and for what is watched through it."""
        adapter, found, watches = self._agent_setup.adapter, self.first_request(trial), trial.workspace.watches
        listing = SkillList(found.request.skills)
        unlisted = [each for each in watches if each.kind == "skill" and not listing.find(each)]
        if not unlisted:
            return {}
        files, layout = examined_files(adapter, trial, found.tokens), Arrangement(adapter, trial.workspace)
        real_pages = {path: through_links(path, layout.links) for path in files if path.endswith(f"/{PAGE}")}
        absences: dict[str, Absence] = {}
        for skill in unlisted:
            own = {layout.path_of(place) for place in skill.paths or ()}
            pages = [path for path, real in real_pages.items() if real in own]
            linked = {path: f"{through_links(dirname(path), layout.links)}/{PAGE}" in layout.links for path in pages}
            absence = adapter.why_unlisted(linked, files, found.stderr)
            absence = absence._replace(cause=f"{self.agent} does not list the skill {skill.name}: {absence.cause}")
            absences |= {each.name: absence for each in watches if each.offered_by == skill.offered_by}
        return absences

    def _check_delivery_of(self, trial: Trial) -> list[str]:
        question = trial.question
        skill = next((watch for watch in question.subjects if watch.invoked_as), None)
        found = self.deliver(trial, skill)
        if question.one_resource:
            missing = undelivered(question.delivery, found.seen.delivered)
            where = f"{trial.factors.placement}, trial {trial.id}"
        else:
            absent = not_offered(question, found.seen.delivered)
            missing, where = [watch.offered_by[0] for watch in absent], ", ".join(watch.name for watch in absent)
            self._check_firing(trial, skill, found)
        causes = found.causes
        if missing:
            # Those that name what is missing come first.
            causes.sort(key=lambda cause: not any(f" {name}:" in cause for name in where.split(", ")))
            summary = f"{self.agent} does not give the model the whole instruction ({where})"
            raise SetupError(
                ". ".join([summary, *(causes[:3] or [f"Missing or cut: {missing[0][:200]!r}"])]), _DELIVERY_FIX
            )
        return causes

    def _check_firing(self, trial: Trial, opened: Watch | None, found: Delivery) -> None:
        """What was opened must fire, and nothing else may."""
        question = _to_the_end(trial).question
        fired = score(question, found.tokens, found.seen).firing.fired
        if opened and SkillList(found.request.skills).find(opened) and opened.name not in fired:
            output = "".join(step.output for step in found.seen.steps)
            raise SetupError(
                f"the skill {opened.name} does not fire when it is opened in {self.agent}: {output[-300:]}",
                "Check that its SKILL.md is UTF-8 text, or give a supported version of the agent with --agent-bin.",
            )
        if unasked := [name for name in fired if name not in (*question.allowed, opened and opened.name)]:
            raise SetupError(
                f"{', '.join(unasked)} would fire in every trial of {self.agent}, whatever the model does",
                "An instruction file loads what it names with a leading `@`, and all of .claude/rules is loaded. "
                "If that, a hook or the agent itself is meant to load it, list it under instruction.always_allowed.",
            )

    def _dummy_endpoint(self, url: str) -> Endpoint:
        """Return the scripted model's endpoint, with a dummy in the variable that will hold the real credential."""
        token = self._agent_setup.adapter.token_variable
        if token and token in dict(self._agent_setup.settings.endpoint.variables):
            return Endpoint(url, variables=((token, self._dummy_key),))
        return Endpoint(url, api_key=self._dummy_key)

    def _run(self, row: Trial, policy: Policy) -> tuple[Observation, Tokens, str]:
        tokens = derive_tokens(secrets.token_bytes(32), "preflight", row.id)
        with serve(policy) as url:
            settings = replace(self._agent_setup.settings, endpoint=self._dummy_endpoint(url))
            agent_setup = replace(self._agent_setup, settings=settings)
            transcript = run_trial(
                agent_setup, row, tokens, _TIMEOUT_SECONDS, lambda: "interrupted" if self._over.is_set() else None
            )
        seen = with_events(agent_setup.adapter, transcript, agent_setup.adapter.reader.read(transcript), row)
        if seen.ending == "sandbox":
            raise SandboxError(f"the sandbox of {self.agent} cannot start: {seen.detail}", _sandbox_fix(seen.detail))
        if seen.ending != "completed":
            raise SetupError(
                f"{self.agent} did not finish a trial against the scripted model ({seen.ending}): {seen.detail}",
                "Check the options that it names, or give a supported version of the agent with --agent-bin.",
            )
        for result in (each for each in (transcript.final_commands or {}).values() if each.exit_code != 0):
            raise SetupError(f"`succeeds` commands cannot run here: {result.output[-300:]}", "Run `cib doctor`.")
        return seen, tokens, transcript.logs["stderr"]
