"""The metadata that makes a release's root a Hugging Face dataset repository.

It is written as JSON, which is YAML too: a YAML library may fold and quote differently in its next version.
"""

import json
import re
from collections.abc import Callable
from posixpath import dirname

from cib_bench.formats.canonical import json_document
from cib_bench.release.features import CONFIGS, declared_features
from cib_bench.release.store import OUTCOMES, config_files

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?\n)??---[ \t]*(\n|\Z)", re.DOTALL)


def dataset_metadata(paths: list[str]) -> bytes:
    """`.huggingface.yaml`, which `datasets` prefers to the card. It names each file, so no stray one is loaded."""
    configs = _configs(paths, lambda _, files: files)
    features = [{"config_name": name, "features": declared_features(name)} for name in configs]
    return json_document({"configs": list(configs.values()), "dataset_info": features})


def with_front_matter(readme: str, paths: list[str]) -> str:
    """The README as a dataset card. The front matter stands above its first screen, so it holds little."""
    configs = _configs(paths, lambda config, files: f"{dirname(files[0])}/*.jsonl" if config == OUTCOMES else files[0])
    lines = ["---", "license: mit", "pretty_name: cib-bench", f"configs: {json.dumps(list(configs.values()))}", "---"]
    body = _FRONT_MATTER.sub("", readme.removeprefix("\ufeff").replace("\r\n", "\n"))
    return "\n".join([*lines, "", body.lstrip("\n")])


def _configs(paths: list[str], pattern: Callable[[str, list[str]], object]) -> dict[str, object]:
    """Each config that has data, by name. `pattern` spells the files of one of its splits."""
    configs: dict[str, object] = {}
    for name in CONFIGS:
        splits = config_files(name, sorted(paths))
        if data_files := [{"split": split, "path": pattern(name, files)} for split, files in splits.items()]:
            configs[name] = {"config_name": name, **({} if configs else {"default": True}), "data_files": data_files}
    return configs
