"""What a platform driver in another package is built from. docs/drivers.md shows one."""

from hexacue.service.outputs.streaming import Contact, Request, StreamingDriver, StreamingSettings

__all__ = ["Contact", "Request", "StreamingDriver", "StreamingSettings"]
