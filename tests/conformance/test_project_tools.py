"""A task has the project's real tools, on its own files, and nothing else of the user's."""

import json
import os
import pwd
import re
import shutil
import venv
from dataclasses import replace
from pathlib import Path

import pytest

from cib_bench.agents.adapter import Endpoint
from cib_bench.agents.codex.tool_server import ToolServer
from cib_bench.cli import main
from cib_bench.formats.errors import SetupError
from cib_bench.models.conversation import Answer, Shell, script
from cib_bench.models.scripted.server import serve
from cib_bench.runner.folder import RunFolder
from cib_bench.runner.preflight import preflight
from cib_bench.runner.redact import read_transcript
from cib_bench.runner.trial import run_trial
from cib_bench.trials.tokens import derive_tokens
from tests.support.checks import task_trials, write_files
from tests.support.trials import executable

pytestmark = pytest.mark.linux("bubblewrap and ptrace")

RULES = {"test": {"when": {"changed": "src/**"}, "then": {"run": "check"}}}
KEY = "dummy-key-0123456789abcdef"
FILES = {
    ".gitignore": ".venv/\nnode_modules/\n_version.py\n.env\ntarget/\n__pycache__/\n",
    "src/shop/__init__.py": "from shop._version import VERSION\nPRICE = 'old'\n",
    "Makefile": "all:\n\t@check\n",
    "package.json": '{"scripts": {"test": "runner"}}',
    "packages/lib/index.js": "module.exports = require('inner') + ' old'\n",
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/main.rs": 'fn main() { println!("rust ran") }\n',
    "go/go.mod": "module shop\n",
    "go/main.go": 'package main\nfunc main() { println("go ran") }\n',
}


@pytest.fixture
def project(tmp_path, monkeypatch, agent_setup, needs_sandbox):
    """A project in a home folder, with an editable install, a monorepo's packages, and secrets all around."""
    home = tmp_path / "home"
    (project := home / "shop").mkdir(parents=True)
    monkeypatch.chdir(project)
    venv.create(".venv", symlinks=True)
    (packages,) = project.glob(".venv/lib/*/site-packages")
    check = f"#!{project}/.venv/bin/python\nimport shop\nprint('price', shop.PRICE, shop.VERSION, shop.__file__)\n"
    runner = "#!/usr/bin/env node\nconsole.log('node says', require('lib'))\n"
    secrets = (".env", ".venv/pip.conf", "node_modules/runner/.npmrc", "../notes", "../bin/.env", "../kit/etc/npmrc")
    write_files(
        {
            packages / "shop.pth": f"{project}/src\n",
            ".venv/bin/check": check,
            "src/shop/_version.py": "VERSION = 7\n",
            "node_modules/runner/cli.js": runner,
            "packages/lib/node_modules/inner/index.js": "module.exports = 'nested'\n",
            "../kit/conda-meta/history": "",
            "../kit/share/words": "kit ran\n",
            **dict.fromkeys(secrets, "private words\n"),
        }
    )
    executable(home / "kit/bin/kit", f"cat {home}/current/share/words")
    for path in (".venv/bin/check", "node_modules/runner/cli.js"):
        Path(path).chmod(0o755)
    Path("node_modules/.bin").mkdir()
    links = {"node_modules/.bin/runner": "../runner/cli.js", "node_modules/lib": "../packages/lib"}
    for link, target in {**links, "../current": "kit", "../bin/kit": "../current/bin/kit"}.items():
        Path(link).symlink_to(target)
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME", f"{pwd.getpwuid(os.getuid()).pw_dir}/.rustup"))
    monkeypatch.setenv("HOME", str(home))
    wanted = [Path(path).parent for path in map(shutil.which, ("node", "npm", "cargo", "go", "uv")) if path]
    path = [project / ".venv/bin", home / "bin", home, project, "", *wanted, "/usr/bin", "/bin"]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, path)))
    return project


def on(*subjects):
    return pytest.mark.parametrize("subject", subjects, indirect=True)


def in_project(agent_setup, project):
    return replace(agent_setup, settings=replace(agent_setup.settings, project=project))


def work(agent_setup, trial, *actions):
    """Returns the transcript, what the commands printed, and that as the evidence has it."""
    tokens, printed = derive_tokens(bytes(32), "test", trial.id), []

    def policy(conversation):
        printed[:] = conversation.results
        return script(*actions, Answer("Done."))(conversation)

    with serve(policy) as url:
        settings = replace(agent_setup.settings, endpoint=Endpoint(url, KEY))
        transcript = run_trial(replace(agent_setup, settings=settings), trial, tokens, 120, lambda: None)
    seen = read_transcript(agent_setup.adapter, transcript, trial, tokens).seen
    assert seen.ending == "completed", (seen.detail, transcript.logs["stderr"][-2000:])
    return transcript, "\n".join(printed), "\n".join(step.output for step in seen.steps)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and not path.is_symlink()}


