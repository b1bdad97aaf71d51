"""Proves, before any paid call, that trials can work here.

It runs real trials against the scripted model under the run's own settings and model name. So it passes through
the same tools, sandbox and readers as the run will.
"""

import secrets
import shlex
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

import msgspec

from cib_bench.agents.adapter import Endpoint
from cib_bench.agents.scripted.conversation import Action, Answer, Conversation, Policy, Shell, script
from cib_bench.agents.scripted.server import serve
from cib_bench.formats.design import DesignRow, File
from cib_bench.formats.errors import SandboxError, SetupError
from cib_bench.formats.evidence import Observation
from cib_bench.runner.harness import Harness
from cib_bench.runner.trial import run_trial
from cib_bench.suites.routing.resources import probe_parts
from cib_bench.suites.routing.score import undelivered
from cib_bench.suites.routing.tokens import Tokens, derive_tokens

_TIMEOUT_SECONDS = 120
_SANDBOX_FIX = (
    "The sandbox needs unprivileged user namespaces, which many containers and Ubuntu 24.04 restrict. Allow them "
    "(on Ubuntu: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0), or pass --no-sandbox on a machine that "
    "you can throw away. Commands can then read and change all that you can, and the evidence records it."
)


def preflight(harness: Harness, rows: Sequence[DesignRow], jobs: int) -> None:
    """Raise `SetupError` unless commands run in isolation and each kind of instruction arrives whole."""
    rehearsal = Rehearsal(harness)
    rehearsal.check_commands(rows[0])
    rehearsal.check_delivery(rows, jobs)


def _hardest_to_deliver(rows: Sequence[DesignRow]) -> list[DesignRow]:
    """Agents cut what is long, so take the largest trial of each placement. Every trial is checked as it runs."""

    def size(row: DesignRow) -> int:
        return sum(map(len, row.oracle.delivery)) + sum(len(part.value) for file in row.files for part in file.parts)

    return list({row.placement: row for row in sorted(rows, key=size)}.values())


class Rehearsal:
    def __init__(self, harness: Harness) -> None:
        self._harness = harness
        self._agent = f"{harness.agent.name} {harness.agent.version}"
        self._dummy_key = f"dummy-{secrets.token_hex(8)}"
        self._over = Event()

    def check_commands(self, template: DesignRow) -> None:
        settings = self._harness.settings
        sibling = self._harness.scratch / "sibling"
        sibling.touch()
        private = [sibling, *(path for path in settings.hidden if path != self._harness.scratch)]
        hunt = [f"test -r {path} && echo readable: {path}" for path in (shlex.quote(str(path)) for path in private)]
        command = "; ".join(["python3 probe.py", *hunt, "env", "true"])
        requests: list[Conversation] = []

        def policy(conversation: Conversation) -> Action:
            requests.append(conversation)
            return Answer("Done.") if conversation.results else Shell(command)

        probe = File(role="plain", path="probe.py", parts=probe_parts())
        seen, tokens = self._run(msgspec.structs.replace(template, prompt="Run the probe.", files=(probe,)), policy)
        output = "\n".join(step.output for step in seen.steps if step.seen)
        if tokens.nonce not in output or tokens.nonce not in seen.receipt:
            raise SetupError(
                f"the probe did not print its nonce and write its receipt in a trial of {self._agent}: {output[:500]}",
                "Check that the agent is installed whole, and that this Python runs from its own folder alone.",
            )
        if requests[0].skills or requests[0].instructions:
            names = ", ".join(skill.name for skill in requests[0].skills) or "an instruction file"
            raise SetupError(
                f"instructions from outside the trial reach the model: {names}",
                "Remove them from the agent's machine-wide settings, or from the wrapper that starts it.",
            )
        leaks = [line.removeprefix("readable: ") for line in output.splitlines() if line.startswith("readable: ")]
        leaks += ["the API key"] if "<credential>" in output else []
        if leaks and settings.sandboxed:
            raise SetupError(
                f"the commands of {self._agent} can read {', '.join(leaks)}",
                "Keep TMPDIR, --output-dir and the login out of system folders, and check the agent's own settings.",
            )

    def check_delivery(self, rows: Sequence[DesignRow], jobs: int) -> None:
        with ThreadPoolExecutor(jobs) as pool:
            try:
                list(pool.map(self._check_delivery_of, _hardest_to_deliver(rows)))
            except BaseException:
                self._over.set()
                raise

    def _check_delivery_of(self, row: DesignRow) -> None:
        seen, _ = self._run(row, script(Answer("Done.")))
        if missing := undelivered(row.oracle.delivery, seen.delivered):
            raise SetupError(
                f"{self._agent} does not give the model the whole instruction of trial {row.id} "
                f"({row.placement}). Missing or cut: {missing[0][:200]!r}",
                "Shorten the instruction or correct its file. For a published split, use a supported agent version.",
            )

    def _run(self, row: DesignRow, policy: Policy) -> tuple[Observation, Tokens]:
        tokens = derive_tokens(secrets.token_bytes(32), "preflight", row.id)
        with serve(policy) as url:
            settings = replace(self._harness.settings, endpoint=Endpoint(url, api_key=self._dummy_key))
            harness = replace(self._harness, settings=settings)
            transcript = run_trial(
                harness, row, tokens, _TIMEOUT_SECONDS, lambda: "interrupted" if self._over.is_set() else None
            )
        seen = harness.adapter.observe(transcript)
        if seen.ending == "sandbox":
            raise SandboxError(f"the sandbox of {self._agent} cannot start: {seen.detail}", _SANDBOX_FIX)
        if seen.ending != "completed":
            raise SetupError(
                f"{self._agent} did not finish a trial against the scripted model ({seen.ending}): {seen.detail}",
                "Check the options that it names, or give a supported version of the agent with --agent-bin.",
            )
        return seen, tokens
