"""HTTP that only reads. To add a page, write its function and name it in PAGES."""

import socket
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple

from prometheus_client import generate_latest

from hexacue.service.web.telemetry import Telemetry
from hexacue.service.web.viewers import MAX_VIEWERS

_CONNECTIONS = 64  # at once; more are closed
_VIEW = Path(__file__).parent / "view"
_FILE_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}
_EVENT_STREAM = "text/event-stream"
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)


class Response(NamedTuple):
    body: bytes
    status: HTTPStatus = HTTPStatus.OK
    content_type: str = "text/plain; charset=utf-8"


def _file(path: Path) -> Callable[[Telemetry], Response]:
    """Read once, so that an upgrade under a running service cannot mix two versions."""
    response = Response(path.read_bytes(), content_type=_FILE_TYPES[path.suffix])
    return lambda _: response


def _events(telemetry: Telemetry) -> Response:
    if len(telemetry.viewers) >= MAX_VIEWERS:
        return Response(f"{MAX_VIEWERS} views are open. Close one.\n".encode(), HTTPStatus.SERVICE_UNAVAILABLE)
    return Response(b"", content_type=_EVENT_STREAM)


def _health(telemetry: Telemetry) -> Response:
    if telemetry.stalled:
        return Response(b"stalled\n", HTTPStatus.SERVICE_UNAVAILABLE)
    return Response(f"ok, {telemetry.status['state']}\n".encode())


def _metrics(telemetry: Telemetry) -> Response:
    body = generate_latest(telemetry.metrics.registry)
    return Response(body, content_type="text/plain; version=0.0.4; charset=utf-8")


PAGES: dict[str, Callable[[Telemetry], Response]] = {
    "/": _file(_VIEW / "index.html"),
    "/events": _events,
    "/healthz": _health,
    "/metrics": _metrics,
    **{f"/{path.relative_to(_VIEW)}": _file(path) for path in _VIEW.rglob("*") if path.suffix in _FILE_TYPES},
}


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
        response = self._respond()
        if response.content_type == _EVENT_STREAM:
            self._hand_over()
        else:
            self.wfile.write(response.body)

    def do_HEAD(self) -> None:
        self._respond()

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not logged."""

    def _respond(self) -> Response:
        page, telemetry = PAGES.get(self.path.partition("?")[0]), self.server.telemetry
        with telemetry.news:
            response = page(telemetry) if page else Response(b"not found\n", HTTPStatus.NOT_FOUND)
        self.send_response(response.status)
        self.send_header("Content-Type", response.content_type)
        if response.content_type != _EVENT_STREAM:
            self.send_header("Content-Length", str(len(response.body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("Content-Security-Policy", _POLICY)
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        return response

    def _hand_over(self) -> None:
        """A view holds no thread, so open views take nothing from the connections that scrapes need."""
        telemetry = self.server.telemetry
        with telemetry.news:
            if len(telemetry.viewers) < MAX_VIEWERS:  # another may have come since the headers
                telemetry.viewers.add(socket.socket(fileno=self.connection.detach()), {"rig": telemetry.rig})
