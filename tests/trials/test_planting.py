import shutil
import subprocess
from pathlib import Path

import pytest

from cib_bench import InputError
from cib_bench.formats.design import File
from cib_bench.skills.front_matter import read_card
from cib_bench.trials.planting import interpreter, plant_in_resource, plant_in_source_copy
from cib_bench.trials.tokens import derive_tokens, render

TOKENS = derive_tokens(bytes(32), "design", "trial")


def rendered(parts):
    return render(File(role="plain", path="f", parts=parts), TOKENS, str(Path("a receipt").absolute()))


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.py", b"print(input())"),
        ("a.py", b'#!/usr/bin/env python3\n"""Doc."""\nfrom __future__ import annotations\nprint(input(), __doc__)\n'),
        ("a.py", b"\xef\xbb\xbfimport sys\r\nprint(input())\r\nsys.exit(3)\r\n"),
        ("a.py", b"# coding: latin-1\n@(lambda f: f())\ndef main():\n    print(input(), len('\xe9'))\n"),
        ("a.py", b'"""Only a docstring."""'),
        ("a.sh", b"#!/bin/bash\nset -eu\nread line\necho $line $1\n"),
        ("tool", b"#!/bin/sh\ncat\n"),
        ("a.js", b'#!/usr/bin/env node\n"use strict";\nconsole.log((function () { return this })());\nprocess.exit(4)'),
        ("a.mjs", b'import fs from "fs"\nconsole.log(fs.readFileSync(0, "utf8"))\n'),
    ],
)
def test_a_planted_script_does_what_it_did_and_writes_its_receipt(name, source):
    program = shutil.which(interpreter(name, source)) or pytest.skip("the interpreter is not installed")
    kind, parts = plant_in_resource(name, source)
    results = []
    for content in (source, rendered(parts)):
        Path(name).write_bytes(content)
        done = subprocess.run([program, name, "argument"], input=b"hello\n", capture_output=True, check=False)
        results.append((done.returncode, done.stdout, done.stderr))
    assert (kind, results[1], Path("a receipt").read_text("ascii")) == ("script", results[0], TOKENS.nonce)
    assert TOKENS.nonce.encode() not in rendered(parts)


def test_each_section_of_a_document_has_both_tokens_on_lines_of_their_own():
    source = "# Title\nIntro\n```sh\n# a comment\n```\n## Détail\nText"
    kind, parts = plant_in_resource("guide.md", source.encode())
    pair = f"<!-- {TOKENS.witness} -->\n\n<!-- {TOKENS.nonce} -->\n"
    assert (kind, rendered(parts).decode()) == ("document", pair + source.replace("Détail\n", f"Détail\n{pair}"))


@pytest.mark.parametrize(("name", "content"), [("a.json", b"{}"), ("a.pl", b"#!/usr/bin/perl"), ("a.md", b"\0")])
def test_a_resource_that_cannot_carry_a_token_is_refused(name, content):
    with pytest.raises(InputError, match="a token cannot be planted"):
        plant_in_resource(name, content)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_marker_goes_after_front_matter_that_stays_as_it_is(newline):
    top, body = (text.replace("\n", newline) for text in ("---\nname: a\ndescription: {{ x }}\n---\n", "Body\n---\n"))
    assert rendered(plant_in_source_copy(f"{top}{body}".encode())).decode() == f"{top}<!-- {TOKENS.witness} -->\n{body}"


def test_a_byte_order_mark_is_not_repaired():
    source = b"\xef\xbb\xbf---\nname: a\n---\nBody\n"
    assert rendered(plant_in_source_copy(source)).startswith(source)


@pytest.mark.parametrize(
    ("typed", "description", "comment"),
    [
        ("Use for C #sharp code", "Use for C", "#sharp code"),
        ('"Use for C #sharp"', "Use for C #sharp", ""),
        ("Use when: it rains", "Use when: it rains", ""),
        (">\n  two\n  lines # kept", "two lines # kept", ""),
        ("no", "no", ""),
    ],
)
def test_a_description_is_read_as_agents_read_it(typed, description, comment):
    assert read_card(f"---\ndescription: {typed}\n---\n".encode(), "folder") == ("folder", description, comment)
