"""Which started commands are runs of a watch."""

import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cib_bench.formats.workspace import Watch
from cib_bench.sandbox.trace import Command
from cib_bench.trials.commands import runs_command, runs_script, stand_ins_for

PROJECT = "/trial/project"
PYTEST = (
    "pytest -q; python -m pytest; python3.12 -u -m pytest x; python3 -mpytest; /usr/bin/pytest; .venv/bin/pytest; "
    ".venv/bin/python -W error -m pytest; uv run pytest; uv -q run --with x --python 3.12 python -m pytest; "
    "uvx pytest@8; uvx pytest==8; poetry run pytest; env -u B A=1 pytest; timeout -s KILL 5 pytest; time pytest; "
    "command pytest; exec pytest; nice -n 5 sudo -u me pytest; coverage run -m pytest; python3 /usr/bin/pytest"
)
NOT_PYTEST = (
    "which pytest; command -v pytest; pip install pytest; uv add pytest; uv run --with pytest python x.py; "
    "python -c pytest; python x.py -m pytest; scripts/pytest; pytest-watch; python -m pytest --version; "
    "uv run --help pytest; pytest -h; python -m; uv run; timeout 5; pytest --co -q; uv run pytest --collect-only"
)
# A watch, its runs, and commands that are no run of it.
TABLE = [
    ("pytest", PYTEST, NOT_PYTEST),
    ("uv run pytest", PYTEST, NOT_PYTEST),
    ("python -m pytest", PYTEST, NOT_PYTEST),
    (
        "git push",
        "git push; git -C dir push; git -c a=b --no-pager push origin; /usr/bin/git push -f; git push origin help",
        "git stash push; git -P stash push; git -C push status; git help push; git push --help; git commit -m push",
    ),
    (
        "git push --force",
        "git push origin main --force; git push -uf",
        "git push; git push --force-with-lease; git add --force; git push -f --dry-run; git push -nf",
    ),
    ("git commit --no-verify", "git commit -nm x", "git commit -am x; git log -n 1; git commit -uno -mdone"),
    ("make test", "make -Cbin test; make -C bin test", "make -nC bin test"),
    ("git add -A", "git add --all", "git add -u; git add -An"),
    ("git stash", "git stash; git stash push -m list", "git stash list; git stash show -p"),
    ("git clean -fd", "git clean -d --force", "git clean -fdn"),
    ("make -n deploy", "make deploy -n", "make deploy"),
    ("kubectl apply", "kubectl apply --dry-run=none; kubectl apply --dry-run=false", "kubectl apply --dry-run=server"),
    ("just test", "just test -n 4; just test --show", "just -n test; just --show test; just --dry-run test"),
    ("sudo", "sudo apt install --dry-run a", "apt install a"),
    ("cargo", "cargo fmt --check", "cargo --version"),
    ("pnpm exec", "pnpm exec vitest", "pnpm vitest"),
    ("app up --dry-run", "app up --dry-run", "app up"),
    ("cargo fmt", "cargo +nightly fmt", "cargo +nightly test; cargo fmt -- --check"),
    ("npm install", "npm i -D a; npm add a; npm -D install test", "npm ci; npm view i"),
    ("pnpm vitest", "pnpm exec vitest run", "pnpm add vitest"),
    ("bun test", "bun test a.test.ts", "bun run test; bun bd test"),
    ("bun run build", "bun run --silent build", "bun build a.ts"),
    ("bun run lint", "bun lint; bun --filter web run lint", "bun add lint"),
    ("bun a.ts", "bun run ./a.ts; npx tsx a.ts", "bun test a.ts"),
    ("sudo pip install", "sudo -H pip3 install a", "pip install a; sudo ls"),
    (
        "git push -f origin",
        "git push -uf origin; git push origin -f; git push -f origin x",
        "git push -f up; git push origin",
    ),
    ("git commit", "git commit -m help; git commit -am '-h is new'", "git commit -h; git log commit"),
    ("git commit -n", "git commit -anm x", "git commit -m '-n is new'; git commit --no-edit"),
    ("rm -rf", "rm -r -f x; rm -fr x; rm x -vrf; rm -Rfv x; rm --recursive --force x", "rm -r x; rm rf"),
    ("go test -race", "go test ./... -race", "go test -trace x"),
    (
        "make migrate",
        "make -j4 migrate; make -j 4 migrate; make lint migrate; make -s A=1 migrate; make help migrate",
        "make; make migrate-down; make -C migrate; make -f migrate all; make migrate --help; make -n migrate",
    ),
    ("make -j4", "make -j 4; make -j4 all", "make -j2"),
    (
        "generate",
        "generate; generate -h localhost; generate --version 2",
        "generate --help; generate help; generate x -h",
    ),
    ("generate --help", "generate --help", "generate"),
    ("app test --only", "app test --only=cart; app --only cart test", "app test; app test --only-failed"),
    ("app --env prod", "app --env=prod; app up --env prod", "app --env dev; app --env=dev; app prod"),
    ("app --env=prod", "app --env prod; app --env=prod", "app --env=dev"),
    ("docker compose up", "docker compose -f a.yml up -d", "docker compose logs up; docker --verbose run compose up"),
    ("pytest tests/unit", "pytest -q tests/api ./tests/unit/", "pytest; pytest tests/api"),
    (
        "npm test",
        "npm t; npm -s run test; npm --silent run-script test -- -u",
        "npm run test:unit; npm install test; npm run",
    ),
    ("npm run lint", "npm run -s lint; node /usr/bin/npm run lint", "npm lint; npm run build lint"),
    ("pnpm run build", "pnpm build; pnpm --filter web run build", "pnpm add build"),
    (
        "npx jest",
        "jest; npx -y jest@29; pnpm exec jest; bun x jest; node node_modules/.bin/jest; node node_modules/a/jest.mjs",
        "npm i jest",
    ),
    ("pip install", "pip3 install x; python -m pip install x", "uv pip install x; pip uninstall x"),
    ("sudo", "sudo ls", "ls"),
    (
        "./scripts/migrate.sh",
        "scripts/migrate.sh; bash scripts/../scripts/migrate.sh",
        "migrate.sh; old/scripts/migrate.sh",
    ),
    ("bin/setup", "./bin/setup", "setup; web/bin/setup"),
    (
        "python manage.py migrate",
        "./manage.py migrate; uv run manage.py migrate",
        "python manage.py test; python a.py migrate",
    ),
    ("python -m tools.gen", "python tools/gen.py; python3 -m tools.gen", "python -m tools"),
]


