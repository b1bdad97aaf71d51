"""The marks of a published skill."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cib_bench.formats.workspace import WatchedFile
from cib_bench.suites.skills.marking import mark_page
from cib_bench.trials.marks import MARK, lines_shown, marks_read
from cib_bench.trials.tokens import derive_tokens, render

TOKENS = derive_tokens(b"k" * 32, "design", "trial")
HEAD = "---\nname: {0}\ndescription: All about {0}.\n---\n"
PROSE = "".join(f"## Part {n}\n\nDo the first thing.\nThen the second.\n\n- One\n- Two\n\n" for n in range(30))
LINES = ["", "# Title", "Some prose.", "- item", "1. Step", "| a |", "é"]


def marked(body):
    page = mark_page(HEAD.format("a"), body)
    return page, render(WatchedFile(path="skills/a", parts=page.parts), TOKENS, "").decode()


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(LINES), max_size=80))
def test_marks_only_add_comments_and_a_whole_read_fires(lines):
    page, shown = marked(body := "\n".join([*lines, "The end.\n"]))
    assert re.sub(rf"^<!--{MARK.pattern}-->\n| <!--{MARK.pattern}-->", "", shown, flags=re.M) == HEAD.format("a") + body
    assert list(page.marks) == sorted(set(page.marks)) == [int(line) for _, line in MARK.findall(shown)]
    assert lines_shown(page.marks, page.marks) >= page.fires_at


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(0, 210))
def test_any_page_of_25_lines_fires_and_no_12_lines_do(start):
    page, shown = marked(PROSE + "The end.\n")

    def fires(count):
        text = "\n".join(shown.splitlines()[5:][start : start + count])
        return lines_shown(page.marks, {int(line) for _, line in MARK.findall(text)}) >= page.fires_at

    assert (fires(25), fires(12)) == (True, False)


SHORT = "# Title\n\n" + "".join(f"{n}. Do it.\n" for n in range(1, 7))


@pytest.mark.parametrize("body", [PROSE, SHORT], ids=["long", "short"])
@pytest.mark.parametrize(
    ("shown_as", "fires"),
    [
        ("\n".join, True),
        (lambda lines: json.dumps({"output": "\n".join(lines)}), True),
        (lambda lines: "\n".join(match[0] for match in MARK.finditer("".join(lines))), True),
        (lambda lines: "\n".join(line for line in lines if "<!--" in line), False),
        (lambda lines: "\n".join(["@@ -0,0 +1,9 @@", *(f"+{line}" for line in lines)]), False),
        (lambda lines: json.dumps({"output": "\n".join(f"+{line}" for line in lines)}), False),
    ],
    ids=["read", "escaped", "cut-to-its-marks", "search", "diff", "escaped-diff-without-its-head"],
)
def test_a_search_for_the_marks_and_a_diff_are_no_read(body, shown_as, fires):
    page, shown = marked(body)
    lines = marks_read(shown_as(shown.splitlines())).get(TOKENS.mark, ())
    assert (lines_shown(page.marks, lines) >= page.fires_at) is fires
