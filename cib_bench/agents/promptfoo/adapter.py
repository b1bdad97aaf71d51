"""The adapter for Promptfoo: the direct backend's Codex, started by one Promptfoo process for each attempt.

Retries, resuming and both timeouts stay the runner's. The provider's `sandbox_mode` is left unset, since it would
replace the trial's permission profile. With telemetry off Promptfoo still tries to report that it is off, so its
process is given no `fetch` and no sockets. Node's compile cache lasts for one run, out of the reach of commands.
"""

import shutil
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import ClassVar

import orjson

from cib_bench.agents.adapter import Capabilities, Desk, Settings
from cib_bench.agents.codex.adapter import Codex
from cib_bench.agents.promptfoo import install, results
from cib_bench.formats.canonical import json_line, sha256
from cib_bench.system.folders import TrialFolder
from cib_bench.system.process import Launch
from cib_bench.trials.trial import Trial

_DRIVER = Path(__file__).with_name("evaluate.cjs")
_LONGEST_TIMER_MS = 2**31 - 1  # Node fires a longer one at once.
_NEXT_TURN = "next"
_SWITCHES = (
    "PROMPTFOO_DISABLE_TELEMETRY",
    "PROMPTFOO_DISABLE_UPDATE",
    "PROMPTFOO_DISABLE_SHARING",
    "PROMPTFOO_DISABLE_REMOTE_GENERATION",
    "PROMPTFOO_DISABLE_TEMPLATING",  # Else prompts, paths and keys would be read as Nunjucks.
    "PROMPTFOO_DISABLE_ADAPTIVE_SCHEDULER",  # It would repeat a rate-limited turn in a used workspace.
    "PROMPTFOO_LOG_TO_STDERR",  # Stdout is Codex's.
)


class Promptfoo(Codex):
    backend_version = install.VERSION
    runs_tasks = False
    reader = results.PromptfooReader
    capabilities: ClassVar[Capabilities] = replace(
        Codex.capabilities,
        evidence=(*Codex.capabilities.evidence, "Promptfoo's own pass or fail, which is never the score"),
        gaps=(
            *Codex.capabilities.gaps,
            "Promptfoo's assertion sees only the final answer, and a trial that is ended early has no response.",
            "Each attempt starts a Promptfoo of its own, and that time counts towards the trial's timeout.",
            "Promptfoo's cache, retries, sharing, database and viewer are not used.",
            "The tasks of a config with rules are refused.",
        ),
    )

    def __init__(self, binary: Path | None) -> None:
        self._promptfoo = install.find_install()
        super().__init__(binary)

    def prepare(self, folder: TrialFolder, settings: Settings, desk: Desk) -> Launch:
        codex = super().prepare(folder, settings, desk)
        own = _own_folder(folder)
        own.mkdir()
        setup = {
            "package": str(self._promptfoo.package),
            "codex": codex.argv[0],
            "cwd": str(codex.cwd),
            "variables": list(codex.env),  # Names only: the key stays off the disk.
        }
        (own / "setup.json").write_bytes(json_line(setup))
        env = {
            **codex.env,
            **dict.fromkeys(_SWITCHES, "true"),
            "PROMPTFOO_CONFIG_DIR": str(own / "config"),
            "LOG_LEVEL": "error",
        }
        if settings.shared:
            env["NODE_COMPILE_CACHE"] = str(settings.shared / "node")
        # Not in the workspace, whose `.env` or `node_modules` Promptfoo would load outside the sandbox.
        return Launch((str(self._promptfoo.node), str(_DRIVER)), own, env, folder.root)

    def seal_test(self, folder: TrialFolder, row: Trial, nonce: str, timeout: float) -> None:
        test = results.SealedTest(
            id=row.id,
            nonce_expected=row.expect == "use",
            nonce_sha256=sha256(nonce.encode()),
            # Promptfoo's clock starts later than the runner's, so it ends only a trial that the runner has not.
            timeout_ms=ceil(min(timeout * 1000, _LONGEST_TIMER_MS)),
        )
        (_own_folder(folder) / results.FILES[results.TESTS]).write_bytes(json_line([test]))

    def next_turn(self, launch: Launch, session: str) -> Launch:
        """A Promptfoo of its own, in a new folder, resumes the thread."""
        latest = _own_folder(TrialFolder(launch.root))
        following = latest / _NEXT_TURN
        following.mkdir()
        shutil.copy(latest / results.FILES[results.TESTS], following)
        setup = orjson.loads((latest / "setup.json").read_bytes())
        (following / "setup.json").write_bytes(json_line({**setup, "thread": session}))
        return replace(launch, cwd=following)

    def own_logs(self, folder: TrialFolder) -> dict[str, Path]:
        return super().own_logs(folder) | {name: _own_folder(folder) / file for name, file in results.FILES.items()}

    def probe_sandbox(self, launch: Launch) -> str | None:
        codex = replace(launch, argv=(str(self.binary),), cwd=TrialFolder(launch.root).workspace)
        return super().probe_sandbox(codex)


def _own_folder(folder: TrialFolder) -> Path:
    """That of the latest turn."""
    own = folder.root / "promptfoo"
    while (own / _NEXT_TURN).is_dir():
        own /= _NEXT_TURN
    return own
