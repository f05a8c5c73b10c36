"""Algorithms, models and recorded motions side by side: as a table, as JSON and as one HTML page."""

from hexacue.offline.report.comparison import Comparison, compare_drives
from hexacue.offline.report.contenders import Contender, line_up
from hexacue.offline.report.summary import summary_table

__all__ = ["Comparison", "Contender", "compare_drives", "line_up", "summary_table"]
