"""The web process: HTTP on the inherited socket, for as long as the service feeds its standard input."""

import os
import select
import signal
import socket
import sys
import threading
from contextlib import suppress

import msgpack

from hexacue.service.web.server import Server
from hexacue.service.web.telemetry import STALLED_AFTER, Telemetry

_NICENESS = 5


def main() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # systemd signals the whole unit, and parking is worth watching
    with suppress(OSError, AttributeError):
        os.nice(_NICENESS)
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
    telemetry = Telemetry()
    server = Server(socket.socket(fileno=int(sys.argv[1])), telemetry)
    threading.Thread(target=server.serve_when_fed, daemon=True).start()
    messages = msgpack.Unpacker()
    while True:
        if not select.select([sys.stdin], [], [], STALLED_AFTER)[0]:
            telemetry.report_stall()
        elif chunk := os.read(sys.stdin.fileno(), 2**16):
            messages.feed(chunk)
            telemetry.take(messages)
        else:
            return


main()
