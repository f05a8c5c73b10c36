"""The open live views. Each gets the same server-sent events, and none is ever waited for."""

import json
import socket
from contextlib import suppress
from typing import Any

MAX_VIEWERS = 16
_BACKLOG = 2**16  # bytes that may wait for a viewer; a few seconds


class Viewers:
    def __init__(self) -> None:
        self._connections: list[socket.socket] = []

    def __len__(self) -> int:
        return len(self._connections)

    def add(self, connection: socket.socket, greeting: dict[str, Any]) -> None:
        """Take over a connection whose HTTP headers have been sent."""
        connection.setblocking(False)
        with suppress(OSError):  # it has hung up already
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BACKLOG)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        if _deliver(connection, _event(greeting)):
            self._connections.append(connection)

    def send(self, message: dict[str, Any]) -> None:
        event = _event(message)
        self._connections = [connection for connection in self._connections if _deliver(connection, event)]


def _event(message: dict[str, Any]) -> bytes:
    return f"data: {json.dumps(message, separators=(',', ':'))}\n\n".encode()


def _deliver(connection: socket.socket, event: bytes) -> bool:
    """A viewer without room for the whole event is closed. It reconnects, and so skips to the present."""
    with suppress(OSError):
        if connection.send(event) == len(event):
            return True
    connection.close()
    return False
