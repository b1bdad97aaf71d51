"""What a report of the lifecycle suite calls things."""

from cib_bench.suites.single_turn.view import TaskWords

WORDS = TaskWords(
    "Task type",
    "Size is the number of groups in a formal world, or of plugins in a native one.",
    "Reconfiguration answers",
    introduction=(
        "Each task withdraws a provider, whose dependents then clean up in some order, and asks what state is left. "
        "A formal world is arithmetic on a vector, and a native one is plugins of the Cordis framework."
    ),
    meanings={
        "formal_withdrawal_cone": "Formal: which components stop",
        "formal_schedule_prediction": "Formal: the state after one order",
        "formal_guaranteed_conditions": "Formal: what holds under every order",
        "formal_reachable_conditions": "Formal: what holds under some order",
        "formal_outcome_count_diagnostic": "Formal: how many final states there are",
        "cordis_order_sensitive_slots": "Native: which values depend on the order",
        "cordis_schedule_prediction": "Native: the state after one order",
        "cordis_guaranteed_conditions": "Native: what holds under every order",
        "cordis_reachable_conditions": "Native: what holds under some order",
        "cordis_reconfiguration_set": "Native: the fewest plugins to remove first, to reach a target",
        "cordis_outcome_count_diagnostic": "Native: how many final states there are",
        "jaccard": "The names that are in both the answer and the right set, as a share of those in either",
        "position_accuracy": "The share of positions that have the right value",
        "exact_match": "All for the right number, and nothing for any other",
        "executed_success": "All if the answer, when it is carried out, reaches the target with the fewest removals",
        "success": "Reached the target with the fewest removals",
        "nonminimal_success": "Reached the target, but with needless removals",
        "collateral_change": "Reached the values asked for, but broke something else",
        "missed_target": "Missed the target under some order",
        "invalid_action": "Named a plugin that cannot be removed",
        "runtime_failure": "Made the application fail",
        "malformed": "Gave no set of names",
    },
)
