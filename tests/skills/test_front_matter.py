import codecs
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from cib_bench.agents.adapter import Desk
from cib_bench.agents.claude.workspace import disarm
from cib_bench.skills.front_matter import read_card, split_page
from cib_bench.system.folders import TrialFolder

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)

PIECES = [b"---", b"---\n", b"\n", b"\r\n", b" ", b"name: ", b"description: ", b'"', b"[", b"*a", b" #", b"a", b"\xff"]
scraps = st.lists(st.sampled_from(PIECES) | st.binary(max_size=3), max_size=12).map(b"".join)
pages = scraps | st.tuples(scraps, scraps).map(lambda parts: b"---\n%b\n---\n%b" % parts)
newlines = st.sampled_from(["\n", "\r\n"])
values = st.text("ab é日🙂:#-'\"\\\n\t", max_size=20)
leads = st.sampled_from([codecs.BOM_UTF8, b"\n", b" \r\n", codecs.BOM_UTF8 + b"\n"])


@seeded
@given(pages, st.booleans())
def test_splitting_keeps_every_byte(content, lenient):
    page = split_page(content, lenient=lenient)
    assert page.front_matter + page.body == content
    assert page.fields in page.front_matter


@seeded
@given(pages)
def test_the_lenient_reading_finds_whatever_the_strict_one_does(content):
    assert split_page(content, lenient=True).front_matter or not split_page(content).front_matter


@seeded
@given(pages)
def test_any_bytes_give_a_card(content):
    card = read_card(content, "folder")
    assert card.name
    assert card.description == " ".join(card.description.split())


@seeded
@given(values, values, newlines, st.sampled_from(["", " ", "\t"]), pages)
def test_quoted_fields_are_read_back_whatever_the_body_holds(name, description, newline, padding, body):
    quoted = [json.dumps(value, ensure_ascii=False) for value in (name, description)]
    fields = f"name: {quoted[0]}{newline}description: {quoted[1]}{newline}".encode()
    fence = f"---{padding}{newline}".encode()
    top = fence + fields + fence
    assert split_page(top + body) == (top, fields, body)
    assert read_card(top + body, "folder") == (" ".join(name.split()) or "folder", " ".join(description.split()), "")


@seeded
@given(leads, scraps)
def test_only_the_lenient_reading_looks_past_the_start(lead, body):
    content = lead + b"---\nname: a\n---\n" + body
    assert split_page(content) == (b"", b"", content)
    assert split_page(content, lenient=True).fields == b"\nname: a\n"


@seeded
@given(lead=leads | st.just(b""), newline=newlines, after_fence=st.sampled_from(["", " ", "-", "text"]))
def test_a_grant_is_disarmed_in_the_front_matter_and_kept_in_the_body(tmp_path_factory, lead, newline, after_fence):
    folder = TrialFolder(tmp_path_factory.mktemp("trial"))
    page = folder.workspace / ".claude/skills/a/SKILL.md"
    page.parent.mkdir(parents=True)
    content = lead + f"---{newline}allowed-tools: Read{newline}---{after_fence}{newline}allowed-tools: Read".encode()
    page.write_bytes(content)
    disarm(folder, Desk(), ())
    assert page.read_bytes() == content.replace(b"allowed-tools", b"usual-tools", 1)
