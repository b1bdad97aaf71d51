"""CI must not pass because the sandbox's tests skipped."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.designs import ROOT

WITHOUT_A_SANDBOX = """
import pytest

@pytest.fixture
def sandbox_fault():
    return "no user namespaces"

def test_it(needs_sandbox):
    pass
"""


def test_a_test_that_skips_for_want_of_a_sandbox_fails_under_each_flag_that_ci_gives():
    Path("test_it.py").write_text(WITHOUT_A_SANDBOX, encoding="utf-8")
    command = [sys.executable, "-m", "pytest", "-p", "tests.conftest", "test_it.py"]
    env = os.environ | {"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    choices = ("--require-sandbox", "--no-skips")
    assert [subprocess.run([*command, flag], env=env, check=False).returncode for flag in choices] == [1, 1]
    runs = re.findall(r"pytest -.*", (ROOT / ".ci/run").read_text("utf-8"))
    assert [run for run in runs if not re.search("--require-sandbox|--no-skips", run)] == []
