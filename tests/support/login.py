"""A loopback stand-in for the service behind a ChatGPT login, which takes another path through Codex than a key does.

with chatgpt(POLICIES["keyword"], tmp_path / "codex") as service:
    subprocess.run(["cib", "check", "."], env=os.environ | service.environment)
"""

import base64
import json
import ssl
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

import pyarrow
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from websockets.frames import Opcode
from websockets.protocol import Protocol, Side
from websockets.utils import accept_key

from cib_bench.models import responses
from cib_bench.models.conversation import Edited, Hang, HttpError, Verbatim
from cib_bench.models.scripted.server import choose_action

ACCOUNT = "dummy-account"


@dataclass(frozen=True)
class UsageLimit:
    """An action for a policy: the plan has no usage left. `reason` is the service's name for another cause."""

    resets_at: int | None = None
    reason: str | None = None


@contextmanager
def chatgpt(policy, home, *, websockets=True, models=None):
    """Serve the policy, and make `home` the folder of a Codex that is logged in here.

    Without `websockets`, an upgrade is refused as some proxies do. `models` is the account's own catalogue.
    """
    home.mkdir(parents=True, exist_ok=True)
    with Service(policy, home, websockets, models) as service:
        threading.Thread(target=service.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
        try:
            yield service
        finally:
            service.closing.set()
            service.shutdown()


class Service(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, policy, home, websockets, models):
        super().__init__(("127.0.0.1", 0), Handler)
        self.policy, self.websockets, self.models = policy, websockets, models
        self.closing = threading.Event()
        self.account_statuses = []
        """What the next checks of the account are refused with."""
        self.requests = []
        """The method and path of each request, where `WS` is a message on a WebSocket."""
        self.origin = f"https://127.0.0.1:{self.server_address[1]}"
        self.url = f"{self.origin}/backend-api/codex"
        self.token = token()
        self.login = home / "auth.json"
        self.environment = {"CODEX_HOME": str(home), "SSL_CERT_FILE": str(home / "authority.pem")}
        self.socket = tls_context(home).wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        tokens = {"id_token": self.token, "access_token": self.token, "refresh_token": "dummy", "account_id": ACCOUNT}
        login = {"auth_mode": "chatgpt", "last_refresh": datetime.now(UTC).isoformat(), "tokens": tokens}
        self.login.write_text(json.dumps(login), encoding="utf-8")
        (home / "config.toml").write_text(f'openai_base_url = "{self.url}"\n', encoding="utf-8")

    def answer(self, request):
        """Return the status, headers and body of an error, or 200 and the events of a reply."""
        action = choose_action(request, self.policy)
        if isinstance(action, Hang):
            self.closing.wait()
            raise ConnectionError
        if isinstance(action, UsageLimit):
            error = {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": action.resets_at}
            return 429, {"x-codex-rate-limit-reached-type": action.reason} if action.reason else {}, {"error": error}
        if isinstance(action, HttpError):
            return action.status, {}, {"error": {"message": action.message, "code": action.code, "type": action.code}}
        if isinstance(action, Edited):
            return 200, {}, action.edit(responses.reply(request, action.reply))
        return 200, {}, responses.reply(request, action)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self):
        with suppress(OSError):  # An agent may be ended at any time.
            super().handle()

    def log_message(self, *_):
        pass

    def do_GET(self):
        service, path = self.server, self.admitted_path()
        if path is None:
            self.send(401, {})
        elif "Upgrade" in self.headers:
            self.talk() if service.websockets else self.send(403, {})
        elif path.endswith("/wham/accounts/check"):
            account = {"id": ACCOUNT, "plan_type": "plus", "account_routing_override": "NO_CONSTRAINT"}
            accounts = [{**account, "workspace_backend_origin": service.origin}]
            status = service.account_statuses.pop(0) if service.account_statuses else 200
            self.send(status, {"accounts": accounts, "account_ordering": [ACCOUNT], "default_account_id": ACCOUNT})
        elif path.endswith("/models") and service.models:
            self.send(200, {"models": service.models})
        else:
            self.send(404, {})

    def do_POST(self):
        body, path = self.rfile.read(int(self.headers.get("Content-Length", 0))), self.admitted_path()
        if not path or not path.endswith("/responses"):
            return self.send(404 if path else 401, {})
        request = json.load(pyarrow.input_stream(pyarrow.py_buffer(body), self.headers.get("Content-Encoding")))
        status, headers, answer = self.server.answer(request)
        if status != 200:
            return self.send(status, answer, headers)
        events = "".join(f"data: {json.dumps(event)}\n\n" for event in answer)
        return self.send(200, events, {"Content-Type": "text/event-stream"})

    def admitted_path(self):
        path = self.path.partition("?")[0]
        self.server.requests.append((self.command, path))
        return path if self.headers.get("Authorization") == f"Bearer {self.server.token}" else None

    def send(self, status, body, headers={}):  # noqa: B006
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def talk(self):
        self.send_response(101)
        self.send_header("Upgrade", "websocket")
        self.send_header("Connection", "Upgrade")
        self.send_header("Sec-WebSocket-Accept", accept_key(self.headers["Sec-WebSocket-Key"]))
        self.end_headers()
        self.close_connection = True
        socket, histories = Protocol(Side.SERVER, max_size=None), {None: []}
        while received := self.rfile.read1():
            socket.receive_data(received)
            for frame in socket.events_received():
                if frame.opcode is Opcode.TEXT:
                    for event in self.events_for(json.loads(bytes(frame.data)), histories):
                        socket.send_text(json.dumps(event).encode())
            self.wfile.write(b"".join(socket.data_to_send()))

    def events_for(self, request, histories):
        """A message holds only what is new since the response that it names."""
        self.server.requests.append(("WS", self.path))
        request["input"] = [*histories[request.get("previous_response_id")], *request["input"]]
        if request.get("generate") is False:
            events = responses.reply(request, Verbatim(()))
        else:
            status, headers, events = self.server.answer(request)
            if status != 200:
                return [{"type": "error", "status": status, "headers": headers, **events}]
        items = [event["item"] for event in events if event["type"] == "response.output_item.done"]
        histories[events[-1]["response"]["id"]] = [*request["input"], *items]
        return events


def token():
    """An unsigned JWT that lasts for a month, so that Codex does not try to refresh it."""
    account = {"chatgpt_plan_type": "plus", "chatgpt_account_id": ACCOUNT, "chatgpt_user_id": "dummy-user"}
    claims = {"exp": int(time.time()) + 30 * 86400, "email": "user@example.com", "https://api.openai.com/auth": account}
    parts = (json.dumps({"alg": "none"}), json.dumps(claims), "unsigned")
    return ".".join(base64.urlsafe_b64encode(part.encode()).decode().rstrip("=") for part in parts)


def tls_context(folder):
    """Write a test authority to `authority.pem`, and return a server's context with a certificate that it signed."""
    keys = {name: ec.generate_private_key(ec.SECP256R1()) for name in ("authority", "server")}
    names = {name: x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)]) for name in keys}
    extensions = {
        "authority": x509.BasicConstraints(ca=True, path_length=None),
        "server": x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]),
    }
    now, pem = datetime.now(UTC), serialization.Encoding.PEM
    for name, key in keys.items():
        certificate = (
            x509.CertificateBuilder(names["authority"], names[name], key.public_key(), x509.random_serial_number())
            .not_valid_before(now - timedelta(days=1))
            .not_valid_after(now + timedelta(days=1))
            .add_extension(extensions[name], critical=False)
            .sign(keys["authority"], hashes.SHA256())
        )
        (folder / f"{name}.pem").write_bytes(certificate.public_bytes(pem))
    private = keys["server"].private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / "server.key").write_bytes(private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.pem", folder / "server.key")
    return context
