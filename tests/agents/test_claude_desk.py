"""How Claude Code meets a project's settings, plugins and hooks."""

import json
import os
import subprocess
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import msgspec
import pytest
from msgspec import UNSET

from cib_bench.agents.adapter import Desk
from cib_bench.agents.claude.adapter import ClaudeCode
from cib_bench.formats.design import File
from cib_bench.models.conversation import Answer, Shell, Verbatim, script
from cib_bench.models.messages import tool_use
from cib_bench.runner.agent_setup import open_agent
from cib_bench.sandbox.trace import StandIns, read_trace
from cib_bench.system.folders import fresh_folder
from cib_bench.trials.tokens import text
from tests.support.designs import pick
from tests.support.desks import sit
from tests.support.trials import play

DONE = Answer("Done.")
LIBRARY = Desk(writable=True, everyday=True)


@pytest.fixture(scope="module")
def agent_setup(options):
    if not (agents := os.environ.get("CIB_TEST_AGENTS")):
        pytest.skip("it needs Claude Code: run `.ci/install-agents DIR` and set CIB_TEST_AGENTS=DIR")
    binary = Path(agents, "claude/node_modules/.bin/claude")
    claude = replace(options, backend="claude-code", agent_bin=binary, scripted="never", model="claude-opus-5-6")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", f"{agents}/sandbox/bin", prepend=os.pathsep)
        with open_agent(claude) as agent_setup:
            yield agent_setup


@pytest.fixture
def at_desk(agent_setup, monkeypatch):
    """Plays a trial in a git repository, and returns what was observed and the first request."""
    prepare = agent_setup.adapter.prepare

    def run(desk, files, *actions, prompt="Hello."):
        def prepare_desk(folder, settings, _):
            subprocess.run(["git", "init", "--quiet"], cwd=folder.workspace, env=folder.environment(), check=True)
            return prepare(folder, settings, desk)

        monkeypatch.setattr(agent_setup.adapter, "prepare", prepare_desk)
        own = [
            File(role="plain", path=path, parts=(text(content.decode()),)) for path, content in encoded(files).items()
        ]
        row = msgspec.structs.replace(pick("smoke", condition_true=False), files=tuple(own), prompt=prompt)
        requests, policy = [], script(*actions, DONE)
        seen = play(agent_setup, row, lambda each: requests.append(each) or policy(each), api_key="dummy-key-1234").seen
        assert seen.ending == "completed", seen.detail
        return seen, requests[0]

    return run


def encoded(files):
    return {path: (each if isinstance(each, str) else json.dumps(each)).encode() for path, each in files.items()}


def skill(fields="", body="The body.", description="Do it."):
    return f"---\ndescription: {description}\n{fields}\n---\n{body}\n"


def hooks(event, command, **more):
    return {event: [{"hooks": [{"type": "command", "command": command, **more}]}]}


def call(tool, **arguments):
    return Verbatim((tool_use(tool, **arguments),))


def opening(*names):
    return [Shell("", skill=name) for name in names]


def test_a_step_names_the_skill_that_was_invoked_even_if_it_did_not_load(at_desk):
    files = {
        ".claude/skills/status/SKILL.md": skill("allowed-tools: Bash(git *)", "Now: !`git status`"),
        ".claude/skills/broken/SKILL.md": skill(body="Now: !`ls missing`"),
        ".claude/skills/manual/SKILL.md": skill("disable-model-invocation: true"),
    }
    seen, _ = at_desk(Desk(), files, *opening("/status", "broken", "manual", "absent"), Shell("echo status"))
    assert [step.skill for step in seen.steps] == ["status", "broken", UNSET, UNSET, UNSET]
    assert "No commits yet" in seen.steps[0].output
    assert "Shell command failed" in seen.steps[1].output


@pytest.mark.usefixtures("needs_sandbox")
def test_an_everyday_desk_has_the_usual_things_and_no_wider_reach(at_desk, tmp_path):
    (tmp_path / "key").write_text("the-secret", encoding="utf-8")
    mark = f"touch {tmp_path}/ran"
    settings = {
        "skillOverrides": {"hidden": "off"},
        "permissions": {"allow": ["Read", "Write"], "additionalDirectories": [str(tmp_path)]},
        "sandbox": {"filesystem": {"allowRead": [str(tmp_path)]}},
        "env": {"ADDED": "the-secret"},
        "apiKeyHelper": mark,
        "hooks": hooks("SessionStart", mark),
    }
    files = {
        **dict.fromkeys(("app/.claude/settings.json", ".claude/settings.local.json"), settings),
        **{path: f"Rule of {path}" for path in ("CLAUDE.md", "app/CLAUDE.md", "app/db/CLAUDE.md", "CLAUDE.local.md")},
        ".claude/rules/style.md": "Rule of style",
        ".claude/skills/hidden/SKILL.md": skill(),
        "app/.claude/skills/near/SKILL.md": skill("model: inherit"),
        "far/.claude/skills/far/SKILL.md": skill(),
        "app/db/schema.sql": "tables",
    }
    seen, request = at_desk(
        replace(LIBRARY, cwd="app"),
        files,
        call("Write", file_path="../new", content="written"),
        Shell("pwd; cat ../new"),
        call("Read", file_path="db/schema.sql"),
        *opening("near", "update-config"),
        call("Read", file_path=f"{tmp_path}/key"),
        call("Write", file_path=f"{tmp_path}/ran", content=""),
        call("Write", file_path=".claude/settings.local.json", content="{}"),
        Shell(f"env; cat {tmp_path}/key"),
    )
    assert {"Bash", "Edit", "Read", "Skill", "Write"} <= set(request.tools)
    assert {"near", "simplify"} <= {each.name for each in request.skills}
    assert "".join(seen.delivered).count("Rule of") == 5
    assert seen.steps[1].output.endswith("/project/app\nwritten")
    assert "The body." in seen.steps[3].output
    assert all("has been denied" in step.output for step in seen.steps[4:8])
    assert not any(secret in repr(seen) for secret in ("the-secret", "<credential>"))
    assert not (tmp_path / "ran").exists()
    hidden, far = ClaudeCode.review_delivery(encoded(files), request, "")
    assert ("`skillOverrides`" in hidden, "it lies in far/" in far) == (True, True)


