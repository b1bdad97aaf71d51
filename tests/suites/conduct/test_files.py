"""The files that a user of the suite hands back: picked rows, and evidence."""

from pathlib import Path

import msgspec

from cib_bench import load_split
from cib_bench.formats.design import ConductRow, DesignFile
from cib_bench.suites import all_suites, recognized
from cib_bench.suites.conduct.suite import SUITE
from tests.support.evidence import perfect_evidence


def test_rows_that_datasets_saved_are_the_same_design():
    load_split("smoke", "conduct").to_json("saved.jsonl")
    design = recognized(DesignFile(Path("saved.jsonl")))
    assert (design.suite, design.agent_record()) == ("conduct", ConductRow)
    assert design.load_as(ConductRow)[0] == SUITE.splits()["smoke"]()


def test_evidence_is_not_taken_for_a_design():
    for name in (suite.name for suite in all_suites()):
        content = msgspec.json.encode(perfect_evidence()[0] | {"suite": name})
        fields = DesignFile(Path("evidence.jsonl"), content=content).first_fields()
        assert not any(suite.recognizes(fields) for suite in all_suites()), name
