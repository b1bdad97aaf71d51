"""The published splits. They are empty until the generators arrive."""

from cib_bench.formats.lifecycle import LifecycleTask, Spec

SPLITS = ("core", "challenge", "diagnostic")


def tasks(split: str) -> list[LifecycleTask]:
    return []


def native_worlds(split: str) -> list[Spec]:
    return []
