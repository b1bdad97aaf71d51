"""Tables of how common programs read their arguments, by which `commands.py` matches a command."""

from typing import NamedTuple


class Launcher(NamedTuple):
    """A program that starts the program or script which its arguments name."""

    valued: str = ""
    """Its options that take the next word as their value."""
    inert: str = ""
    """Its options with which it starts no such thing."""
    operands: int = 0
    """How many words stand between its options and what it starts."""
    interprets: bool = False
    """Whether it takes a file's path, and not a name on PATH."""
    has_modules: bool = False
    """Whether it has Python's `-m`."""
    has_scripts: bool = False
    """Whether what it starts may be a script that the project's manifest names."""


_UV = Launcher(
    "--with -w --with-editable --with-requirements --from --python -p --project --directory --package --extra --group "
    "--only-group --no-group --env-file --index --index-url --cache-dir --config-file --color",
    has_modules=True,
)
_NPM = Launcher("--package -p --prefix --workspace -w --filter -F --dir -C --cwd", "--call -c")
SHELL = Launcher("-o -O +o", "-c -n -s", interprets=True)
_NODE = Launcher("-r --require --import --loader --env-file", "-e --eval -p --print -c --check -v", interprets=True)
LAUNCHERS = {
    "python": Launcher("-W -X", "-c -V", interprets=True, has_modules=True),
    "coverage run": Launcher("--source --rcfile --include --omit --data-file", interprets=True, has_modules=True),
    **dict.fromkeys(("sh", "bash", "dash", "zsh"), SHELL),
    **dict.fromkeys(("node", "tsx", "ts-node", "deno run"), _NODE),
    **dict.fromkeys(("bun", "bun run"), _NODE._replace(has_scripts=True)),
    **dict.fromkeys(("ruby", "perl"), Launcher("-I -r", "-e -c -v", interprets=True)),
    "php": Launcher("-d -c", "-r -l -v", interprets=True),
    **dict.fromkeys(("source", ".", "Rscript", "pwsh", "go run"), Launcher(interprets=True)),
    **dict.fromkeys(("uv run", "uv tool run", "uvx"), _UV),
    **dict.fromkeys(("npx", "bunx", "bun x", "npm exec", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx"), _NPM),
    **dict.fromkeys(("poetry run", "bundle exec"), Launcher("-C --directory")),
    **dict.fromkeys(("pipx run", "conda run"), Launcher("--spec -n --name -p")),
    **dict.fromkeys(("pipenv run", "pdm run", "hatch run", "pixi run"), Launcher("-p -e", has_scripts=True)),
    "env": Launcher("-u --unset -C --chdir"),
    "timeout": Launcher("-s --signal -k --kill-after", operands=1),
    "command": Launcher(inert="-v -V"),
    "exec": Launcher("-a"),
    "time": Launcher("-f -o"),
    "nice": Launcher("-n"),
    "nohup": Launcher(),
    "stdbuf": Launcher("-i -o -e"),
    "sudo": Launcher("-u -g", "-l"),
    "xargs": Launcher("-n -I -P -L -d -a -s"),
}
CHANGES_FOLDER = ("-C", "--chdir", "--directory")
HELP = ("--help", "-h", "--version")
ONLY_LOOKS = (
    *("make -n", "just -n", "just --show", "git add -n", "git clean -n", "git push -n", "git stash list"),
    *("git stash show", "pytest --collect-only", "pytest --co", "ruff format --check", "ruff format --diff"),
    *("black --check", "cargo fmt --check"),
)
"""Like any command with `--dry-run`, they only show what is there or what would be done. The last word makes it so."""
FOR_REAL = ("--dry-run=none", "--dry-run=false")

VALUED = {
    "git": ("-C", "-c", "--git-dir", "--work-tree", "--namespace"),
    "make": ("-C", "-f", "-I", "-o", "-W", "--directory", "--file"),
}
"""The options before a subcommand that take the next word. For any other program, every option may."""
HAS_GOALS = ("make", "gradle", "gradlew", "mvn", "mvnw", "rake")
"""The programs that take any number of subcommands, in any order."""
NO_CLUSTERS = ("find", "go", "java", "terraform")
"""The programs for which `-abc` is one option, not three."""
SUBCOMMANDS = {
    "npm": {
        **{script: f"run {script}" for script in ("test", "start", "stop", "restart")},
        **dict.fromkeys(("install", "i", "add"), "install"),
        **dict.fromkeys(("run", "run-script"), "run"),
        "t": "run test",
    },
    "pnpm": {"run": "", "exec": "", "t": "test", "i": "install"},
    "yarn": {"run": "", "exec": ""},
    "bun": {"run": "", "i": "install"},
}
"""The usual spelling of each subcommand."""
BUNS_OWN = ("test", "build")
"""`bun test` is not the script that `bun run test` is."""
OPTIONS = {
    "git add": {"--all": "-A", "--force": "-f"},
    "git clean": {"--force": "-f"},
    "git commit": {"--all": "-a", "--no-verify": "-n"},
    "git push": {"--force": "-f"},
    "pre-commit run": {"--all-files": "-a"},
    "prettier": {"--write": "-w"},
    "rm": {"--force": "-f", "--recursive": "-r"},
}
"""The usual spelling of the options that rules are often about."""
GLUED = {"make": "CfIoW", "git commit": "mFCcuS"}
"""The short options whose value may follow with no space. Its letters are no options."""
