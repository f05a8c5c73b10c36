"""Saying how to install the offline extra."""

import re
import shlex
import sys
from importlib.metadata import requires
from importlib.util import find_spec


def missing_extra(module: str) -> str | None:
    """What to tell a user who lacks `module`, if the offline extra brings it.

    The command names the packages and not `hexacue[offline]`, so it suits a checkout, a wheel and a git URL alike.
    """
    extra = [line.partition(";")[0].strip() for line in requires("hexacue") or [] if re.search(r"== .offline.", line)]
    if module not in (re.split(r"[^\w-]", requirement)[0] for requirement in extra):
        return None
    if find_spec("pip"):
        command = [sys.executable, "-m", "pip", "install", *extra]
    else:  # uv makes environments without it
        command = ["uv", "pip", "install", "--python", sys.executable, *extra]
    return f"this needs {module}, from Hexacue's offline extra. Install the extra with:\n  {shlex.join(command)}"
