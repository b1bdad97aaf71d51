"""Ignored and secret files stay out of a trial, and all that stays out is named."""

import random
import shutil
import subprocess
from pathlib import Path

import pytest

from cib_bench import InputError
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


def copy(root="."):
    """The files copied, less the ignore files, and the names in the differences."""
    warnings = []
    copier = Copier(Path.cwd(), [], warnings.append)
    files = copier.folder(Path(root))
    copier.tell_left_out()
    told = {
        name.removeprefix(f"{root}/") for each in copier.differences for name in each.rpartition(": ")[2].split(", ")
    }
    return {name for name in files if not name.endswith((".gitignore", ".gitmodules"))}, told


def touch(*names):
    write_files(dict.fromkeys(names, "text"))


@pytest.mark.parametrize("trouble", ["none", "absent", "failing", "foreign"])
def test_every_kind_of_ignore_file_counts_whatever_git_does(trouble, tmp_path_factory, monkeypatch):
    git("init", "-q")
    touch(*(f"app/{name}" for name in ("a.py", "private.yml", "local", "global", "x.log", "keep.log", "tracked.log")))
    touch("app/build/tracked", "app/build/made", "app/deep/y.log")
    git("add", "app/tracked.log", "app/build/tracked")
    write_files(
        {
            ".gitignore": "\ufeffprivate.yml  \r\n*.log\r\n!keep.log\r\nbuild/\r\n!made\r\n",
            "app/deep/.gitignore": "!y.log",
            ".git/info/exclude": "/app/local",
            Path.home() / ".gitconfig": "[include]\n\tpath = more",
            Path.home() / "more": '[core]\n\texcludesFile = "~/my ignores" # Mine.',
            Path.home() / "my ignores": "global",
        }
    )
    if trouble == "foreign":
        monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    elif trouble != "none":
        monkeypatch.setenv("PATH", str(programs := tmp_path_factory.mktemp("bin")))
        if trouble == "failing":
            executable(programs / "git", "exit 128")
    copied, told = copy("app")
    assert copied == {"a.py", "keep.log", "tracked.log", "build/tracked", "deep/y.log"}
    assert told == {"private.yml", "local", "global", "x.log", "build/made"}


def test_no_program_that_the_repository_names_is_run(tmp_path):
    git("init", "-q")
    write_files({".gitignore": "*.log", "a.log": "text"})
    git("add", "-f", "a.log")
    program = executable(tmp_path / ".git/program", f"touch {tmp_path}/ran")
    for key in ("core.fsmonitor", "core.pager", "pager.config"):
        git("config", key, str(program))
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
        *(f"{top}/{name}" for top in ("project/sub", "project/nested", "tree") for name in ("inner", "local", "b.log"))
    )
    assert copy("project")[0] == {"sub/kept.log"}
    assert copy("project/sub")[0] == {"kept.log"}
    assert copy("tree")[0] == {"kept.log", "b.log"}


@pytest.mark.parametrize("pattern", [".claude/", "*", ".claude/**", "/.claude/*"])
def test_a_named_folder_that_is_ignored_still_loses_what_other_patterns_name(pattern):
    git("init", "-q")
    write_files({".gitignore": f"private.yml\n{pattern}"})
    touch(".claude/skills/notes/scripts/go.py", ".claude/skills/notes/private.yml")
    assert copy(".claude/skills/notes") == ({"scripts/go.py"}, {"private.yml"})


@pytest.mark.parametrize(("version", "hashes"), [("2", "sha1"), ("3", "sha1"), ("4", "sha1"), ("4", "sha256")])
def test_tracked_files_are_read_from_each_kind_of_index(version, hashes):
    git("init", "-q", f"--object-format={hashes}")
    tracked = {"a" * 200, "b", "c/dé", "c/e"}
    touch(*tracked, "c/untracked")
    git("add", *["--intent-to-add"] * (version == "3"), *tracked)
    git("update-index", "--index-version", version)
    write_files({".gitignore": "*"})
    assert copy()[0] == tracked
    Path(".git/index").write_bytes(Path(".git/index").read_bytes()[:100])
    assert copy()[0] == set()


def test_random_patterns_ignore_what_git_ignores():
    git("init", "-q")
    touch(*(f"{folder}{name}" for folder in ("", "a/", "a/a/", "a/b/", "b/", "b/a/") for name in ("x", "y.log", "#z")))
    parts, draw = ["a", "b", "x", "*", "**", "*.log", "?", "[ab]", "[!a]", "\\#z"], random.Random(0)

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
