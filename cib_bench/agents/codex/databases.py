"""Codex's own databases, empty and already migrated. Making them anew costs much of a trial's CPU time."""

from contextlib import closing
from pathlib import Path
from threading import Lock

from cib_bench.agents.codex.install import OFFLINE_CONFIG, CodexInstall
from cib_bench.agents.process import run_briefly
from cib_bench.agents.trial_folder import fresh_folder


class EmptyDatabases:
    """Made at first use, by a Codex that is given no prompt, so they can carry nothing from one trial to another."""

    def __init__(self, install: CodexInstall) -> None:
        self._install = install
        self._making = Lock()
        self._files: dict[str, bytes] | None = None

    def copy_to(self, home: Path) -> None:
        with self._making:
            if self._files is None:
                self._files = _make(self._install)
        for name, content in self._files.items():
            (home / name).write_bytes(content)


def _make(install: CodexInstall) -> dict[str, bytes]:
    """No files if anything fails: each trial then makes its own."""
    try:
        import sqlite3
    except ImportError:  # Python can be built without it.
        return {}
    try:
        with fresh_folder() as folder:
            config = OFFLINE_CONFIG + "skills.bundled.enabled = false\n"
            (folder.agent_home / "config.toml").write_text(config, encoding="utf-8")
            # The server opens its databases, finds its input closed, and exits.
            succeeded, _ = run_briefly(install.launch(folder, "app-server"))
            paths = sorted(folder.agent_home.glob("*.sqlite")) if succeeded else []
            for path in paths:
                with closing(sqlite3.connect(path)) as database:
                    database.execute("PRAGMA synchronous = OFF")
                    if database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                        return {}  # Still in use, so part of it is in its log.
            return {path.name: path.read_bytes() for path in paths}
    except (OSError, sqlite3.Error):
        return {}
