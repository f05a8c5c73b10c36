"""HTTP, in a light process of its own that cannot delay the tick. Only `feed` runs in the service."""
