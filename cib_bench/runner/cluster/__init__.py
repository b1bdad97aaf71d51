"""Trials on the workers of a Dask cluster. This module checks the options, and works without Dask."""

import re
from importlib.util import find_spec

from cib_bench.formats.errors import InputError, SetupError
from cib_bench.runner.options import RunOptions

MOST_JOBS = 256
"""Each trial in flight holds one of the 512 connections that Dask allows, and leases must still get through."""

_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[\w:.%]+\]):(?P<port>\d{1,5})", re.ASCII)


def check_usage(address: str, options: RunOptions) -> None:
    if not (match := _ADDRESS.fullmatch(address)) or not 0 < int(match["port"]) < 2**16:
        raise InputError(f"--scheduler must look like tcp://HOST:PORT or tls://HOST:PORT, not {address!r}")
    if options.cloud_config_seed:
        raise InputError(
            "--cloud-config-seed belongs to this machine's login, and with --scheduler each worker uses its own; "
            "leave it out"
        )
    # People pass the key itself here by mistake, and it must neither travel nor be repeated.
    if options.api_key_env is not None and not options.api_key_env.isidentifier():
        raise InputError("--api-key-env takes the name of a variable that each worker has, and not the key")
    if options.jobs > MOST_JOBS:
        raise InputError(f"--jobs may be at most {MOST_JOBS} with --scheduler, not {options.jobs}")
    if not find_spec("distributed"):
        raise SetupError("--scheduler needs Dask, which is not installed", "Install cib-bench with its `dask` extra.")
