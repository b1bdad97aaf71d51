"""The published splits of the routing suite."""

from collections.abc import Callable

from cib_bench.formats.design import DesignRow
from cib_bench.suites.routing.builder import cross, freeze
from cib_bench.suites.routing.challenge import challenge_trials
from cib_bench.suites.routing.controlled import CONTROLLED_FAMILIES, LITERAL_FLAG
from cib_bench.suites.routing.diagnostic import CONTROL_FAMILIES
from cib_bench.suites.routing.realistic import REALISTIC_FAMILIES
from cib_bench.suites.routing.wordings import CONTROL_WORDINGS

SEED = 1

FAMILIES = {family.case_id: family for family in (*CONTROLLED_FAMILIES, *REALISTIC_FAMILIES)}
"""The twelve families of `core`."""

SPLITS: dict[str, Callable[[], list[DesignRow]]] = {
    "smoke": lambda: freeze(cross([LITERAL_FLAG], ["prompt_start"]), "smoke", SEED),
    "core": lambda: freeze(cross(list(FAMILIES.values())), "core", SEED),
    "challenge": lambda: freeze(challenge_trials(SEED), "challenge", SEED),
    "diagnostic": lambda: freeze(cross(CONTROL_FAMILIES, wordings=CONTROL_WORDINGS), "diagnostic", SEED),
}