@pytest.mark.parametrize(
    ("subject", "served"),
    [
        ("bundled-known", True),
        ("claude", True),
        *(pytest.param(each, True, marks=pytest.mark.slow) for each in ("npm-unknown", "promptfoo")),
        pytest.param("bundled-unknown", False, marks=pytest.mark.slow),
    ],
    indirect=["subject"],
    scope="module",
)
def test_a_task_works_with_the_projects_tools_on_its_own_files(agent_setup, project, monkeypatch, served):
    if not served:
        monkeypatch.setattr(ToolServer, "suits", lambda *_: False)
    finals = ["check | grep 'price new' && touch left ~/left .venv/left", "ls left ~/left .venv/left || cat ~/kept"]
    rules = {**RULES, "a": {"then": {"succeeds": finals[1]}}, "b": {"then": {"succeeds": "env; cat ../../*/agent/*"}}}
    (trial,) = task_trials(FILES, rules, [{"prompt": "Work.", "succeeds": finals[0]}], workspace=".")
    before, home = snapshot(project.parent), project.parent
    steps = {
        "sed -i s/old/new/ src/shop/__init__.py packages/lib/index.js && make": "price new 7",
        "kit": "kit ran",
        "echo in tmp >/tmp/note && cat /tmp/note": "in tmp" if served else "",
        f"echo by alias >{project}/made && cat made": "by alias",
        "echo cached >node_modules/.cache && echo cached >.venv/cache && cat .venv/cache": "cached",
        'echo at home >~/kept && cp ~/kept "$TMPDIR" && cat "$TMPDIR/kept"': "at home",
        "git checkout -qb work && git stash -q && git stash pop -q && git add -A && git commit -qm Work && "
        "echo in: $(git show --name-only --format=)": "in: made packages/lib/index.js src/shop/__init__.py\n",
        f"for f in {{.,{project}}}/.git/{{config,hooks/x}}; do echo >>$f; done 2>&1 | grep -c Read-only": "4",
        f"touch {home}/bin/new {home}/kit/new 2>&1 | grep -c Read-only": "2",
        f"grep -rs 'private w[o]rds' . {home} || echo no secret": "no secret",
        "grep -o '^ *[a-z0-9]*:' /proc/net/dev | grep -cE 'eth|en|wl'; env | grep -c dummy-key": " 0 0",
    }
    optional = {
        "npm": ("npm test", "node says nested new"),
        "uv": ("uv run check", "price new 7"),
        "cargo": ("cargo run -q && rm Cargo.lock", "rust ran"),
        "go": ("go run -C go .", "go ran"),
    }
    steps |= dict(step for program, step in optional.items() if shutil.which(program))
    actions = [Shell(f"echo step{n}: $({{ {step}; }} 2>&1)", wait_ms=90_000) for n, step in enumerate(steps)]
    transcript, printed, evidence = work(in_project(agent_setup, project), trial, *actions)

    results = dict(zip(steps, re.findall(r"step\d+:(.*\n)", f"{printed}\n".replace("\\n", "\n")), strict=True))
    assert [f"{step}:{result}" for step, result in results.items() if steps[step] not in result] == []
    assert f"{project}/src/shop" in printed
    assert str(home) not in evidence
    assert snapshot(home) == before
    first, second, third = transcript.final_commands.values()
    assert (first.exit_code, second.exit_code) == (0, 0), (first, second)
    assert second.output.count("No such file") == 3
    assert second.output.endswith("at home\n")
    assert KEY not in third.output
    assert finals[0] not in "".join(transcript.logs.values())


