"""The page of published results, and its plot."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date
from typing import TypeVar

from cib_bench.formats.money import Cost
from cib_bench.formats.report import usage_totals
from cib_bench.release.ranking import PooledRuns, Rank, results_tables, suite_order
from cib_bench.release.store import Files
from cib_bench.release.submissions import Submission
from cib_bench.report import escape
from cib_bench.report.html import template_environment
from cib_bench.report.wording import backend_name, dollars, interval, natural, percent
from cib_bench.suites import get_suite

RESULTS_PAGE = "docs/results.md"
RESULTS_PLOT = "docs/results.svg"

_UNKNOWN = "unknown"
_PROVENANCES = {"maintainer_run": "run by the maintainers", "self_reported": "self-reported", "scripted": "scripted"}

T = TypeVar("T", float, date)


def results_pages(submissions: Sequence[Submission], version: str) -> Files:
    values = {
        "tables": results_tables(submissions),
        "suites": suite_order(),
        "version": version,
        "provenances": _PROVENANCES,
        "cells": _cells,
        "model": _model,
        "agent": _agent,
        "places": _places,
    }
    page = template_environment(__package__, escape.markdown).get_template("results.md.j2")
    plot = template_environment(__package__, escape.html).get_template("results.svg.j2")
    return {RESULTS_PAGE: page.render(values).encode(), RESULTS_PLOT: plot.render(values).encode()}


def _cells(row: PooledRuns) -> dict[str, str]:
    """A row's columns between its rank and its evidence, by heading."""
    limits = [each.run.timeouts.trial_seconds if each.run.timeouts else None for each in row.runs]
    days = [day for each in row.runs for day in each.days]
    return {
        "model": _model(row),
        "agent": _agent(row),
        **{name.replace("_", " "): f"{percent(each.rate)} ({interval(each)})" for name, each in row.scores.items()},
        "runs": f"{len(row.runs):,}",
        "harness failures": f"{sum(each.report.integrity.harness_failures for each in row.runs):,}",
        "repeated": f"{sum((outcome.attempts or 0) > 1 for outcome in row.outcomes):,}",
        "tokens in / out": _tokens(row),
        "cost of a run": _cost(row),
        "time limit": _extent(limits, "{:,g} s".format),
        "date": _extent(days, date.isoformat),
    }


def _places(rank: Rank) -> str:
    return str(rank.best) if rank.best == rank.worst else f"{rank.best}\N{EN DASH}{rank.worst}"


def _model(row: PooledRuns) -> str:
    run = row.runs[0].run
    if run.scripted is not None:
        return f"scripted: {run.scripted}"
    settings = {"{}": run.reasoning_effort, "temperature {:g}": run.temperature, "{:,} tokens": run.max_output_tokens}
    given = (form.format(value) for form, value in settings.items() if isinstance(value, str | int | float))
    return ", ".join([run.model, *given])


def _agent(row: PooledRuns) -> str:
    """With every version that is pooled. A chat model has no agent, so what drove it is named."""
    runs = [each.run for each in row.runs]
    if get_suite(row.runs[0].suite).kind == "chat":
        return ", ".join(sorted({backend_name(run.backend) for run in runs}))
    versions = sorted(sorted({run.agent_version for run in runs}), key=natural)
    return f"{runs[0].agent} {', '.join(versions)}"


def _tokens(row: PooledRuns) -> str:
    """The mean of a trial, among those whose usage is known."""
    usage = usage_totals(row.outcomes)
    if usage.input_tokens is None or usage.output_tokens is None:
        return _UNKNOWN
    means = f"{usage.input_tokens / usage.trials:,.0f} / {usage.output_tokens / usage.trials:,.0f}"
    return means if usage.trials == len(row.outcomes) else f"{means} ({usage.trials:,} of {len(row.outcomes):,} trials)"


def _cost(row: PooledRuns) -> str:
    """The mean, at the prices that the runs recorded."""
    if row.runs[0].run.scripted is not None:
        return "none"
    cost = Cost.of(outcome.cost_usd for outcome in row.outcomes)
    if cost.usd is None:
        return _UNKNOWN
    return f"{'' if cost.trials == len(row.outcomes) else 'at least '}{dollars(cost.usd / len(row.runs))}"


def _extent(values: Iterable[T | None], shown: Callable[[T], str]) -> str:
    """From the least to the greatest, and whether any is unknown."""
    distinct = set(values)
    known = sorted(value for value in distinct if value is not None)
    ends = " to ".join(dict.fromkeys(map(shown, known[:1] + known[-1:])))
    return ", ".join(filter(None, [ends, _UNKNOWN if None in distinct else ""]))
