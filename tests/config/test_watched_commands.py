"""What a config may give as a watched command."""

from pathlib import Path

import pytest

from cib_bench.config.load import load_config
from cib_bench.formats.errors import InputError
from cib_bench.formats.workspace import Watch
from tests.support.checks import write_config, write_files


def load(command):
    write_files({"AGENTS.md": "Rules.\n"})
    instruction = {"agents_md": "AGENTS.md", "watch": {"a": {"command": command}}}
    return load_config(write_config(Path("cib.yaml"), instruction=instruction))


@pytest.mark.parametrize("command", ["make migrate", "./scripts/migrate.sh up", ".venv/bin/pytest", "bash tools/a.sh"])
def test_a_program_is_a_name_or_a_path_in_the_project(command):
    assert load(command).config.instruction.watch["a"].command == command
    assert Watch(name="a", kind="command", command=tuple(command.split()))


@pytest.mark.parametrize("command", ["/usr/bin/make", "../a.sh", "a/../../b", "cd app", "bash", "make && make test"])
def test_anything_else_is_refused_with_its_place(command):
    with pytest.raises(InputError, match=r"instruction\.watch\.a\.command"):
        load(command)
