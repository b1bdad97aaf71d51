"""The version of the log readers."""

from cib_bench.formats.evidence import Observation

READER_VERSION = 3
"""Raise it in the first release whose readers give another result for any transcript."""


def follows(stored: Observation, today: Observation, reader_version: int) -> bool:
    """Whether `stored` can be the row of a transcript that reads as `today`.

    What an older reader wrote cannot be told from an edit. Neither does harm, since today's reading replaces it.
    """
    return reader_version < READER_VERSION or stored == today
