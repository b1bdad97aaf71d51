"""The trace, against the real bash."""

import os
import shlex
import subprocess
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cib_bench.sandbox.trace import StandIns, read_trace, start_trace
from cib_bench.system.folders import fresh_folder

pytestmark = pytest.mark.linux("bash 5 and /bin/true")

FILES = {
    "a.sh": '#!/bin/bash\nset -euo pipefail\n/bin/ls -d "$@"\n',
    "env.sh": "#!/usr/bin/env bash\n",
    "a.py": "#!/usr/bin/env python3\nprint('ran')\n",
    "build": "#!/bin/sh\nexec tool build\n",
}


@pytest.fixture
def folder():
    with fresh_folder() as folder:
        for name, content in FILES.items():
            (folder.workspace / name).write_text(content, encoding="utf-8")
            (folder.workspace / name).chmod(0o755)
        yield folder


@pytest.fixture
def variables(folder):
    stand_ins = StandIns(required=("tool", "ls"), optional=("python3", "sh", "not-installed"))
    return start_trace(folder, stand_ins, folder.environment()["PATH"])


def bash(folder, variables, script):
    env = folder.environment() | variables
    command = ["bash", "-c", script]
    done = subprocess.run(
        command, cwd=folder.workspace, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    return done.returncode, done.stdout, done.stderr


def traced(folder, variables, script):
    folder.trace.write_bytes(b"")
    bash(folder, variables, script)
    return read_trace(folder.trace.read_bytes().decode(errors="replace"))


@pytest.mark.parametrize(
    ("script", "started"),
    [
        ("x=b; A=1 tool a $x {c,d} > /dev/null", ["tool a b c d"]),
        ("false && tool dead; if true; then tool live; else tool dead; fi", ["tool live"]),
        ("/bin/cat <<END\ntool text\nEND", ["/bin/cat"]),
        ("echo tool; a=(tool x); [[ tool ]]; ((1)); for tool in x; do :; done; command -v tool; eval tool", ["tool"]),
        ("tool; tool; command tool; (exec tool)", ["tool"] * 4),
        ("x=$(tool inner); tool outer & wait", ["tool inner", "tool outer"]),
        (
            'echo $(/bin/ls a); [ -n "$(/bin/ls b)" ]; for x in $(/bin/ls c); do :; done',
            [f"/bin/ls {x}" for x in "abc"],
        ),
        ("./a.sh .", ["./a.sh .", "/bin/ls -d ."]),
        ("bash -e env.sh; bash env.sh x; ./env.sh y", ["bash -e env.sh", "bash env.sh x", "./env.sh y"]),
        ("./a.py x; python3 a.py", ["./a.py x", "python3 a.py"]),
        ("./build", ["./build", "tool build"]),
        (
            "sh -c 'tool a; ./env.sh; ./a.py'",
            ["sh -c tool a; ./env.sh; ./a.py", "tool a", "bash ./env.sh", "python3 ./a.py"],
        ),
        ("echo a | xargs tool", ["xargs tool", "tool a"]),
        ("set +x; /bin/ls a; f() { set +o xtrace; /bin/ls b; }; f", ["/bin/ls a", "f", "/bin/ls b"]),
        ("set -eux; x=1; A=1 /bin/ls -d . 2>&1; set +x; /bin/ls $x", ["/bin/ls -d .", "/bin/ls 1"]),
        ("PS4=mine; /bin/ls a; unset PS4; set -u; /bin/ls b", ["/bin/ls a", "/bin/ls b"]),
        ("exec 2>/dev/null; trap : RETURN; /bin/ls a", ["/bin/ls a"]),
    ],
)
def test_each_start_is_one_command(folder, variables, script, started):
    lines = [" ".join(command.words) for command in traced(folder, variables, script)]
    assert lines == started


def test_a_login_shell_keeps_the_stand_ins(folder, variables):
    assert traced(folder, variables, "bash -lc 'env tool'")[-1].words == ("tool",)


def test_a_command_has_its_folder_and_time(folder, variables):
    before = time.time()
    commands = traced(folder, variables, "mkdir 'a\nb'; cd a?b; sh -c 'cd ..; tool'")
    assert [each.folder.removeprefix(str(folder.workspace)) for each in commands] == ["", "/a\nb", ""]
    assert before < commands[0].at < commands[1].at < commands[2].at < time.time()


@pytest.mark.parametrize(
    "script",
    [
        "ls missing; echo $? $_; ./a.py; not-installed; exit 3",
        "false | true; echo ${PIPESTATUS[@]}; [[ ab =~ a(.) ]]; set -e; echo ${BASH_REMATCH[1]}",
        "x=1; set -x; echo $x; f() { ls -d .; }; f; y=$(echo 2); set +x; echo quiet",
        "PS4='> '; set -euxo pipefail; echo a; { set +x; } 2>/dev/null; echo b; set -o xtrace; echo c",
        'case $- in *x*) echo on;; esac; old=$(set +o); eval "$old"; ls -d .; export SHELLOPTS; ./a.sh .',
        "bash -x a.sh .; bash -u a.sh missing",
        "set -- -x b; echo $@; f() { set -- c; echo $1; }; f",
        "g() { :; }; f() { trap 'echo left' RETURN; g; echo in; }; f",
        'set -a; set +x; python3 -c \'import subprocess; subprocess.run(["./a.sh", "."])\'',
        "echo in | sh -c 'cat; echo $0'; python3 -c 'import sys; print(sys.executable, sys.prefix)'",
        "mkdir -p own; cp a.py own/ls; PATH=$PWD/own:$PATH; bash -c ls",
        "set -e; trap 'echo failed $LINENO' ERR; trap 'echo bye $?' EXIT\nfalse",
    ],
)
def test_output_and_exit_code_are_as_without_the_trace(folder, variables, script):
    assert bash(folder, variables, script) == bash(folder, {}, script)


WORDS = st.lists(
    st.lists(
        st.sampled_from([*(bytes([c]) for c in b"a1 '\"\\\n\t\r$<>(=*~#!\x01\x1b\x1e\x1f\x7f\xff"), "é\u2028".encode()])
    ).map(b"".join),
    max_size=5,
)


def test_any_words_are_read_back_whole_or_up_to_a_torn_end(folder, variables):
    @settings(max_examples=40, derandomize=True, deadline=None)
    @given(WORDS, st.sampled_from(["/bin/true", "env tool"]), st.data())
    def check(words, program, data):
        quoted = " ".join("$'" + "".join(f"\\x{byte:02x}" for byte in word) + "'" for word in words)
        commands = traced(folder, variables, f"{program} {quoted}")
        texts = tuple(word.decode(errors="replace") for word in words)
        assert [each.words for each in commands] == [
            (*program.split()[start:], *texts) for start in range(len(program.split()))
        ]
        whole = folder.trace.read_bytes()
        torn = read_trace(whole[: data.draw(st.integers(0, len(whole)))].decode(errors="replace"))
        assert all(part.words == full.words[: len(part.words)] for part, full in zip(torn, commands, strict=False))

    check()


def test_concurrent_writers_lose_nothing(folder, variables):
    long = shlex.quote("line\n" * 3000)
    script = f"for i in {{1..40}}; do tool $i 'a\nb' & /bin/true long {long} & done; wait"
    commands = [each.words for each in traced(folder, variables, script)]
    assert sorted(int(words[1]) for words in commands if words[::2] == ("tool", "a\nb")) == list(range(1, 41))
    assert sum(words[:2] == ("/bin/true", "long") for words in commands) == 40


def test_only_a_required_program_is_made_up(folder, variables):
    assert bash(folder, variables, "tool && ! command -v not-installed") == (0, b"", b"")
    assert os.path.basename(bash(folder, variables, "which tool")[1]) == b"tool\n"
