"""`cib draft` and `cib improve`, through the real agent."""

import json
import os
import random
import shutil
from pathlib import Path
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import defstruct

import cib_bench
from cib_bench.authoring.ask import read_answer
from cib_bench.authoring.holdout import held_out
from cib_bench.authoring.improve import most_failed
from cib_bench.check.design import check_design
from cib_bench.cli import main
from cib_bench.config.load import load_config
from cib_bench.formats.errors import InputError
from cib_bench.models.conversation import Answer, HttpError, Refusal
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.models.scripted.server import serve
from cib_bench.project.library import CheckCase
from cib_bench.skills.front_matter import read_card
from cib_bench.skills.rewriting import overwrite, with_description
from tests.support.checks import write_config
from tests.support.designs import ROOT
from tests.support.libraries import page, write, write_small_library
from tests.support.simulation import gain_of_an_idle_rewrite

pytestmark = pytest.mark.slow


def writer(answer, asked):
    """A model that gives this answer to a request for text, and routes by keywords."""

    def policy(conversation):
        if '"task":' not in conversation.prompt:
            return POLICIES["keyword"](conversation)
        asked.append(conversation.prompt)
        return Answer(f"Here it is:\n```json\n{json.dumps(answer)}\n```")

    return serve(policy)


def test_the_example_goes_from_fail_to_pass_and_only_its_description_changes(agent_flags, capfd):
    shutil.copytree(ROOT / "examples/library", "library")
    file, flags = Path("library/skills/release-notes/SKILL.md"), ["--scripted", "keyword", *agent_flags]
    before = file.read_text("utf-8")
    assert main(["improve", "library", *flags]) == 0
    said = capfd.readouterr().out
    assert all(text in said for text in ("SCRIPTED MODEL", "+description: ", "too small to tell", "95% interval"))
    assert file.read_text("utf-8") == before

    assert main(["improve", "library", "--resume", "--write", *flags]) == 0
    assert "Running" not in capfd.readouterr().err
    changed = [
        old for old, new in zip(before.split("\n"), file.read_text("utf-8").split("\n"), strict=True) if old != new
    ]
    assert changed == ["description: Write release notes or a changelog entry."]
    assert main(["improve", "library", "--resume", *flags]) == 0
    assert "Changed since then: skills/release-notes/SKILL.md" in capfd.readouterr().out
    assert main(["check", "library", *flags]) == 0


def test_both_agents_copies_of_a_skill_are_rewritten(agent_flags):
    shutil.copytree(
        ROOT / "examples/library/skills", "project/.agents/skills", ignore=shutil.ignore_patterns("database")
    )
    shutil.copytree("project/.agents/skills", "project/.claude/skills")
    assert main(["improve", "project", "--write", "--scripted", "keyword", *agent_flags]) == 0
    first, second = (
        Path("project", each, "skills/release-notes/SKILL.md").read_bytes() for each in (".agents", ".claude")
    )
    assert (first, b"Also for" in first) == (second, True)


def test_the_rewriter_sees_no_held_out_case_and_a_greedy_description_is_not_written(agent_flags, capfd):
    write_small_library()
    prompts = [f"Give a summary of the new version {number}." for number in range(3)]
    cases = [{"prompt": prompt, "expected": "notes"} for prompt in prompts]
    cases += [{"prompt": f"Count to {number}.", "skill": "prose", "should_trigger": False} for number in (2, 3)]
    write({"library/evals/cases.json": [*cases, {"prompt": "Polish my email.", "expected": "prose"}]})
    before, asked = Path("library/notes/SKILL.md").read_bytes(), []
    with writer({"description": "Give a summary of a new version, or polish an email."}, asked) as url:
        assert main(["improve", "library", "--write", "--json", "--base-url", url, *agent_flags]) == 1
    found = json.loads(capfd.readouterr().out)
    proposal = found["proposal"]
    assert [sum(prompt in text for prompt in prompts) for text in asked] == [2]
    assert "Polish an email" in asked[0]
    assert "Polish my email" not in asked[0]
    assert (proposal["held_out"]["new_right"], proposal["lost"]) == (1, {"prose": ["prose-1"]})
    assert (proposal["held_out"]["cases"], proposal["other_cases"]) == (1, 1)  # None of the neighbour's negatives.
    assert (proposal["overlaps"], found["written"]) == (["prose"], False)
    assert found["cost"]["usd"] > 0
    assert Path("library/notes/SKILL.md").read_bytes() == before


