"""Vehicles, drawn at random from the range of road cars and of racing cars."""

from dataclasses import dataclass, replace

from numpy.random import Generator

from hexacue.offline.generate.chance import either_way, log_uniform


@dataclass(frozen=True)
class Mode:
    """One way in which the body rocks on its springs."""

    frequency: float  # Hz
    damping: float  # share of critical


@dataclass(frozen=True)
class Vehicle:
    """Forces and powers are for each kilogram, so forces read as accelerations."""

    wheelbase: float  # m
    width: float  # m between left and right wheels
    head: tuple[float, float, float]  # m from the middle of the wheelbase, at the height that the body rocks about
    power: float  # W/kg at the wheels
    grip: float  # m/s2 that the tyres give without downforce
    downforce: float  # 1/m: more grip, times speed squared
    drag: float  # 1/m: deceleration, times speed squared
    engine_braking: float  # m/s2 with both pedals released
    gear_speeds: tuple[float, ...]  # m/s at which each gear but the last runs out
    shift_seconds: float
    shift_loss: float  # share of the drive force that a shift interrupts
    slip: float  # rad of rear slip angle for each m/s2 of cornering
    roll_gradient: float  # rad for each m/s2
    pitch_gradient: float  # rad for each m/s2
    surge: Mode
    heave: Mode
    roll: Mode
    pitch: Mode
    wheel_hop: float  # Hz


def road_car(random: Generator) -> Vehicle:
    """From a firm, low saloon to a soft, tall van; manual, automatic or electric."""
    softness = random.random()
    bounce = (1.6 - 0.5 * softness) * random.uniform(0.92, 1.08)
    gearbox = random.choice(["manual", "automatic", "electric"], p=[0.35, 0.45, 0.2])
    gearing = random.uniform(0.85, 1.2)
    return Vehicle(
        wheelbase=random.uniform(2.4, 3.1),
        width=random.uniform(1.45, 1.65),
        head=(random.uniform(-0.3, 0.2), 0.37 * either_way(random), 0.45 + 0.35 * softness),
        power=log_uniform(random, 45, 160),
        grip=random.uniform(8.0, 10.0),
        downforce=0.0,
        drag=random.uniform(2.2e-4, 3.6e-4),
        engine_braking=random.uniform(0.5, 1.2) if gearbox == "electric" else random.uniform(0.15, 0.5),
        gear_speeds=() if gearbox == "electric" else tuple(gearing * speed for speed in (12, 22, 33, 44, 55)),
        shift_seconds=random.uniform(0.5, 1.0) if gearbox == "manual" else random.uniform(0.25, 0.5),
        shift_loss=1.0 if gearbox == "manual" else random.uniform(0.1, 0.5),
        slip=random.uniform(0.004, 0.008),
        roll_gradient=(0.005 + 0.007 * softness) * random.uniform(0.85, 1.15),
        pitch_gradient=(0.0025 + 0.003 * softness) * random.uniform(0.85, 1.15),
        surge=Mode(random.uniform(2.0, 4.0), random.uniform(0.25, 0.5)),
        heave=Mode(bounce, random.uniform(0.22, 0.4)),
        roll=Mode(bounce * random.uniform(1.15, 1.6), random.uniform(0.2, 0.4)),
        pitch=Mode(bounce * random.uniform(1.0, 1.3), random.uniform(0.3, 0.5)),
        wheel_hop=random.uniform(10, 14),
    )


def racing_car(random: Generator) -> Vehicle:
    """From a classic on treaded tyres with a gear lever, to slicks, wings and paddles."""
    modernity = random.random()
    bounce = (1.6 + 1.5 * modernity) * random.uniform(0.9, 1.1)
    gearing = random.uniform(0.85, 1.15)
    return replace(
        road_car(random),
        head=(random.uniform(-0.3, 0.2), random.uniform(-0.35, 0.35), random.uniform(0.4, 0.6)),
        power=(170 + 170 * modernity) * random.uniform(0.7, 1.3),
        grip=(9.3 + 6.5 * modernity) * random.uniform(0.95, 1.05),
        downforce=2.2e-3 * modernity**2 * random.uniform(0.6, 1.4),
        drag=(4e-4 + 3e-4 * modernity) * random.uniform(0.85, 1.15),
        engine_braking=random.uniform(0.6, 1.4),
        gear_speeds=tuple(gearing * speed for speed in (23, 32, 42, 52, 63)),
        shift_seconds=random.uniform(0.25, 0.6) if modernity < 0.45 else random.uniform(0.05, 0.15),
        shift_loss=1.0,
        slip=(0.007 - 0.0048 * modernity) * random.uniform(0.8, 1.2),
        roll_gradient=0.005 - 0.004 * modernity,
        pitch_gradient=0.003 - 0.0023 * modernity,
        surge=Mode(random.uniform(4.0, 7.0), random.uniform(0.3, 0.6)),
        heave=Mode(bounce, random.uniform(0.35, 0.6)),
        roll=Mode(bounce * random.uniform(1.2, 1.6), random.uniform(0.35, 0.6)),
        pitch=Mode(bounce * random.uniform(1.0, 1.3), random.uniform(0.35, 0.6)),
        wheel_hop=random.uniform(14, 18),
    )
