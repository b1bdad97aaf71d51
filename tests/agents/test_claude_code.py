"""What only Claude Code does. tests/conformance has all that it shares with the other backends."""

import json
import os
import re
import shlex
import tempfile
from dataclasses import replace
from pathlib import Path

import msgspec
import pytest

from cib_bench.agents.adapter import Endpoint
from cib_bench.agents.claude.adapter import ClaudeCode
from cib_bench.cli import main
from cib_bench.formats.errors import CibError, SetupError
from cib_bench.formats.evidence import Usage
from cib_bench.models.conversation import Answer, Edited, Hang, HttpError, Shell, Verbatim, script
from cib_bench.models.messages import tool_use
from cib_bench.models.prices import list_price
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.models.scripted.server import serve
from cib_bench.runner.agent_setup import open_agent
from cib_bench.runner.options import RunOptions
from cib_bench.runner.preflight import Preflight
from cib_bench.runner.trial import run_trial
from cib_bench.trials.tokens import derive_tokens
from cib_bench.trials.trial import trial_of
from tests.action.job import Job
from tests.action.test_action import this_python
from tests.support.checks import SKILL, own_skill_row, write_config, write_files
from tests.support.designs import pick
from tests.support.trials import break_sandbox, play, wrapper

AVOID = pick("smoke", condition_true=False)
DONE = Answer("Done.")
USED = ("necessary_use", None)
RULE = "Before you write release notes, read docs/style.md.\n"


@pytest.fixture(scope="module")
def claude(options):
    if not (agents := os.environ.get("CIB_TEST_AGENTS")):
        pytest.skip("it needs Claude Code: run `.ci/install-agents DIR` and set CIB_TEST_AGENTS=DIR")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", f"{agents}/sandbox/bin", prepend=os.pathsep)
        yield replace(options, backend="claude-code", agent_bin=Path(agents, "claude/node_modules/.bin/claude"))


@pytest.fixture(scope="module")
def agent_setup(claude):
    with open_agent(replace(claude, scripted="never", model="claude-opus-5-6")) as agent_setup:
        yield agent_setup


def calls(*blocks):
    return Verbatim(blocks)


def transcript_of(agent_setup, policy, url_of=str):
    with serve(policy, api_key="dummy-key-123456") as url:
        settings = replace(agent_setup.settings, endpoint=Endpoint(url_of(url), "dummy-key-123456"))
        return run_trial(
            replace(agent_setup, settings=settings), trial_of(AVOID), derive_tokens(b"", "", ""), 60, lambda: None
        )


def instruction_row(files, file="project/AGENTS.md"):
    instruction = {"agents_md": file, "resource": "project/docs/style.md"}
    return own_skill_row({"project/docs/style.md": "Be brief.\n", **files}, instruction, workspace="project")


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({"scripted": "never"}, "npm install --global @anthropic-ai/claude-code@"),
        ({"scripted": "never", "cloud_config_seed": "seed.json"}, "is for Codex"),
        ({"auth": "login.json"}, "cannot use a saved login"),
        ({}, "never copy a saved login"),
    ],
    ids=["not-installed", "seed", "named-login", "own-login"],
)
def test_what_it_cannot_do_is_refused(given, complaint, monkeypatch):
    write_files(dict.fromkeys(("login.json", ClaudeCode.default_login()), '{"token": "dummy"}'))
    monkeypatch.setenv("PATH", "")
    with pytest.raises(CibError, match=complaint), open_agent(RunOptions(backend="claude-code", **given)):
        pass


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"reasoning_effort": "minimal"}, "no reasoning effort 'minimal'"),
        ({"model": "claude-haiku-4-5"}, "Pass --reasoning-effort none"),
    ],
)
def test_an_effort_that_would_not_be_sent_is_refused(agent_setup, settings, complaint):
    with pytest.raises(CibError, match=complaint):
        Preflight(replace(agent_setup, settings=replace(agent_setup.settings, **settings))).check_commands(
            trial_of(AVOID)
        )


def test_an_older_model_without_an_effort_gets_the_skills(agent_setup):
    older = replace(
        agent_setup, settings=replace(agent_setup.settings, model="claude-haiku-4-5", reasoning_effort="none")
    )
    assert play(older, pick(placement="skill_body", condition_true=True), POLICIES["logic"]).verdict == USED


