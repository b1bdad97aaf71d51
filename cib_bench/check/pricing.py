"""What a run of a design would cost, with no model call."""

from collections.abc import Sequence
from typing import Literal, cast

from msgspec import Struct

from cib_bench.check.estimate import CostEstimate, estimate_chat_cost, estimate_cost
from cib_bench.check.listing import offline
from cib_bench.check.scan_view import estimate_in_words
from cib_bench.formats.design import DesignFile
from cib_bench.report.view import Facts, View
from cib_bench.runner.agent_setup import open_agent
from cib_bench.runner.executor import check_prompts
from cib_bench.runner.options import RunOptions
from cib_bench.runner.preflight import preflight_of_one
from cib_bench.runner.spending import price_for
from cib_bench.suites import get_suite
from cib_bench.suites.interface import ChatTrial
from cib_bench.trials.trial import Trial


class PricedRun(Struct, frozen=True, kw_only=True):
    """What `cib run --dry-run --json` prints. It is for the whole design, whatever `--shard` says."""

    format: Literal["cib-run-estimate/1"] = "cib-run-estimate/1"
    suite: str
    split: str | None
    trials: int
    estimate: CostEstimate | None


def price_run(design: DesignFile, options: RunOptions) -> PricedRun:
    suite = get_suite(design.suite)
    trials = suite.assignments(design)[0]
    estimate: CostEstimate | None
    if suite.kind == "chat":
        model, tasks = options.model or "a model with no name", cast(Sequence[ChatTrial], trials)
        estimate = estimate_chat_cost(tasks, model, price_for(options, model)[0], options.max_output_tokens)
    else:
        estimate = price_trials(cast(Sequence[Trial], trials), options)
    return PricedRun(suite=suite.name, split=design.split, trials=len(trials), estimate=estimate)


def price_trials(trials: Sequence[Trial], options: RunOptions, requests: int = 0) -> CostEstimate | None:
    """Start the agent on the first trial, against a script, and estimate from what it sends."""
    with open_agent(offline(options)) as agent_setup:
        check_prompts(agent_setup.agent.backend, trials)
        usage, model = preflight_of_one(agent_setup, trials[0]), agent_setup.agent.model
    return estimate_cost(trials, model, usage.input_tokens, price_for(options, model)[0], requests) if usage else None


def priced_view(found: PricedRun) -> View:
    facts = [
        ("Design", " ".join(filter(None, [found.suite, found.split]))),
        ("Trials", f"{found.trials:,}. No model was called."),
        *([("Estimated cost", estimate_in_words(found.estimate))] if found.estimate else []),
    ]
    return View([Facts(facts)])
