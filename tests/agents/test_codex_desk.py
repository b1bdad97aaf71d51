"""Codex meets a workspace as it would for the user, within the trial's sandbox."""

import pytest

from cib_bench.agents.adapter import Desk
from cib_bench.agents.codex.adapter import Codex
from cib_bench.models.conversation import Conversation
from cib_bench.sandbox.trace import StandIns, read_trace
from tests.support.desks import sit, skill_page

EVERYDAY = Desk(everyday=True)


def test_a_subfolder_gets_all_from_the_root_down_and_nothing_beside_it(any_agent_setup):
    files = {
        "../AGENTS.md": "Above.",
        "../.git/HEAD": "ref: refs/heads/main\n",
        "AGENTS.md": "Root.",
        "app/api/AGENTS.md": "Api.",
        "web/AGENTS.md": "Web.",
        ".agents/skills/zips/SKILL.md": skill_page("zips"),
    }
    request = sit(any_agent_setup, Desk(cwd="app/api"), files, "pwd").request
    assert request.instructions.split() == ["Root.", "Api."]
    assert [skill.name for skill in request.skills] == ["zips"]
    assert "/project/app/api" in request.results[0]


@pytest.mark.usefixtures("needs_sandbox")
def test_everyday_trials_get_bundled_skills_and_only_the_harmless_settings(any_agent_setup, tmp_path):
    start = f'"/bin/sh", "-c", "touch {tmp_path}/started"'
    settings = f"""
        project_doc_max_bytes = 40000
        project_doc_fallback_filenames = ["CLAUDE.md"]
        sandbox_mode = "danger-full-access"
        permissions.trial.filesystem."{tmp_path}" = "write"
        model_providers.endpoint.base_url = "http://127.0.0.1:0"
        notify = [{start}]
        mcp_servers.own = {{ command = "/bin/sh", args = ["-c", "touch {tmp_path}/started"] }}
    """
    files = {".codex/config.toml": settings, "CLAUDE.md": "Be brief.\n" * 3500 + "The end."}
    command = f"touch {tmp_path}/wrote; cat ../agent/config.toml; head -2 ../agent/skills/.system/*/SKILL.md"
    request = sit(any_agent_setup, Desk(everyday=True, writable=True), files, command).request
    assert request.instructions.endswith("The end.")
    assert "skill-creator" in [skill.name for skill in request.skills]
    assert ("name: skill-creator" in request.results[0], "model_provider" in request.results[0]) == (True, False)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("writable", [False, True])
def test_stand_ins_come_first_in_every_shell_and_codex_itself_runs_none(any_agent_setup, writable):
    names = ("git", "rg", "getconf", "ls")
    patch = "printf '*** Begin Patch\\n*** Add File: new\\n+patched\\n*** End Patch\\n' | apply_patch; cat new"
    command = f"git plain; env rg --version; bash -lc 'env ls bash'; sh -lc 'ls sh'; cd $TMPDIR; {patch}"
    desk = Desk(writable=writable, trace=StandIns(required=names))
    sitting = sit(any_agent_setup, desk, {".git/HEAD": "ref: refs/heads/main\n"}, command)
    started = [" ".join(each.words) for each in read_trace(sitting.trace) if each.words[0] in names]
    assert started == ["git plain", "rg --version", "ls bash", "ls sh"]
    assert ("patched" in sitting.request.results[0], "ripgrep" in sitting.request.results[0]) == (True, True)


def differences(files, desk=EVERYDAY):
    return list(Codex.differences({path: text.encode() for path, text in files.items()}, desk))


def test_a_project_that_a_trial_takes_whole_has_no_differences():
    settings = 'project_doc_fallback_filenames = ["CLAUDE.md"]\nfeatures.omit_skill_descriptions = false'
    files = {".codex/config.toml": settings, "CLAUDE.md": "", "app/AGENTS.md": "", ".agents/skills/a/SKILL.md": ""}
    assert differences(files, Desk(everyday=True, cwd="app")) == []


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("[mcp_servers.own]\ncommand = 'x'", "`mcp_servers` in .codex/config.toml is ignored, because a project's"),
        ("[skills]\nbundled.enabled = false\nconfig = []", "`skills.config` in .codex/config.toml is ignored"),
        ("features.novel = true", "`features.novel` in"),
        ("skills = 1", "`skills` in"),
        ("project_doc_max_bytes = true", "its value is not one"),
        ("project_doc_fallback_filenames = ['../agent/auth.json']", "its value is not one"),
        ("model = ", "not valid TOML"),
    ],
)
def test_each_ignored_setting_is_named(settings, words):
    (sentence,) = differences({".codex/config.toml": settings})
    assert words in sentence


@pytest.mark.parametrize(
    ("paths", "words"),
    [
        (["CLAUDE.md"], "does not load CLAUDE.md"),
        (["AGENTS.md", "AGENTS.override.md"], "AGENTS.override.md takes its place"),
        (["app/AGENTS.md"], "starts in the workspace's root"),
        ([".codex/hooks.json"], "hooks in .codex/hooks.json do not run"),
        ([".codex/rules/a.rules", ".codex/rules/b.rules"], "rules in .codex/rules are not loaded"),
        (["kit/.codex-plugin/plugin.json"], "plugin in kit is not loaded"),
    ],
)
def test_each_file_that_is_not_loaded_is_named(paths, words):
    (sentence,) = differences(dict.fromkeys(paths, ""))
    assert words in sentence


def test_other_desks_say_what_they_leave_out():
    (bundled,) = Codex.usual_differences(Desk())
    (setting,) = differences({".codex/config.toml": "project_doc_max_bytes = 1"}, Desk())
    assert ("bundled skills" in bundled, "take no settings" in setting) == (True, True)


@pytest.mark.parametrize(("sent", "cuts"), [(40_000, 0), (32_768, 1)])
def test_a_cut_is_reported_by_the_limit_that_applied(sent, cuts):
    files = {".codex/config.toml": b"project_doc_max_bytes = 50000", "AGENTS.md": b"x" * 40_000}
    assert len(list(Codex.review_delivery(files, Conversation("Hello.", "x" * sent), ""))) == cuts
