"""The `hexacue` command."""
