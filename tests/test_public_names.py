import inspect
import pkgutil
import re
import subprocess
import sys
from collections import Counter
from importlib import import_module
from pathlib import Path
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
    assert not {"cib_bench.runner", "cib_bench.suites.single_turn"} & set(loaded)


def test_the_promised_imports_work():
    from cib_bench.cli import main, script_main
    from cib_bench.serve.app import app, create_app
    from cib_bench.serve.service import Service

    assert all(map(callable, (main, script_main, app, create_app, Service)))


def test_no_module_hides_a_public_function_of_the_same_name():
    for module in pkgutil.walk_packages(cib_bench.__path__, "cib_bench."):
        if module.name != "cib_bench.__main__":
            import_module(module.name)
    assert all(map(inspect.isfunction, (cib_bench.verify, cib_bench.run, cib_bench.load_split)))


def test_no_class_name_is_used_twice():
    sources = (path.read_text("utf-8") for path in Path(cib_bench.__file__).parent.rglob("*.py"))
    names = Counter(name for source in sources for name in re.findall(r"^class (\w+)", source, re.MULTILINE))
    assert [name for name, count in names.items() if count > 1] == []
