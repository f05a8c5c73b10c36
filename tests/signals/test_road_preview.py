from dataclasses import replace

import numpy as np
import pytest

from benchmarks.road_preview import prediction_errors, road_previews
from hexacue.offline.generate import KINDS, as_recorded, generate_drive
from hexacue.signals.conventions import GRAVITY, REST
from hexacue.signals.exceptions import InputError
from hexacue.signals.profile import load_profile
from hexacue.signals.road_preview import predict_preview

AHEAD = np.arange(0.0, 200.0, 2.0)
STRAIGHT = np.zeros_like(AHEAD)
LEVEL, STILL = [0, 0, GRAVITY], [0, 0, 0]


def bend(start, radius):
    return (start <= AHEAD) / radius


@pytest.mark.parametrize(("speed", "road"), [(0, bend(5, 10)), (-2, bend(5, 10)), (30, STRAIGHT)])
def test_nothing_is_expected_at_rest_or_cruising_straight(speed, road):
    np.testing.assert_allclose(np.hstack(predict_preview(LEVEL, STILL, speed, AHEAD, road)), [REST] * 30, atol=1e-9)


def test_a_gentle_left_bend_arrives_when_the_car_reaches_it():
    force, rate = predict_preview(LEVEL, STILL, 20, AHEAD, bend(30, 400))
    assert not force[:13, :2].any()
    np.testing.assert_allclose(rate[15:, 2], 20 / 400)
    np.testing.assert_allclose(force[15:, 1], 20**2 / 400, rtol=0.15)


def test_a_right_bend_mirrors_a_left_one():
    left = np.hstack(predict_preview([1, 0.5, 9], [0.1, 0.1, 0.1], 15, AHEAD, bend(20, 50)))
    right = np.hstack(predict_preview([1, -0.5, 9], [-0.1, 0.1, -0.1], 15, AHEAD, bend(20, -50)))
    np.testing.assert_allclose(right, left * [1, -1, 1, -1, 1, -1])


def test_the_driver_brakes_for_a_tight_bend_unless_they_race():
    road, _ = predict_preview(LEVEL, STILL, 20, AHEAD, bend(50, 50))
    racing, _ = predict_preview(LEVEL, STILL, 20, AHEAD, bend(50, 50), cornering=14)
    assert road[:, 0].min() < -2
    assert racing[:, 0].min() == 0


def test_braking_ends_at_a_standstill():
    force, rate = predict_preview([-4, 0, GRAVITY], STILL, 2, AHEAD, bend(0, 20))
    assert force[:, 0].sum() * 0.1 == pytest.approx(-2, abs=0.4)
    assert not force[10:, 0].any()
    assert rate[-1, 2] == pytest.approx(0, abs=1e-3)


def test_the_preview_sets_out_from_the_present_sample_and_forgets_its_shaking():
    present = np.array([1.0, -1.0, 11.0, 0.1, -0.1, 0.2])
    preview = np.hstack(predict_preview(present[:3], present[3:], 10, AHEAD, bend(0, 100), dt=0.001))
    np.testing.assert_allclose(preview[0], present, atol=0.02)
    np.testing.assert_allclose(preview[1000:, 2:5], [REST[2:5]] * 2000, atol=1e-3)


def test_the_step_and_length_only_choose_the_rows():
    arguments = ([1, 0, GRAVITY], STILL, 15, AHEAD, bend(20, 60))
    coarse, fine = predict_preview(*arguments, seconds=2.1, dt=0.3)[0], predict_preview(*arguments, dt=0.01)[0]
    np.testing.assert_allclose(coarse, fine[29:210:30], atol=1e-9)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"force": [0, 0]}, "force must be a list of 3"),
        ({"rate": ["a", 0, 0]}, "rate must be"),
        ({"distances": []}, "distances must be a list of one or more"),
        ({"distances": [5, 5]}, "distances must rise"),
        ({"curvatures": [0, np.nan]}, "curvatures must be a list of 2 finite"),
        ({"speed": np.nan}, "speed=nan"),
        ({"dt": 0}, "dt=0"),
    ],
)
def test_bad_arguments_are_named(change, message):
    arguments = {"force": LEVEL, "rate": STILL, "speed": 10, "distances": [0, 50], "curvatures": [0, 0]}
    with pytest.raises(InputError, match=message):
        predict_preview(**arguments | change)


@pytest.mark.parametrize("kind", KINDS)
def test_the_road_predicts_a_drive_better_than_holding_the_sample(kind):
    drive = generate_drive(kind, 90, 1)
    drive = replace(as_recorded(drive, 1), speed=drive.speed)[2000:]
    held, predicted = prediction_errors(drive, load_profile("road"))
    assert predicted < 0.9 * held


def test_the_stand_in_map_does_not_leak_future_forces():
    drive = generate_drive("town", 30, 0)
    changed = drive.samples.copy()
    changed[1501:, :5] += 5
    preview = road_previews(drive)(1500)
    assert preview.shape == (300, 6)
    np.testing.assert_array_equal(road_previews(replace(drive, samples=changed))(1500), preview)
