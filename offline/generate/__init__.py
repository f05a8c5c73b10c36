"""Seeded synthetic drives, from a road, a driver and a vehicle."""

from hexacue.offline.generate.drives import KINDS, STYLES, generate_drive, training_drives
from hexacue.offline.generate.recording import as_recorded

__all__ = ["KINDS", "STYLES", "as_recorded", "generate_drive", "training_drives"]
