"""From a config to the parts that need no socket. Every file is read and checked here."""

from typing import NamedTuple

from hexacue.hexapod.geometry import Platform
from hexacue.hexapod.guard import Guard
from hexacue.hexapod.platform import load_platform
from hexacue.models.algorithm import Setup
from hexacue.models.conditioning import Conditioner
from hexacue.models.perturb import load_perturbation
from hexacue.models.pipeline import Pipeline
from hexacue.models.registry import load_algorithm
from hexacue.service.config import Config
from hexacue.service.kinds import driver_type
from hexacue.service.ports import Ports
from hexacue.signals.exceptions import InputError
from hexacue.signals.profile import load_profile


class Cueing(NamedTuple):
    setup: Setup
    pipeline: Pipeline  # its `algorithm` must be closed
    perturbation: str | None  # in words


def assemble(config: Config) -> Cueing:
    if config.engage and driver_type(config.driver.kind).hardware:
        raise InputError(
            f"engaging at the start is refused with the hardware driver '{config.driver.kind}'. Leave out --engage "
            "and the key 'engage', and send `hexacue ctl engage` when the platform is clear."
        )
    if config.engage and config.supervision.permit_timeout:
        raise InputError("engaging at the start cannot wait for a permit. Leave out --engage and the key 'engage'.")
    setup = Setup(load_platform(config.platform), load_profile(config.profile), config.model, live=True)
    _check_driver(config, setup.platform)
    perturb = load_perturbation(config.perturb)
    pipeline = Pipeline(
        load_algorithm(config.algorithm, setup),
        setup,
        guard=Guard(setup.platform, config.occupant),
        conditioner=Conditioner(config.input_limits),
        perturb=perturb,
        intensity=config.intensity,
        travel_speed=config.supervision.travel_speed,
    )
    return Cueing(setup, pipeline, perturb.description if perturb else None)


def _check_driver(config: Config, platform: Platform) -> None:
    driver = driver_type(config.driver.kind)
    driver.check(config.driver, platform)
    if driver.hardware and not (config.driver.directions_checked or config.supervision.jog_only):
        raise InputError(
            f"the directions of the '{config.driver.kind}' driver have not been checked. With nobody on the platform, "
            "run `hexacue serve --jog-only` with this config, and then `hexacue jog axes --engage`. "
            "If it all moves as that says, set directions_checked = true under [driver]."
        )


def check_config(config: Config) -> None:
    """Raise what `serve` would, short of opening a port or a driver: a service may be running."""
    Ports(config.network).close()
    assemble(config).pipeline.algorithm.close()
