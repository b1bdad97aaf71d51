import gzip
import json
import subprocess
import sys
from pathlib import Path

from tests.support.commands import cib, root_script
from tests.support.designs import ROOT
from tests.support.evidence import as_text, perfect_evidence, write_evidence

SAMPLE = ROOT / "examples/evidence.jsonl"


def test_the_sample_submission_has_its_known_score():
    done = root_script("verify.py", SAMPLE, "--split", "smoke", "--output", "report.json")
    rates = json.loads(Path("report.json").read_bytes())["overall"]["assigned"]
    assert done.returncode == 0
    assert [rates[name]["rate"] for name in ("required_use", "avoided_unnecessary_use", "mean")] == [1.0, 0.0, 0.5]


def test_standard_input_gives_the_files_result():
    piped = cib("verify", "-", "--split", "smoke", "--json", stdin=gzip.compress(SAMPLE.read_bytes()))
    assert (piped.returncode, piped.stdout) == (0, cib("verify", SAMPLE, "--split", "smoke", "--json").stdout)


def test_bad_evidence_gets_exit_2_and_no_score():
    rows = perfect_evidence()
    rows[2]["id"] = "\x1b[2Jstranger"
    done = cib("verify", write_evidence(Path("bad.jsonl"), rows), "--split", "smoke", "--output", "report.json")
    assert (done.returncode, done.stdout, Path("report.json").exists()) == (2, "", False)
    assert done.stderr.startswith("error: bad.jsonl, line 3, id \\x1b[2Jstranger: ")


def test_a_missing_file_and_an_unknown_split_are_named():
    assert "absent.jsonl: cannot be read: No such file" in cib("verify", "absent.jsonl", "--split", "smoke").stderr
    assert "unknown split 'smok'; the routing splits are" in cib("verify", SAMPLE, "--split", "smok").stderr


def test_the_report_cannot_overwrite_the_evidence():
    evidence = write_evidence(Path("evidence.jsonl"), perfect_evidence())
    assert cib("verify", evidence, "--split", "smoke", "--output", "./evidence.jsonl").returncode == 2
    assert evidence.read_text("utf-8") == as_text(perfect_evidence())


def test_verifying_loads_no_heavy_library():
    code = "import sys; from cib_bench.cli import main; main(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", code, "verify", SAMPLE, "--split", "smoke"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert not {"datasets", "jinja2", "jsonschema", "numpy", "pandas", "psutil", "tqdm"} & set(loaded)
    assert "chardet" not in loaded
