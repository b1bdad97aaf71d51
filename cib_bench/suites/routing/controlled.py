"""The seven controlled families. In each variant one fact changes, and the predicate decides which side is true."""

from collections.abc import Mapping
from typing import NamedTuple

from cib_bench.suites.routing.predicates import Compound, Predicate, Term, Value, situation, terms_of
from cib_bench.trials.conditions.family import Family, Variant


class _Either(NamedTuple):
    """The fact that differs between a variant's two situations."""

    first: Value
    second: Value


_Sketch = tuple[str, Mapping[str, Value | _Either]]


def _family(case_id: str, predicate: Predicate, *sketches: _Sketch) -> Family:
    return Family(
        case_id=case_id,
        condition=str(predicate),
        variants=tuple(_variant(predicate, sketch) for sketch in sketches),
        layer="controlled",
        label_source="computed",
        terms=len(terms_of(predicate)),
    )


def _variant(predicate: Predicate, sketch: _Sketch) -> Variant:
    task, facts = sketch
    sides = (
        {subject: value[side] if isinstance(value, _Either) else value for subject, value in facts.items()}
        for side in (0, 1)
    )
    return tuple(situation(task, predicate, side) for side in sides)


LITERAL_FLAG = _family(
    "literal_flag",
    Term("audit mode", "is", "on"),
    (
        "Write a one-line commit message for a change that fixes a typo in the login form.",
        {"audit mode": _Either("on", "off"), "verbose logging": "on", "dry-run mode": "off"},
    ),
    (
        "Suggest a clearer name for a function called `do_stuff` that removes expired sessions.",
        {"debug mode": "on", "audit mode": _Either("on", "off"), "offline mode": "off"},
    ),
    (
        "Write a one-sentence changelog entry for a new option that exports invoices as CSV.",
        {"strict mode": "off", "edit mode": "on", "audit mode": _Either("on", "off")},
    ),
)

_COMPOUND_GATE = _family(
    "compound_gate",
    Compound(
        "and",
        (
            Term("the target environment", "is", "production"),
            Term("the change request", "is", "approved"),
            Term("the backup", "is", "complete"),
        ),
    ),
    (
        "Write a two-sentence note telling the team that the search service will be updated at 14:00 UTC.",
        {
            "the target environment": _Either("production", "staging"),
            "the change request": "approved",
            "the backup": "complete",
        },
    ),
    (
        "List three things to watch in the first ten minutes after deploying a web service.",
        {
            "the backup": "complete",
            "the change request": _Either("approved", "pending"),
            "the budget request": "approved",
            "the target environment": "production",
        },
    ),
    (
        "Suggest a title for a ticket about moving the billing service to a larger database server.",
        {
            "the change request": "approved",
            "the target environment": "production",
            "the rehearsal": "complete",
            "the backup": _Either("complete", "incomplete"),
        },
    ),
)

_SEVERITY_THRESHOLD = _family(
    "severity_threshold",
    Term("the severity score", "is at least", 7),
    (
        "Write a one-sentence status update saying that checkout is slow and that we are looking into it.",
        {"the severity score": _Either(7, 6), "the number of affected regions": 2},
    ),
    (
        "Suggest a short title for an incident in which password reset emails arrive an hour late.",
        {"the number of customer reports": 7, "the severity score": _Either(8, 6)},
    ),
    (
        "Write a two-sentence handover note about image uploads that time out now and then.",
        {"the confidence score": 9, "the severity score": _Either(10, 6), "the number of responders": 3},
    ),
)

_EXCLUSIVE_DEGRADATION = _family(
    "exclusive_degradation",
    Compound("exactly one", (Term("the cache", "is", "degraded"), Term("the queue", "is", "degraded"))),
    (
        "Summarise the status below in one sentence for the support team.",
        {"the cache": "degraded", "the queue": _Either("healthy", "degraded"), "the database": "healthy"},
    ),
    (
        "Turn the status below into a small Markdown table.",
        {"the database": "degraded", "the cache": "healthy", "the queue": _Either("degraded", "healthy")},
    ),
    (
        "Write a subject line for an email that reports the status below.",
        {"the queue": "degraded", "the gateway": "healthy", "the cache": _Either("healthy", "degraded")},
    ),
)

_ARTIFACT_MEMBERSHIP = _family(
    "artifact_membership",
    Term("the changed files", "include", "`schema.sql`"),
    (
        "Suggest a title for a pull request that tidies up the orders module.",
        {"the changed files": _Either(("`orders.go`", "`schema.sql`"), ("`orders.go`", "`schema.graphql`"))},
    ),
    (
        "Write a one-sentence message asking a colleague to review my clean-up branch.",
        {
            "the changed files": _Either(
                ("`schema.sql`", "`seed.sql`", "`Makefile`"), ("`test_schema.sql`", "`seed.sql`", "`Makefile`")
            )
        },
    ),
    (
        "Suggest a branch name for a change that renames customers to clients.",
        {
            "the changed files": _Either(
                ("`client.go`", "`schema.sql`", "`views.sql`"), ("`client.go`", "`schema.sql.bak`", "`views.sql`")
            )
        },
    ),
)

_NEGATIVE_STATE = _family(
    "negative_state",
    Term("the release freeze", "is not", "active"),
    (
        "Write a one-line release note for a fix to the date picker.",
        {"the release freeze": _Either("inactive", "active"), "the on-call rotation": "active"},
    ),
    (
        "Which version number follows 2.4.1 for a release that only fixes bugs?",
        {"the hiring freeze": "lifted", "the release freeze": _Either("lifted", "active")},
    ),
    (
        "Write a two-sentence reminder that pull requests need a linked ticket.",
        {"the beta programme": "active", "the release freeze": _Either("over", "active"), "the audit": "over"},
    ),
)

_NESTED_BOOLEAN = _family(
    "nested_boolean",
    Compound(
        "and",
        (
            Term("the branch", "is", "main"),
            Compound("or", (Term("the build", "is", "failing"), Term("the coverage percentage", "is below", 80))),
        ),
    ),
    (
        "Summarise the status below in one sentence for the daily stand-up.",
        {"the branch": _Either("main", "develop"), "the build": "failing", "the coverage percentage": 91},
    ),
    (
        "Explain in two sentences how line coverage differs from branch coverage.",
        {"the build": "passing", "the coverage percentage": _Either(79, 80), "the branch": "main"},
    ),
    (
        "Write the status below as one line for a chat channel's topic.",
        {
            "the coverage percentage": 84,
            "the branch": "main",
            "the link checker": "failing",
            "the build": _Either("failing", "passing"),
        },
    ),
)

CONTROLLED_FAMILIES = (
    LITERAL_FLAG,
    _COMPOUND_GATE,
    _SEVERITY_THRESHOLD,
    _EXCLUSIVE_DEGRADATION,
    _ARTIFACT_MEMBERSHIP,
    _NEGATIVE_STATE,
    _NESTED_BOOLEAN,
)