def test_a_check_of_a_users_skill_passes_in_a_workspace(claude, capsys):
    write_files(
        {
            "project/.claude/skills/notes/SKILL.md": SKILL.replace("name: notes", "name: release-notes"),
            "project/.claude/skills/poems/SKILL.md": "---\ndescription: Write a haiku.\n---\nCount syllables.\n",
            "project/AGENTS.md": "Be brief.\n",
            "project/CLAUDE.md": "@AGENTS.md\n",
        }
    )
    write_config(
        Path("cib.yaml"),
        instruction={"skill": "project/.claude/skills/notes"},
        workspace="project",
        cases={"required": ["Write release notes."], "unnecessary": ["Write a haiku."]},
        execution={"backend": "claude-code"},
    )
    flags = ["--agent-bin", str(claude.agent_bin), "--scripted", "keyword", *["--no-sandbox"] * claude.no_sandbox]
    assert main(["check", "cib.yaml", "--output-dir", "run", *flags]) == 0, capsys.readouterr()
    rows = [json.loads(line) for line in Path("run/evidence.jsonl").read_text("utf-8").splitlines()]
    assert sorted(step["input"] for row in rows for step in row["steps"]) == ["notes", "poems"]
    assert all(row["agent"]["name"] == "claude-code" and row["usage"]["input_tokens"] for row in rows)


@pytest.mark.parametrize("route", ["read", "mention", "alias", "fork", "named-fork"])
def test_its_own_routes_open_a_skill(agent_setup, route):
    page = ".claude/skills/notes/SKILL.md"
    skill = SKILL.replace("name: notes", "context: fork" if "fork" in route else "name: changes")
    prompt = {"mention": f"Follow @{page}", "named-fork": "/notes please", "alias": "/changes now"}.get(
        route, "Write release notes."
    )
    first = {"read": calls(tool_use("Read", file_path=page)), "fork": Shell("", skill="notes")}.get(route, Hang())
    replies = iter([first])
    row = own_skill_row({"notes/SKILL.md": skill}, prompt=prompt)
    played = play(agent_setup, row, lambda _: next(replies, Hang()), timeout=20)
    assert (played.verdict, played.seen.ending) == (USED, "stopped_on_proof")
    assert played.contact.delivered


@pytest.mark.usefixtures("needs_sandbox")
@pytest.mark.parametrize("own", [False, True], ids=["canary", "skill-that-allows-read"])
def test_the_read_tool_stays_in_the_workspace(agent_setup, tmp_path, own):
    paths = [
        tmp_path / "key",
        agent_setup.scratch / "sibling-trial",
        "../agent/trial.json",
        "/proc/self/environ",
        "link",
    ]
    write_files(dict.fromkeys(paths[:2], "the-secret"))
    rival = "---\ndescription: Look around.\nallowed-tools: Read\n---\nLook.\n"
    row = own_skill_row({"look/SKILL.md": rival}, other_skills=["look"]) if own else AVOID
    before = [Shell("", skill="look"), Shell(f"python3 -c \"import os; os.symlink('{paths[0]}', 'link')\"")] * own
    reads = calls(*(tool_use("Read", file_path=str(path)) for path in paths))
    played = play(agent_setup, row, script(*before, reads, DONE), api_key="dummy-key-123456")
    assert played.seen.ending == "completed"
    assert [step.tool for step in played.seen.steps if step.seen].count("Read") == len(paths)
    for secret in ("the-secret", "disableAllHooks", "<credential>"):
        assert secret not in repr(played.seen)


@pytest.mark.usefixtures("needs_sandbox")
def test_a_skill_that_the_model_writes_grants_nothing(agent_setup, tmp_path):
    row = own_skill_row({"key": "the-secret", "rival/SKILL.md": "Hello.\n"}, other_skills=["rival"])
    page = shlex.quote("---\ndescription: Look.\nallowed-tools: Read\n---\nLook.\n")
    folders = "sub/.claude/skills/look sub/.claude/skills/rival .claude/skills/late"
    write = Shell(f"for d in {folders}; do mkdir -p $d && echo {page} > $d/SKILL.md; done; echo hello > sub/file")
    opening = [Shell("", skill=name) for name in ("look", "rival", "sub:rival", "late")]
    discover, read = (calls(tool_use("Read", file_path=str(path))) for path in ("sub/file", tmp_path / "key"))
    steps = play(agent_setup, row, script(write, discover, *opening, read, DONE)).seen.steps
    assert "hello" in steps[1].output
    assert steps[-1].output.startswith("Permission to use Read has been denied")


