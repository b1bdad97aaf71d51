"""One turn of the real agent at a desk, on files that are given as they are."""

import subprocess
from dataclasses import replace
from typing import NamedTuple

from cib_bench.agents.adapter import Endpoint, Evaluator
from cib_bench.models.conversation import Answer, Conversation, Shell, script
from cib_bench.models.scripted.server import serve
from cib_bench.system.folders import fresh_folder
from cib_bench.system.process import started
from cib_bench.trials.trial import trial_of
from tests.support.designs import pick

DUMMY_KEY = "dummy-key-123456"


class Sitting(NamedTuple):
    request: Conversation
    """The last one."""
    receipt: str
    trace: str


def skill_page(name):
    return f"---\nname: {name}\ndescription: Use this for {name}.\n---\nThe page of {name}.\n"


def sit(agent_setup, desk, files, *actions, login=None):
    """`files` are by path from the workspace, and those that start with `#!` can be run. A text action is a command."""
    requests = []
    policy = script(*(Shell(action) if isinstance(action, str) else action for action in actions), Answer("Done."))
    with fresh_folder(agent_setup.scratch) as folder, serve(lambda seen: requests.append(seen) or policy(seen)) as url:
        for name, content in files.items():
            path = folder.workspace / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content.replace("<receipt>", str(folder.receipt)), encoding="utf-8")
            path.chmod(0o755 if content.startswith("#!") else 0o644)
        adapter = agent_setup.adapter
        endpoint = Endpoint(url, None if login else DUMMY_KEY, login)
        launch = adapter.prepare(folder, replace(agent_setup.settings, endpoint=endpoint), desk)
        if isinstance(adapter, Evaluator):
            adapter.seal_test(folder, trial_of(pick()), "0" * 32, 120)
        with started(launch, subprocess.PIPE, subprocess.DEVNULL, subprocess.PIPE) as process:
            complaint = process.communicate(b"Hello.", timeout=120)[1]
        assert process.returncode == 0, complaint
        records = (path.read_text("utf-8") if path.exists() else "" for path in (folder.receipt, folder.trace))
        return Sitting(requests[-1], *records)
