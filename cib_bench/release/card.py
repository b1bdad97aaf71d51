"""The metadata that makes a release's root a Hugging Face dataset: its configs, and each record's features.

It is written as JSON, which is YAML too: a YAML library may fold and quote differently in its next version.
"""

import json
from collections.abc import Callable
from posixpath import dirname
from typing import Any

from msgspec import inspect

from cib_bench.formats.canonical import json_document
from cib_bench.formats.design import DEFAULT_SUITE, WORKSPACES
from cib_bench.formats.workspace import PublishedWorkspace
from cib_bench.release.store import OUTCOMES, config_files
from cib_bench.skills.front_matter import split_page
from cib_bench.suites import SUITES, all_suites, get_suite

_ABOUT = (
    "license: mit",
    "pretty_name: cib-bench",
    "language: [en]",
    "task_categories: [text-generation]",
    "tags: [agents, benchmark, code, instruction-following, synthetic]",
    "annotations_creators: [machine-generated]",
)
_DTYPES: dict[type, str] = {
    inspect.StrType: "string",
    inspect.BoolType: "bool",
    inspect.IntType: "int64",
    inspect.FloatType: "float64",
}


def dataset_configs() -> dict[str, tuple[type, ...]]:
    """Each config with the records of its rows. The first is the default."""
    outcomes = tuple(dict.fromkeys(suite.published_outcome for suite in all_suites()))
    return {
        **{suite.name: (suite.record,) for suite in all_suites()},
        WORKSPACES: (PublishedWorkspace,),
        OUTCOMES: outcomes,
    }


def record_of(path: str) -> type:
    """The record of the rows in a data file, whether it is current or archived."""
    folder = path.split("/")[-2]
    if not path.startswith(f"data/{OUTCOMES}/"):
        return dataset_configs()[folder][0]
    prefix = folder.partition("_")[0]
    return get_suite(prefix if prefix in SUITES else DEFAULT_SUITE).published_outcome


def declared_features(config: str) -> list[dict[str, Any]]:
    """The config's features, as a dataset card spells them. A column that a row's record lacks is null."""
    records = dataset_configs()[config]
    columns = (column for record in records for column in _feature(inspect.type_info(record))["struct"])
    return list({column["name"]: column for column in columns}.values())


def _feature(kind: inspect.Type) -> dict[str, Any]:
    match kind:
        case inspect.Metadata(type=inner) | inspect.UnionType(types=(inner, inspect.NoneType())):
            return _feature(inner)  # Any column may hold nulls.
        case inspect.UnionType(types=(_, several, inspect.NoneType())):
            return _feature(several)  # One text or several. A published row always has several.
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


def dataset_metadata(paths: list[str]) -> bytes:
    """`.huggingface.yaml`, which `datasets` prefers to the card. It names each file, so no stray one is loaded."""
    configs = _configs(paths, lambda _, files: files)
    features = [{"config_name": name, "features": declared_features(name)} for name in configs]
    return json_document({"configs": list(configs.values()), "dataset_info": features})


def with_front_matter(readme: str, paths: list[str]) -> str:
    """The README as a dataset card. The front matter stands above its first screen, so it holds little."""
    configs = _configs(paths, lambda config, files: f"{dirname(files[0])}/*.jsonl" if config == OUTCOMES else files[0])
    lines = ["---", *_ABOUT, f"configs: {json.dumps(list(configs.values()))}", "---"]
    body = split_page(readme.removeprefix("\ufeff").replace("\r\n", "\n").encode()).body.decode()
    return "\n".join([*lines, "", body.lstrip("\n")])


def _configs(paths: list[str], pattern: Callable[[str, list[str]], object]) -> dict[str, object]:
    """Each config that has data, by name. `pattern` spells the files of one of its splits."""
    configs: dict[str, object] = {}
    for name in dataset_configs():
        splits = config_files(name, sorted(paths))
        if data_files := [{"split": split, "path": pattern(name, files)} for split, files in splits.items()]:
            configs[name] = {"config_name": name, **({} if configs else {"default": True}), "data_files": data_files}
    return configs
