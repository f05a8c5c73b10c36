"""What the web process knows of the service."""

import threading
import time
from collections.abc import Iterable
from typing import Any

from hexacue.service.web.metrics import Metrics

_STALLED_AFTER = 0.5  # s without a setpoint


class Telemetry:
    """Hold `news` while reading. It is notified after each batch of setpoints, ten times a second."""

    metrics: Metrics  # from the first message on

    def __init__(self) -> None:
        self.news = threading.Condition()
        self.status: dict[str, Any] = {}  # as the `status` command gives it
        self._fed_at = 0.0

    @property
    def stalled(self) -> bool:
        return time.monotonic() - self._fed_at > _STALLED_AFTER

    def take(self, messages: Iterable[dict[str, Any]]) -> None:
        with self.news:
            for message in messages:
                if "rig" in message:
                    self.metrics = Metrics(message["rig"])
                elif "status" in message:
                    self.status = self.metrics.status = message["status"]
                else:
                    self.metrics.observe(message)
            self._fed_at = time.monotonic()
            self.news.notify_all()
