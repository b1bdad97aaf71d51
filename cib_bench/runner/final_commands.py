"""Runs the commands that judge a task's final workspace. A model may have written them, so only in a sandbox."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import mkdtemp

from cib_bench.formats import limits
from cib_bench.formats.errors import SetupError
from cib_bench.formats.evidence import Ending, FinalResult
from cib_bench.runner.agent_setup import AgentSetup
from cib_bench.runner.desk import ReadyDesk
from cib_bench.runner.tools import bubblewrap_of
from cib_bench.sandbox.confinement import Sandbox
from cib_bench.sandbox.overlay import Layer, overlaid
from cib_bench.system.process import Launch, started, supervise

_TAIL_BYTES = 2000


def require_sandbox(agent_setup: AgentSetup) -> Path:
    if bubblewrap := bubblewrap_of(agent_setup):
        return bubblewrap
    fix = "Leave out --no-sandbox, and install bubblewrap" if sys.platform == "linux" else "Run the check on Linux"
    raise SetupError("hidden tests and `succeeds` commands run only in a bubblewrap sandbox", f"{fix}.")


def run_final_commands(
    agent_setup: AgentSetup,
    desk: ReadyDesk,
    commands: Iterable[str],
    timeout: float,
    halt: Callable[[], Ending | None],
) -> dict[str, FinalResult]:
    """Run each command where the agent started. If the run is halted, those that did not finish have no result."""
    results, printed = {}, desk.folder.root / "printed"
    for command in commands:
        deadline = time.monotonic() + timeout

        def reason_to_stop(deadline: float = deadline) -> Ending | None:
            is_over = time.monotonic() > deadline or printed.stat().st_size > limits.CAPTURE_BYTES
            return halt() or ("trial_timeout" if is_over else None)

        launch = _launch(agent_setup, desk, command)
        with printed.open("w+b") as output:
            with started(launch, subprocess.DEVNULL, output, subprocess.STDOUT) as process:
                stopped = supervise(process, reason_to_stop)
            output.seek(max(0, output.seek(0, os.SEEK_END) - _TAIL_BYTES))
            tail = output.read(_TAIL_BYTES).decode(errors="replace")
        if (stopped or process.returncode) and halt():
            break
        results[command] = FinalResult(exit_code=None if stopped else process.returncode, output=tail)
    return results


def _launch(agent_setup: AgentSetup, desk: ReadyDesk, command: str) -> Launch:
    """Where overlays work, what the command writes goes to layers that nothing else sees."""
    bubblewrap, tools, folder = require_sandbox(agent_setup), desk.tools, desk.folder
    assert tools
    sandbox = Sandbox(
        bubblewrap=bubblewrap,
        programs=tuple(tool.resolve() for tool in folder.tools.iterdir() if tool.is_symlink()),
        hidden=agent_setup.settings.hidden,
        readable=(folder.tools,),
        writable=(folder.workspace, folder.state),
    )
    # The agent may have removed its folder, and the command then fails.
    inside = ("bash", "-c", 'cd "$0" && exec bash -c "$1"', str(folder.workspace / desk.cwd), command)
    argv = (*tools.added_to(sandbox, folder).command(folder.workspace), *inside)
    layers = desk.layers()
    if tools.overlays:
        aside = Path(mkdtemp(dir=folder.root))
        plain = {folder.workspace, folder.state} - {layer.place for layer in layers}
        layers = [
            Layer((*below, upper), aside / str(number), place) if upper else Layer(below, None, place)
            for number, (below, upper, place) in enumerate([*(Layer((), each, each) for each in plain), *layers])
        ]
    variables = tools.variables(folder) | {"NO_COLOR": "1"}
    # Its `python` is the project's, whether or not the user had activated that.
    at_the_top = (folder.workspace / each for each in tools.dependencies.folders if "/" not in each)
    programs = (str(each / name) for each in at_the_top for name in ("bin", ".bin"))
    variables["PATH"] = os.pathsep.join([*programs, variables["PATH"]])
    return overlaid(Launch(argv, folder.root, variables, folder.root, confined=True), bubblewrap, layers)
