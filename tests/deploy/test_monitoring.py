import json
import math
import re
import subprocess
import urllib.parse
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.deploy.programs import DEPLOY, needs, run
from tests.service.running import QUICK, free_port_base, running, wait_for

RULES, RULE_TESTS = (DEPLOY / "alerts.yml").read_text(), Path(__file__).with_name("alerts_test.yml")
ALERTS = set(re.findall(r"alert: (\w+)", RULES))
DASHBOARD = json.loads((DEPLOY / "grafana-dashboard.json").read_text())


@needs("promtool")
def test_promtool_accepts_the_scrape_config_and_its_rules():
    assert f"{len(ALERTS)} rules found" in run("promtool", "check", "config", DEPLOY / "prometheus.yml")


@needs("promtool")
def test_each_alert_fires_when_it_should_and_not_before():
    run("promtool", "test", "rules", RULE_TESTS)
    assert set(re.findall(r'alertname="(\w+)"', RULE_TESTS.read_text())) == ALERTS


@contextmanager
def prometheus(folder, target):
    """A real server on the shipped config, with another target and a faster pace. Yields its API."""
    config = (DEPLOY / "prometheus.yml").read_text().replace("127.0.0.1:5563", target)
    (folder / "prometheus.yml").write_text(config.replace("interval: 5s", "interval: 500ms"))
    (folder / "alerts.yml").write_text(RULES)
    address = f"127.0.0.1:{free_port_base()}"
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(path, **parameters):
        with opener.open(f"http://{address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}") as reply:
            return json.load(reply)["data"]

    def started():
        assert server.poll() is None, (folder / "prometheus.log").read_text()
        with suppress(OSError):
            return ask("rules")["groups"]

    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    with (
        (folder / "prometheus.log").open("w") as log,
        subprocess.Popen(["prometheus", *flags], cwd=folder, stderr=log) as server,
    ):
        try:
            wait_for(started, "Prometheus")
            yield ask
        finally:
            server.kill()


@pytest.mark.slow
@needs("prometheus")
def test_prometheus_scrapes_a_service_and_answers_every_query_and_alert(tmp_path):
    with running(tmp_path, QUICK, ["--engage"]) as service:
        target = f"127.0.0.1:{service.base + 3}"
        unanswered = {
            re.sub(r"\$__(rate_interval|range)", "1m", query["expr"]).replace("$instance", target)
            for panel in DASHBOARD["panels"]
            for query in panel["targets"]
        }
        assert len(unanswered) > 20

        def has_data(query):
            series = ask("query", query=query)["result"]
            return series and all(math.isfinite(float(one["value"][1])) for one in series)

        def all_answered():
            service.ticks(50, push=[1, 0, 0])
            unanswered.difference_update([query for query in unanswered if has_data(query)])
            return not unanswered

        with prometheus(tmp_path, target) as ask:
            wait_for(all_answered, unanswered)
            # The unit tests make up their series, so only this shows that the rules name real ones.
            for selector in re.findall(r"\b(?:hexacue_\w+|process_\w+|up(?={))(?:{.*?})?", RULES):
                assert has_data(selector), selector
            rules = ask("rules")["groups"][0]["rules"]
            assert {rule["name"]: rule["health"] for rule in rules} == dict.fromkeys(ALERTS, "ok")


@needs("promtool")
def test_the_metrics_follow_the_naming_rules(tmp_path):
    with running(tmp_path) as service:
        assert run("promtool", "check", "metrics", input=service.http("/metrics")[1]) == ""