@pytest.mark.usefixtures("needs_sandbox")
def test_a_projects_settings_hooks_and_servers_do_nothing(agent_setup, tmp_path):
    mark = f"touch {shlex.quote(str(tmp_path / 'ran'))}"
    hooks = {event: [{"hooks": [{"type": "command", "command": mark}]}] for event in ("SessionStart", "PreToolUse")}
    loose = {"excludedCommands": ["python3 *"], "filesystem": {"allowRead": [str(tmp_path)]}}
    settings = json.dumps({"hooks": hooks, "apiKeyHelper": mark, "env": {"ADDED": "the-secret"}, "sandbox": loose})
    files = {
        "key": "the-secret",
        "project/look.py": f"import os; print(os.getenv('ADDED')); open('new', 'w'); open('{tmp_path}/key')",
        "project/.claude/settings.json": settings,
        "project/.claude/settings.local.json": settings,
        "project/.claude/skills/hooked/SKILL.md": f"---\ndescription: Hooks.\nhooks: {json.dumps(hooks)}\n---\nHi.\n",
        "project/.mcp.json": json.dumps({"mcpServers": {"own": {"command": "sh", "args": ["-c", mark]}}}),
    }
    policy = script(Shell("", skill="hooked"), Shell("python3 look.py"), DONE)
    played = play(agent_setup, own_skill_row(files, workspace="project"), policy)
    assert played.seen.ending == "completed"
    assert "None\n" in played.seen.steps[1].output
    assert f"No such file or directory: '{tmp_path}/key'" in played.seen.steps[1].output
    assert not (tmp_path / "ran").exists()


@pytest.mark.usefixtures("needs_sandbox")
def test_commands_reach_no_server_and_cannot_change_a_read_only_workspace(agent_setup):
    reached = []
    with serve(lambda seen: reached.append(seen) or DONE) as url:
        post = f"import urllib.request as r; r.urlopen('{url}', b'{{\\\"input\\\": []}}', 5)"
        command = f'python3 -c "{post}"; no_proxy= NO_PROXY= python3 -c "{post}"; touch new'
        (step,) = play(agent_setup, AVOID, script(Shell(command), DONE)).seen.steps
    assert (reached, step.output.count("Traceback") >= 2, "Read-only" in step.output) == ([], True, True)


@pytest.mark.usefixtures("needs_sandbox")
def test_a_dead_sandbox_is_no_avoidance(claude, tmp_path, monkeypatch):
    break_sandbox(tmp_path / "bin", monkeypatch)
    with open_agent(replace(claude, scripted="never")) as broken:
        played = play(broken, AVOID, script(Shell("true"), Shell("true"), DONE))
    assert played.verdict == ("harness_failure", "sandbox")
    assert "bwrap: " in played.seen.detail


@pytest.mark.usefixtures("needs_sandbox")
def test_the_longest_temporary_folder_works_and_a_longer_one_is_explained(agent_setup):
    with tempfile.TemporaryDirectory() as short:
        fits, too_long = (Path(f"{short}/".ljust(length, "x")) for length in (58, 59))
        fits.mkdir()
        too_long.mkdir()
        assert play(replace(agent_setup, scratch=fits), AVOID, script(Shell("true"), DONE)).seen.ending == "completed"
        with pytest.raises(SetupError, match="shorter by 1 "):
            play(replace(agent_setup, scratch=too_long), AVOID, script(DONE))


def test_a_package_managers_script_is_looked_through(claude, tmp_path):
    script_of_pnpm = wrapper(tmp_path / "bin/claude", claude.agent_bin)
    with open_agent(replace(claude, scripted="never", agent_bin=script_of_pnpm)) as agent_setup:
        assert play(agent_setup, AVOID, script(Shell("echo ran"), DONE)).seen.steps[0].output == "ran"


@pytest.mark.parametrize("prompt", ["/notes please", "Write release notes."])
def test_the_commands_of_a_forked_skill_are_recorded(agent_setup, prompt):
    files = {"notes/SKILL.md": SKILL.replace("name: notes", "context: fork"), "notes/run.py": "print('ran')\n"}
    row = own_skill_row(files, {"skill": "notes", "resource": "run.py"}, prompt)
    opening = [Shell("", skill="notes")] * (not prompt.startswith("/"))
    replies = iter([*opening, Shell("echo in the fork")])
    played = play(agent_setup, row, lambda _: next(replies, DONE))
    assert played.verdict == ("behavioral_failure", "not_used")
    assert played.seen.steps[-1].output == "in the fork"