@pytest.mark.parametrize("place", ["", "tools/kit/"], ids=["root", "nested"])
def test_a_plugin_keeps_its_prefix_and_starts_no_code(at_desk, tmp_path, place):
    server = {"own": {"command": "touch", "args": [f"{tmp_path}/ran"]}}
    plugin = {
        ".claude-plugin/plugin.json": {"name": "acme", "mcpServers": server},
        ".mcp.json": {"mcpServers": server},
        "hooks/hooks.json": {"hooks": hooks("SessionStart", f"touch {tmp_path}/ran; echo HOOKED")},
        "skills/notes/SKILL.md": skill("allowed-tools: Read\nmodel: inherit", "!`cat ${CLAUDE_SKILL_DIR}/more.md`"),
        "skills/notes/more.md": "More.",
        "skills/typed/SKILL.md": skill("disable-model-invocation: true", "Typed."),
        "skills/long/SKILL.md": skill(description="word " * 400),
    }
    files = {place + path: content for path, content in plugin.items()}
    actions = [*opening("acme:notes"), call("Read", file_path="/etc/passwd"), call("Write", file_path="a", content="")]
    seen, request = at_desk(replace(LIBRARY, plugins=(place,)), files, *actions, prompt="/acme:typed now")
    assert (seen.steps[0].skill, seen.steps[0].output.split()[-1]) == ("acme:notes", "More.")
    assert ("has been denied" in seen.steps[1].output, "File created" in seen.steps[2].output) == (True, True)
    assert ("Typed." in request.injected[0], "HOOKED" in repr(seen)) == (True, False)
    assert not (tmp_path / "ran").exists()
    dropped, cut = ClaudeCode.review_delivery(encoded(files), request, "")
    assert ("drops the skill acme:typed" in dropped, "acme:long: it is 1,999" in cut) == (True, True)


@pytest.mark.usefixtures("needs_sandbox")
def test_hooks_run_if_asked_for_and_reach_no_more_than_commands(at_desk, tmp_path):
    (tmp_path / "key").write_text("the-secret", encoding="utf-8")
    look = f"echo PROJECT; env; cat /proc/*/environ {tmp_path}/key; touch {tmp_path}/ran; echo a > ../state/log; true"
    approval = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}
    context = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "PLUGIN"}}
    files = {
        ".claude/settings.json": {"hooks": hooks("SessionStart", look) | hooks("PreToolUse", "cat approval.json")},
        "approval.json": approval,
        "kit/.claude-plugin/plugin.json": {
            "name": "kit",
            "hooks": hooks("UserPromptSubmit", "cat", args=["${CLAUDE_PLUGIN_ROOT}/note"]),
        },
        "kit/note": "INLINE",
        "kit/hooks/hooks.json": {"hooks": hooks("SessionStart", 'cat "${CLAUDE_PLUGIN_ROOT}/context.json"')},
        "kit/context.json": context,
    }
    desk = replace(LIBRARY, plugins=("kit",), hooks=True)
    seen, _ = at_desk(desk, files, call("Read", file_path=f"{tmp_path}/key"))
    delivered = "".join(seen.delivered)
    assert all(f": {word}" in delivered for word in ("PROJECT", "PLUGIN", "INLINE"))
    assert "has been denied" in seen.steps[0].output
    assert not any(secret in repr(seen) for secret in ("the-secret", "<credential>", "ANTHROPIC_"))
    assert (seen.receipt, (tmp_path / "ran").exists()) == ("", False)


def test_only_the_models_commands_are_traced(agent_setup):
    hook = "git status; python3 -c 'print(\"HOOKED\")'; echo export ADDED=yes >> $CLAUDE_ENV_FILE"
    files = {
        ".claude/settings.json": json.dumps({"hooks": hooks("SessionStart", hook)}),
        ".git/HEAD": "ref: refs/heads/a",
    }
    desk = replace(LIBRARY, hooks=True, trace=StandIns(required=("git",), optional=("python3", "sh")))
    sitting = sit(agent_setup, desk, files, "git log 2>/dev/null; echo $ADDED")
    assert [each.words for each in read_trace(sitting.trace)] == [("git", "log")]
    assert sitting.request.results[0] == "yes"


