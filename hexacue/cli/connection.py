"""Flags of the commands that talk to a running service."""

from pathlib import Path
from typing import Annotated

import typer

PortBaseOption = Annotated[int, typer.Option("--port-base", min=1, max=65532, help="The first of the service's ports.")]
HostOption = Annotated[str, typer.Option("--host", envvar="HEXACUE_HOST", help="Where the service runs.")]
KeyOption = Annotated[
    Path | None,
    typer.Option("--key", envvar="HEXACUE_KEY", help="Your .key_secret file, if the service asks for keys."),
]
ServerKeyOption = Annotated[
    Path | None, typer.Option("--server-key", envvar="HEXACUE_SERVER_KEY", help="The service's .key file.")
]
