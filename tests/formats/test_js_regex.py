import json
import shutil
import subprocess

import pytest

from cib_bench.formats.js_regex import compile_js
from cib_bench.stats.seeded import SeededRandom

SYNTAX = r"""
    \d \w \W \s \b \B \1 \k<n> \A \Z \x61 \u0061 \u{61} \p{L} \cA \- \0 \141 {2} {1,} {,2} {2,1} A
    [] [^] [a-c] [^\W] [\d-a] [[:alpha:]] [c-a] (a) (a|(b)) (?<n>b) (?:a|) (?=a) (?!a) (?<=a+) (?i) (?P<n>a)
"""
PARTS = (*"aab1 .^$|*+?-]{}(\u00e9\U0001f600", *SYNTAX.split())
TEXTS = ("", "a", "aa", "ab", "abab", "b a", "a1", "\u00e9", "\u0661", "\U0001f600", "a{,2}", "-", "a]", "z")
TEXTS += ("a\n", "b\na", "a\rb", "\n", "a\u2028a")
JUDGE = """
const [cases, texts] = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(cases.map(([pattern, flags]) => {
    try { return texts.map(text => new RegExp(pattern, flags).test(text)); } catch { return null; }
})));
"""


def ours(pattern, flags):
    try:
        compiled = compile_js(pattern, flags)
    except ValueError:
        return None
    return [compiled.search(text, 5) for text in TEXTS]


def disagreements(count):
    draws = SeededRandom("patterns")
    cases = [
        ("".join(draws.choice(PARTS) for _ in range(1 + draws.below(4))), draws.choice(("", "m", "i", "u", "y", "gs")))
        for _ in range(count)
    ]
    # Newer versions of Node accept a repeated name across alternatives, which we refuse.
    cases = [case for case in cases if case[0].count("(?<n>") < 2]
    node = subprocess.run(
        ["node", "-e", JUDGE], input=json.dumps([cases, TEXTS]), capture_output=True, encoding="utf-8", check=True
    )
    return [case for case, theirs in zip(cases, json.loads(node.stdout), strict=True) if ours(*case) != theirs]


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_patterns_are_refused_and_matched_as_node_does():
    assert disagreements(600) == []
