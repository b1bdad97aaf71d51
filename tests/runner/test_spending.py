"""Prices, the cost of a run, its estimate and its cap."""

import json
from pathlib import Path

import pytest

from cib_bench.cli import main
from cib_bench.formats.evidence import Usage
from cib_bench.formats.money import Price
from cib_bench.models.prices import list_price
from cib_bench.models.scripted.policies import POLICIES
from cib_bench.models.scripted.server import serve
from tests.support.checks import write_config
from tests.support.evidence import read_rows
from tests.support.libraries import write_small_library

pytestmark = pytest.mark.slow


def test_each_kind_of_token_has_its_own_price():
    usage = Usage(input_tokens=1_000_000, cached_input_tokens=600_000, cache_write_tokens=300_000, output_tokens=10_000)
    assert Price(input=2, output=100).of(usage) == 2 + 1
    assert Price(input=2, output=100, cached_input=0, cache_write=10).of(usage) == 0.2 + 3 + 1


@pytest.mark.parametrize("model", ["gpt-5.6-sol", "claude-sonnet-5", "openai/gpt-4o"])
def test_a_known_model_has_a_list_price_with_its_source(model):
    price, source = list_price(model)
    assert 0 < price.cached_input <= price.input < price.output
    assert source.startswith("genai-prices ")


def test_a_cap_stops_a_check_with_no_verdict_and_resuming_pays_for_no_trial_twice(agent_flags, capfd):
    write_small_library()
    config = {"instruction": {"library": "library"}, "cases": {}}
    write_config(Path("cib.yaml"), **config, execution={"price": {"input": 100, "output": 100}, "max_cost_usd": 0.01})
    with serve(POLICIES["keyword"]) as url:
        command = ["check", "--base-url", url, "--model", "own", "--jobs", "1", "--output-dir", "run", *agent_flags]
        assert main(command) == 2
        assert "stopped by its cost cap" in capfd.readouterr().out
        (first,) = read_rows(Path("run/evidence.jsonl"))
        assert main([*command, "--resume", "--price", "1,1"]) == 2
        assert "keeps the price that it began with" in capfd.readouterr().err
        assert main([*command, "--resume", "--max-cost-usd", "1000"]) == 1
    rows = read_rows(Path("run/evidence.jsonl"))
    tokens = sum(row["usage"]["input_tokens"] + row["usage"]["output_tokens"] for row in rows)
    assert (rows[0], [row["attempts"] for row in rows]) == (first, [[]] * 4)
    assert {row["timeouts"]["trial_seconds"] for row in rows} == {900}
    assert json.loads(Path("run/check-result.json").read_bytes())["cost"]["usd"] == pytest.approx(tokens / 10_000)
    for text in (capfd.readouterr().out, Path("run/report/report.md").read_text("utf-8").replace("\\", "")):
        assert f"${tokens / 10_000:,.2f} for 4 trials" in text


def test_an_unknown_models_cost_is_unknown_and_cannot_be_capped(agent_flags, capfd):
    write_small_library()
    with serve(POLICIES["keyword"]) as url:
        command = ["check", "library", "--base-url", url, "--model", "own", *agent_flags]
        assert main([*command, "--max-cost-usd", "5"]) == 2
        assert "needs a price, and none is known for own" in capfd.readouterr().err
        assert main([*command, "--output-dir", "run"]) == 1
    assert "unknown: no price is known for own" in capfd.readouterr().out
    assert json.loads(Path("run/report/report.json").read_bytes())["cost"] == {"trials": 0, "usd": None}

    estimates = []
    for more in ([], ["--price", "1,10"]):
        assert main([*command, "--dry-run", "--json", *more]) == 0
        estimates.append(json.loads(capfd.readouterr().out)["agents"][0]["estimate"])
    assert (estimates[0]["low_usd"], estimates[0]["high_usd"]) == (None, None)
    assert 4 * estimates[1]["first_request_tokens"] / 1e6 < estimates[1]["low_usd"] < estimates[1]["high_usd"]
