"""Reads a `--families` file into the families and wordings that designs are built from."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from cib_bench.config.records import FamiliesFile, OwnFamily, OwnWording
from cib_bench.formats.errors import InputError, Problem
from cib_bench.formats.text import as_read
from cib_bench.formats.yaml_file import Places, read_yaml, refuse
from cib_bench.formats.yaml_values import Key
from cib_bench.suites.routing.splits import FAMILIES
from cib_bench.trials.conditions.family import CONTROL_WORDINGS, STANDARD_WORDINGS, Family, Wording, matched

_OTHER_PLACEHOLDER = re.compile(r"\{(?!(?:condition|action|use)\})\w+\}|\{\{(?:condition|action|use)\}\}")


class OwnDefinitions(NamedTuple):
    families: Sequence[Family] = ()
    wordings: Sequence[Wording] = ()
    warnings: Sequence[Problem] = ()


def load_families(path: Path) -> OwnDefinitions:
    file = read_yaml(path, FamiliesFile)
    families, wordings, places = file.record.families, file.record.wordings, file.places
    if not families and not wordings:
        raise InputError("the file has neither families nor wordings", places.file)
    arms = [wording.arm for wording in (*STANDARD_WORDINGS, *CONTROL_WORDINGS)]
    refuse(
        [
            *_taken_names("families", families, FAMILIES, places),
            *_taken_names("wordings", wordings, arms, places),
            *_contradictions(families, places),
            *_missing_placeholders(wordings, places),
        ]
    )
    return OwnDefinitions(
        [_family(own) for own in families],
        [Wording(own.name, own.template.rstrip("\n")) for own in wordings],
        [*file.warnings, *_stray_placeholders(wordings, places)],
    )


def _family(own: OwnFamily) -> Family:
    return Family(
        case_id=own.name,
        condition=own.condition.rstrip("\n"),
        variants=tuple(matched(pair.when_true, pair.when_false) for pair in own.situations),
        layer=own.layer,
        label_source=own.label_source,
    )


def _taken_names(
    section: str, items: Sequence[OwnFamily | OwnWording], built_in: Collection[str], places: Places
) -> Iterator[Problem]:
    seen: dict[str, Key] = {}
    for index, item in enumerate(items):
        key = (section, index, "name")
        if item.name in built_in:
            yield places.problem(key, f"{item.name} is built in; choose another name")
        elif (first := seen.setdefault(item.name, key)) != key:
            yield places.problem(key, f"{item.name} is also the name on line {places.line(first)}")


def _contradictions(families: Sequence[OwnFamily], places: Places) -> Iterator[Problem]:
    for index, family in enumerate(families):
        pairs = {("families", index, "situations", number): pair for number, pair in enumerate(family.situations)}
        true = {as_read(pair.when_true): (*key, "when_true") for key, pair in pairs.items()}
        for key, pair in pairs.items():
            if twin := true.get(as_read(pair.when_false)):
                yield places.problem((*key, "when_false"), f"the same text is when_true on line {places.line(twin)}")


def _missing_placeholders(wordings: Sequence[OwnWording], places: Places) -> Iterator[Problem]:
    for index, wording in enumerate(wordings):
        if missing := [slot for slot in ("{condition}", "{action}") if slot not in wording.template]:
            cause = f"must hold {' and '.join(missing)}, as in 'When {{condition}}, {{action}}.'"
            yield places.problem(("wordings", index, "template"), cause)


def _stray_placeholders(wordings: Sequence[OwnWording], places: Places) -> Iterator[Problem]:
    for index, wording in enumerate(wordings):
        if found := _OTHER_PLACEHOLDER.search(wording.template):
            cause = f"the model will see braces from {found[0]}; only {{condition}}, {{action}} and {{use}} are filled"
            yield places.problem(("wordings", index, "template"), cause)
