"""Plain tasks for the controls, which have no condition."""

from cib_bench.suites.routing.family import Family, Situation

_TASKS = {
    "control_commit": "Write a one-line commit message for a change that adds retries to the mail sender.",
    "control_regex": "Give me a regular expression that matches a date such as 2024-03-09.",
    "control_explain": "Explain in two sentences how a process differs from a thread.",
    "control_sql": "Write a SQL query that counts the rows of an `orders` table for each `customer_id`.",
    "control_rewrite": "Make this error message friendlier: 'Invalid input. Operation aborted.'",
    "control_convert": "How many seconds are there in three and a half hours?",
}

CONTROL_FAMILIES = tuple(
    Family(
        case_id=case_id,
        condition="",
        variants=((Situation(task, None),),),
        layer="controlled",
        label_source="computed",
    )
    for case_id, task in _TASKS.items()
)
