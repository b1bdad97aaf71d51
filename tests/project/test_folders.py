"""Ignored and secret files stay out of a trial, and all that stays out is named."""

import random
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from cib_bench import InputError, SetupError
from cib_bench.project.choice import Choice
from cib_bench.project.folders import Copier
from tests.support.checks import write_files
from tests.support.trials import executable

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")

SECRETS = """.env .env.local .envrc prod.env .npmrc .pypirc .netrc .git-credentials .aws/credentials .ssh/id_ecdsa
.ssh/work id_rsa server.key example.com.key Cert.PEM store.p12 store.jks .kube/config .docker/config.json .pgpass
credentials.json config/secrets.yml terraform.tfstate terraform.tfvars .codex/auth.json .claude/.credentials.json"""
ORDINARY = """keys.md secrets.md .env.example .env.local.sample example.env env.py credentials.py id_rsa.pub key.txt
docs/credentials/index.md config.json auth.json tokens.json environment.yml .aws/README.md server.crt"""
PEM = "-----BEGIN OPENSSH PRIVATE KEY-----"


def git(*arguments):
    settings = ["-c", "user.name=n", "-c", "user.email=n@example.com", "-c", "protocol.file.allow=always"]
    return subprocess.run(["git", *settings, *arguments], check=True, capture_output=True, text=True).stdout


def copy(root=".", **patterns):
    """The files copied, less the ignore files, and the names in the differences."""
    warnings = []
    copier = Copier(Path.cwd(), [], warnings.append, Choice([Path.cwd()], **patterns))
    files = copier.folder(Path(root), chosen=True)
    copier.tell_left_out()
    told = {
        name.removeprefix(f"{root}/")
        for each in (*copier.differences, *copier.usual)
        for name in each.rpartition(": ")[2].split(", ")
    }
    return {name for name in files if not name.endswith((".gitignore", ".gitmodules"))}, told


def touch(*names):
    write_files(dict.fromkeys(names, "text"))


def write_ignored_files():
    git("init", "-q")
    touch(*(f"app/{name}" for name in ("SKILL.md", "a.py", "private.py", "local.py", "global.py", "x.md", "keep.md")))
    touch("app/tracked.md", "app/build/tracked", "app/build/made.py", "app/deep/y.md")
    git("add", "app/SKILL.md", "app/tracked.md", "app/build/tracked")
    write_files(
        {
            ".gitignore": "\ufeffprivate.py  \r\n*.md\r\n!keep.md\r\n!SKILL.md\r\nbuild/\r\n!made.py\r\n",
            "app/deep/.gitignore": "!y.md",
            ".git/info/exclude": "/app/local.py",
            Path.home() / ".gitconfig": "[include]\n\tpath = more",
            Path.home() / "more": '[core]\n\texcludesFile = "~/my ignores" # Mine.',
            Path.home() / "my ignores": "global.py",
        }
    )


@pytest.mark.parametrize("variable", ["NONE", "GIT_TEST_ASSUME_DIFFERENT_OWNER", "GIT_INDEX_FILE"])
def test_every_kind_of_ignore_file_counts_in_another_users_repository_and_in_a_hook(variable, monkeypatch):
    write_ignored_files()
    monkeypatch.setenv(variable, "1")
    copied, told = copy("app")
    assert copied == {"SKILL.md", "a.py", "keep.md", "tracked.md", "build/tracked", "deep/y.md"}
    assert told == {"private.py", "local.py", "global.py", "x.md", "build/made.py", "deep/.gitignore"}


def test_without_git_a_skill_is_copied_less_what_is_ignored_and_a_project_is_refused(tmp_path_factory, monkeypatch):
    write_ignored_files()
    write_files({Path.home() / ".config/git/ignore": "global.py"})
    monkeypatch.setenv("PATH", str(programs := tmp_path_factory.mktemp("bin")))
    assert copy("app")[0] == {"SKILL.md", "a.py", "keep.md", "deep/y.md"}
    with pytest.raises(SetupError, match="only git can tell"):
        copy()
    executable(programs / "git", "echo broken >&2; exit 128")
    with pytest.raises(SetupError, match="It failed: broken"):
        copy("app")


