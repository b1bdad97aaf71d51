"""A split as a `datasets.Dataset`, built in memory from the very bytes that passed their checksum."""

import os
from typing import TYPE_CHECKING

import msgspec

from cib_bench.formats.errors import InputError
from cib_bench.formats.reader import in_memory, read_records
from cib_bench.release.card import dataset_configs, declared_features, record_of
from cib_bench.release.store import Release, config_files, split_path

if TYPE_CHECKING:
    from datasets import Dataset

    from cib_bench.release.hub import HubRelease


def load_dataset_split(
    split: str, config: str, release: str | os.PathLike[str] | None, repo: str | None, revision: str | None
) -> "Dataset":
    if config not in (configs := dataset_configs()):
        swapped = f". The split comes first: load_split({config!r}, {split!r})" if split in configs else ""
        raise InputError(f"unknown config {config!r}; the configs are {', '.join(configs)}{swapped}")
    source = _open(release, repo, revision)
    rows: list[object] = []
    for path in _files(sorted(source.manifest.files), config, split):
        rows += read_records(in_memory(source.read(path), path), record_of(path))

    # Imported last: it takes seconds, which a mistake should not wait for.
    from datasets import Dataset
    from datasets.info import DatasetInfosDict
    from huggingface_hub import DatasetCardData

    card = DatasetCardData(dataset_info={"config_name": config, "features": declared_features(config)})
    info = DatasetInfosDict.from_dataset_card_data(card)[config]
    blank = dict.fromkeys(info.features)
    return Dataset.from_list(
        [blank | row for row in msgspec.to_builtins(rows)], info.features, info, split.partition("@")[0]
    )


def _open(release: str | os.PathLike[str] | None, repo: str | None, revision: str | None) -> "Release | HubRelease":
    if repo is None:
        if revision is not None:
            raise InputError("`revision` needs `repo`, the Hub repository that has it")
        return Release.open(release)
    if release is not None:
        raise InputError("give either `release`, a folder, or `repo`, a Hub repository")
    from cib_bench.release.hub import HubRelease

    return HubRelease.open(repo, revision)


def _files(paths: list[str], config: str, split: str) -> list[str]:
    splits = config_files(config, paths)
    if split in splits:
        return splits[split]
    if (replaced := split_path(config, split)) in paths:
        return [replaced]
    if split in dataset_configs():
        cause, config = f"{split!r} is a config, and the split comes first: load_split(SPLIT, {split!r})", split
    else:
        cause = f"unknown split {split!r}"
    known = ", ".join(config_files(config, paths))
    raise InputError(f"{cause}; the {config} splits are {known}" if known else f"{cause}; there are no {config} yet")