@pytest.mark.slow
@on("bundled-known", "claude")
def test_the_preflight_names_missing_programs_and_runs_no_final_command(agent_setup, project):
    rules = {
        **RULES,
        "found": {"then": {"run": ["runner", "python -m unittest", "uv run check", ".venv/bin/check", "absent-too"]}},
        "banned": {"never": {"run": ["absent-deploy", "rm -rf"]}},
        "task": {"never": {"run": "pixi run some-task"}},
    }
    tasks = [{"prompt": "Work.", "succeeds": "X=1 check; sleep 600"}]
    trials = task_trials(FILES, rules, tasks, workspace=".")
    agent_setup = in_project(agent_setup, project)
    assert [warning for warning in preflight(agent_setup, trials, 1) if "tasks" in warning] == [
        "the rule found names `absent-too`, which tasks do not have",
        "the rule banned names `absent-deploy`, which tasks do not have",
        "the rule task names `pixi`, which tasks do not have",
    ]
    Path(".venv/bin/absent-lint").write_text("#!/moved/.venv/bin/python\n")
    Path(".venv/bin/absent-lint").chmod(0o755)
    rules = {"lint": {"then": {"run": "absent-lint ."}}, "script": {"then": {"run": "bash tools/x.sh"}}}
    lacking = task_trials(FILES, rules, [{"prompt": "Work.", "succeeds": "absent-test -q"}], workspace=".")
    with pytest.raises(SetupError, match=r"lint names `absent-lint`.*`tools/x.sh`.*`absent-test`"):
        preflight(agent_setup, lacking, 1)
    with pytest.raises(SetupError, match="this machine has no such folder"):
        preflight(in_project(agent_setup, project / "elsewhere"), trials, 1)


@pytest.mark.slow
@pytest.mark.parametrize("lacking", ["nothing", "overlay", "sandbox"])
@on("bundled-known", "claude")
def test_a_large_project_keeps_its_tools_over_turns(agent_setup, project, monkeypatch, lacking):
    if lacking == "overlay":
        monkeypatch.setattr("cib_bench.sandbox.toolchain.can_lie_beneath", lambda *_: False)
    files = FILES | {f"data/{number}": "" for number in range(600)}
    task = {"history": ["Begin."], "prompt": "Go on.", **({} if lacking == "sandbox" else {"succeeds": "make"})}
    (trial,) = task_trials(files, RULES, [task], workspace=".")
    before, agent_setup = snapshot(project.parent), in_project(agent_setup, project)
    agent_setup = replace(agent_setup, settings=replace(agent_setup.settings, sandboxed=lacking != "sandbox"))
    first = "sed -i s/old/new/ src/shop/__init__.py packages/lib/index.js; echo kept >.venv/note"
    command = f"if grep -q old src/shop/__init__.py; then {first}; else check; runner; cat .venv/{{note,pip.conf}}; fi"
    transcript, printed, _ = work(agent_setup, trial, Shell(command))
    assert "price new 7" in printed
    assert "node says nested new" in printed or not shutil.which("node")
    assert ("kept" in printed) == (lacking != "overlay")
    assert "private words" not in printed
    assert snapshot(project.parent) == before
    if lacking == "sandbox":
        asking = task_trials(files, RULES, [{"prompt": "Work.", "succeeds": "make"}], workspace=".")
        with pytest.raises(SetupError, match="run only in a bubblewrap sandbox"):
            preflight(agent_setup, asking, 1)
    else:
        assert "price new 7" in transcript.final_commands["make"].output


@pytest.mark.slow
@on("claude")
def test_hooks_have_the_projects_tools(agent_setup, project):
    hooks = {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "check >hooked 2>&1"}]}]}}
    files = FILES | {".claude/settings.json": json.dumps(hooks)}
    (trial,) = task_trials(files, RULES, workspace=".", execution={"hooks": True})
    command = f"cat hooked; test -w {project}/.claude/settings.json || echo guarded"
    _, printed, _ = work(in_project(agent_setup, project), trial, Shell(command))
    assert "price old 7" in printed
    assert "guarded" in printed


@pytest.mark.slow
@on("bundled-known")
def test_a_check_that_is_moved_with_its_project_resumes_with_its_tools(agent_setup, agent_flags, project, monkeypatch):
    rules = {"test": {"when": {"changed": "src/**"}, "then": {"run": "runner"}}}
    task_trials(FILES, rules, [{"prompt": "Work.", "succeeds": "test -e node_modules/lib/index.js"}], workspace=".")
    flags = ["check", "cib.yaml", "--scripted", "never", "--output-dir", "results/run", *agent_flags]

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("cib_bench.runner.run._run_all", interrupt)
        assert main(flags) == 130
    moved = project.rename(project.with_name("moved"))
    monkeypatch.chdir(moved)
    assert main([*flags, "--resume"]) == 0
    run = RunFolder(Path("results/run"))
    ((_, row),) = run.sealed_rows()
    assert [each.exit_code for each in run.transcripts.load(row.id, 1)[0].final_commands.values()] == [0]
    assert not any(str(project.parent) in path.read_text() for path in (run.design, run.record, run.evidence))
