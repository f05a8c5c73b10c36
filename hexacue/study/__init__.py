"""The client's side of a study: recording, replaying and sweeping, all through a running service."""
