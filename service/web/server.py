"""HTTP that only reads. To add a page, write its function and name it in PAGES."""

import socket
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

from prometheus_client import generate_latest

from hexacue.service.web.telemetry import Telemetry

_CONNECTIONS = 64  # at once; more are closed


class Response(NamedTuple):
    body: bytes
    status: HTTPStatus = HTTPStatus.OK
    content_type: str = "text/plain; charset=utf-8"


def _summary(telemetry: Telemetry) -> Response:
    reason = "The service's tick has stalled." if telemetry.stalled else telemetry.status["reason"]
    return Response(f"Hexacue\n{reason}\n".encode())


def _health(telemetry: Telemetry) -> Response:
    if telemetry.stalled:
        return Response(b"stalled\n", HTTPStatus.SERVICE_UNAVAILABLE)
    return Response(f"ok, {telemetry.status['state']}\n".encode())


def _metrics(telemetry: Telemetry) -> Response:
    body = generate_latest(telemetry.metrics.registry)
    return Response(body, content_type="text/plain; version=0.0.4; charset=utf-8")


PAGES: dict[str, Callable[[Telemetry], Response]] = {"/": _summary, "/healthz": _health, "/metrics": _metrics}


class Server(ThreadingHTTPServer):
    def __init__(self, listener: socket.socket, telemetry: Telemetry) -> None:
        super().__init__(listener.getsockname()[:2], _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket, self.telemetry = listener, telemetry

    def serve_when_fed(self) -> None:
        with self.telemetry.news:
            self.telemetry.news.wait_for(lambda: self.telemetry.status)
        self.serve_forever()

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return threading.active_count() < _CONNECTIONS

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client that hangs up is no news, and must not be able to fill the log."""


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 5  # s for a client to say what it wants

    def do_GET(self) -> None:
        self.wfile.write(self._respond())

    def do_HEAD(self) -> None:
        self._respond()

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not logged."""

    def _respond(self) -> bytes:
        page, telemetry = PAGES.get(self.path.partition("?")[0]), self.server.telemetry
        with telemetry.news:
            response = page(telemetry) if page else Response(b"not found\n", HTTPStatus.NOT_FOUND)
        self.send_response(response.status)
        self.send_header("Content-Type", response.content_type)
        self.send_header("Content-Length", str(len(response.body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        return response.body
