"""Where vehicle samples come from."""
