"""Freezes a config into a design and a gate."""

from cib_bench.check.load import LoadedConfig
from cib_bench.formats.canonical import sha256
from cib_bench.formats.config import POLICY_ARMS
from cib_bench.formats.design import DesignRow
from cib_bench.formats.errors import InputError
from cib_bench.formats.gate import Gate
from cib_bench.suites.routing.builder import cross, freeze
from cib_bench.suites.routing.family import Family, Situation
from cib_bench.suites.routing.wordings import STANDARD_WORDINGS


def check_gate(loaded: LoadedConfig) -> Gate:
    config = loaded.config
    return Gate(
        name=config.name,
        arm=POLICY_ARMS[config.instruction.policy],
        thresholds=config.thresholds,
        config_sha256=sha256(loaded.content),
    )


def check_rows(loaded: LoadedConfig) -> list[DesignRow]:
    """Each prompt is a family of its own, so its repetitions are one cluster."""
    config = loaded.config
    instruction, execution = config.instruction, config.execution
    families = [
        Family(case_id=name, condition=instruction.condition, variants=((Situation(prompt, required),),))
        for name, prompt, required in config.cases.named()
    ]
    try:
        planned = cross(families, [instruction.placement], STANDARD_WORDINGS, execution.repetitions)
        return freeze(planned, config.name, execution.seed)
    except InputError as error:
        raise InputError(str(error), str(loaded.path)) from None
