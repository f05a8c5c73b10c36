"""How long work reports its progress, without knowing who watches."""

from collections.abc import Callable
from typing import TypeAlias

# Called with the task's description, the amount done and the total.
Progress: TypeAlias = Callable[[str, float, float], None]


def silent(task: str, done: float, total: float) -> None:
    """Report to nobody."""
