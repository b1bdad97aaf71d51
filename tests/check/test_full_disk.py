import errno
import json
import os
from pathlib import Path

import pytest

from cib_bench.cli import main
from cib_bench.formats.evidence import Transcript
from cib_bench.runner.folder import Transcripts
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


def test_a_paid_transcript_takes_its_reserved_room_on_a_full_disk(tmp_path, monkeypatch):
    store, sync = Transcripts(tmp_path), os.fsync
    store.reserve("t", 1)

    def sync_if_room_was_freed(descriptor):
        if store.path("t", 1).stat().st_size:
            raise OSError(errno.ENOSPC, "No space left on device")
        sync(descriptor)

    monkeypatch.setattr(os, "fsync", sync_if_room_was_freed)
    transcript = Transcript(
        format="cib-transcript/1", logs={}, exit_code=0, receipt="", local_paths={}, started_at="now", seconds=1
    )
    assert store.load("t", 1, store.store("t", 1, transcript))[0] == transcript
