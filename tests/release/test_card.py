import pytest
import yaml

from cib_bench.release.card import dataset_metadata, with_front_matter

DESIGNS = ["data/routing/core.jsonl", "data/archive/routing/core@0a.jsonl", "data/sources/evidence/scripted/a.jsonl.gz"]
OUTCOMES = ["data/outcomes/core/b.jsonl", "data/outcomes/core/a.jsonl"]
BODY = "# Title\n\n---\n\nA rule above and below.\n\n---\n"


def test_sources_and_replaced_splits_belong_to_no_config():
    metadata = yaml.safe_load(dataset_metadata(DESIGNS))
    files = [{"split": "core", "path": ["data/routing/core.jsonl"]}]
    assert metadata["configs"] == [{"config_name": "routing", "default": True, "data_files": files}]
    assert [info["config_name"] for info in metadata["dataset_info"]] == ["routing"]


def test_the_order_of_the_paths_changes_no_byte():
    assert dataset_metadata(DESIGNS + OUTCOMES) == dataset_metadata((DESIGNS + OUTCOMES)[::-1])


def test_the_front_matter_does_not_grow_with_the_submissions():
    card = with_front_matter(BODY, DESIGNS + OUTCOMES)
    assert card == with_front_matter(BODY, DESIGNS + OUTCOMES[:1])
    front = yaml.safe_load(card.split("---\n")[1])
    assert front["license"] == "mit"
    assert front["configs"][1]["data_files"] == [{"split": "core", "path": "data/outcomes/core/*.jsonl"}]


@pytest.mark.parametrize("old", ["", "---\n---\n", "---\nlicense: other\n---\n\n", "\ufeff---\r\na: b\r\n---\r\n"])
def test_front_matter_is_replaced_and_the_text_is_kept(old):
    card = with_front_matter(old + BODY, DESIGNS)
    assert card.endswith(f"---\n\n{BODY}")
    assert card == with_front_matter(BODY, DESIGNS) == with_front_matter(card, DESIGNS)
