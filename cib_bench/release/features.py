"""A record's fields as `datasets` features, so that a column has one definition and the same type in every split."""

from typing import Any

from msgspec import inspect

from cib_bench.formats.design import DesignRow
from cib_bench.formats.hierarchy import HierarchyTask
from cib_bench.formats.lifecycle import LifecycleTask
from cib_bench.formats.outcome import PublishedOutcome, PublishedTaskOutcome
from cib_bench.release.store import OUTCOMES, SUITES

CONFIGS: dict[str, tuple[type, ...]] = {
    "routing": (DesignRow,),
    "hierarchy": (HierarchyTask,),
    "lifecycle": (LifecycleTask,),
    OUTCOMES: (PublishedOutcome, PublishedTaskOutcome),
}
"""Each dataset config with the records of its rows. The first is the default."""

_DTYPES: dict[type, str] = {
    inspect.StrType: "string",
    inspect.BoolType: "bool",
    inspect.IntType: "int64",
    inspect.FloatType: "float64",
}


def record_of(path: str) -> type:
    """The record of the rows in a data file, whether it is current or archived."""
    folder = path.split("/")[-2]
    if not path.startswith(f"data/{OUTCOMES}/"):
        return CONFIGS[folder][0]
    return PublishedTaskOutcome if folder.partition("_")[0] in SUITES else PublishedOutcome


def declared_features(config: str) -> list[dict[str, Any]]:
    """The config's features, as a dataset card spells them. A column that a row's record lacks is null."""
    columns = (column for record in CONFIGS[config] for column in _feature(inspect.type_info(record))["struct"])
    return list({column["name"]: column for column in columns}.values())


def _feature(kind: inspect.Type) -> dict[str, Any]:
    match kind:
        case inspect.Metadata(type=inner) | inspect.UnionType(types=(inner, inspect.NoneType())):
            return _feature(inner)  # Any column may hold nulls.
        case inspect.StructType(fields=fields) if any(_holds_a_map(field.type) for field in fields):
            return {"dtype": "json"}  # Its keys differ from row to row, which no column can.
        case inspect.StructType(fields=fields):
            return {"struct": [{"name": field.encode_name, **_feature(field.type)} for field in fields]}
        case inspect.VarTupleType(item_type=item):
            (spelling, items), *_ = _feature(item).items()
            return {"list": {spelling: items} if spelling == "list" else items}
        case inspect.LiteralType(values=values) if all(isinstance(value, str) for value in values):
            return {"dtype": "string"}
        case _:
            return {"dtype": _DTYPES[type(kind)]}


def _holds_a_map(kind: inspect.Type) -> bool:
    return isinstance(kind.type if isinstance(kind, inspect.Metadata) else kind, inspect.DictType)
