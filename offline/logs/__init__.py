"""Turning what a logger, a phone or a game saved into a drive."""

from hexacue.offline.logs.convert import import_log
from hexacue.offline.logs.findings import Findings
from hexacue.offline.logs.options import Options

__all__ = ["Findings", "Options", "import_log"]
