"""Finds a split in a release."""

from pathlib import Path

from cib_bench.formats.design_file import DesignFile
from cib_bench.formats.errors import InputError
from cib_bench.formats.manifest import Manifest
from cib_bench.formats.reader import read_document

MANIFEST = "checksums.json"
SUITES = ("routing",)


def split_path(suite: str, split: str) -> str:
    return f"data/{suite}/{split}.jsonl"


def installed_root() -> Path:
    """The copy inside the wheel, or else the checkout that the package is imported from."""
    package = Path(__file__).parent.parent
    return package / "_release" if (package / "_release").is_dir() else package.parent


def find_split(split: str, suite: str = "routing") -> DesignFile:
    if suite not in SUITES:
        raise InputError(f"unknown suite {suite!r}; the suites are {', '.join(SUITES)}")
    root = installed_root()
    files = read_document(root / MANIFEST, Manifest).files
    path = split_path(suite, split)
    if path not in files:
        names = [Path(name).stem for name in files if name.startswith(f"data/{suite}/")]
        raise InputError(f"unknown split {split!r}; the {suite} splits are {', '.join(names)}")
    return DesignFile(root / path, split, files[path].sha256)
