"""Real Cordis against the Python model."""

import json
import os
import random
import shutil
from pathlib import Path

import psutil
import pytest

from cib_bench.formats.errors import SetupError
from cib_bench.suites.lifecycle import cordis as engine_module
from cib_bench.suites.lifecycle.cordis import cordis_engine
from cib_bench.suites.lifecycle.execution import run_model
from cib_bench.suites.lifecycle.records import RECONFIGURATION, Leaf, Provider, Spec, Target
from cib_bench.suites.lifecycle.splits import native_worlds
from cib_bench.suites.lifecycle.suite import SUITE, Lifecycle
from cib_bench.suites.single_turn.suite import Reply

INSTALL = "npm install --save-exact cordis@4.0.0-rc.11"


@pytest.fixture
def modules(monkeypatch, tmp_path):
    """The pinned Node on PATH and the pinned Cordis in NODE_PATH, from an empty working directory."""
    if not (agents := os.environ.get("CIB_TEST_AGENTS")):
        pytest.skip("it needs Cordis from npm: run `.ci/install-agents DIR` and set CIB_TEST_AGENTS=DIR")
    folder = Path(agents, "cordis/node_modules").resolve()
    monkeypatch.setenv("PATH", str(Path(agents, "node/bin").resolve()), prepend=os.pathsep)
    monkeypatch.setenv("NODE_PATH", str(folder))
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def engine(modules):
    with cordis_engine() as engine:
        yield engine


def pair(first="a", second="b", service="s", slot="x", values=(0, 1, 2)):
    """Two leaves on one slot, under both orders."""
    return Spec(
        base_slots={slot: values[0]},
        providers=(Provider(name="provider", service=service),),
        decoy="decoy",
        leaves=(
            Leaf(name=first, service=service, slot=slot, value=values[1]),
            Leaf(name=second, service=service, slot=slot, value=values[2]),
        ),
        startup_order=(first, second),
        query_provider="provider",
        schedules={first: (first, second), second: (second, first)},
        target=Target(slots={}, active=()),
    )


def plant_cordis(source, version="4.0.0-rc.11"):
    folder = Path("node_modules/cordis")
    folder.mkdir(parents=True)
    (folder / "package.json").write_text(json.dumps({"version": version, "type": "module"}), encoding="utf-8")
    (folder / "index.js").write_text(source, encoding="utf-8")


def test_the_last_cleanup_wins(engine):
    finals = engine(pair(), [])
    assert finals == {"a": ({"x": 1}, {"decoy"}), "b": ({"x": 0}, {"decoy"})}


@pytest.mark.parametrize("split", ["core", "challenge", "diagnostic"])
def test_the_engines_agree_on_every_released_world(engine, split):
    worlds, draws = native_worlds(split), random.Random(0)
    assert worlds
    for spec in worlds:
        plugins = [spec.decoy, *spec.startup_order]
        for disposals in ([], draws.sample(plugins, draws.randint(1, len(plugins)))):
            assert engine(spec, disposals) == run_model(spec, disposals)


@pytest.mark.parametrize("split", ["core", "challenge"])
def test_the_engines_agree_on_answers_of_every_status(engine, split):
    real, statuses = Lifecycle(engine=engine), set()
    for task in [task for task in SUITE.splits()[split]() if task.task_type == RECONFIGURATION][:12]:
        right, spec = json.loads(task.answer), task.oracle.spec
        spare = [name for name in spec.dependents() if name not in right]
        answers = [right, [], right[1:], [*right, spec.decoy], [spec.query_provider], *([*right, n] for n in spare[:3])]
        for response in ["no idea", *map(json.dumps, answers)]:
            grade = real.grade(task, Reply(response))
            assert grade == SUITE.grade(task, Reply(response))
            statuses.add(grade.status)
    # No answer can cause `runtime_failure`: the plugins never throw.
    assert statuses == {
        "malformed",
        "invalid_action",
        "success",
        "nonminimal_success",
        "collateral_change",
        "missed_target",
    }


@pytest.mark.parametrize(
    "name", ["__proto__", "constructor", "then", "fiber", "", "1", "`${process.exit(1)}`\"');", "a\n\u2028\0é😀"]
)
def test_any_name_or_value_is_data(engine, name):
    spec = pair(first=name, service=name, slot=name, values=(2**63 - 1, name, "2"))
    for disposals in ([], [name]):
        assert engine(spec, disposals) == run_model(spec, disposals)


def test_cordis_is_found_above_the_working_directory(modules, monkeypatch):
    monkeypatch.delenv("NODE_PATH")
    shutil.copytree(modules, "node_modules")
    Path("below").mkdir()
    monkeypatch.chdir("below")
    with cordis_engine() as engine:
        assert engine(pair(), ["b"]) == run_model(pair(), ["b"])


def test_one_node_serves_every_call_inherits_nothing_and_ends(modules, monkeypatch):
    monkeypatch.setenv("NODE_OPTIONS", "--no-such-option")
    older = set(psutil.Process().children())
    with cordis_engine() as engine:
        (node,) = (child for child in set(psutil.Process().children()) - older if child.name() != "sh")
        engine(pair(), [])
        assert set(node.environ()) == {"PATH", "NODE_PATH", "HOME"}
    assert not node.is_running()


def test_no_node_is_refused(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SetupError, match=f"(?s)needs Node.*{INSTALL}"), cordis_engine():
        pass


def test_no_cordis_is_refused(modules, monkeypatch):
    monkeypatch.delenv("NODE_PATH")
    with pytest.raises(SetupError, match=f"(?s)finds none.*{INSTALL}"), cordis_engine():
        pass


def test_another_version_is_refused_before_it_is_loaded(modules):
    plant_cordis("throw new Error('loaded')", "3.18.1")
    with pytest.raises(SetupError, match=f"(?s)finds cordis 3.18.1.*{INSTALL}"), cordis_engine():
        pass


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("throw new Error('out of order')", "out of order"),
        ("process.exit(0)", "failed"),
        ("console.log('noise'); return new Promise(() => {})", "failed"),
        ("return new Promise(() => {})", "no answer"),
        ("for (;;);", "no answer"),
    ],
)
def test_a_crash_or_a_hang_is_never_a_result(modules, monkeypatch, body, message):
    plant_cordis(f"export class Context {{ plugin() {{ {body} }} }}")
    with cordis_engine() as engine:
        if message == "no answer":
            monkeypatch.setattr(engine_module, "_REPLY_SECONDS", 0.2)
        with pytest.raises(SetupError, match=message):
            engine(pair(), [])
        with pytest.raises(SetupError):
            engine(pair(), [])