def test_under_git_only_tracked_files_and_what_steers_the_agent_are_copied():
    git("init", "-q")
    touch("src/a.py", "skills/old/SKILL.md", ".claude-plugin/plugin.json")
    write_files({"docs/index.md": "See more.md."})
    git("add", ".")
    wanted = [
        "sub/CLAUDE.md",
        ".claude/rules/a/b.md",
        "commands/go.md",
        "skills/new/SKILL.md",
        "skills/new/assets/a.csv",
        "skills/old/scripts/go.py",
        "docs/more.md",
        "tools/lint.sh",
        "style.txt",
    ]
    private = [
        ".claude/settings.local.json",
        ".mcp.json",
        "token.json",
        "notes.txt",
        "diary.md",
        "src/b.py",
        "skills/old/notes.txt",
        "skills/new/token.json",
        "check.log",
    ]
    touch(*wanted, *private)
    Path("results/checks").mkdir(parents=True)
    write_files({"AGENTS.md": "Read docs/index.md, run `./tools/lint.sh`. @style.txt\nKeys: notes.txt, @token.json"})
    copied, told = copy()
    assert copied == {*git("ls-files").split(), *wanted, "AGENTS.md"}
    assert told == {*private, ".git/"}


def test_untracked_brings_more_and_an_ignored_file_only_by_its_path_and_include_only_narrows():
    git("init", "-q")
    touch("a.py", "b.py")
    git("add", ".")
    touch("c.py", "d.txt", "secret.py", "build/a.js", "build/b.js", "out/a.js", "out/secret.py", ".env")
    write_files({".gitignore": "secret.py\nbuild/\nout/"})
    assert copy(untracked=["*"])[0] == {"a.py", "b.py", "c.py", "d.txt"}
    assert copy(untracked=["build/a.js", "out/"])[0] == {"a.py", "b.py", "build/a.js", "out/a.js"}
    assert copy(include=["a.py", "c.py", "d.txt"], untracked=["*.txt"])[0] == {"a.py", "d.txt"}


def test_a_folder_of_which_git_tracks_nothing_is_copied_as_one_outside_git():
    touch("app/a.py", "app/.claude/settings.local.json", "app/check.log", "other")
    assert copy("app")[0] == {"a.py"}
    git("init", "-q")
    assert copy()[0] == {"app/a.py", "other"}
    git("add", "other")
    assert (copy()[0], copy("app")[0]) == ({"other"}, {"a.py"})


def test_a_file_that_takes_a_commands_output_is_left_out_under_any_name():
    write_files({"a.txt": "text", "done.json": '{"run_id": "run-key-0123456789ab"}'})
    with (
        open("first.txt", "w") as output,
        subprocess.Popen(["tee", "second.txt"], stdin=subprocess.PIPE, stdout=output) as tee,
    ):
        while not Path("second.txt").exists() and tee.poll() is None:
            time.sleep(0.01)
        assert copy()[0] == {"a.txt"}


def test_no_program_that_the_repository_names_is_run(tmp_path):
    git("init", "-q")
    write_files({".gitignore": "*.log", "a.log": "text"})
    git("add", "-f", "a.log")
    program = executable(tmp_path / ".git/program", f"touch {tmp_path}/ran")
    for key in ("core.fsmonitor", "core.pager", "pager.config"):
        git("config", key, str(program))
    Path("empty").mkdir()
    assert (copy()[0], Path("ran").exists()) == ({"a.log"}, False)


def test_an_unpacked_archive_and_the_default_global_file():
    write_files({".gitignore": "private.yml", Path.home() / ".config/git/ignore": "mine"})
    touch("app/private.yml", "app/mine")
    assert copy("app")[0] == {"mine"}
    git("init", "-q")
    assert copy("app")[0] == set()


