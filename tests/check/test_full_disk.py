import errno
import json
import os
from pathlib import Path

import pytest

from cib_bench.cli import main
from tests.support.checks import write_config


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EDQUOT])
@pytest.mark.parametrize(("method", "name"), [("open", ".design.jsonl"), ("mkdir", "project")], ids=["run", "trial"])
def test_a_full_disk_is_not_blamed_on_the_config(agent_flags, monkeypatch, capsys, method, name, code):
    real = getattr(Path, method)

    def fail(path, *arguments, **keywords):
        if path.name.startswith(name):
            raise OSError(code, os.strerror(code), str(path))
        return real(path, *arguments, **keywords)

    monkeypatch.setattr(Path, method, fail)
    monkeypatch.setattr("cib_bench.runner.executor.preflight", lambda *_: [])
    config = write_config(Path("cib.yaml"))
    assert main(["check", str(config), "--scripted", "logic", "--output-dir", "run", *agent_flags]) == 2
    result = json.loads(Path("run/check-result.json").read_bytes())
    assert (result["verdict"], result["headline"]) == ("invalid", "A disk is full, so there is no verdict.")
    assert "Free some space" in capsys.readouterr().err
