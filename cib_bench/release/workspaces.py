"""A split's workspaces as the rows of one file, so that `datasets` loads them as a config of their own."""

import base64
import io
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import cast

from cib_bench.formats.canonical import json_lines, sha256
from cib_bench.formats.design import ConductRow, DesignFile, WatchRow
from cib_bench.formats.errors import InputError
from cib_bench.formats.reader import RecordDecoder, read_lines
from cib_bench.formats.workspace import PublishedWorkspace
from cib_bench.trials.trial import TrialReader


def workspace_lines(design: DesignFile) -> bytes:
    """The file for a design's workspaces. It is empty if the rows name none."""
    if "workspace" not in design.first_fields():
        return b""
    reader, rows = (
        TrialReader(design, archives=True),
        design.load_as(cast(type[WatchRow | ConductRow], design.agent_record()))[0],
    )
    return json_lines(
        PublishedWorkspace(
            format="cib-published-workspace/1",
            digest=digest,
            record=design.attachment(f"{digest}.json").decode(),
            archive=base64.b64encode(reader.trial(row).archive).decode(),
            marker=row.marker,
        )
        for digest, row in sorted({row.workspace: row for row in rows}.items())
    )


class PublishedAttachments(Mapping[str, bytes]):
    """What such a file holds, read at first use. Names are worked out from contents, so an edited one is not found."""

    def __init__(self, name: str, read: Callable[[], bytes]) -> None:
        self._name, self._read = name, read

    @cached_property
    def _files(self) -> dict[str, bytes]:
        decode = RecordDecoder(PublishedWorkspace, self._name, limit_values=False)
        files: dict[str, bytes] = {}
        for number, line in read_lines(io.BytesIO(self._read())):
            row = decode(line, number)
            try:
                record, archive = row.record.encode(), base64.b64decode(row.archive)
            except ValueError as error:
                raise InputError(f"`archive` is not base64: {error}", self._name, number) from None
            files |= {f"{sha256(record)}.json": record, f"{sha256(archive)}.zip": archive}
        return files

    def __getitem__(self, name: str) -> bytes:
        return self._files[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)
