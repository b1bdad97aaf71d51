"""What a command has spent on its trials, over all its runs, and the caps on that."""

from cib_bench.formats.errors import CostCapError, InputError
from cib_bench.formats.evidence import Agent, EvidenceRow
from cib_bench.formats.money import Price
from cib_bench.models.prices import list_price
from cib_bench.report.wording import dollars
from cib_bench.runner.options import RunOptions


def price_for(options: RunOptions, model: str) -> tuple[Price | None, str | None]:
    """The user's own price, or else the list's, with its source. A script with no model's name has none."""
    if options.price:
        return options.price, "the price that was given"
    if options.provider == "mock" or (options.scripted and not options.model):
        return None, None
    return list_price(model) or (None, None)


def require_price(options: RunOptions, agent: Agent, price: Price | None) -> None:
    """Raise if a cost cap has no price to be kept by. OpenRouter gives each reply's cost itself."""
    if options.max_cost_usd and not price and not agent.scripted and options.provider != "openrouter":
        advice = "give one with --price, or with execution.price in a config"
        raise InputError(f"--max-cost-usd needs a price, and none is known for {agent.model}; {advice}")


class Spending:
    """It counts the trials that are under way too, by the rows that they would have if they ended now."""

    def __init__(self, cap: float | None = None, max_tokens: int | None = None) -> None:
        self._cap, self._max_tokens = cap, max_tokens
        self._uncounted = False
        self._tokens: dict[tuple[str, str], int] = {}
        self._total_tokens = 0
        self._unmeasured = False
        self._costs: dict[tuple[str, str], float] = {}
        self.usd = 0.0

    def record(self, row: EvidenceRow) -> None:
        """A trial that is tried again has a new row, whose cost includes that of the old one."""
        trial = row.run.key_sha256, row.id
        if self._max_tokens:
            tokens = usage.input_tokens + usage.output_tokens if (usage := row.spent()) else 0
            self._total_tokens += tokens - self._tokens.get(trial, 0)
            self._tokens[trial] = tokens
            self._uncounted |= row.ending == "completed" and not row.usage
        if (cost := row.cost()) is None:
            self._unmeasured |= row.ending == "completed" and not row.agent.scripted
            return
        self.usd += cost - self._costs.get(trial, 0)
        self._costs[trial] = cost

    @property
    def reason_to_skip(self) -> str | None:
        """With `record`, this makes the token cap a rule for stopping a run."""
        if self._max_tokens and self._total_tokens >= self._max_tokens:
            return f"{self._total_tokens:,} tokens were spent, and max_tokens is {self._max_tokens:,}"
        return "the endpoint reports no token usage, so max_tokens cannot be kept to" if self._uncounted else None

    @property
    def is_over(self) -> bool:
        return self._cap is not None and self.usd >= self._cap

    def reason_to_stop(self) -> CostCapError | None:
        if self.is_over:
            cause = f"{dollars(self.usd)} is spent, and --max-cost-usd is {self._cap:g}"
            return CostCapError(cause, "Raise the cap, which counts all that the run has spent, and add --resume.")
        if self._cap and self._unmeasured:
            cause = "the endpoint reports no token usage, so --max-cost-usd cannot be kept to"
            return CostCapError(cause, "Leave the cap out, and add --resume.")
        return None
