import re
import shlex

import pytest

from cib_bench.trials.runs import programs_pattern


@pytest.mark.parametrize(
    ("watched", "command", "is_followed"),
    [
        ("git commit", "'/my tools/git' commit", True),
        ("git commit", "/bin/bash -c 'true\ngit commit'", True),
        ("pytest", ".venv/bin/python3.12 -mpytest", True),
        ("pytest", "uv run --frozen pytest", True),
        ("scripts/gen.py", "python -m scripts.gen", True),
        ("./.hook.sh", "./.hook.sh", True),
        ("git commit", "bwrap --ro-bind /p/.git /p/.git bash -c ls", False),
        ("make test", "grep -r make src", False),
    ],
)
def test_only_a_process_that_may_be_a_run_is_followed(watched, command, is_followed):
    assert bool(re.search(programs_pattern([watched]), "\0".join(shlex.split(command)))) == is_followed
