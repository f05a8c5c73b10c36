"""Examples of every file and message, as a release wrote them. Never edit one: a new format gets a new folder."""

from pathlib import Path

import msgpack

STORED = Path(__file__).with_name("0.1")


def message(name):
    return msgpack.unpackb((STORED / "messages" / f"{name}.msgpack").read_bytes())


def lost(old, new, same=lambda old, new: old == new, where=""):
    """The places in `old` that `new` lacks or has changed. More keys are welcome."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [
            place
            for key in old
            for place in (lost(old[key], new[key], same, f"{where}/{key}") if key in new else [f"{where}/{key}"])
        ]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return lost(dict(enumerate(old)), dict(enumerate(new)), same, where)
    return [] if same(old, new) else [where]


def same_type(old, new):
    """For values that differ from run to run. Nil may stand for any."""
    types = {float if type(value) is int else type(value) for value in (old, new)} - {type(None)}
    return len(types) < 2 and not (isinstance(old, list) and isinstance(new, list))
