"""A trial's repository."""

import subprocess

import pytest

from cib_bench.agents.codex.adapter import Codex
from cib_bench.runner.desk import commit_all, lay_out
from cib_bench.runner.layout import desk_of
from cib_bench.system.folders import fresh_folder
from cib_bench.trials.tokens import derive_tokens
from tests.support.checks import own_skill_row, own_trials, write_files


@pytest.mark.parametrize(
    ("files", "last"),
    [({".gitignore": "dist\n", "big.py": "pass\n" * 999, "setup.cfg": "[a]\n"}, ["setup.cfg"]), ({}, [])],
)
def test_all_is_committed_and_the_last_commit_is_small_and_holds_no_instruction(files, last):
    files = {"AGENTS.md": "Run a.py.\n", "a.py": "print()\n", **files}
    write_files({f"project/{path}": content for path, content in files.items()})
    subprocess.run(["git", "init", "-q", "project"], check=True)
    trial = own_trials({}, {"agents_md": "project/AGENTS.md", "resource": "project/a.py"}, workspace="project")[0]
    with fresh_folder() as folder:
        lay_out(Codex, folder, trial, derive_tokens(bytes(32), "test", trial.id))
        commit_all(folder, trial)

        def git(*words):
            done = subprocess.check_output(["git", *words], cwd=folder.workspace, env=folder.environment(), text=True)
            return done.split()

        assert (git("status", "--porcelain"), git("ls-files")) == ([], sorted(files))
        assert git("show", "--name-only", "--format=") == last


def test_a_trial_that_watches_only_skills_is_not_traced():
    assert desk_of(Codex, own_skill_row({})).trace is None
