"""A workspace as it is served: its record, and its archive's files in the form that the record's own files have."""

import base64
from io import BytesIO
from zipfile import BadZipFile, ZipFile, ZipInfo

from cib_bench.formats.design import DesignFile, Part
from cib_bench.formats.workspace import WatchedFile, read_workspace
from cib_bench.serve.records import ServiceError, WorkspaceReply


def served_workspace(design: DesignFile, digest: str) -> WorkspaceReply:
    workspace = read_workspace(design, digest)
    try:
        with ZipFile(BytesIO(design.attachment(f"{workspace.archive}.zip"))) as archive:
            files = [_file(entry, archive.read(entry)) for entry in archive.infolist()]
    except (BadZipFile, ValueError) as error:
        raise ServiceError("INTERNAL_ERROR", f"the workspace's archive cannot be read: {error}") from None
    return WorkspaceReply(workspace=workspace, files=files)


def _file(entry: ZipInfo, content: bytes) -> WatchedFile:
    try:
        part = Part("text", content.decode())
    except UnicodeError:
        part = Part("base64", base64.b64encode(content).decode())
    return WatchedFile(path=entry.filename, executable=bool(entry.external_attr >> 16 & 0o100), parts=(part,))
