"""Runs action.yml's steps as GitHub's runner documents it. The steps that need the network have stand-ins."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from tests.support.checks import write_files
from tests.support.designs import ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))
STEPS = ACTION["runs"]["steps"]


def evaluate(expression, context):
    """The part of the expression language that action.yml uses. Strings compare without regard to case."""

    def value(term):
        if comparison := re.fullmatch(r"(\S+) (==|!=) (\S+)", term):
            left, operator, right = comparison.groups()
            return (value(left).lower() == value(right).lower()) == (operator == "==")
        if term == "always()":
            return True
        if re.fullmatch(r"'[^']*'", term):
            return term[1:-1]
        assert re.fullmatch(r"steps\.[\w.-]+", term) or term in context, term
        return context.get(term, "")

    for alternative in expression.split(" || "):
        values = [value(term) for term in alternative.split(" && ")]
        if all(values):
            return values[-1]
    return next(value for value in values if not value)


def expand(template, context):
    def text(value):
        return str(value).lower() if isinstance(value, bool) else str(value)

    return re.sub(r"\$\{\{ (.*?) \}\}", lambda match: text(evaluate(match[1], context)), text(template))


def obeyed(log):
    """The lines that the runner would take as workflow commands."""
    commands, resume = [], None
    for line in map(str.strip, re.split(r"[\r\n]", log)):
        if resume:
            resume = None if line == resume else resume
        elif line.startswith("::stop-commands::"):
            resume = f"::{line.removeprefix('::stop-commands::')}::"
        elif line.startswith("::") or "##[" in line:
            commands.append(line)
    assert not resume, "commands were never resumed"
    return commands


@dataclass
class Job:
    temp: Path
    inputs: dict
    environment: str = "self-hosted"
    while_checking: object = None
    """Called with the process of the step that runs the check."""
    install: object = None
    """Called with the path of the virtual environment, in place of the install step."""
    ref: str = "refs/pull/1/merge"
    cache: dict = field(default_factory=dict)
    """The repository's caches by key, oldest first. Each holds its files by path."""

    failed: bool = False
    log: str = ""
    summary: str = ""
    outputs: dict = field(default_factory=dict)
    artifacts: dict = field(default_factory=dict)
    given: dict = field(default_factory=dict)
    """The `env` and `with` of each step that ran."""

    def run(self):
        assert self.inputs.keys() <= ACTION["inputs"].keys()
        self.temp.mkdir()
        context = {f"inputs.{name}": self.inputs.get(name, spec["default"]) for name, spec in ACTION["inputs"].items()}
        context["runner.environment"] = self.environment
        context["github.event.repository.default_branch"] = "main"
        for step in STEPS:
            name, condition = step.get("id", step["name"]), step.get("if", "'true'")
            outcome, outputs = "skipped", {}
            if evaluate(condition, context) and (not self.failed or "always()" in condition):
                given = {key: expand(value, context) for key, value in step.get("env", step.get("with", {})).items()}
                self.given[name] = given
                succeeded, outputs = self._step(name, step, given)
                outcome = "success" if succeeded else "failure"
                self.failed |= not succeeded
            context[f"steps.{name}.outcome"] = outcome
            context |= {f"steps.{name}.outputs.{key}": value for key, value in outputs.items()}
        self.outputs = {name: expand(spec["value"], context) for name, spec in ACTION["outputs"].items()}
        return self

    def _step(self, name, step, given):
        if name == "python":
            return True, {"python-path": sys.executable}
        if name == "upload":
            return self._upload(given), {}
        if name in ("restore", "save"):
            return self._use_cache(name, given), {}
        if name == "install" and self.install:
            self.install(Path(given["CIB_FOLDER"], "venv"))
            return True, {}
        return self._shell(name, step["run"], given)

    def _use_cache(self, verb, given):
        root = Path(given["path"])
        if verb == "save":
            self.cache[given["key"]] = {f.relative_to(root): f.read_bytes() for f in root.rglob("*") if f.is_file()}
        elif found := [files for key, files in self.cache.items() if key.startswith(given["restore-keys"])]:
            write_files({root / path: content for path, content in found[-1].items()})
        return True

    def _upload(self, given):
        paths = [Path(line) for line in given["path"].splitlines()]
        root = os.path.commonpath(paths)
        files = [file for path in paths for file in (path, *path.rglob("*")) if file.is_file()]
        self.artifacts[given["name"]] = {file.relative_to(root).as_posix(): file.read_bytes() for file in files}
        return bool(files)

    def _shell(self, name, script, given):
        output, summary = self.temp / "output", self.temp / "summary"
        for file in (output, summary):
            file.write_bytes(b"")
        runner = {
            "GITHUB_ACTION_PATH": ROOT,
            "GITHUB_OUTPUT": output,
            "GITHUB_STEP_SUMMARY": summary,
            "GITHUB_REF": self.ref,
            "GITHUB_EVENT_NAME": "pull_request" if self.ref.startswith("refs/pull/") else "push",
            "GITHUB_RUN_ID": "7",
            "RUNNER_OS": "Linux",
            "RUNNER_TEMP": self.temp,
        }
        with subprocess.Popen(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
            env=os.environ | runner | given,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        ) as process:
            if name == "check" and self.while_checking:
                self.while_checking(process)
            # The runner reads the two streams apart, so stderr may come after all of stdout.
            self.log += "".join(process.communicate(timeout=240))
        self.summary += summary.read_text(encoding="utf-8")
        lines = output.read_text(encoding="utf-8").splitlines()
        return process.returncode == 0, dict(line.split("=", 1) for line in lines)
