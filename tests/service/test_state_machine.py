from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hexacue.service.state_machine import MOVING, Event, StateMachine
from hexacue.service.supervisor import Refused
from hexacue.signals.states import ServiceState
from tests.service.rig import NEUTRAL, Rig, is_still, violent

# Written from the documented behaviour. A dash means that the event has no effect, or that the command is refused.
EXPECTED = """
          parked   holding  engaging ready    active   parking  stopped  fault
ENGAGE    engaging engaging engaging ready    active   engaging -        -
PARK      parked   parking  parking  parking  parking  parking  -        -
STOP      stopped  stopped  stopped  stopped  stopped  stopped  stopped  fault
RESET     parked   holding  -        -        -        -        holding  holding
SHUTDOWN  -        -        parking  parking  parking  parking  -        -
FAILURE   fault    fault    fault    fault    fault    fault    fault    fault
ARRIVED   -        -        ready    -        -        parked   -        -
BLOCKED   -        -        holding  -        -        holding  -        -
INPUT     -        -        -        active   -        -        -        -
SILENCE   -        -        -        -        ready    -        -        -
IDLE      -        -        -        holding  -        -        -        -
"""
STATES, *ROWS = (line.split() for line in EXPECTED.strip().splitlines())
TABLE = {(event, state): cell for event, *cells in ROWS for state, cell in zip(STATES, cells, strict=True)}


@pytest.mark.parametrize("event", Event)
def test_every_state_and_event(event):
    for state in ServiceState:
        machine, expected = StateMachine(state, "before"), TABLE[event.name, state]
        assert machine.allows(event) == (expected != "-")
        machine.handle(event, "after")
        assert machine.state == (state if expected == "-" else expected)
        assert machine.cause == ("before" if machine.state == state else "after")


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(ServiceState), st.lists(st.sampled_from(Event), max_size=30))
def test_only_engage_and_park_start_a_motion_and_only_reset_unlatches(start, events):
    machine = StateMachine(start, "")
    for event in events:
        before = machine.state
        machine.handle(event, "")
        if before not in MOVING and machine.state in MOVING:
            assert event in (Event.ENGAGE, Event.PARK)
            assert before in ("parked", "holding")
        if before in ("stopped", "fault") and machine.state not in ("stopped", "fault"):
            assert (event, machine.state) == (Event.RESET, "holding")


ACTIONS = st.sampled_from(["engage", "engage", "engage", "park", "stop", "reset", "fail", "drive", "drive", "wait"])


@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(ACTIONS, st.sampled_from([0.01, 0.03, 0.3, 1.0, 2.5])), min_size=5, max_size=12))
def test_any_sequence_of_commands_keeps_the_limits_and_ends_at_rest(actions):
    rig = Rig(pose=NEUTRAL, rearm_after=3.0)
    for action, seconds in [("engage", 0.5), *actions]:
        with suppress(Refused):
            if action == "fail":
                rig.supervisor.fail("a test")
            elif action == "reset":
                rig.reset()
            elif action in ("engage", "park", "stop"):
                getattr(rig.supervisor, action)()
        rig.run(seconds, None if action == "wait" else violent)
    rig.supervisor.shut_down()
    for _ in range(600):
        if not rig.supervisor.finished:
            rig.tick()
    assert rig.supervisor.finished
    rig.check_limits()
    assert all(is_still([row]) for row in rig.rows if row.state in ("parked", "holding"))
    assert rig.state != "fault" or rig.cause == "a test"
