import http.client
import json
import re
import socket
from contextlib import ExitStack, closing

import pytest

from hexacue.service.web.server import PAGES
from hexacue.service.web.viewers import MAX_VIEWERS, Viewers
from tests.service.running import PATIENCE, QUICK, running, wait_for


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with running(tmp_path_factory.mktemp("events"), QUICK, ["--engage"]) as service:
        yield service


def request(service, path, method="GET"):
    connection = http.client.HTTPConnection("127.0.0.1", service.base + 3, timeout=PATIENCE)
    connection.request(method, path)
    return connection.getresponse()


def next_event(stream):
    line, blank = stream.readline(), stream.readline()
    assert (line[:6], blank) == (b"data: ", b"\n")
    return json.loads(line[6:])


def test_the_stream_gives_the_rig_and_then_every_tick_as_published(service, platform):
    with request(service, "/events") as stream:
        assert stream.headers["Content-Type"] == "text/event-stream"
        assert next_event(stream)["rig"]["platform"]["leg"] == platform.leg.model_dump()
        rows = service.ticks(60, push=[2, 1, 0])[-30:]
        shown = {}
        while rows[-1].t not in shown:
            shown |= {tick["t"]: tick for tick in next_event(stream)["ticks"]}
    assert abs(rows[-1].felt).max() > 0.01
    for row in rows:
        for key in ("pose", "legs", "target", "felt"):
            assert shown[row.t][key] == pytest.approx(getattr(row, key), abs=1e-4)


def test_the_cue_error_is_in_the_thresholds_of_the_selected_condition(tmp_path):
    (tmp_path / "numb.toml").write_text("thresholds = [1e3, 1e3, 1e3, 1e3, 1e3, 1e3]")
    with running(tmp_path, QUICK | {"conditions": {"numb": {"profile": "numb.toml"}}}) as service:
        service.client.control("select", "numb")
        service.client.control("engage")
        service.until(lambda row: abs(row.felt - row.target).max() > 0.1, push=[30, 0, 0])
        error = wait_for(lambda: service.ticks(2, [30, 0, 0]) and service.metrics()["hexacue_cue_error"])
    assert error < 0.02


def test_views_are_bounded_and_leave_the_metrics_alone(service):
    def admitted():
        stream = stack.enter_context(request(service, "/events"))
        return stream.status == 200 and next_event(stream) and stream

    with ExitStack() as stack:
        streams = [wait_for(admitted) for _ in range(MAX_VIEWERS)]
        assert service.http("/events") == (503, "16 views are open. Close one.\n")
        assert service.metrics()["hexacue_ticks_total"] > 0
        streams[0].close()
        wait_for(admitted)


def test_a_viewer_that_never_reads_is_dropped_and_holds_no_other_up():
    viewers, message = Viewers(), {"padding": "x" * 5000}
    with socket.create_server(("127.0.0.1", 0)) as server, ExitStack() as stack:
        _, reader = (stack.enter_context(socket.create_connection(server.getsockname())) for _ in range(2))
        for _ in range(2):
            viewers.add(stack.enter_context(closing(server.accept()[0])), {})
        stream = stack.enter_context(reader.makefile("rb"))
        assert next_event(stream) == {}
        for _ in range(2000):
            viewers.send(message)
            assert next_event(stream) == message
        assert len(viewers) == 1


def test_every_page_has_a_strict_policy_and_nothing_else_is_served(service):
    for path in PAGES.keys() - {"/events"}:
        with request(service, path, "HEAD") as reply:
            policy = reply.headers["Content-Security-Policy"]
            assert reply.status == 200
            assert policy.startswith("default-src 'none'")
            assert not re.search(r"unsafe|\*|http|data:", policy)
    assert {service.http(path)[0] for path in ("/server.py", "/../server.py", "/vendor", "/vendor/README.md")} == {404}
    assert {service.http("/events", method)[0] for method in ("POST", "PUT", "DELETE")} == {501}
