"""Timing the real service from outside, beside a bare loop on the same machine."""
