"""Progress on standard error: bars on a terminal, and a line for every tenth elsewhere."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from hexacue.signals.progress import Progress


@contextmanager
def progress_bars() -> Iterator[Progress]:
    console = Console(stderr=True, markup=False, highlight=False)
    label = bars.TextColumn("{task.description}", markup=False)
    columns = (label, bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeRemainingColumn(elapsed_when_finished=True))
    tasks: dict[str, bars.TaskID] = {}
    tenths: dict[str, int] = {}

    def report(task: str, done: float, total: float) -> None:
        if console.is_terminal:
            if task not in tasks:
                tasks[task] = display.add_task(task)
            display.update(tasks[task], completed=done, total=total)
        elif total and tenths.get(task) != (tenth := int(10 * done / total)):
            tenths[task] = tenth
            console.print(f"{task}: {done / total:.0%}")

    with bars.Progress(*columns, console=console, disable=not console.is_terminal) as display:
        yield report
