import tomllib
from importlib.metadata import requires
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]


def test_the_constraints_pin_all_that_is_installed_for_hexacue_and_nothing_else():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = {canonicalize_name(line.split("==")[0]): line.split("==")[1] for line in lines if not line.startswith("#")}
    groups = (project["dependencies"], *project["optional-dependencies"].values())
    waiting, needed = [Requirement(line) for group in groups for line in group], set()
    while waiting:
        wanted = waiting.pop()
        needed.add(name := canonicalize_name(wanted.name))
        assert name in pins
        assert pins[name] in wanted.specifier, wanted
        for each in map(Requirement, requires(name) or []):
            if not each.marker or any(each.marker.evaluate({"extra": extra}) for extra in ("", *wanted.extras)):
                waiting.append(each)
    assert set(pins) == needed
