"""The headline figures as text, the same in the terminal and on the page."""

import math

from rich import box
from rich.table import Table
from rich.text import Text

from hexacue.offline.report.comparison import Comparison
from hexacue.offline.report.figures import Figures

UNKNOWN = "\N{EN DASH}"
HEADINGS = ("Cue error", "Peak error", "Shake", "Tilt rate", "Leg travel", "Guard", "Step", "Limits")


def summary_cells(figures: Figures) -> list[str]:
    """A text for each of `HEADINGS`."""
    return [
        f"{figures.cue_error:.3f}",
        f"{figures.peak_error:.2f}",
        f"{figures.shake:z.2f}",
        f"{math.degrees(figures.tilt_rate_rms):.1f}°/s",
        f"{figures.limit_use['leg_travel']:.0%}",
        UNKNOWN if figures.guard_share is None else f"{figures.guard_share:.1%}",
        _duration(figures.step_seconds),
        {True: "kept", False: "BROKEN", None: UNKNOWN}[figures.within_limits],
    ]


def summary_table(comparison: Comparison) -> Table:
    """For a rich Console to print: a row a contender, over all the drives."""
    table = Table(
        title=Text(scope(comparison)), title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0)
    )
    table.add_column("Motion", overflow="fold")
    for heading in HEADINGS:
        table.add_column(heading.replace(" ", "\n"), justify="right", no_wrap=True)
    for contender, figures in comparison.summary.items():
        table.add_row(Text(contender.label), *summary_cells(figures))
    return table


def scope(comparison: Comparison) -> str:
    """What was compared, in a line."""
    drives = comparison.drives
    names = drives[0].name if len(drives) == 1 else f"{len(drives)} drives"
    profiles = " and ".join(dict.fromkeys(contender.profile_name for contender in comparison.runs))
    seconds = sum(drive.seconds for drive in drives)
    length = f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.1f} min"
    return f"{names}, {length}, on {comparison.platform.name}, profile {profiles}"


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    return f"{seconds * 1e6:.0f} µs" if seconds < 1e-3 else f"{seconds * 1e3:.1f} ms"
