import codecs
import json
from pathlib import Path
from typing import Annotated, Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import Meta, Struct

from cib_bench.config.records import Case
from cib_bench.formats import limits
from cib_bench.formats.errors import InputError
from cib_bench.formats.fields import Prose
from cib_bench.formats.yaml_file import read_yaml


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    count: Annotated[int, Meta(ge=1)] = 1
    share: Annotated[float, Meta(ge=0, le=1)] = 1.0
    flag: bool = False
    mode: Literal["strict", "flexible"] = "strict"


class Sample(Struct, forbid_unknown_fields=True):
    text: Prose = "-"
    items: tuple[Prose | Case, ...] = ()
    note: str | None = None
    first: Section = Section()
    second: Section = Section()


def read(content):
    path = Path("x.yaml")
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_yaml(path, Sample)


def faults(content):
    with pytest.raises(InputError) as caught:
        read(content)
    return caught.value.problems


@pytest.mark.parametrize("text", ["no", "on", "1.10", "12:30", "2024-03-09", "010", "null", "=", "a\tb", "是否"])
def test_text_is_never_retyped(text):
    record = read(f"text: {text}\nitems:\n- {text}\n").record
    assert (record.text, record.items) == (text, (text,))


def test_numbers_flags_and_nulls_are_read_where_the_record_wants_them():
    record = read("note: ~\nfirst: {count: 010, share: 5e-1, flag: yes}\nsecond:\n  # count: 2\n").record
    assert (record.note, record.first, record.second) == (None, Section(10, 0.5, True), Section())


@pytest.mark.parametrize(
    "typed",
    ["Fix this: the build fails", "Fix this:", 'Say: "hi"', "Fill in: {{ name }}", "Sort:  [b, a]", "Time: 010"],
)
def test_an_item_with_a_colon_is_the_text_that_was_typed(typed):
    file = read(f"items:\n  - {typed}\n")
    assert (file.record.items, file.warnings) == ((typed,), [])


def test_quotes_and_blocks_keep_syntax_as_text():
    text = "a: b #c {{ d }} \"e\" 'f'"
    single = text.replace("'", "''")
    file = read(f"items:\n- {json.dumps(text)} # why\n- '{single}'\n- |-\n  {text}\n  \t# more\n")
    assert (file.record.items, file.warnings) == ((text, text, f"{text}\n\t# more"), [])


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ("note: a\ntext: one\ntext: two", 3, "text: the key is repeated; it is also on line 2"),
        ("first:\n  cuont: 2", 2, "first.cuont: unknown key; did you mean count?"),
        ("first:\ncount: 2", 2, "count: unknown key here; it belongs under first"),
        ("first:\n  mode: Strikt", 2, "first.mode: 'Strikt' is not valid; did you mean strict?"),
        ("first:\n  count: 0", 2, "must be at least 1, not 0"),
        ("first:\n  count: 1.5", 2, "expected a whole number"),
        ("first:\n  count:", 2, "has no value"),
        ("first:\n  count:2", 1, "put a space after the colon"),
        ("first:\n  share: 80%", 2, "did you mean 0.8?"),
        ("first:\n  share: 80", 2, "did you mean 0.8?"),
        ("first:\n  share: nan", 2, "expected a number"),
        ("first:\n\tcount: 2", 2, "indented with a tab"),
        ("first:\n\xa0\xa0count: 2", 2, "special space U+00A0"),
        ("text:\xa0a\nnote: b", 1, "special space"),
        ("```yaml\ntext: a\n```", 1, "Markdown code fence"),
        ('{\n// why\n"text": "a"\n}', 2, "`//` starts no comment"),
        ("text: a\n  note: b", 2, "Check the indentation"),
        ("text: a\n---\ntext: b", 3, "second document"),
        ("text: !!python/name:os.getcwd", 1, "tags are not read"),
        ("text: a\x1b[0m", 1, "U+001B"),
        ('{"text": "\\ud83d"}', 1, "cannot hold U+D83D"),
        ('{\n"text": "a",\n"text": "b"}', 3, "the key is repeated; it is also on line 2"),
        ('{\n\t"text": "a"\n\t"note": "b"}', 3, "not valid JSON: Expecting ','"),
        ("text: &a ! b", 1, "tags are not read"),
        ('text: "C:\\Users"', 1, "single quotes"),
        ("text: ' '", 1, "must not be blank"),
        ("items:\n- promt: a", 2, "did you mean prompt?"),
        ("items:\n- Prompt: a", 2, "did you mean prompt?"),
        ("items:\n- label: a", 2, "items.prompt: the key is missing"),
        ("items:\n- 'tis late\n- early", 2, "quoted scalar"),
        ("items: one", 1, "expected a list"),
        ("first: &a {<<: *a}", 1, "levels deep"),
        ("# nothing", None, "the file is empty"),
        ("note: a\r\ntext: café".encode("cp1252"), 2, "not UTF-8 (byte 0xe9); save the file as UTF-8"),
        (b"PK\x03\x04", None, "save it as plain text"),
    ],
)
def test_a_fault_has_its_line_and_cause(content, line, words):
    (problem,) = faults(content)
    assert (problem.file, problem.line) == ("x.yaml", line)
    assert words in problem.cause


