"""A recording through the service's pipeline again: the same arrivals, settings and commands, tick for tick."""

import hashlib
import logging
import time
from collections import deque
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hexacue.hexapod.geometry import Platform
from hexacue.hexapod.guard import Guard
from hexacue.hexapod.occupant import OccupantLimits
from hexacue.hexapod.platform import load_platform
from hexacue.hexapod.state import Step
from hexacue.models.algorithm import Setup
from hexacue.models.conditioning import Conditioner, InputLimits
from hexacue.models.cueing import Cued
from hexacue.models.fallback import WithFallback
from hexacue.models.perturb import Perturbation, PerturbSettings, load_perturbation
from hexacue.models.pipeline import NEUTRAL, Pipeline
from hexacue.models.registry import DEFAULT_ALGORITHM, load_algorithm
from hexacue.models.travel import TRAVEL_SPEED
from hexacue.signals.exceptions import InputError
from hexacue.signals.files import read_bytes
from hexacue.signals.messages import BadMessage
from hexacue.signals.profile import Profile, load_profile
from hexacue.signals.progress import Progress, silent
from hexacue.signals.recording import Recording, journal_path
from hexacue.signals.setpoints import REPLAY
from hexacue.signals.settings import check_settings
from hexacue.signals.states import ServiceState

log = logging.getLogger(__name__)


class Overrides(NamedTuple):
    """What to use in place of the recorded settings."""

    algorithm: str | None = None
    platform: str | None = None
    profile: str | None = None
    model: Path | None = None
    perturb: str | None = None
    seed: int | None = None


class _Condition(NamedTuple):
    setup: Setup
    algorithm: WithFallback
    perturbation: Perturbation | None
    as_recorded: bool  # if so, a recorded fallback happens again


def cue_recording(recording: Recording, overrides: Overrides, progress: Progress = silent) -> tuple[Cued, Setup]:
    """From rest at neutral, a row for each tick from the first sample's to the last one's.

    If the service never cued, as on a static simulator, this is what it would have done if engaged.
    """
    try:
        with ExitStack() as stack:
            return _Rerun(recording, overrides, stack).run(progress)
    except KeyError as error:
        raise InputError(f"{journal_path(recording.path)} lacks {error}. Restore it, or move it away.") from None


class _Rerun:
    def __init__(self, recording: Recording, overrides: Overrides, stack: ExitStack) -> None:
        self._recording, self._overrides, self._stack = recording, overrides, stack
        service, self._source = recording.service, str(journal_path(recording.path))
        if service and not overrides.platform:
            self._platform = check_settings(service["platform"], Platform, self._source)
        else:
            self._platform = load_platform(overrides.platform or "hexapod-640")
        self._conditions: dict[str | None, _Condition] = {}
        self._changes, self._park = deque(recording.changes), np.array(self._platform.park_pose)
        self._cued = any(map(_is_cueing, self._changes))
        self._state = ServiceState.READY
        self._condition = first = self._load(self._changes[0]["condition"] if self._changes else None)
        config = service.get("config", {})
        self._pipeline = Pipeline(
            first.algorithm,
            first.setup,
            guard=Guard(self._platform, check_settings(config.get("occupant", {}), OccupantLimits, self._source)),
            conditioner=Conditioner(check_settings(config.get("input_limits", {}), InputLimits, self._source)),
            perturb=first.perturbation,
            intensity=service.get("intensity", 1.0),
            travel_speed=config["supervision"]["travel_speed"] if config else TRAVEL_SPEED,
            delay=config["driver"]["delay"] if config else 0.0,
        )
        if self._changes and _is_cueing(self._changes[0]):
            log.warning("the service was already cueing when the recording began, so the first seconds will differ.")

    def run(self, progress: Progress) -> tuple[Cued, Setup]:
        pipeline, arrivals = self._pipeline, self._recording.arrivals
        first, count = arrivals[0].seq, arrivals[-1].seq - arrivals[0].seq + 1
        for seq in range(self._changes[0]["seq"] + 1 if self._changes else first, first):
            self._catch_up(seq)
            pipeline.fader.ramp_intensity()
        steps: list[Step] = []
        start, setup = time.thread_time(), None
        for seq, samples in enumerate(self._recording.ticks(), first):
            self._catch_up(seq)
            setup = setup or self._condition.setup
            for sample in samples:
                with suppress(BadMessage):
                    pipeline.input.accept(sample)
            pipeline.begin_tick()
            steps.append(self._move())
            if len(steps) % 500 == 0 or len(steps) == count:
                progress(f"Cueing {self._recording.path.stem}", len(steps), count)
        return Cued.of(steps, (time.thread_time() - start) / count), setup or self._condition.setup

    def _move(self) -> Step:
        match self._state:
            case ServiceState.READY | ServiceState.ACTIVE:
                return self._pipeline.cue()
            case ServiceState.ENGAGING:
                return self._pipeline.travel(NEUTRAL)
            case ServiceState.PARKING:
                return self._pipeline.travel(self._park)
        return self._pipeline.brake()

    def _catch_up(self, seq: int) -> None:
        pipeline = self._pipeline
        while self._changes and self._changes[0]["seq"] <= seq:
            change = self._changes.popleft()
            if (condition := self._load(change["condition"])) is not self._condition:
                self._condition, pipeline.cueing = condition, False
                pipeline.select(condition.algorithm, condition.setup.profile, condition.perturbation)
            pipeline.fader.wanted_intensity = change["wanted_intensity"]
            if self._cued:
                self._state = ServiceState.ENGAGING if change["algorithm"] == REPLAY else change["state"]
            if not change["fallback"]:
                pipeline.algorithm.restore()
            elif condition.as_recorded:
                pipeline.algorithm.fall_back("failed when this was recorded", pipeline.guard.state)

    def _load(self, name: str | None) -> _Condition:
        if name not in self._conditions:
            self._conditions[name] = self._build({} if name is None else self._recording.service["conditions"][name])
        return self._conditions[name]

    def _build(self, facts: dict[str, Any]) -> _Condition:
        given = self._overrides
        name = given.algorithm or facts.get("algorithm", DEFAULT_ALGORITHM)
        same = name == facts.get("algorithm") and not (given.model or given.platform)
        profile = check_settings(facts.get("profile", {}), Profile, self._source)
        model = Path(facts["model"]) if same and facts["model"] else given.model
        setup = Setup(self._platform, load_profile(given.profile) if given.profile else profile, model)
        changed = {key: value for key, value in (("model", given.perturb), ("seed", given.seed)) if value is not None}
        perturbation = load_perturbation(
            check_settings(facts.get("perturb", {}) | changed, PerturbSettings, self._source)
        )
        algorithm = self._stack.enter_context(closing(WithFallback(load_algorithm(name, setup), setup)))
        path = algorithm.model_path
        if same and path and hashlib.sha256(read_bytes(path)).hexdigest() != facts["model_sha256"]:
            log.warning("%s is not the model that was recorded, so the motion will differ.", path)
        return _Condition(setup, algorithm, perturbation, same)


def _is_cueing(change: dict[str, Any]) -> bool:
    return bool(change["state"] == ServiceState.ACTIVE and change["algorithm"] != REPLAY)
