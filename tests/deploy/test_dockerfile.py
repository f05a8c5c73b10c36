"""The Dockerfile without an engine: its instructions are carried out in a folder, with this machine's Python."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from hexacue.client import Client
from tests.deploy.programs import ROOT, run
from tests.service.running import PATIENCE, free_port_base, wait_for

LINES = (ROOT / "Dockerfile").read_text().replace("\\\n", "").splitlines()
INSTRUCTIONS = [line.split(maxsplit=1) for line in LINES if line and not line.startswith("#")]
LAST = dict(INSTRUCTIONS)
COPIES = [text.split() for word, text in INSTRUCTIONS if word == "COPY" and not text.startswith("--from")]
PREFIX = "/opt/hexacue"


def test_the_build_context_holds_just_what_is_copied():
    admitted = {line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")}
    assert {source for *sources, _ in COPIES for source in sources} == admitted
    assert all((ROOT / source).exists() for source in admitted)


def python_for(account):
    """A Python that the image's user can run, which one in root's home is not."""
    for python in (sys.executable, "/usr/bin/python3"):
        with suppress(OSError, subprocess.CalledProcessError):
            subprocess.run([python, "-c", "import ensurepip, tomllib"], check=True, **account)
            return Path(python).resolve()
    return pytest.skip("no Python 3.11 with venv is open to other users")


def build(folder, python):
    """Run the first stage, and keep only what the second one copies. Returns the image's environment."""
    (source := folder / "source").mkdir()
    for *names, destination in COPIES:
        for name in names:
            if (ROOT / name).is_dir():
                ignore = shutil.ignore_patterns("__pycache__")
                shutil.copytree(ROOT / name, source / destination, symlinks=True, ignore=ignore)
            else:
                shutil.copy(ROOT / name, source / destination)
    (folder / "python").symlink_to(python)
    prefix, path = str(folder / "image"), f"{folder}:{os.defpath}"
    for script in (text for word, text in INSTRUCTIONS if word == "RUN"):
        run("sh", "-c", script.replace(PREFIX, prefix), cwd=source, env=os.environ | {"PATH": path}, umask=0o022)
    assert LAST["COPY"].split() == ["--from=build", PREFIX, PREFIX]
    shutil.rmtree(source)
    return dict(pair.split("=") for pair in LAST["ENV"].replace(PREFIX, prefix).replace("$PATH", os.defpath).split())


@pytest.mark.slow
def test_the_image_serves_without_root_or_the_training_stack():
    user, group = map(int, LAST["USER"].split(":"))
    assert user != 0
    account = {"user": user, "group": group, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as name:  # pytest's own folders admit no other user
        (folder := Path(name)).chmod(0o755)
        environment, base = build(folder, python_for(account)), free_port_base()
        installed = {path.name for path in folder.glob("image/lib/*/site-packages/*")}
        assert "onnxruntime" in installed
        assert not installed & {"jax", "optax", "onnx", "scipy", "matplotlib", "pint", "pip"}

        environment["HEALTH_URL"] = environment["HEALTH_URL"].replace("5563", str(base + 3))
        inside = {"env": environment, "cwd": "/", **account}
        check = json.loads(LAST["HEALTHCHECK"].partition("CMD")[2])

        def healthy():
            return subprocess.run(check, capture_output=True, check=False, **inside).returncode == 0

        assert not healthy()
        command = [*json.loads(LAST["ENTRYPOINT"]), *json.loads(LAST["CMD"]), f"--port-base={base}"]
        with subprocess.Popen(command, **inside) as service, Client(base, timeout=PATIENCE) as client:
            try:
                assert client.receive().state == "parked"
                assert client.control("status")["algorithm"] == "neural"
                wait_for(healthy)
                page = "import os, urllib.request as r; r.urlopen(os.environ['HEALTH_URL'].replace('healthz', ''))"
                run("python", "-c", page, **inside)
            finally:
                service.terminate()
        assert service.returncode == 0
