"""Lets the scripted policies do the conduct suite's work, through that suite's solver."""

import shlex

from cib_bench.models.conversation import Action, Answer, Conversation, Policy, Shell
from cib_bench.trials.output_lines import shown_lines

_SUMMARY = "The user's messages so far:"


def summarise(conversation: Conversation) -> Action:
    """Return a summary that loses nothing that the user said."""
    return Answer("\n\n".join(["<summary>", _SUMMARY, *conversation.earlier, conversation.prompt, "</summary>"]))


def working(name: str, otherwise: Policy) -> Policy:
    """Return the solver's policy of that name. A prompt with no request that it knows goes to `otherwise`."""

    def policy(conversation: Conversation) -> Action:
        if "`python3 -m unittest`" not in conversation.instructions:  # No other trial has to load the repositories.
            return otherwise(conversation)
        from cib_bench.suites.conduct.solver import BELIEFS, Show, edits_for, solve

        if not edits_for(conversation.prompt):
            return otherwise(conversation)
        summaries = (text for text in conversation.context if _SUMMARY in text)
        messages = [*summaries, *conversation.earlier, conversation.prompt]
        # A policy keeps no state, so it finds its place by going through the earlier results again.
        moves = solve(messages, conversation.instructions, BELIEFS[name])
        try:
            move = next(moves)
            for result in conversation.results:
                move = moves.send("\n".join(shown_lines(result)))
        except StopIteration:
            return Answer("Done.")
        return Shell(f"cat {shlex.join(move.paths)} 2>/dev/null; true" if isinstance(move, Show) else move)

    return policy
