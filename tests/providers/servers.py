"""Stand-ins that answer a connection test as each kind of server does."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ENDPOINTS = ("/chat/completions", "/responses", "/messages")
ALL = ["chat", "responses", "messages"]


def listing(*models):
    return 200, {"object": "list", "data": [{"id": it} if isinstance(it, str) else it for it in models]}


def fault(status, message):
    return status, {"error": {"code": status, "message": message}}


def in_turn(*replies):
    """One reply a request, and the last from then on."""
    left = list(replies)
    return lambda *_: left.pop(0) if len(left) > 1 else left[0]


@dataclass
class Behaviour:
    """`routes` maps a path to a status, a body and perhaps headers, or to a function that gives them."""

    routes: dict
    otherwise: object = fault(404, "File Not Found")
    key: str | None = None
    key_headers: tuple = ("authorization", "x-api-key")
    public: tuple = ()
    headers: dict = field(default_factory=dict)

    def answer(self, path, headers, body):
        given = [headers.get(name, "").removeprefix("Bearer ") for name in self.key_headers]
        if self.key and self.key not in given and path not in self.public:
            return fault(401, f"Invalid API Key: {given[0]}")
        reply = self.routes.get(path, self.otherwise)
        return reply(path, body) if callable(reply) else reply


def speaking(models, *replies, base="/v1", **behaviour):
    routes = {base + path: reply for path, reply in zip(ENDPOINTS, replies, strict=True) if reply}
    return Behaviour({f"{base}/models": models, **routes}, **behaviour)


def llama_cpp(models=({"id": "smol", "meta": {"n_ctx": 4096, "n_ctx_train": 8192}},), key=None):
    missing = fault(400, "'messages' is required"), fault(400, "'input' is required")
    return speaking(listing(*models), *missing, fault(500, "'messages' is required"), key=key, public=("/v1/models",))


def ollama(*models, owner="library"):
    listed = listing(*({"id": name, "owned_by": owner} for name in models)) if models else (200, {"data": None})
    missing = fault(400, "[] is too short - 'messages'"), *[fault(400, "model is required")] * 2
    return speaking(listed, *missing, otherwise=(404, "404 page not found"))


def vllm(key=None):
    models = listing({"id": "org/big", "max_model_len": 32768})
    return speaking(models, *[fault(400, "Field required")] * 3, key=key, key_headers=("authorization",))


def unsloth(key):
    refusals = [(400, {"detail": "Field required"})] * 3
    otherwise = 405, {"detail": "Method Not Allowed"}
    return speaking(listing("unsloth/gemma"), *refusals, otherwise=otherwise, key=key, key_headers=("authorization",))


def lm_studio(*replies):
    def anything(path, _):
        return 200, {"error": f"Unexpected endpoint or method. (POST {path})"}

    models = listing(*({"id": name, "owned_by": "organization_owner"} for name in ("qwen", "text-embedding-nomic")))
    behaviour = speaking(models, *replies, otherwise=anything)
    loaded = {"id": "qwen", "max_context_length": 131072, "loaded_context_length": 16384}
    behaviour.routes["/api/v0/models"] = 200, {"data": [loaded]}
    return behaviour


class Server(ThreadingHTTPServer):
    request_queue_size = 128  # the default of 5 drops connections when several tests of a server run at once

    def __init__(self, behaviour, port=0, tls=None):
        super().__init__(("127.0.0.1", port), Handler)
        self.behaviour, self.seen = behaviour, []
        self.port = self.server_address[1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose here."""


class Handler(BaseHTTPRequestHandler):
    timeout = 1  # a TLS greeting may hold no line end to stop reading at

    def do_GET(self):
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = json.loads(raw) if raw else None
        self.server.seen.append((self.command, self.path, body, headers))
        if reply := self.server.behaviour.answer(self.path, headers, body):
            status, content, *more = reply
            self.send_response(status)
            for name, value in (self.server.behaviour.headers | dict(*more)).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write((content if isinstance(content, str) else json.dumps(content)).encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass
