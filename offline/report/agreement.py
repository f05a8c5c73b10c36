"""How alike two motions of one drive feel: figure 7 of Koyuncu et al."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hexacue.offline.report.contenders import Contender
from hexacue.signals.conventions import Array
from hexacue.signals.exceptions import InputError

_BINS = 56
_CONSTANT = 1e-6  # of a threshold: a signal that varies less has no correlation


class Agreement(NamedTuple):
    """Of one channel."""

    correlation: float | None  # Pearson's r
    imperceptible_share: float  # of ticks on which the two differ by less than the threshold
    extent: float  # the density's edges, plus and minus
    density: list[list[int]]  # ticks, by the first motion's bin and then the second's


def agreement(first: Array, second: Array, thresholds: Sequence[float]) -> list[Agreement]:
    """For each channel of two felt motions, over the ticks that both have."""
    rows, channels = min(len(first), len(second)), []
    for one, other, threshold in zip(first[:rows].T, second[:rows].T, thresholds, strict=True):
        varies = min(one.std(), other.std()) > _CONSTANT * threshold
        extent = 1.05 * float(max(abs(one).max(), abs(other).max(), 2 * threshold))
        counts, _, _ = np.histogram2d(one, other, _BINS, [[-extent, extent]] * 2)
        correlation = float(np.corrcoef(one, other)[0, 1]) if varies else None
        share = float(np.mean(abs(one - other) < threshold))
        channels.append(Agreement(correlation, share, extent, counts.astype(int).tolist()))
    return channels


def chosen_pair(contenders: Sequence[Contender], labels: Sequence[str]) -> tuple[Contender, Contender]:
    known = {contender.label: contender for contender in contenders}
    if unknown := [label for label in labels if label not in known]:
        raise InputError(f"--pair: no motion is called '{unknown[0]}'. Use two of {', '.join(map(repr, known))}.")
    return known[labels[0]], known[labels[1]]


def pairs_to_show(
    contenders: Sequence[Contender], chosen: tuple[Contender, Contender] | None
) -> list[tuple[Contender, Contender]]:
    """The chosen pair or else the likeliest, and then each recording's commanded against its measured motion."""
    group = [each for each in contenders if each.profile_name == contenders[0].profile_name]
    pairs = [(commanded, measured) for commanded, measured in pairwise(group) if measured.measured]
    if chosen and all(each in contenders for each in chosen):
        return [chosen, *(pair for pair in pairs if pair != chosen)]
    recorded = [each for each in group if each.motions and not each.measured]
    cued = [each for each in group if each.algorithm]
    clean = [each for each in cued if each.perturb is None]
    likeliest = [*recorded, *cued[:1], *(clean[1:][-1:] or cued[1:])][:2]
    return [(likeliest[0], likeliest[1]), *pairs] if len(likeliest) == 2 else pairs
