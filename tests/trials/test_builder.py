import json

import pytest

from cib_bench.formats.design import PLACEMENTS
from cib_bench.formats.errors import InputError
from cib_bench.suites.routing.splits import FAMILIES
from cib_bench.trials.conditions.builder import cross, freeze
from cib_bench.trials.conditions.family import Family, Situation, Wording, matched

AWKWARD = "a: b # c \"d\" 'e' {{ f }} {action} {0} \\1 \\n\n\n---\n日本語 🙂 \u2028\x85\x7f"


def family(condition="it rains", case_id="case"):
    return Family(case_id=case_id, condition=condition, variants=(matched("Wet?", "Dry?"),))


def readable_text(row):
    texts = [row.prompt, *(part.value for file in row.files for part in file.parts if part.kind == "text")]
    front_matters = [text.splitlines() for text in texts if text.startswith("---\nname")]
    assert all(len(lines) == 4 and lines[2].isprintable() for lines in front_matters)
    return [*texts, *(json.loads(lines[2].removeprefix("description: ")) for lines in front_matters)]


@pytest.mark.parametrize("placement", PLACEMENTS)
def test_a_users_text_passes_through_unchanged(placement):
    own = Family(case_id="case", condition=f"<{AWKWARD}>", variants=((Situation(f"[{AWKWARD}]", True),),))
    for row in freeze(cross([own], [placement]), "check"):
        assert f"[{AWKWARD}]" in row.prompt
        assert any(f"<{AWKWARD}>, " in text for text in readable_text(row))
        assert all(any(wanted in text for text in readable_text(row)) for wanted in row.oracle.delivery)


def test_lists_of_different_lengths_give_one_case_for_each_prompt():
    prompts = [Situation("a", True), Situation("b", True), Situation("c", False)]
    families = [Family(case_id=f"case-{n}", condition="x", variants=((one,),)) for n, one in enumerate(prompts)]
    rows = freeze(cross(families, ["root_agents"], replicates=2), "check", 7)
    assert len(rows) == 3 * 3 * 2
    assert {(row.case_id, row.prompt, row.oracle.expect) for row in rows} == {
        ("case-0", "a", "use"),
        ("case-1", "b", "use"),
        ("case-2", "c", "avoid"),
    }


def test_replicates_take_the_variants_in_turn():
    rows = freeze(cross([FAMILIES["literal_flag"]], ["skill_body"], replicates=3), "plan")
    assert {(row.replicate, row.variant) for row in rows} == {(0, 0), (1, 1), (2, 2)}


def test_another_seed_gives_other_ids_and_another_order():
    first, second = (freeze(cross([family()]), "plan", seed) for seed in (1, 2))
    assert not {row.id for row in first} & {row.id for row in second}
    assert [row.placement for row in first] != [row.placement for row in second]


def test_a_researchers_wording_is_an_arm():
    row = freeze(cross([family()], ["root_agents"], [Wording("shout", "{x} WHEN {condition}: {use}!")]), "plan")[0]
    assert (row.arm, row.oracle.delivery[0]) == ("shout", "{x} WHEN it rains: run `python3 resources/probe.py`!")


@pytest.mark.parametrize(
    ("placement", "condition", "limit"),
    [("skill_description", "x" * 1000, "1,024"), ("root_agents", "é" * 17_000, "32,768")],
    ids=["description", "instructions"],
)
def test_a_rule_that_the_agent_would_cut_is_refused(placement, condition, limit):
    with pytest.raises(InputError, match=f"must stay under {limit}"):
        freeze(cross([family(condition)], [placement]), "check")


def test_a_case_given_twice_is_refused():
    with pytest.raises(InputError, match="'case' is planned twice"):
        freeze(cross([family(), family("it snows")]), "plan")


def test_a_conditional_wording_needs_a_label():
    with pytest.raises(InputError, match="whether the condition holds"):
        freeze(cross([Family(case_id="case", condition="x", variants=((Situation("a", None),),))]), "plan")
