import pytest

from cib_bench.cli import script_main
from cib_bench.suites import all_suites
from tests.support.designs import split_rows
from tests.support.releases import HERE, set_splits


@pytest.fixture
def rebuild(monkeypatch, capsys):
    """Runs build_release.py on the small release, and returns its exit code and messages."""

    def rebuild(*arguments):
        monkeypatch.setattr("sys.argv", ["build_release.py", "--output-dir", str(HERE), *map(str, arguments)])
        return script_main("build_release"), capsys.readouterr().err

    for suite in all_suites():
        monkeypatch.setattr(suite, "splits", dict)
    set_splits(monkeypatch, {"smoke": lambda: split_rows("smoke")})
    HERE.mkdir()
    (HERE / "checksums.json").write_text('{"format": "cib-release/1", "version": "1.0.0", "files": {}}', "utf-8")
    assert rebuild() == (0, "")
    return rebuild