@pytest.mark.parametrize("lead", ["text: ", "items:\n- ", "items:\n- prompt: "])
@pytest.mark.parametrize(
    "text", ["fix: it's a: b", "{{ x }}", "{{ x }} fails", "[WIP] a", '"a" b', "`a` b", "*a b", "!a b", "#12 fails"]
)
def test_text_that_yaml_takes_for_syntax_is_refused_with_advice_that_works(lead, text):
    (problem,) = faults(lead + text)
    assert problem.line == lead.count("\n") + 1
    assert "single quotes" in problem.cause
    record = read(lead + "'" + text.replace("'", "''") + "'").record
    assert text == record.text or record.items in ((text,), (Case(prompt=text),))


@pytest.mark.parametrize(
    ("content", "items"),
    [
        ("\t\nitems:\n  - a\n\t\n  - 'b'\n \t \n\t", ("a", "b")),
        ("items:\n\t# why\n  - a\n  \t# why\n  - b", ("a", "b")),
        ("items:\n-\ta\n- \tFix this: b\n-\tprompt: c", ("a", "Fix this: b", Case(prompt="c"))),
        ("items:\n- |\n  a\n\t\n  \t\n  \t# b\n  -\tc\n\t\t\t\n\t\t\t# why\n", ("a\n\n\t\n\t# b\n-\tc\n",)),
        ("items:\n- 'a\n  -\tb\n\t#c'\n\t\n", ("a -\tb #c",)),
        ("items: [\"\\ud83d\\ude00 a\", '\\ud83d\\ude00']", ("😀 a", "\\ud83d\\ude00")),
        ("items:\n- &x a\n- *x\n- &x b\n- *x", ("a", "a", "b", "b")),
        ("items:\n- {prompt: a, history:[b]}\n- c:[0]\n- 'd:['", (Case(prompt="a", history=("b",)), "c:[0]", "d:[")),
    ],
)
def test_what_libyaml_alone_refuses_is_read_and_no_value_changes(content, items):
    assert read(content).record.items == items


def test_a_fault_among_tabs_keeps_its_line():
    assert [problem.line for problem in faults("items:\n\t\n-\ta\n\t# why\ntxet: a")] == [5]


def test_a_question_mark_may_stand_in_brackets():
    file = read("items: [What changed?, {prompt: Can you?, history: [Why?]}]")
    assert file.record.items == ("What changed?", Case(prompt="Can you?", history=("Why?",)))


