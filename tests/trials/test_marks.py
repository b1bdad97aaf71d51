"""The marks of a published skill."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cib_bench.formats.workspace import WatchedFile
from cib_bench.trials.marks import MARK, lines_shown, mark_page, marks_read
from cib_bench.trials.tokens import derive_tokens, render

TOKENS = derive_tokens(b"k" * 32, "design", "trial")
HEAD = "---\nname: {0}\ndescription: All about {0}.\n---\n"
PROSE = "".join(f"## Part {n}\n\nDo the first thing.\nThen the second.\n\n- One\n- Two\n\n" for n in range(30))
LINES = ["", "# Title", "Some prose.", "- item", "    code", "```python", "```", "# why", "x = 1 \\", "| a |", "é  "]


def marked(content):
    page = mark_page(content)
    return page, render(WatchedFile(path="skills/a", parts=page.parts), TOKENS, "").decode()


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(LINES), max_size=80), st.sampled_from(["\n", "\r\n"]), st.booleans(), st.booleans())
def test_marks_only_add_comments_and_a_whole_read_fires(lines, ending, front_matter, finished):
    text = HEAD.format("a") * front_matter + ending.join(lines) + ending * finished
    page, shown = marked(text.encode())
    bare = re.sub(rf" ?<!--{MARK.pattern}-->|(?:^# | ){MARK.pattern}", "", shown, flags=re.MULTILINE)
    assert [line.rstrip() for line in bare.splitlines() if line.strip()] == [
        line.rstrip() for line in text.splitlines() if line.strip()
    ]
    assert shown.startswith(HEAD.format("a") * front_matter)
    assert list(page.marks) == sorted(set(page.marks)) == [int(line) for _, line in MARK.findall(shown)]
    assert lines_shown(page.marks, page.marks) >= page.fires_at


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(0, 210))
def test_any_page_of_25_lines_fires_and_no_12_lines_do(start):
    page, shown = marked((HEAD.format("a") + PROSE).encode())

    def fires(count):
        text = "\n".join(shown.splitlines()[5:][start : start + count])
        return lines_shown(page.marks, {int(line) for _, line in MARK.findall(text)}) >= page.fires_at

    assert (fires(25), fires(12)) == (True, False)


def test_no_mark_stands_in_a_command_or_in_code_of_an_unknown_kind():
    code = "```\nrun this\n\nand this\n```\n```bash\nmake \\\n  all\n```\n"
    assert code in marked((HEAD.format("a") + code).encode())[1]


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
    page, shown = marked((HEAD.format("a") + body).encode())
    lines = marks_read(shown_as(shown.splitlines())).get(TOKENS.mark, ())
    assert (lines_shown(page.marks, lines) >= page.fires_at) is fires