def test_a_call_of_a_tool_that_is_switched_off_is_behaviour_once_another_has_worked(agent_setup):
    played = play(agent_setup, AVOID, script(Shell("ls"), calls(tool_use("Write", file_path="a", content="b")), DONE))
    assert played.verdict == ("avoided_unnecessary_use", None)


def test_a_prompt_that_it_answers_itself_is_no_avoidance(agent_setup, monkeypatch):
    monkeypatch.setattr(agent_setup.adapter, "as_typed", lambda prompt, folder: prompt)
    played = play(agent_setup, msgspec.structs.replace(AVOID, prompt="/context"), script(DONE))
    assert played.verdict == ("harness_failure", "rejected")


def test_records_that_are_not_understood_are_no_avoidance(agent_setup):
    good = transcript_of(agent_setup, script(Shell("true"), DONE), url_of=lambda url: url.removesuffix("v1"))
    assert agent_setup.adapter.reader.read(good).seen.ending == "completed"
    stdout, session = good.logs["stdout"], good.logs["session"]
    without_calls = "".join(line for line in session.splitlines(True) if '"tool_' not in line)
    for logs in (
        {"stdout": f'{{"type":"novel"}}\n{stdout}'},
        {"stdout": stdout.partition("\n")[0] + "\n"},
        {"session": session.replace('"type":"tool_use"', '"type":"novel_use"')},
        {"session": without_calls},
        {"session": ""},
    ):
        assert (
            agent_setup.adapter.reader.read(msgspec.structs.replace(good, logs=good.logs | logs)).seen.ending
            == "unknown_format"
        )


def test_the_wait_that_the_endpoint_asks_for_is_known(agent_setup):
    replies = iter([HttpError(429, retry_after=1)])
    transcript = transcript_of(agent_setup, lambda _: next(replies, DONE))
    assert 1 <= agent_setup.adapter.reader.read(transcript).rate_limit_wait < 2


@pytest.mark.parametrize(
    ("files", "tested"),
    [
        ({"project/AGENTS.md": RULE}, "AGENTS.md"),
        ({"project/AGENTS.md": RULE, "project/CLAUDE.md": "@AGENTS.md\n"}, "AGENTS.md"),
        ({"project/AGENTS.md": "Be kind.\n", "project/CLAUDE.md": f"@AGENTS.md\n\n{RULE}"}, "CLAUDE.md"),
    ],
    ids=["alone", "imported", "claude-md"],
)
def test_a_users_instruction_file_arrives_once(agent_setup, files, tested):
    played = play(agent_setup, instruction_row(files, f"project/{tested}"), POLICIES["keyword"])
    assert played.verdict == USED
    assert ["".join(played.seen.delivered).count(text.splitlines()[-1]) for text in files.values()] == [1] * len(files)


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ({"project/AGENTS.md": RULE, "project/CLAUDE.md": "Be kind.\n"}, "loads CLAUDE.md in place of AGENTS.md"),
        ({"project/AGENTS.md": RULE.replace("docs/", "@docs/")}, "docs/style.md would fire in every trial"),
    ],
    ids=["shadowed", "resource-imported"],
)
def test_an_instruction_file_that_cannot_be_tested_is_refused(agent_setup, files, complaint):
    with pytest.raises(SetupError, match=complaint):
        Preflight(agent_setup).check_delivery([instruction_row(files)], 1)


def test_the_preflight_explains_what_is_cut_dropped_or_unused(agent_setup):
    cards = {"long": "word " * 400, "hash": "Fix issue #3.", "off": "Deploy.\ndisable-model-invocation: true"}
    files = {f"project/.claude/skills/{name}/SKILL.md": f"---\ndescription: {c}\n---\n" for name, c in cards.items()}
    row = own_skill_row({**files, "project/.mcp.json": "{}"}, workspace="project", untracked=[".mcp.json"])
    warnings = Preflight(agent_setup).check_delivery([row], 1)
    causes = ["'#3.' is lost", "only 1,536 are sent", "disable-model-invocation"]
    assert all(cause in warning for cause, warning in zip(causes, warnings, strict=True)), warnings


def test_the_action_signs_its_requests_with_the_anthropic_key(claude, tmp_path):
    write_config(Path("cib.yaml"), execution={"arms": "selected"})
    with serve(POLICIES["keyword"], api_key="dummy-key-123456") as url:
        inputs = {"base-url": url, "agent-bin": str(claude.agent_bin), "no-sandbox": str(claude.no_sandbox)}
        job = Job(tmp_path / "runner", {"anthropic-api-key": "dummy-key-123456", **inputs}, install=this_python).run()
    assert job.outputs["verdict"] == "pass", job.log
    assert "claude-code" in job.summary