def test_an_outage_in_training_is_made_up_for_first_and_a_refused_near_miss_stops_nothing(agent_flags, capfd):
    write({"notes/SKILL.md": page("notes", "Write release notes.")})
    cases = {"required": ["Sum up the version."], "unnecessary": ["Write a haiku.", "Write a song.", "Write a poem."]}
    config = write_config(Path("cib.yaml"), instruction={"skill": "notes"}, cases=cases)
    held = held_out(check_design(load_config(config), print).own.questions.cases, 0)
    refused = next(prompt for name, prompt, _ in load_config(config).config.cases.named() if name in held)
    outage = [HttpError(400)]

    def policy(conversation):
        if conversation.prompt in cases["unnecessary"] and outage:
            return outage.pop()
        return Refusal() if conversation.prompt == refused else POLICIES["keyword"](conversation)

    with serve(policy) as url:
        command = ["improve", "--json", "--output-dir", "run", "--base-url", url, *agent_flags]
        assert (main(command), Path("run/rewrite").exists()) == (2, False)
        assert main([*command, "--resume"]) == 0
    proposal = json.loads(capfd.readouterr().out)["proposal"]
    assert (proposal["held_out"]["cases"], proposal["other_cases"]) == (0, 3)


def test_a_rewrite_that_changes_nothing_shows_no_gain_and_the_best_of_five_would():
    rng = random.Random(1)
    assert abs(fmean(gain_of_an_idle_rewrite(rng).value for _ in range(1000))) < 0.02
    assert fmean(gain_of_an_idle_rewrite(rng, rounds=5).value for _ in range(200)) > 0.1


def test_a_draft_keeps_only_fit_prompts_is_marked_and_overwrites_nothing(agent_flags, capfd):
    write_small_library()
    write({"library/plot-maps/SKILL.md": page("plot-maps", "Plot a map.")})
    fit, asked = "Show: the 'shops' # on a map\n- of Köln", []
    unfit = ["Use plot-maps.", "/clear", "\x1b[2J", "", "Polish my email.", fit]
    with writer({"should_trigger": [fit, *unfit], "near_misses": ["no"]}, asked) as url:
        command = ["draft", "library", "--base-url", url, *agent_flags]
        assert main(command) == 0
        assert capfd.readouterr().err.count("is left out") == 4  # Once for each cause.
        assert main([*command, "--output", "library/evals/cases.json"]) == 0
        assert "nothing was written" in capfd.readouterr().out
        write({"library/other/SKILL.md": page("other")})
        assert main(command) == 2
    assert "never overwritten" in capfd.readouterr().err
    assert ["Plot a chart." in text for text in asked] == [True]
    assert Path("library/evals/drafted-triggers.yaml").read_text("utf-8").startswith("# Model-written, by gpt-")
    cases = cib_bench.scan("library/evals/drafted-triggers.yaml").cases
    assert [(case.prompt, case.use, case.avoid) for case in cases] == [
        (fit, ("plot-maps",), ()),
        ("no", (), ("plot-maps",)),
    ]


