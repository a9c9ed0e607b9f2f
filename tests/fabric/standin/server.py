"""HTTP for a stand-in: tokens, a log of requests, and faults on demand."""

import json
import re
import threading
import traceback
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

REQUEST_ID = "0f0e0d0c-0b0a-4908-8706-050403020100"


def new_id():
    return str(uuid.uuid4())


@dataclass
class Request:
    method: str
    target: str
    headers: object
    content: bytes

    @property
    def path(self):
        return unquote(urlsplit(self.target).path)

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def json(self):
        return json.loads(self.content) if self.content else None

    def matches(self, pattern):
        return re.search(pattern, f"{self.method} {unquote(self.target)}")


@dataclass
class Answer:
    status: int
    body: object = b""
    headers: dict = field(default_factory=dict)


def error(status, code, message="It went wrong.", **headers):
    body = {"errorCode": code, "message": message, "requestId": REQUEST_ID}
    return Answer(
        status, body, {"x-ms-public-api-error-code": code} | {k.replace("_", "-"): v for k, v in headers.items()}
    )


def throttled(seconds=7):
    return error(429, "RequestBlocked", "Request is blocked by the upstream service.", Retry_After=seconds)


@dataclass
class Fault:
    pattern: str
    answer: Answer | None
    times: float
    carried_out: bool


class Server:
    def __init__(self, token):
        self.tokens, self.log, self.faults, self.violations = {token}, [], [], []
        self.throttle_every = 0
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _handler(self))
        self.origin = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._http.shutdown()
        self._http.server_close()

    def fail(self, pattern, answer=None, times=1, carried_out=False):
        """Give `answer` to the next requests that match; with none, drop the connection."""
        self.faults.append(Fault(pattern, answer, times, carried_out))

    def seen(self, pattern):
        return [request for request in self.log if request.matches(pattern)]

    def respond(self, request):
        self.log.append(request)
        if request.headers.get("Authorization", "").removeprefix("Bearer ") not in self.tokens:
            return error(401, "TokenExpired", "The access token is not valid.")
        if self.throttle_every and len(self.log) % self.throttle_every == 0:
            return throttled()
        if fault := next((one for one in self.faults if one.times and request.matches(one.pattern)), None):
            fault.times -= 1
            if fault.carried_out:
                self.answer(request)
            return fault.answer
        return self.answer(request)

    def answer(self, request):
        raise NotImplementedError

    def check(self, request, answer):
        return []


def _handler(server):
    class Handler(BaseHTTPRequestHandler):
        def serve(self):
            content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = Request(self.command, self.path, self.headers, content)
            try:
                answer = server.respond(request)
                server.violations += server.check(request, answer)
            except Exception:
                server.violations.append(traceback.format_exc())
                answer = error(418, "StandInBroke")
            if answer:
                self.send(answer)

        def send(self, answer):
            body = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
            self.send_response(answer.status)
            for name, value in ({"Content-Length": len(body)} | answer.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = serve

        def log_message(self, *_):
            pass

    return Handler
