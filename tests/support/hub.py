"""A loopback Hugging Face Hub, and a process whose real clients can reach nothing else."""

import base64
import hashlib
import io
import json
import multiprocessing
import os
import re
import socket
import sys
import threading
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from posixpath import dirname
from subprocess import CompletedProcess
from urllib.parse import parse_qs, unquote, urlsplit

from cib_bench.cli import main

TOKEN = "dummy-token"


def blob_id(content):
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()


@dataclass
class Repository:
    commits: dict = field(default_factory=dict)
    tags: dict = field(default_factory=dict)
    head: str = ""
    ignored: tuple = ()

    def commit(self, files, tag=None):
        self.head = os.urandom(20).hex()
        self.commits[self.head] = dict(files)
        if tag:
            self.tags[tag] = self.head
        return self.head

    def resolve(self, revision):
        sha = self.head if revision == "main" else self.tags.get(revision, revision)
        if sha not in self.commits:
            raise Refusal(404, "RevisionNotFound")
        return sha

    def files(self, revision="main"):
        return self.commits[self.resolve(revision)]


class Refusal(Exception):
    """An HTTP status, and the Hub's code for it."""


class Hub:
    """`faults` maps a pattern of `METHOD /path` to a list of what to do instead, one for each such request.

    A fault is an HTTP status, `drop` (no reply), `cut` (half a reply), bytes to send, or a function to call first.
    """

    def __init__(self):
        self.reset()
        self._listen(0)
        self.port = self._server.server_port

    def reset(self):
        self.repositories, self.faults, self.requests, self.token = {}, {}, [], TOKEN

    def create(self, name):
        repository = self.repositories[name] = Repository()
        repository.commit({".gitattributes": b"*.gz filter=lfs\n"})
        return repository

    @contextmanager
    def down(self):
        self.close()
        with socket.socket() as holder:  # Keeps the port ours, while refusing every connection.
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            holder.bind(("127.0.0.1", self.port))
            yield
        self._listen(self.port)

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _listen(self, port):
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._server.hub = self
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def answer(self, method, url, body):
        """The reply, as bytes or as JSON, and its headers."""
        if url.path == "/api/validate-yaml":
            return {}, {}
        if url.path == "/api/repos/create":
            name = "{organization}/{name}".format(**json.loads(body))
            if name not in self.repositories:
                self.create(name)
            return {"url": f"http://127.0.0.1:{self.port}/datasets/{name}"}, {}
        route = re.fullmatch(r"(?:/api)?/datasets/([^/]+/[^/]+)(?:/([^/]+))?(?:/([^/]+))?/?(.*)", url.path)
        if not route or route[1] not in self.repositories:
            raise Refusal(404, "RepoNotFound")
        name, action, revision, path = (unquote(part or "") for part in route.groups())
        repository = self.repositories[name]
        sha = repository.resolve(revision or "main")
        files = repository.files(sha)
        match method, action:
            case "GET" | "HEAD", "resolve":
                if path not in files:
                    raise Refusal(404, "EntryNotFound")
                return files[path], {"X-Repo-Commit": sha, "ETag": f'"{blob_id(files[path])}"'}
            case "GET", "" | "revision":
                return {"id": name, "sha": sha, "siblings": [{"rfilename": path} for path in files]}, {}
            case "GET", "refs":
                tags = [{"name": tag, "ref": tag, "targetCommit": at} for tag, at in repository.tags.items()]
                return {"branches": [], "converts": [], "tags": tags}, {}
            case "GET", "tree":
                deep = "recursive=true" in url.query.lower()
                below = [entry for entry in _entries(files) if entry["path"].startswith(f"{path}/".lstrip("/"))]
                return [entry for entry in below if deep or dirname(entry["path"]) == path], {}
            case "POST", "paths-info":
                return [entry for entry in _entries(files) if entry["path"] in parse_qs(body.decode())["paths"]], {}
            case "POST", "preupload":
                return {"files": [_upload_mode(repository, file["path"]) for file in json.loads(body)["files"]]}, {}
            case "POST", "commit":
                sha = _commit(repository, body)
                return {"commitOid": sha, "commitUrl": f"http://127.0.0.1:{self.port}/datasets/{name}/commit/{sha}"}, {}
            case "POST", "tag":
                if repository.tags.setdefault(json.loads(body)["tag"], sha) != sha:
                    raise Refusal(409, "")
                return {}, {}
        raise Refusal(501, "")


def _entries(files):
    folders = {path[: slash.start()] for path in files for slash in re.finditer("/", path)}
    return [{"type": "directory", "path": path, "oid": "0" * 40} for path in sorted(folders)] + [
        {"type": "file", "path": path, "oid": blob_id(content), "size": len(content)} for path, content in files.items()
    ]


def _upload_mode(repository, path):
    known = repository.files().get(path)
    oid = None if known is None else blob_id(known)
    return {"path": path, "uploadMode": "regular", "shouldIgnore": path in repository.ignored, "oid": oid}


def _commit(repository, body):
    files = dict(repository.files())
    for line in map(json.loads, body.splitlines()):
        match line["key"], line["value"]:
            case "header", {"parentCommit": parent} if parent != repository.head:
                raise Refusal(412, "")
            case "file", {"path": path, "content": content}:
                files[path] = base64.b64decode(content)
            case "deletedFile", {"path": path}:
                del files[path]
    return repository.commit(files)


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        hub, url = self.server.hub, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        hub.requests.append(request := f"{self.command} {url.path}")
        fault = next(
            (left.pop(0) for pattern, left in hub.faults.items() if left and re.search(pattern, request)), None
        )
        if fault == "drop":
            return
        if callable(fault):
            fault()
        try:
            if isinstance(fault, int):
                raise Refusal(fault, "")
            if self.headers.get("Authorization") != f"Bearer {hub.token}":
                raise Refusal(401, "")
            status, (reply, headers) = 200, hub.answer(self.command, url, body)
        except Refusal as refusal:
            status, reply, headers = refusal.args[0], {}, {"X-Error-Code": refusal.args[1]}
        reply = fault if isinstance(fault, bytes) else reply
        content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        if status == 200 and (span := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))):
            first, last = int(span[1]), min(int(span[2] or len(content)), len(content) - 1)
            headers["Content-Range"] = f"bytes {first}-{last}/{len(content)}"
            status, content = 206, content[first : last + 1]
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content[: len(content) // 2] if fault == "cut" else content)

    do_GET = do_HEAD = do_POST = respond

    def log_message(self, *_):
        pass


class Client:
    """One process for many calls, since the clients read their settings once, and take seconds to import."""

    def __init__(self, hub, home):
        self.home = home
        (home / "tmp").mkdir()
        context = multiprocessing.get_context("spawn")
        self._pool = ProcessPoolExecutor(1, context, initializer=_isolate, initargs=(hub.port, str(home)))

    def call(self, function, *arguments, **keywords):
        return self._pool.submit(_call, os.getcwd(), function, arguments, keywords).result(timeout=240)

    def cib(self, *arguments):
        done = self.call(_cib, [*map(str, arguments)])
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def close(self):
        self._pool.shutdown()


def loaded(*arguments, **keywords):
    """The rows and features that `datasets.load_dataset` gives."""
    import datasets

    dataset = datasets.load_dataset(*arguments, **keywords)
    return dataset.to_list(), dataset.features.to_dict()


def verified(*arguments, **keywords):
    """The same from `cib_bench.load_split`."""
    import datasets

    from cib_bench import load_split

    dataset = load_split(*arguments, **keywords)
    assert isinstance(dataset, datasets.Dataset)
    return dataset.to_list(), dataset.features.to_dict()


_strays = []


def _isolate(port, home):
    assert "huggingface_hub" not in sys.modules
    os.environ.clear()
    os.environ.update(HOME=home, TMPDIR=f"{home}/tmp", HF_HOME=f"{home}/hf", HF_TOKEN=TOKEN)
    os.environ.update(HF_ENDPOINT=f"http://127.0.0.1:{port}", HF_UPDATE_DOWNLOAD_COUNTS="0")
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_XET="1", HF_HUB_DISABLE_UPDATE_CHECK="1")

    def guard(event, arguments):
        address = {"socket.getaddrinfo": lambda: arguments[:2], "socket.connect": lambda: arguments[1]}.get(event)
        if address and address() != ("127.0.0.1", port):
            _strays.append(address())
            raise PermissionError(f"{address()} is not the test's Hub")

    sys.addaudithook(guard)


def _call(folder, function, arguments, keywords):
    os.chdir(folder)
    _strays.clear()
    try:
        return function(*arguments, **keywords)
    finally:
        # Checked here too, since a client may swallow the guard's error.
        assert not _strays, f"tried to reach {_strays}"


def _cib(arguments):
    with redirect_stdout(io.StringIO()) as stdout, redirect_stderr(io.StringIO()) as stderr:
        code = main(arguments)
    return CompletedProcess(arguments, code, stdout.getvalue(), stderr.getvalue())
