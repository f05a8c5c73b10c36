"""Programs keep working: nothing in promised.txt may go or change. Additions pass."""

import re

import pytest

from tests.package.interface import command_facts, promised, python_facts
from tests.service.running import running, wait_for


@pytest.fixture(scope="module")
def facts():
    return {*command_facts(), *python_facts()}


@pytest.mark.parametrize("kind", ["command", "python"])
def test_nothing_promised_is_gone(kind, facts):
    assert promised(kind)
    assert sorted(promised(kind) - facts) == []


def test_nothing_promised_needs_more_than_it_did(facts):
    old = {fact.partition(" ")[2] for fact in promised("command", "python")}
    new_needs = {fact for fact in facts if fact.startswith("needs ")} - promised("needs")
    assert sorted(need for need in new_needs if re.split(r"\(| -| argument| to be", need[6:])[0] in old) == []


def test_the_metrics_and_the_routes_are_served(tmp_path):
    with running(tmp_path) as service:
        wait_for(lambda: "hexacue_leg_use_ratio{" in service.http("/metrics")[1])
        page = service.http("/metrics")[1]
        routes = {route: service.http(route.split()[1])[0] for route in promised("route")}
    assert routes == dict.fromkeys(["route /", "route /healthz", "route /metrics"], 200)
    metrics = {f"metric {name} is a {kind}" for name, kind in re.findall(r"^# TYPE (\w+) (\w+)", page, re.MULTILINE)}
    for name, labels in re.findall(r"^(\w+)\{(.*)\}", page, re.MULTILINE):
        metrics |= {f"metric {name} has the label {label}" for label in re.findall(r'(\w+)="', labels)}
    assert promised("metric")
    assert sorted(promised("metric") - metrics) == []
