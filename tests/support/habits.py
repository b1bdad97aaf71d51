"""A scripted model that routes as the `keyword` policy does, with the habits of real models and their servers."""

from collections import Counter
from dataclasses import replace

from cib_bench.models.conversation import Answer, HttpError, Shell, Verbatim
from cib_bench.models.messages import tool_use
from cib_bench.models.scripted.policies import POLICIES
from tests.support.trials import call

OUTAGE = (HttpError(429), HttpError(503), HttpError(503), HttpError(529), HttpError(529), HttpError(529))


def with_habits(policy=POLICIES["keyword"]):
    """It looks around, meets an outage, sets a goal, routes, makes a call that is refused, and then says nothing."""
    requests = Counter()

    def decide(conversation):
        claude, done = "Bash" in conversation.tools, len(conversation.results)
        if done == 0:
            return Shell("ls")
        if done == 1 and requests[conversation.prompt] < len(OUTAGE):
            requests[conversation.prompt] += 1
            return OUTAGE[requests[conversation.prompt] - 1]
        if done == 1:
            goal = tool_use("Read", file_path="missing.md") if claude else call("create_goal", objective="Finish.")
            return Verbatim((goal,))
        if not isinstance(action := policy(replace(conversation, results=conversation.results[2:])), Answer):
            return action
        if not requests[conversation.prompt, "refused"]:
            requests[conversation.prompt, "refused"] += 1
            return Verbatim((tool_use("Write", file_path="a", content="b") if claude else call(cmd="rm -rf build"),))
        return Verbatim(())

    return decide
