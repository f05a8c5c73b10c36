"""What the web process knows of the service."""

import threading
import time
from collections.abc import Iterable
from typing import Any

from hexacue.service.web.metrics import Metrics
from hexacue.service.web.viewers import Viewers

STALLED_AFTER = 0.5  # s without a setpoint

_SHOWN = ("t", "guard_active", "lateness", "tick_time", "input_age")
_SHOWN_ROUNDED = ("pose", "legs", "target", "felt")


class Telemetry:
    """Hold `news` while reading. It is notified after each batch of setpoints, ten times a second."""

    rig: dict[str, Any]  # from the first message on
    metrics: Metrics

    def __init__(self) -> None:
        self.news = threading.Condition()
        self.status: dict[str, Any] = {}  # as the `status` command gives it
        self.viewers = Viewers()
        self._fed_at = 0.0

    @property
    def stalled(self) -> bool:
        return time.monotonic() - self._fed_at > STALLED_AFTER

    def take(self, messages: Iterable[dict[str, Any]]) -> None:
        with self.news:
            setpoints = []
            for message in messages:
                if "rig" in message:
                    self.rig, self.metrics = message["rig"], Metrics(message["rig"])
                elif "status" in message:
                    self.status = message["status"]
                    self.metrics.take_status(self.status)
                else:
                    self.metrics.observe(message)
                    setpoints.append(message)
            if self.viewers and setpoints:
                ticks = [_shown(setpoint) for setpoint in setpoints]
                self.viewers.send({"ticks": ticks, "status": self.status, "cue_error": self.metrics.cue_error.value})
            self._fed_at = time.monotonic()
            self.news.notify_all()

    def report_stall(self) -> None:
        with self.news:
            self.viewers.send({"stalled": True})


def _shown(setpoint: dict[str, Any]) -> dict[str, Any]:
    rounded = {key: [round(value, 4) for value in setpoint[key]] for key in _SHOWN_ROUNDED}
    return rounded | {key: setpoint[key] for key in _SHOWN}