def test_every_fault_is_listed_in_order_up_to_the_limit():
    assert [problem.line for problem in faults("txet: a\nfirst:\n  count: x\n  count: 1\nitems: 3")] == [1, 3, 4, 5]
    assert len(faults("items:\n" + "-\n" * 50)) == limits.PROBLEMS + 1


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("text: see issue #12", "the model gets only 'see issue'. To keep the rest, put it in single quotes"),
        ("note: é二🙂\nitems:\n- Fix 二: issue #12", "the model gets only 'Fix 二: issue'"),
        ("text: see issue\n  #12 first", "the model gets only 'see issue'"),
        ("items:\n- Fix this: issue #12", "the model gets only 'Fix this: issue'"),
        ("items:\n- query: a", "the model gets all of 'query: a'"),
        ("items: [Add a column, then fill it]", "2 separate texts"),
        ("text: &nbsp shows", "the model gets only 'shows'"),
        ('text: "Open C:\\temp"', "backslash"),
    ],
)
def test_syntax_that_silently_changes_a_text_gets_a_warning(content, words):
    (warning,) = read(content).warnings
    assert words in warning.cause


def test_other_comments_get_no_warning():
    assert not read("note: a # b\ntext: c\n# d\nitems:\n  - e\n  # - f\n  - prompt: g\n    # label: h\n").warnings


def test_anchors_and_merges_are_followed_and_own_keys_win():
    file = read("text: &t hello\nitems: [*t]\nfirst: &a {count: 2, share: 0.5}\nsecond:\n  count: 3\n  <<: *a\n---\n")
    assert (file.record.items, file.record.second, file.warnings) == (("hello",), Section(3, 0.5), [])


def test_json_may_be_indented_with_tabs():
    assert read(json.dumps({"items": ["a", "b"]}, indent="\t")).record.items == ("a", "b")


def test_bombs_are_refused():
    levels = [f"k{n}: &k{n} [{', '.join([f'*k{n - 1}' if n else 'x'] * 9)}]" for n in range(12)]
    assert "counting each alias" in faults("\n".join(levels))[0].cause
    assert "counting each alias" in faults(f"text: &t {'x' * 10_000}\nitems: [{'*t,' * 1000}]")[0].cause
    assert "levels deep" in faults("- " * 50)[0].cause
    assert "levels deep" in faults("[" * 50 + "]" * 50)[0].cause
    assert all("nest" in faults(opener * 500_000)[0].cause for opener in ("[", "- "))
    assert "more than 50,000 values" in faults(json.dumps([1] * 500_000))[0].cause
    assert "larger than" in faults(b"#" * (limits.YAML_BYTES + 1))[0].cause


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("mark", "encoding"), [(codecs.BOM_UTF8, "utf-8"), (b"", "utf-16"), (b"", "utf-16-le")])
def test_encodings_and_line_endings_give_the_same_text(mark, encoding, ending):
    content = mark + "text:\t|\n  één\n  二 🙂\nnote: a\t\n".replace("\n", ending).encode(encoding)
    file = read(content)
    assert (file.record.text, file.record.note, file.content) == ("één\n二 🙂\n", "a", content)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")), st.booleans())
def test_any_text_survives_as_json(text, escaped):
    text = f"a \u2028 \x85 🙂{text}"
    file = read(json.dumps({"note": None, "text": text}, ensure_ascii=escaped, indent=1))
    assert (file.record.text, file.places.line(("text",))) == (text, 3)


PIECES = [
    *"\n\n \t#'\"[]{},|>?!\\%",
    "\n  ",
    "- ",
    ": ",
    "text: ",
    "items:\n- ",
    "first:",
    "&a ",
    "*a",
    "<<: ",
    "---",
    "x",
]


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_any_file_gives_a_record_or_an_input_error(pieces):
    try:
        outcome = read("".join(pieces)).record
    except InputError as error:
        outcome = error.problems[0].file
    assert outcome == "x.yaml" or isinstance(outcome, Sample)
