import re
import shlex
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from hexacue.cli.main import PANELS, app
from tests.package.interface import commands
from tests.package.parsing import parse

COMMANDS = {" ".join(words[1:]): command for words, command in commands()}
HEAVY = {"numpy", "zmq", "msgpack", "onnxruntime", "casadi", "uvloop", "jax", "scipy", "matplotlib", "onnx"}


def test_help_loads_nothing_heavy():
    """That is what keeps it under half a second."""
    code = f"""
import sys
from hexacue.cli.main import app
for name in {list(COMMANDS)}:
    app([*name.split(), "--help"], standalone_mode=False)
print(*sys.modules, file=sys.stderr)
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert result.stdout.count("Example: hexacue") == len(COMMANDS)
    assert "<bool>" not in result.stdout
    modules = set(result.stderr.split())
    assert not modules & HEAVY
    assert {name.split(".")[1] for name in modules if name.startswith("hexacue.")} == {"cli", "signals"}


def test_every_command_stands_in_its_panel_in_order():
    listed = re.findall(r"^(?:╭─ ([\w ,]+) ─|│ (\w+) )", CliRunner().invoke(app, ["--help"]).output, re.MULTILINE)
    wanted = [word for panel, names in PANELS.items() for word in (panel, *names)]
    assert [panel or name for panel, name in listed] == ["Options", *wanted]


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_explains_its_flags_and_has_an_example_that_parses(name):
    command = COMMANDS[name]
    assert command.help
    assert all(parameter.help for parameter in command.params)
    assert command.epilog.startswith(f"Example: hexacue {name}")
    parse(shlex.split(command.epilog.partition(">")[0])[2:])
