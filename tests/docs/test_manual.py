"""The manual cannot drift: its links lead somewhere, its commands parse, and with --docs they are run.

A command that would call a paid model gets a scripted one, and a large design a small one.
"""

import hashlib
import hmac
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cib_bench import cli
from cib_bench.release.store import find_split
from cib_bench.trials.tokens import derive_tokens, watch_tokens
from tests.support.designs import ROOT
from tests.support.evidence import write_evidence

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
OURS = re.compile(r"(?:.*&& |\w+=\S+ )?(?:cib |python (?=verify\.py|build_release\.py))(.*)")

# These wait for clients, need another service, agent or a git history, or take minutes. Each has tests of its own.
PARSED_ONLY = re.compile(
    r"^(serve|mcp|download|audit|build_release\.py( --check)?$)|--(scheduler|release|changed-since|base-url)"
    r"|^publish(?!.*dry)|--backend (?!direct-codex)"
)
STAND_INS = {
    r"^(run|verify) (?!.*(?:--provider|predictions|\.gz))(.*)--split (core|challenge)": r"\1 \2--split smoke",
    "--limit 20": "--limit 2",
    "--shard 1/4": "--shard 1/1",
    "--layer controlled --replicates 3": "--case literal_flag --placement prompt_start",
    r"--provider open\w+ --model \S+": "--provider mock",
    r"^check \.$": "check examples/library --dry-run",
}

# The examples each have a fault to show. Every other command must exit 0.
FAILS = {"check examples/library --scripted keyword", "check examples/rules/cib.yaml --scripted hasty"}


def blocks(page, language):
    return re.findall(rf"^ *```{language}\n(.*?)^ *```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def shell_lines(page):
    """From fenced blocks and indented ones, without comments."""
    indented = re.findall(r"^    ((?:cib|python|openssl) .*)", page.read_text("utf-8"), re.MULTILINE)
    lines = [*"".join(blocks(page, "sh")).splitlines(), *indented]
    return [re.sub(r"\s+#.*", "", line).strip() for line in lines]


def commands(page):
    return [match[1] for line in shell_lines(page) if (match := OURS.fullmatch(line))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_links_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name}" not in readme] == []


@pytest.mark.parametrize("command", sorted({command for page in PAGES for command in commands(page)}))
def test_a_command_parses(command, monkeypatch):
    monkeypatch.setattr(cli, "_dispatch", lambda parser, argv: parser.parse_args(argv))
    name, *arguments = shlex.split(command)
    monkeypatch.setattr(sys, "argv", [name, *arguments])
    parsed = cli.script_main(name.removesuffix(".py")) if name.endswith(".py") else cli.main([name, *arguments])
    assert parsed.run_command


def test_the_help_lists_every_command_and_the_skill_authors_first(capsys):
    with pytest.raises(SystemExit, match="0"):
        cli.main(["--help"])
    listed = re.findall(r"^  ([a-z]+)  ", capsys.readouterr().out, re.MULTILINE)
    assert listed == list(cli.COMMANDS)
    assert listed[0] == "check"


def test_the_protocols_code_derives_the_tokens():
    names = {"hmac": hmac, "hashlib": hashlib, "key": b"k", "design_sha256": "d", "trial_id": "t"}
    exec(blocks(ROOT / "docs/protocol.md", "python")[0], names)
    tokens = derive_tokens(b"k", "d", "t")
    assert tuple(names[name] for name in tokens._fields) == tokens

    names |= {"trial_seed": tokens.seed, "watch_name": "pdf"}
    exec(blocks(ROOT / "docs/protocol.md", "python")[-1], names)
    own = watch_tokens(tokens, "pdf")
    assert all(names[name] == getattr(own, name) for name in ("seed", "nonce", "witness", "mark"))


@pytest.fixture(scope="module")
def finished_run(request, tmp_path_factory, agent_flags):
    if not request.config.getoption("--docs"):
        pytest.skip("the manual's commands take minutes, and run only with --docs")
    folder = tmp_path_factory.mktemp("manual") / "run"
    assert cli.main(["run", "--split", "smoke", "--scripted", "logic", "--output-dir", str(folder), *agent_flags]) == 0
    return folder


def provide(lines, finished_run):
    """The files that a page supposes its reader to have."""
    shutil.copytree(ROOT / "examples", "examples")
    for name in re.findall(r"(?:analyze|recover) (results/\S+-run)", lines):
        shutil.copytree(finished_run, name)
    Path("data").symlink_to(ROOT / "data")
    if found := re.search(r"predictions.jsonl (?:--suite (\w+) )?--split (\w+)", lines):
        split = find_split(found[2], found[1] or "lifecycle")
        tasks = Path(shutil.copy(split.path, "tasks.jsonl")).read_bytes().splitlines()
        write_evidence(Path("predictions.jsonl"), [{"id": json.loads(task)["id"], "response": "[]"} for task in tasks])


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_a_pages_commands_run(page, finished_run, agent_flags):
    provide("\n".join(shell_lines(page)), finished_run)
    for line in shell_lines(page):
        if line.startswith("openssl"):
            subprocess.run(line, shell=True, check=True)
        if not (match := OURS.fullmatch(line)) or PARSED_ONLY.search(command := match[1]):
            continue
        expected = 1 if command in FAILS else 0
        if command.startswith("build_release.py --source"):
            command += " --output-dir release"
        for pattern, stand_in in STAND_INS.items():
            command = re.sub(pattern, stand_in, command)
        if re.match("demo|run|study|check|doctor|draft|improve", command) and "--provider" not in command:
            command += f" {shlex.join(agent_flags)}" + ("" if "--scripted" in command else " --scripted logic")
        assert exit_code(command) == expected, command


def exit_code(command):
    """A script, or a command that needs a shell, gets a process. The others run in this one, which is quicker."""
    is_script = ".py" in command.split()[0]
    if not (is_script or re.search(r"[*>|$]", command)):
        return cli.main(shlex.split(command))
    program = f"{shlex.quote(str(ROOT))}/" if is_script else "-m cib_bench "
    return subprocess.run(f"{shlex.quote(sys.executable)} {program}{command}", shell=True, check=False).returncode


def run_python(code, **keywords):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_UPDATE_DOWNLOAD_COUNTS": "0"}
    return subprocess.run([sys.executable, "-c", code], env=os.environ | offline, check=False, **keywords).returncode


def test_the_readmes_python_runs_as_it_is_written_in_a_clone():
    assert run_python("".join(blocks(ROOT / "README.md", "python")), cwd=ROOT) == 0


# The README's code and the protocol's have tests of their own.
@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES[1:] if blocks(page, "python") and page.name != "protocol.md"],
    ids=lambda page: page.name,
)
def test_a_pages_python_runs(page, finished_run, options):
    """Only placeholders are filled in. Lines that name a Hub repository are left to the tests that have a Hub."""
    shutil.copytree(ROOT / "examples", "examples")
    code = "".join(blocks(page, "python"))
    code = re.sub(r'"path/to/\w+"', repr(str(ROOT)), re.sub(r'(?m)^[^#\n]*"OWNER/NAME".*', "", code))
    machine = f"agent_bin={str(options.agent_bin)!r}, no_sandbox={options.no_sandbox}"
    assert run_python(re.sub(r'scripted="\w+"|backends=\[.*?\]', rf"\g<0>, {machine}", code)) == 0
