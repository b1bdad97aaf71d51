import subprocess
import sys

from tests.support.designs import ROOT


def cib(*arguments, **keywords):
    return _python("-m", "cib_bench", *arguments, **keywords)


def root_script(name, *arguments, **keywords):
    return _python(ROOT / name, *arguments, **keywords)


def _python(*arguments, stdin=b"", **keywords):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], input=stdin, capture_output=True, check=False, timeout=240, **keywords
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    return done
