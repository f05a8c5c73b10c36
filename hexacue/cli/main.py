"""The entry point: gathers the commands, and turns errors into messages."""

import importlib
import logging
import pkgutil
import sys
from typing import Annotated, NoReturn

import typer

from hexacue.cli import commands
from hexacue.signals.exceptions import HexacueError, InputError

_OFFLINE_EXTRA = {"jax", "matplotlib", "onnx", "optax", "pint", "scipy"}

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for _module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{_module.name}").app)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("hexacue"))
        raise typer.Exit


@app.callback()
def _hexacue(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Motion cueing for hexapod driving simulators. Start with `hexacue demo`."""


def main() -> None:
    logging.basicConfig(format="hexacue: %(message)s")
    try:
        app(prog_name="hexacue")
    except HexacueError as error:
        _fail(str(error), 2 if isinstance(error, InputError) else 1)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in _OFFLINE_EXTRA:
            raise
        _fail(f"this needs {error.name}, from the offline extra. In Hexacue's folder: pip install '.[offline]'", 2)


def _fail(message: str, status: int) -> NoReturn:
    print(f"hexacue: {message}", file=sys.stderr)
    sys.exit(status)
