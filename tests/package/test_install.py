"""Hexacue as a user gets it: in an environment of its own, without extras, and far from the checkout."""

import os
import shlex
import shutil
import subprocess
import sys
import urllib.request
import zipfile
from pathlib import Path

import pytest

from hexacue.client import Client
from tests.service.running import PATIENCE, free_port_base

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
LAYERS = ("service", "offline", "models", "hexapod", "signals")
ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}


def run(*command, cwd, status=0):
    result = subprocess.run([*map(str, command)], cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    assert result.returncode == status, result.stdout + result.stderr
    return result


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the tracked files, as they are now."""
    folder = tmp_path_factory.mktemp("source")
    for name in run("git", "ls-files", "-z", cwd=ROOT).stdout.split("\0")[:-1]:
        if os.path.lexists(ROOT / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    for command in ("init", "add .", "-c user.name=test -c user.email=test@example.org commit --message test"):
        run("git", *command.split(), cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    """Built from the source archive, so that one is checked too."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, source, cwd=folder)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module", params=["wheel", "git"])
def home(request, source, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    package = request.getfixturevalue("wheel") if request.param == "wheel" else f"git+{source.as_uri()}"
    run(sys.executable, "-m", "venv", "env", cwd=folder)
    run("env/bin/pip", "install", "--no-compile", "--constraint", ROOT / "constraints.txt", package, cwd=folder)
    yield folder
    shutil.rmtree(folder / "env")  # half a gigabyte


def test_the_wheel_holds_the_package_once_and_nothing_else(source, wheel):
    files = (path for top in ("hexacue", *LAYERS) for path in (source / top).rglob("*") if path.is_file())
    wanted = {"hexacue/" + str(path.relative_to(source)).removeprefix("hexacue/") for path in files}
    with zipfile.ZipFile(wheel) as archive:
        assert sorted(name for name in archive.namelist() if ".dist-info/" not in name) == sorted(wanted)


def test_the_demo_runs(home):
    output = run("env/bin/hexacue", "demo", "--seconds", 2, "--port-base", free_port_base(), cwd=home).stdout
    assert "neural cued" in output
    assert "within limits" in output


def test_the_service_runs_and_serves_its_view(home):
    command = ["env/bin/hexacue", "serve", f"--port-base={(base := free_port_base())}"]
    with subprocess.Popen(command, cwd=home, env=ENVIRONMENT) as service, Client(base, timeout=PATIENCE) as client:
        try:
            assert client.receive().state == "parked"
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with opener.open(f"http://127.0.0.1:{base + 3}/", timeout=PATIENCE) as page:
                assert b"main.js" in page.read()
        finally:
            service.terminate()
    assert service.returncode == 0


def test_the_api_cues_without_extras(home):
    code = """
import hexacue, hexacue.drivers
drive = hexacue.Drive([[1, 0, 9.8, 0, 0, 0]] * 50)
print(hexacue.__file__, hexacue.limit_use(hexacue.cue(drive)).within_limits)
"""
    file, within_limits = run("env/bin/python", "-c", code, cwd=home).stdout.split()
    assert Path(file).is_relative_to(home.resolve())
    assert within_limits == "True"


def test_a_missing_extra_says_how_to_install_it(home):
    message = run("env/bin/hexacue", "train", "--quick", cwd=home, status=2).stderr
    assert "offline extra" in message
    command = shlex.split(message.splitlines()[-1])
    assert Path(command[0]).parent.samefile(home / "env/bin")
    assert command[1:4] == ["-m", "pip", "install"]
    assert [each.partition(">")[0] for each in command[4:]] == ["jax", "matplotlib", "onnx", "optax", "scipy"]
