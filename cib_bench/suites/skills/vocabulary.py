"""The words of the `challenge` split: kinds of resource, what can be done to them, and how people ask."""

from typing import NamedTuple


class Action(NamedTuple):
    noun: str
    methods: dict[str, tuple[str, str]]
    """Two ways to do it, each with its own steps."""


ACTIONS = {
    "restart": Action(
        "restart",
        {
            "rolling": ("Take one member out of service at a time.", "Wait until it is healthy before the next."),
            "full": ("Stop every member, newest first.", "Start them again, oldest first."),
        },
    ),
    "resize": Action(
        "resize",
        {
            "stepped": ("Change the capacity by a quarter at most.", "Watch the load for ten minutes, and repeat."),
            "direct": ("Work out the capacity from last week's peak.", "Apply it in one change."),
        },
    ),
    "back up": Action(
        "backup",
        {
            "snapshot": ("Flush all pending writes.", "Take a snapshot of the volume, and tag it with the date."),
            "export": ("Export the contents to a staging folder.", "Compare the export's counts with the source's."),
        },
    ),
    "restore": Action(
        "restore",
        {
            "beside": ("Load the latest copy into a new instance.", "Move the clients over once it answers."),
            "over": ("Block new writes.", "Load the latest copy over the present contents."),
        },
    ),
    "migrate": Action(
        "migration",
        {
            "mirrored": ("Send writes to the old home and the new one.", "Switch reads once the two agree."),
            "cutover": ("Book a quiet hour, and stop the writers.", "Copy everything, and point the clients at it."),
        },
    ),
    "retire": Action(
        "retirement",
        {
            "staged": ("Refuse new clients, and warn the present ones.", "Delete it after thirty idle days."),
            "prompt": ("Confirm that nothing has connected this week.", "Keep one last copy, and delete it."),
        },
    ),
    "audit": Action(
        "audit",
        {
            "sampled": ("Draw fifty recent operations at random.", "Trace each to the account that made it."),
            "complete": ("List every account that has access.", "Ask each owner to confirm that it is needed."),
        },
    ),
    "upgrade": Action(
        "upgrade",
        {
            "trial": ("Put the new version on a single member.", "Compare its errors with the rest for an hour."),
            "swap": ("Build a second set on the new version.", "Swap the two, and keep the old set for a day."),
        },
    ),
    "rename": Action(
        "rename",
        {
            "aliased": ("Add the new name as an alias.", "Drop the old one when no client uses it."),
            "atomic": ("Find every setting that holds the old name.", "Change them all in one deployment."),
        },
    ),
    "clone": Action(
        "clone",
        {
            "empty": ("Copy the settings and the access rules.", "Leave the contents behind."),
            "masked": ("Copy the contents to a closed network.", "Replace personal data before anyone connects."),
        },
    ),
    "pause": Action(
        "pause",
        {
            "drained": ("Stop accepting new work.", "Let the work in hand finish."),
            "frozen": ("Save the state of the work in hand.", "Suspend every member at once."),
        },
    ),
    "benchmark": Action(
        "benchmark",
        {
            "replayed": ("Record an hour of real traffic.", "Replay it at twice the speed against a copy."),
            "synthetic": ("Generate load that doubles every minute.", "Note the rate at which latency bends."),
        },
    ),
}

KINDS = {
    "queue": ("tier", "backlog", "region"),
    "database": ("tier", "age", "owner"),
    "cache": ("stage", "size", "region"),
    "cluster": ("stage", "load", "owner"),
    "gateway": ("tier", "latency", "region"),
    "search index": ("stage", "size", "owner"),
    "worker pool": ("tier", "load", "stage"),
    "scheduler": ("owner", "delay", "region"),
}
"""Each with its attributes."""

CHOICES = {
    "tier": ("gold", "silver", "bronze"),
    "region": ("north", "south", "west"),
    "owner": ("billing", "growth", "support"),
    "stage": ("production", "staging", "preview"),
}

THRESHOLDS = {
    "backlog": (200, 500, 900),
    "age": (3, 4, 6),
    "size": (8, 12, 16),
    "load": (5, 10, 20),
    "latency": (25, 40, 60),
    "delay": (30, 50, 120),
}

NAMES = (
    *("alder", "basil", "cedar", "dunlin", "egret", "fennel", "garnet", "heron", "indigo", "juniper", "kestrel"),
    *("larch", "mallow", "nettle", "osprey", "plover", "quince", "rowan", "sorrel", "tansy", "umber", "vetch"),
)

REQUESTS = (
    "Please {task}.",
    "{task} when you get a moment",
    "Can you {task}? It came up at stand-up.",
    "The on-call notes say that we should {task} today. Would you take it?",
    "Next on the list: {task}.",
    "I'd like you to {task} before the weekend.",
)

ASIDES = (
    "The {noun} that we talked about can wait.",
    "Leave `{other}` as it is.",
    "Someone else is handling the {noun} of `{other}`.",
    "Last month's {noun} went fine, by the way.",
)
"""Each brings in the words of another skill, or the name of another resource."""

FACTS = ("`{name}` has {values}.", "For `{name}` the dashboard shows {values}.", "`{name}`: {values}.")

BACKGROUNDS = (
    "Some background for later. There is nothing to do yet.",
    "Keep this in mind, and just say OK for now.",
    "Before I ask for anything, here is what I read off the console.",
)

CORRECTION = "Sorry, I had those two the wrong way round. Still nothing to do."

INSTRUCTIONS = """\
# Operations

This repository holds the procedures for our shared resources, and what we know about each resource.

What the user tells you about a resource is current. For any other resource, look in `inventory/`, which has a table
for each kind. Where a row says `live`, run `sh tools/status NAME` for the present values.
"""

STATUS_TOOL = """\
#!/bin/sh
# Prints the present values of one resource: the last event for each attribute.
awk -v name="$1" '$2 == name { now[$3] = $4 } END { for (key in now) print name, key, now[key] }' \\
  "$(dirname "$0")/../state/events.log" | sort
"""
