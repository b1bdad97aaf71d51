"""A record's fields as `datasets` features, so that a column has one definition and the same type in every split."""

from msgspec import inspect

from cib_bench.formats.design import DesignRow
from cib_bench.formats.outcome import PublishedOutcome
from cib_bench.release.store import OUTCOMES

CONFIGS: dict[str, type] = {"routing": DesignRow, OUTCOMES: PublishedOutcome}
"""Each dataset config with the record of its rows. The first is the default."""

_DTYPES: dict[type, str] = {
    inspect.StrType: "string",
    inspect.BoolType: "bool",
    inspect.IntType: "int64",
    inspect.FloatType: "float64",
}


def declared_features(config: str) -> object:
    """The config's features, as a dataset card spells them."""
    return _feature(inspect.type_info(CONFIGS[config]))["struct"]


def _feature(kind: inspect.Type) -> dict[str, object]:
    match kind:
        case inspect.Metadata(type=inner) | inspect.UnionType(types=(inner, inspect.NoneType())):
            return _feature(inner)  # Any column may hold nulls.
        case inspect.StructType(fields=fields):
            return {"struct": [{"name": field.encode_name, **_feature(field.type)} for field in fields]}
        case inspect.VarTupleType(item_type=item):
            (spelling, items), *_ = _feature(item).items()
            return {"list": {spelling: items} if spelling == "list" else items}
        case inspect.LiteralType(values=values) if all(isinstance(value, str) for value in values):
            return {"dtype": "string"}
        case _:
            return {"dtype": _DTYPES[type(kind)]}
