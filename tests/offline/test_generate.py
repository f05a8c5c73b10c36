import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from hexacue.offline.generate import KINDS, as_recorded, generate_drive, training_drives
from hexacue.signals.conventions import GRAVITY, REST, TICK
from hexacue.signals.exceptions import InputError


@pytest.fixture(scope="module")
def drives():
    return {kind: [generate_drive(kind, 120, seed) for seed in range(6)] for kind in KINDS}


def slow(values):
    return gaussian_filter1d(values, 30, axis=0, mode="nearest")


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


@pytest.mark.parametrize("kind", KINDS)
def test_a_drive_starts_at_rest_and_has_the_length_asked_for(drives, kind):
    for seed, drive in enumerate(drives[kind]):
        assert (drive.name, len(drive)) == (f"{kind}-{seed}", 12000)
        np.testing.assert_allclose(drive.samples[0], REST, atol=1e-6)
        assert drive.speed[0] == 0 == drive.speed.min()
        assert drive.speed[500] > 0


@pytest.mark.parametrize("kind", KINDS)
def test_forces_agree_with_speed_yaw_rate_and_gravity(drives, kind):
    for drive in drives[kind]:
        roll, pitch, _ = drive.attitude.T
        forward = slow(np.gradient(drive.speed, TICK) - GRAVITY * np.sin(pitch))
        sideways = slow(drive.speed * drive.samples[:, 5] + GRAVITY * np.sin(roll))
        fx, fy, fz = slow(drive.samples[:, :3]).T
        assert rms(fx - forward) < 0.2 * rms(fx)
        assert rms(fy - sideways) < 0.25 * rms(fy)
        assert fz.mean() == pytest.approx(GRAVITY, abs=0.25)


@pytest.mark.parametrize("kind", KINDS)
def test_rates_are_those_of_the_attitude(drives, kind):
    drive = drives[kind][0]
    body = Rotation.from_euler("xyz", drive.attitude)
    rates = (body[:-2].inv() * body[2:]).as_rotvec() / (2 * TICK)
    np.testing.assert_allclose(drive.samples[1:-1, 3:], rates, atol=5e-4)


def test_the_body_leans_out_of_bends_and_dives_under_braking(drives):
    def quick(values):  # hills and camber change slowly
        return slow(values) - gaussian_filter1d(values, 150)

    for drive in drives["town"]:
        roll, pitch, _ = drive.attitude.T
        assert np.corrcoef(quick(roll), quick(drive.speed * drive.samples[:, 5]))[0, 1] > 0.3
        assert np.corrcoef(quick(pitch), quick(np.gradient(drive.speed)))[0, 1] < -0.2


def test_each_kind_has_its_own_speeds_and_forces(drives):
    speeds = [np.mean([drive.speed for drive in drives[kind]]) for kind in KINDS]
    cornering = {kind: np.percentile([np.abs(drive.samples[:, 1]) for drive in drives[kind]], 99) for kind in KINDS}
    assert speeds == sorted(speeds)
    assert cornering["motorway"] < cornering["town"] < 5
    assert 9 < cornering["track"] < 25


def test_town_drivers_stop_in_one_go_and_drive_on(drives):
    stops = 0
    for drive in drives["town"]:
        for tick in np.flatnonzero((drive.speed[:-1] > 0) & (drive.speed[1:] == 0)):
            stops += 1
            assert (np.diff(drive.speed[tick - 150 : tick]) < 0).all()
            assert tick + 3000 > len(drive) or drive.speed[tick : tick + 3000].max() > 0.5
    assert stops >= 4


def test_aggressive_drivers_use_more_force_than_calm_ones():
    def force(style):
        return rms([generate_drive("town", 60, seed, style).samples[:, :2] for seed in range(4)])

    assert force("aggressive") > 1.4 * force("calm")


def test_the_seed_decides_the_drive(drives):
    first, second = drives["country"][:2]
    np.testing.assert_array_equal(generate_drive("country", 120, 0).samples, first.samples)
    assert rms(first.samples - second.samples) > 0.3


@pytest.mark.parametrize("kind", KINDS)
def test_the_shortest_drive_can_be_made_and_recorded(kind):
    for seed in range(8):
        drive = as_recorded(generate_drive(kind, 0.1, seed), seed)
        assert drive.samples.shape == (10, 6)
        assert np.isfinite(drive.samples).all()


def test_recording_varies_the_flaws_but_keeps_the_motion(drives):
    drive = drives["town"][0][:3000]
    original = drive.samples.copy()
    copies = [as_recorded(drive, seed) for seed in range(60)]
    np.testing.assert_array_equal(drive.samples, original)
    np.testing.assert_array_equal(as_recorded(drive, 1).samples, copies[1].samples)
    for copy in copies:
        assert rms(slow(copy.samples - original)[:, :2]) < 0.5
        assert copy.speed is None or rms(copy.speed - drive.speed) < 2
    noise = [rms(copy.samples - original) for copy in copies]
    assert min(noise) == 0
    assert max(noise) > 0.3
    assert {copy.speed is None for copy in copies} == {copy.attitude is None for copy in copies} == {True, False}
    assert any((copy.samples[:, 2:5] == REST[2:5]).all() for copy in copies)


def test_training_sets_are_balanced_and_disjoint():
    reports = []
    first = training_drives(1000, 0, progress=lambda *report: reports.append(report[1:]))
    second = training_drives(240, 1, kinds=("town",))
    assert sum(drive.seconds for drive in first) == pytest.approx(1000)
    assert [drive.name.partition("-")[0] for drive in first] == [*KINDS, *KINDS]
    assert len({drive.name for drive in first + second}) == 10
    assert reports[-1] == (8, 8)


@pytest.mark.parametrize(("seconds", "kinds"), [(0, KINDS), (float("nan"), KINDS), (60, ())])
def test_an_empty_training_set_is_refused(seconds, kinds):
    with pytest.raises(InputError, match="cannot generate"):
        training_drives(seconds, 0, kinds)