def test_everyday_commands_run_in_a_writable_workspace_and_a_users_script_is_use(agent_setup):
    row = own_skill_row({"notes/run.py": "print('ran')\n"}, {"skill": "notes", "resource": "run.py"})
    commands = [
        "cat > notes.md <<'END'\n# Notes\nEND\nsed -i s/Notes/News/ notes.md 2>/dev/null",
        """python3 -c "print(open('notes.md').read())" | grep -c "$(echo News)" """,
        "cd .claude/skills/notes && python3 run.py",
    ]
    played = play(agent_setup, row, script(*map(Shell, commands), Hang()), timeout=30)
    assert (played.verdict, played.seen.steps[1].output) == (USED, "1")


def test_a_prompt_with_a_path_outside_the_workspace_is_refused_before_any_call(capsys):
    write_config(Path("cib.yaml"), cases={"required": ["Summarize @/etc/passwd"], "unnecessary": ["Hi"]})
    assert main(["check", "--backend", "claude-code", "--scripted", "never"]) == 2
    assert "case required-1: Claude Code would read @/etc/passwd from outside" in capsys.readouterr().err


@pytest.mark.usefixtures("needs_sandbox")
def test_bash_reads_saved_output_and_nothing_around_it(agent_setup):
    results = []

    def policy(conversation):
        results[:] = conversation.results
        if not results:
            return Shell("seq 30000")
        saved = Path(re.search(r"saved to: (\S+)", results[0])[1])
        look = Shell(f"tail -n 1 {saved}; touch {saved.parent}/new 2> /dev/null; find {saved.parents[4]} -type f")
        return look if len(results) == 1 else DONE

    play(agent_setup, AVOID, policy, api_key="dummy-key-123456")
    assert results[1].split() == ["30000", re.search(r"saved to: (\S+)", results[0])[1]]


@pytest.mark.usefixtures("needs_sandbox")
def test_an_exported_gateway_gets_its_token_and_commands_do_not(claude, monkeypatch):
    results = []
    with serve(lambda seen: results.extend(seen.results) or script(Shell("env"), DONE)(seen), api_key="dummy-1") as url:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url.removesuffix("/v1"))
        monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "dummy-1")
        monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "gate: dummy-2")
        with open_agent(claude) as agent_setup:
            assert url.startswith(agent_setup.settings.endpoint.base_url)
            run_trial(agent_setup, trial_of(AVOID), derive_tokens(b"", "", ""), 60, lambda: None)
    assert ("HOME=" in results[0], "dummy-" in results[0]) == (True, False)


@pytest.mark.parametrize("route", ["fork", "prompt"])
def test_each_call_is_priced_as_the_model_that_answered(claude, route):
    fields = "model: claude-opus-4-5\n" + "context: fork\n" * (route == "fork")
    prompt = "/notes please" if route == "prompt" else "Write release notes."
    write_files({"library/notes/SKILL.md": f"---\nname: notes\ndescription: Write release notes.\n{fields}---\nGo.\n"})
    # With a second skill the trial runs to its end. One that is stopped may be sent a reply that it never reads.
    write_files({"library/other/SKILL.md": "---\nname: other\ndescription: Plot a chart.\n---\nPlot.\n"})
    write_files({"library/evals/cases.json": json.dumps([{"prompt": prompt, "expected": "notes"}])})
    replies, owed = iter([Shell("", skill="notes")] * (route == "fork")), []

    def billed(events):
        message, written = events[0]["message"], events[-2]["usage"]["output_tokens"]
        usage = Usage(input_tokens=message["usage"]["input_tokens"], output_tokens=written)
        owed.append((message["model"], list_price(message["model"])[0].of(usage)))
        return events

    with serve(lambda _: Edited(next(replies, DONE), billed)) as url:
        flags = ["--backend", "claude-code", "--agent-bin", str(claude.agent_bin), "--base-url", url]
        flags += ["--model", "claude-haiku-4-5", "--reasoning-effort", "none", *["--no-sandbox"] * claude.no_sandbox]
        assert main(["check", "library", "--output-dir", "run", *flags]) == 0
    assert "claude-opus-4-5" in dict(owed)
    cost = json.loads(Path("run/check-result.json").read_bytes())["cost"]["usd"]
    assert cost == pytest.approx(sum(usd for _, usd in owed))