@pytest.mark.parametrize("text", ["", "I cannot.", '{"a": 1', '{"a": "\\ud800"}', '{"a": ' + "[" * 100_000 + "}"])
def test_an_answer_that_is_not_the_json_asked_for_is_refused(text):
    with pytest.raises(InputError, match="not the JSON"):
        read_answer(text, dict[str, str])


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    text=st.text(st.sampled_from("ab1 :#'\"\\-[]{}&*!|>%@`,é中"), min_size=1)
    .filter(str.strip)
    .map(lambda text: " ".join(text.split())),
    old=st.sampled_from([" Old.", ' "Old: one"', " >-\n  Old\n\n  lines", "\n  Old\n  lines", " |\n  a\n  name: b"]),
    newline=st.sampled_from(["\n", "\r\n"]),
)
def test_any_description_replaces_any_other_and_nothing_else(text, old, newline):
    start = "---\nname: n\nmetadata:\n  description: inner\ndescription:".replace("\n", newline).encode()
    end = "\n\nlicense: MIT # kept\n---\ndescription: body\n".replace("\n", newline).encode()
    new = with_description(start + old.replace("\n", newline).encode() + end, text, "SKILL.md")
    assert (new.startswith(start), new.endswith(end), read_card(new, "").description) == (True, True, text)
    assert b"\n" not in new[len(start) : -len(end)]


@pytest.mark.parametrize(
    "text",
    [
        '{"a": "One } here."}\nI kept {name} out.',
        'You asked for {"a": "..."}, so:\n{"a": "One } here."}',
        '{"b": {"a": "One } here."}}',
    ],
)
def test_braces_around_an_answer_do_not_spoil_it(text):
    assert read_answer(text, defstruct("Asked", [("a", str)])).a == "One } here."


@pytest.mark.parametrize("old", ["&said Write notes.\nsummary: *said", "One.\ndescription: Two."])
def test_a_rewrite_that_would_break_the_front_matter_is_refused(old):
    with pytest.raises(InputError, match="on one line"):
        with_description(page("notes", old).encode(), "A new one.", "SKILL.md")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (" Old one.  # why\n  # and why not", " A new one.  # why\n  # and why not"),
        (' "Old # one" # why', " A new one. # why"),
        (" 'It''s\n  # old'\n  # why", " A new one.\n  # why"),
        (" >- # why\n    Old\n\n    # one\n  # and why not", " A new one. # why\n  # and why not"),
        (" # why\n  # and why not\n  Old C#\n  one", " # why\n  # and why not\n  A new one."),
        (" Old: one # why", " A new one. # why"),
        ("", " A new one."),
    ],
)
def test_a_rewrite_keeps_comments(old, new, newline):
    before, after = (f"---\ndescription:{each}\nname: n\n---\n".replace("\n", newline).encode() for each in (old, new))
    assert with_description(before, "A new one.", "SKILL.md") == after


@pytest.mark.parametrize("content", [b"Short.", b"Longer than it was before."])
def test_a_page_that_is_written_keeps_its_owner_mode_and_links(content):
    file = Path("SKILL.md")
    file.write_bytes(b"As it was before.")
    file.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(file, 4321, 4321)
    Path("link").hardlink_to(file)
    before = file.stat()[:6]
    overwrite(file, content)
    assert (file.stat()[:6], Path("link").read_bytes()) == (before, content)


def test_a_description_that_the_model_is_not_sent_is_not_rewritten():
    case = CheckCase("a", ("A",), (), None)
    failures = {"sound": ([], []), "thief": ([], [case] * 3), "victim": ([case], [])}
    assert [most_failed(failures, unsent) for unsent in ([], ["victim"])] == ["victim", "thief"]
    with pytest.raises(InputError, match="no room for the description of victim"):
        most_failed(failures, ["victim", "thief"])


def test_a_prompt_that_is_there_twice_is_never_on_both_sides():
    cases = [CheckCase(str(n), (f"Prompt {n // 2}.",), ("skill",), None) for n in range(8)]
    held = held_out(cases, 0)
    assert held
    assert all((str(n) in held) == (str(n + 1) in held) for n in range(0, 8, 2))


def test_a_draft_that_the_check_would_not_read_says_so(agent_flags, capfd):
    write_small_library()
    write({"library/maps/SKILL.md": page("maps", "Draw a street plan.")})
    write_config(Path("cib.yaml"), instruction={"library": "library"}, cases={})
    assert main(["draft", "cib.yaml", "--scripted", "keyword", *agent_flags]) == 0
    assert "does not read" in capfd.readouterr().err