def test_submodules_nested_repositories_and_worktrees():
    for top in ("library", "project", "project/nested"):
        git("init", "-q", top)
    write_files({"library/.gitignore": "inner", "library/kept.log": "text", "project/nested/.gitignore": "inner"})
    git("-C", "library", "add", ".")
    git("-C", "library", "commit", "-qm", "First")
    git("-C", "project", "submodule", "add", "../library", "sub")
    git("-C", "library", "worktree", "add", "../tree")
    excludes = ("project/.git/modules/sub", "project/nested/.git", "library/.git")
    write_files({"project/.gitignore": "*.log", **{f"{folder}/info/exclude": "local" for folder in excludes}})
    touch(
        *(f"{top}/{name}" for top in ("project/sub", "project/nested", "tree") for name in ("inner", "local", "b.txt"))
    )
    git("-C", "project/nested", "add", "b.txt")
    assert copy("project")[0] == {"sub/kept.log"}
    assert copy("project/sub")[0] == {"kept.log"}
    assert copy("tree", untracked=["*"])[0] == {"kept.log", "b.txt"}


@pytest.mark.parametrize("pattern", [".claude/", "*", ".claude/**", "/.claude/*"])
def test_a_named_folder_that_is_ignored_still_loses_what_other_patterns_name(pattern):
    git("init", "-q")
    write_files({".gitignore": f"private.yml\n{pattern}"})
    touch(".claude/skills/notes/scripts/go.py", ".claude/skills/notes/private.yml")
    assert copy(".claude/skills/notes") == ({"scripts/go.py"}, {"private.yml"})


@pytest.mark.parametrize(("version", "hashes"), [("split", "sha1"), ("3", "sha1"), ("4", "sha1"), ("4", "sha256")])
def test_tracked_files_are_read_from_each_kind_of_index(version, hashes):
    git("init", "-q", f"--object-format={hashes}")
    tracked = {"a" * 200, "b", "c/dé", "c/e"}
    touch(*tracked, "c/untracked")
    git("add", *["--intent-to-add"] * (version == "3"), *tracked)
    git("update-index", "--split-index" if version == "split" else f"--index-version={version}")
    write_files({".gitignore": "*"})
    assert copy()[0] == tracked
    Path(".git/index").write_bytes(b"damaged")
    with pytest.raises(SetupError, match="It failed"):
        copy()


def test_where_git_tracks_nothing_random_patterns_ignore_what_git_ignores():
    git("init", "-q")
    touch(*(f"{folder}{name}" for folder in ("", "a/", "a/a/", "a/b/", "b/", "b/a/") for name in ("x", "y.txt", "#z")))
    parts, draw = ["a", "b", "x", "*", "**", "*.txt", "?", "[ab]", "[!a]", "\\#z"], random.Random(0)

    def pattern():
        body = "/".join(draw.choices(parts, k=draw.randint(1, 3)))
        return draw.choice(["", "", "!", "/", "!/"]) + body + draw.choice(["", "", "/", " "])

    for _ in range(40):
        files = {name: "\n".join(pattern() for _ in range(3)) for name in (".gitignore", "a/.gitignore")}
        write_files(files)
        listed = git("ls-files", "--others", "--exclude-standard").splitlines()
        assert copy()[0] == {name for name in listed if not name.endswith(".gitignore")}, files


def test_an_ignore_file_that_cannot_be_read_is_not_passed_over(monkeypatch):
    def refuse(path):
        raise PermissionError(13, "Permission denied")

    touch(".gitignore")
    monkeypatch.setattr(Path, "read_bytes", refuse)
    with pytest.raises(InputError, match="keeps private"):
        copy()


def test_the_usual_secret_files_are_left_out_and_named_and_ordinary_files_stay():
    touch(*SECRETS.split(), *ORDINARY.split())
    write_files({"deploy": PEM, "robot.json": f'{{"type": "x", "private_key": "{PEM}"}}', "keys.md": f"Find {PEM}."})
    copied, told = copy()
    assert copied == set(ORDINARY.split())
    assert told == {name for name in SECRETS.split() if ".ssh" not in name} | {".ssh/", "deploy", "robot.json"}


def test_a_link_is_no_way_round():
    write_files({".gitignore": "private/"})
    touch("private/a", ".ssh/work", "prod.env", "settings", "app/a.py")
    for name, target in {"a": "private/a", "b": ".ssh/work", "c": "prod.env", ".env": "settings"}.items():
        Path("app", name).symlink_to(f"../{target}")
    assert copy("app") == ({"a.py"}, {"a", "b", "c", ".env"})