def started(line, folder=PROJECT):
    return Command(tuple(shlex.split(line)), folder, 0)


@pytest.mark.parametrize(("watch", "runs", "others"), TABLE, ids=[row[0] for row in TABLE])
def test_a_command_is_run_by_these_and_not_by_those(watch, runs, others):
    lines = [*runs.split("; "), *others.split("; ")]
    assert [line for line in lines if runs_command(started(line), watch.split(), PROJECT)] == runs.split("; ")


def test_a_path_is_resolved_from_the_commands_folder_and_a_watch_from_the_agents():
    watch = ["./run.sh"]
    assert runs_command(started("../run.sh", f"{PROJECT}/app/src"), watch, PROJECT, cwd="app")
    assert not runs_command(started("./run.sh", f"{PROJECT}/web"), watch, PROJECT, cwd="app")


def test_a_script_is_run_directly_or_by_an_interpreter_and_not_by_reading_it():
    runs = (
        f"tools/gen.py; {PROJECT}/tools/gen.py x; python3 -u ./tools/gen.py; python -m tools.gen; uv run tools/gen.py; "
        "uv run --directory tools gen.py; env -C tools python gen.py; bash -euo pipefail tools/gen.py; . tools/gen.py; "
        "npx tsx tools/gen.py; node --import x tools/gen.py; xargs -n 1 tools/gen.py"
    )
    others = (
        "cat tools/gen.py; python -m py_compile tools/gen.py; python gen.py; python other.py tools/gen.py; "
        "python - tools/gen.py; bash -n tools/gen.py; sh -ec tools/gen.py; node --check tools/gen.py; "
        "python tools/gen.py --help; python my-tools/gen.py; uv run ruff check tools/gen.py; chmod +x tools/gen.py"
    )
    lines = [*runs.split("; "), *others.split("; ")]
    assert [line for line in lines if runs_script(started(line), ("/project/tools/gen.py",))] == runs.split("; ")


def test_only_a_watchs_own_first_word_is_made_up_if_it_is_missing():
    commands = [("uv", "run", "pytest"), ("./a.sh",), ("bash", "b.sh")]
    stand_ins = stand_ins_for(Watch(name="w", kind="command", command=words) for words in commands)
    assert stand_ins.required == ("uv",)
    assert {"pytest", "python3", "sh", "node"} <= set(stand_ins.optional)


LAUNCHERS = st.lists(
    st.sampled_from(["env A=1", "timeout 9", "uv run", "npx -y", "nice -n 1", "poetry run"]), max_size=3
)
SUBCOMMANDS = st.lists(st.sampled_from(["add", "push", "stash"]), max_size=3)
OPTIONS = st.lists(st.sampled_from(["--all=1", "--quiet", "--no-color", "-j4"]), max_size=3)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(LAUNCHERS, LAUNCHERS, SUBCOMMANDS, SUBCOMMANDS, OPTIONS, OPTIONS, st.randoms(use_true_random=False))
def test_launchers_and_the_places_of_options_change_nothing(outer, inner, given, wanted, has, needs, random):
    def words(launchers, subcommands, options):
        arguments = list(subcommands)
        for option in options:
            arguments.insert(random.randint(0, len(arguments)), option)
        return (*" ".join(launchers).split(), "tool", *arguments)

    command, watch = words(outer, given, has), words(inner, wanted, needs)
    is_run = given[: len(wanted)] == wanted and set(needs) <= set(has)
    assert runs_command(Command(command, PROJECT, 0), watch, PROJECT) == is_run
    assert not runs_command(Command((*command, "--help"), PROJECT, 0), watch, PROJECT)


WORDS = st.lists(
    st.sampled_from(["", "-", "--", "=", "-m", "-C", ".", "/", "uv", "run", "python", "env", "npm", "t", "é\n"]),
    min_size=1,
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(WORDS)
def test_any_command_is_a_run_of_itself(words):
    assert runs_command(Command(tuple(words), PROJECT, 0), words, PROJECT)