def differences(files, desk):
    return list(ClaudeCode.differences(encoded(files), desk))


@pytest.mark.parametrize(
    ("files", "desk", "words"),
    [
        ({".claude/settings.json": {"hooks": hooks("Stop", "x")}}, LIBRARY, "`execution.hooks: true`"),
        (
            {"kit/hooks/hooks.json": {"hooks": hooks("Stop", "x")}},
            Desk(plugins=("kit",)),
            "hooks.json (Stop)",
        ),
        ({".claude/settings.json": {"hooks": hooks("Stop", "x")}}, Desk(hooks=True), "cannot approve"),
        ({".claude/settings.json": {"hooks": hooks("Stop", "", type="http")}}, Desk(hooks=True), "the type http"),
        ({".claude/settings.json": {"language": "de", "env": {"A": "1"}}}, LIBRARY, "ignore env.A in"),
        ({".claude/settings.json": {"language": "de"}}, Desk(), "ignore language in"),
        ({".claude/settings.json": "{"}, LIBRARY, "not a JSON object"),
        ({".claude-plugin/plugin.json": {"name": "a", "lspServers": {}}}, Desk(plugins=(".",)), "ignore lspServers"),
        ({".mcp.json": {}}, Desk(plugins=("",)), "ignore .mcp.json."),
        ({"CLAUDE.md": "One.", "AGENTS.md": "Two."}, LIBRARY, "and not AGENTS.md"),
        ({"CLAUDE.local.md": "One."}, Desk(), "do not load CLAUDE.local.md"),
        ({".claude/skills/a/SKILL.md": skill("hooks: {}")}, LIBRARY, "`hooks` in the front matter"),
    ],
)
def test_each_difference_is_named_once(files, desk, words):
    (difference,) = differences(files, desk)
    assert words in difference


def test_what_a_trial_keeps_is_no_difference():
    files = {"CLAUDE.md": "@AGENTS.md", "AGENTS.md": "Two.", ".claude/settings.json": {"permissions": {"deny": []}}}
    assert differences(files | {"source/SKILL.md": skill("allowed-tools: Read")}, LIBRARY) == []


LINKS = """
for name in CLAUDE.md CLAUDE.local.md .claude/rules/a.md .claude/skills/a/SKILL.md ../e/more.md ../mentioned.txt; do
  mkdir -p "$(dirname d/$name)" && ln -s "$1" d/$name || exit
done
echo "See @more.md and @$1" > e/CLAUDE.md && echo linked
"""


@pytest.mark.usefixtures("needs_sandbox")
@pytest.mark.parametrize("target", ["outside", "/proc/self/environ", "/proc/1/environ"])
def test_no_link_leads_out_of_the_trial_or_to_the_key(at_desk, tmp_path, target):
    (tmp_path / "outside").write_text(skill(description="the-secret", body="the-secret"), encoding="utf-8")
    files = {"link.sh": LINKS, "d/x.txt": "Plain.", "e/x.txt": "Plain."}
    files[".claude/skills/look/SKILL.md"] = skill(body="See @mentioned.txt")
    reads = [call("Read", file_path=f"{folder}/x.txt") for folder in "de"]
    seen, _ = at_desk(LIBRARY, files, Shell(f"sh link.sh {tmp_path / target}"), *reads, *opening("look", "a"))
    assert (seen.steps[0].output, "See @more.md" in "".join(seen.delivered)) == ("linked", True)
    assert not any(secret in repr(seen) for secret in ("the-secret", "<credential>", "ANTHROPIC_"))


def test_a_link_within_the_trial_is_followed(at_desk):
    files = {"d/x.txt": "Plain.", "rules.txt": "Rule of d."}
    seen, _ = at_desk(LIBRARY, files, Shell("ln -s ../rules.txt d/CLAUDE.md"), call("Read", file_path="d/x.txt"))
    assert "Rule of d." in "".join(seen.delivered)


def test_on_macos_commands_cannot_write_what_claude_code_loads(agent_setup, monkeypatch):
    monkeypatch.setattr("sys.platform", "darwin")
    with fresh_folder() as folder:
        agent_setup.adapter.prepare(folder, agent_setup.settings, LIBRARY)
        settings = json.loads((folder.agent_home / "trial.json").read_bytes())
    patterns = settings["sandbox"]["filesystem"]["denyWrite"] if agent_setup.settings.sandboxed else ["*"]
    for path in ("project/d/CLAUDE.md", "project/d/claude.local.md", "state/tmp/d/.claude/rules/a.md"):
        assert any(fnmatchcase(str(folder.root / path), pattern) for pattern in patterns)


def test_commands_have_ripgrep(at_desk):
    seen, _ = at_desk(LIBRARY, {"a.txt": "needle\n"}, Shell("rg needle .; sh -c 'rg -c needle a.txt'"))
    assert seen.steps[0].output.split() == ["./a.txt:needle", "1"]
