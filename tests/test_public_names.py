import subprocess
import sys
from typing import get_args, get_type_hints

import cib_bench


def test_every_public_name_exists_and_no_other_is_made_up():
    assert [name for name in cib_bench.__all__ if not hasattr(cib_bench, name)] == []
    assert not hasattr(cib_bench, "run_design")


def test_what_verify_and_run_return_can_be_named():
    public = {name: getattr(cib_bench, name) for name in cib_bench.__all__}
    assert get_args(get_type_hints(cib_bench.verify, localns=public)["return"]) == (
        cib_bench.Report,
        cib_bench.TaskReport,
    )
    assert get_type_hints(cib_bench.run, localns=public)["return"] is cib_bench.RunResult


def test_importing_the_package_loads_neither_the_runner_nor_the_task_reports():
    command = [sys.executable, "-c", "import sys, cib_bench; print(*sys.modules)"]
    loaded = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout.split()
    assert not {"cib_bench.pipeline", "cib_bench.runner", "cib_bench.report.tasks"} & set(loaded)
