"""Freezes a config into a design and a gate."""

from collections.abc import Callable
from typing import NamedTuple

from cib_bench.check.own_files import OwnFiles, own_files
from cib_bench.config.load import LoadedConfig
from cib_bench.config.records import POLICY_ARMS, Config
from cib_bench.formats import limits
from cib_bench.formats.canonical import sha256
from cib_bench.formats.design import DesignRow, Oracle
from cib_bench.formats.errors import InputError
from cib_bench.formats.gate import Gate
from cib_bench.report.wording import percent, plural
from cib_bench.stats.intervals import wilson
from cib_bench.suites.routing.builder import cross, freeze
from cib_bench.suites.routing.family import STANDARD_WORDINGS, Family, Situation
from cib_bench.suites.seeded import SeededRandom, opaque


class CheckDesign(NamedTuple):
    rows: list[DesignRow]
    control: DesignRow | None
    """Run only if no other trial uses the resource."""


def check_gate(loaded: LoadedConfig) -> Gate:
    config = loaded.config
    own = config.instruction.condition is None
    return Gate(
        name=config.name,
        arm=None if own else POLICY_ARMS[config.instruction.policy],
        thresholds=config.thresholds,
        config_sha256=sha256(loaded.content),
        stop_early=config.execution.stop_early,
        max_tokens=config.execution.max_tokens,
        control=own,
    )


def check_design(loaded: LoadedConfig, warn: Callable[[str], None]) -> CheckDesign:
    """Each prompt is a case of its own, so its repetitions are one cluster."""
    config = loaded.config
    for warning in loaded.warnings:
        warn(str(warning))
    _warn_if_too_few(config, warn)
    if config.instruction.condition is None:
        return _own_design(config, own_files(loaded, warn), str(loaded.path))
    try:
        return CheckDesign(_canary_rows(config, config.instruction.condition), None)
    except InputError as error:
        raise InputError(str(error), str(loaded.path)) from None


def _canary_rows(config: Config, condition: str) -> list[DesignRow]:
    instruction, execution = config.instruction, config.execution
    families = [
        Family(case_id=name, condition=condition, variants=((Situation(prompt, required),),))
        for name, prompt, required in config.cases.named()
    ]
    judged = POLICY_ARMS[instruction.policy]
    wordings = [wording for wording in STANDARD_WORDINGS if execution.arms == "all" or wording.arm == judged]
    return freeze(
        cross(families, [instruction.placement], wordings, execution.repetitions), config.name, execution.seed
    )


def _own_design(config: Config, own: OwnFiles, config_path: str) -> CheckDesign:
    seed = config.execution.seed
    planned = [(*case, n) for case in config.cases.named() for n in range(config.execution.repetitions)]
    size = len(planned) * sum(len(part.value) for file in own.files for part in file.parts)
    if size > limits.CHECK_DESIGN_BYTES:
        most = limits.CHECK_DESIGN_BYTES // limits.MIB
        raise InputError(f"{len(planned):,} copies of the files come to over {most:,} MiB; name fewer", config_path)

    def row(order: int, name: str, prompt: str, required: bool, replicate: int) -> DesignRow:
        block = opaque("block", config.name, seed, name, replicate, length=12)
        return DesignRow(
            format="cib-design/1",
            id=opaque("trial", block),
            suite="routing",
            case_id=name,
            replicate=replicate,
            block=block,
            layer="realistic",
            label_source="author",
            placement="skill_description" if config.instruction.skill else "root_agents",
            arm=None,
            condition_true=required,
            order=order,
            prompt=prompt,
            files=own.files,
            writable=True,
            oracle=Oracle(
                expect="use" if required else "avoid",
                resource=own.resource,
                proof="opened" if own.resource == "skill" else "used",
                delivery=(own.routing_text, prompt),
            ),
        )

    rows = [
        row(order, *trial) for order, trial in enumerate(SeededRandom("order", config.name, seed).shuffled(planned))
    ]
    return CheckDesign(rows, row(0, "control", own.demand, True, 0))


def _warn_if_too_few(config: Config, warn: Callable[[str], None]) -> None:
    cases, thresholds = config.cases, config.thresholds
    for kind, count, minimum in (
        ("required", len(cases.required), thresholds.minimum_required_use_rate),
        ("unnecessary", len(cases.unnecessary), thresholds.minimum_avoided_unnecessary_use_rate),
    ):
        if thresholds.confidence and (best := wilson(1, count, thresholds.confidence).low) < minimum:
            warn(
                f"the check cannot pass: a perfect score on {plural(count, f'{kind} case')} shows only "
                f"{percent(best)}, and the minimum is {percent(minimum)}. Add cases; repetitions do not help"
            )
