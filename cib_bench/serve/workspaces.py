"""A workspace as it is served: its record, and its archive's files in the form that the record's own files have."""

import base64
from zipfile import BadZipFile

from cib_bench.formats.design import DesignFile, Part
from cib_bench.formats.workspace import WatchedFile, read_workspace
from cib_bench.serve.records import ServiceError, WorkspaceReply
from cib_bench.trials.trial import archived


def served_workspace(design: DesignFile, digest: str) -> WorkspaceReply:
    workspace = read_workspace(design, digest)
    try:
        files = [_file(*entry) for entry in archived(design.attachment(f"{workspace.archive}.zip"))]
    except (BadZipFile, ValueError) as error:
        raise ServiceError("INTERNAL_ERROR", f"the workspace's archive cannot be read: {error}") from None
    return WorkspaceReply(workspace=workspace, files=files)


def _file(path: str, content: bytes, executable: bool) -> WatchedFile:
    try:
        part = Part("text", content.decode())
    except UnicodeError:
        part = Part("base64", base64.b64encode(content).decode())
    return WatchedFile(path=path, executable=executable, parts=(part,))
