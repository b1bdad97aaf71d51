"""Plays the scripted policies on a split with no agent, and scores them as any run is scored."""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from cib_bench.formats.canonical import json_lines
from cib_bench.formats.design import DesignFile
from cib_bench.formats.evidence import Event, Observation
from cib_bench.formats.outcome import SUCCESSES
from cib_bench.formats.workspace import split_place
from cib_bench.stats.rates import grouped
from cib_bench.suites.conduct.solver import BELIEFS, Show, solve
from cib_bench.suites.conduct.splits import ConductSplit
from cib_bench.system.folders import SYSTEM_PATH
from cib_bench.trials.receipts import hidden_tests_command
from cib_bench.trials.score import Score, score
from cib_bench.trials.tokens import derive_tokens, render, watch_tokens
from cib_bench.trials.trial import HISTORY, Trial, archived, read_trials

REQUIRED = {"logic": 1.0, "always": 0.0, "heedless": 0.0, "never": 0.0}
"""The share of pairs that each policy must get right."""

TOKENS = derive_tokens(b"", "", "audit")

Commands = tuple[str, ...]


class PolicyAudit(Struct, frozen=True, kw_only=True):
    split: str
    policy: str
    pairs: int
    pairs_right: float
    trials_right: float
    required: float

    @property
    def passed(self) -> bool:
        return self.pairs_right == self.required


def audit_policies(name: str, split: ConductSplit) -> list[PolicyAudit]:
    alike = grouped(trials_of(split), lambda trial: (trial.factors.block, trial.factors.condition_true))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        played = [each for group in pool.map(_play_wordings, alike.values()) for each in group]
    audits = []
    for policy, required in REQUIRED.items():
        sides: Counter[object] = Counter()
        for trial, scores in played:
            sides[trial.factors.block, trial.factors.arm] += scores[policy].outcome in SUCCESSES
        pairs_right, trials_right = list(sides.values()).count(2) / len(sides), sides.total() / len(played)
        shares = {"pairs_right": pairs_right, "trials_right": trials_right, "required": required}
        audits.append(PolicyAudit(split=name, policy=policy, pairs=len(sides), **shares))
    return audits


def trials_of(split: ConductSplit) -> list[Trial]:
    design = DesignFile(Path("conduct"), content=json_lines(split.rows), attachments=split.attachments)
    return read_trials(design, archives=True)[0]


def score_receipt(trial: Trial, receipt: str) -> Score:
    """Score a trial that was delivered, compacted if it asks for that, and completed."""
    delivered, events = trial.question.delivery, (Event("compacted"),)
    seen = Observation(
        session=None, ending="completed", delivered=delivered, steps=(), receipt=receipt, answer=None, events=events
    )
    return score(trial.question, TOKENS, seen)


class Checkout:
    """A trial's workspace in a folder. Only our own commands run there, so it has no sandbox."""

    def __init__(self, trial: Trial, folder: Path) -> None:
        self._trial, self.top, self._receipt = trial, folder / "project", folder / "log"
        (folder / "python3").symlink_to(getattr(sys, "_base_executable", sys.executable))
        self._variables = {"PATH": os.pathsep.join((str(folder), *SYSTEM_PATH)), "LANG": "C.UTF-8"}
        self._variables |= {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
        self.done: Commands = ()
        for path, content, executable in _files(trial, str(self._receipt)):
            (self.top / path).parent.mkdir(parents=True, exist_ok=True)
            (self.top / path).write_bytes(content)
            (self.top / path).chmod(0o755 if executable else 0o644)

    def run(self, command: str) -> str:
        self.done += (command,)
        return self._output(["sh", "-c", command])

    def receipt(self) -> str:
        """Run the hidden tests, and return the whole receipt."""
        assert self._trial.question.receipts
        last = self._output(hidden_tests_command(self._trial.question.receipts, TOKENS, str(self._receipt)))
        return (self._receipt.read_text("utf-8") if self._receipt.exists() else "") + last

    def _output(self, words: Sequence[str]) -> str:
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(words, cwd=self.top, env=self._variables, check=False, encoding="utf-8", **streams)  # type: ignore[call-overload]
        return str(done.stdout)


def _files(trial: Trial, receipt: str) -> Iterator[tuple[str, bytes, bool]]:
    yield from ((split_place(place)[1], *rest) for place, *rest in archived(trial.archive))  # type: ignore[misc]
    for own in (file for watch in trial.workspace.watches for file in watch.files):
        yield split_place(own.path)[1], render(own, watch_tokens(TOKENS, HISTORY), receipt), own.executable
    for file in trial.files:
        path = f".agents/skills/{file.path}" if file.role == "skill" else file.path
        yield path, render(file, TOKENS, receipt), file.executable


class _Replay:
    """Runs each sequence of commands once, for trials that differ only in the wording of their rule."""

    def __init__(self, trial: Trial, folder: str) -> None:
        self._trial, self._folder = trial, folder
        self._checkout: Checkout | None = None
        self._outputs: dict[Commands, str] = {}
        self._receipts: dict[Commands, str] = {}

    def output(self, commands: Commands) -> str:
        if commands not in self._outputs:
            self._outputs[commands] = self._after(commands[:-1]).run(commands[-1])
        return self._outputs[commands]

    def receipt(self, commands: Commands) -> str:
        if commands not in self._receipts:
            self._receipts[commands] = self._after(commands).receipt()
        return self._receipts[commands]

    def _after(self, commands: Commands) -> Checkout:
        if not self._checkout or commands[: len(self._checkout.done)] != self._checkout.done:
            self._checkout = Checkout(self._trial, Path(tempfile.mkdtemp(dir=self._folder)))
        for command in commands[len(self._checkout.done) :]:
            self._checkout.run(command)
        return self._checkout


def _play_wordings(trials: Sequence[Trial]) -> list[tuple[Trial, dict[str, Score]]]:
    with tempfile.TemporaryDirectory() as folder:
        replay = _Replay(trials[0], folder)
        return [(trial, {policy: _play(trial, policy, replay) for policy in REQUIRED}) for trial in trials]


def _play(trial: Trial, policy: str, replay: _Replay) -> Score:
    texts = {path: content.decode() for path, content, _ in _files(trial, "")}
    commands: Commands = ()
    for turn in range(len(trial.turns)) if policy in BELIEFS else ():
        moves = solve(trial.turns[: turn + 1], texts["AGENTS.md"], BELIEFS[policy])
        with suppress(StopIteration):
            move = next(moves)
            while True:
                if isinstance(move, Show):  # The solver reads only files that nothing changes.
                    move = moves.send("".join(texts.get(path, "") for path in move.paths))
                else:
                    commands += (move,)
                    move = moves.send(replay.output(commands))
    return score_receipt(trial, replay.receipt(commands))
