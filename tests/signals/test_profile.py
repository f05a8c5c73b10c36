import numpy as np
import pytest

from hexacue.signals.conventions import REST
from hexacue.signals.exceptions import InputError
from hexacue.signals.profile import load_profile


def test_the_target_is_the_scaled_departure_from_rest():
    target = load_profile("track").target(np.array([REST, REST + 2]))
    assert target == pytest.approx(np.array([[0] * 6, [0.3, 0.3, 0.6, 0.6, 0.6, 0.3]]))


def test_a_file_changes_only_what_it_names(tmp_path):
    (tmp_path / "mine.toml").write_text("thresholds = [0.5, 0.5, 0.5, 0.1, 0.1, 0.1]\n[weights]\npose = 2\n")
    profile = load_profile(tmp_path / "mine.toml")
    assert profile.gains == load_profile().gains
    assert profile.weights.pose == (2,) * 6
    assert profile.felt_weights == pytest.approx([4, 4, 4, 100, 100, 100])


def test_an_unknown_name_lists_the_built_in_ones():
    with pytest.raises(InputError, match="Use road, track or"):
        load_profile("rally")


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("gains = [60, 60, 60, 60, 60, 30]", "gains"),
        ("thresholds = [1e-200, 1, 1, 1, 1, 1]", "thresholds"),
        ("[weights]\nfelt = 1e300", "weights.felt"),
    ],
)
def test_numbers_that_cannot_be_meant_are_refused(tmp_path, text, key):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=rf"'{key}\[0\]' should be"):
        load_profile(tmp_path / "mine.toml")
