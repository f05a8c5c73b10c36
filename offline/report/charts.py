"""The numbers behind the page's charts, packed small for report.js to draw."""

import base64
import gzip
import json
import math
from typing import Any

import numpy as np

from hexacue.offline.report.comparison import Comparison
from hexacue.offline.report.contenders import Contender
from hexacue.offline.report.response import FREQUENCIES
from hexacue.signals.conventions import CHANNELS, TICK, Array
from hexacue.signals.scoring import band

# Each channel's name, its unit on the page, and the factor from SI to that unit.
CHANNEL_LABELS = [(f"{name} force", "m/s²", 1.0) for name in ("Forward", "Sideways", "Vertical")] + [
    (f"{name} rate", "°/s", math.degrees(1)) for name in ("Roll", "Pitch", "Yaw")
]

_PALETTE = (
    "#2f7ed8",
    "#e8821e",
    "#1fa67a",
    "#c655b5",
    "#7d62e0",
    "#b39b12",
    "#17a8bd",
    "#de5568",
    "#96694b",
    "#77a829",
)
_STILL = "#8b93a1"
_STRIDE = 5  # ticks between a trace's points: several to the cue band's shortest period
_MOST_POINTS = 3_000_000  # in all traces together, beyond which they are thinned further
_QUANTUM = (0.002, 0.002, 0.002, 0.02, 0.02, 0.02)  # in the page's units: about a hundredth of a threshold


def colours(comparison: Comparison) -> dict[Contender, str]:
    moving = [contender for contender in comparison.runs if not contender.is_still]
    return {each: _STILL if each.is_still else _PALETTE[moving.index(each) % len(_PALETTE)] for each in comparison.runs}


def packed_charts(comparison: Comparison) -> str:
    """JSON, gzipped, in base64."""
    colour = colours(comparison)
    profiles = {each.profile_name: each.profile for each in comparison.runs}
    moving = {each: runs for each, runs in comparison.runs.items() if not each.is_still}
    points = sum(map(len, comparison.drives)) * (len(moving) + len(profiles)) * len(CHANNELS)
    stride = max(_STRIDE, math.ceil(points / _MOST_POINTS))
    drives = [
        {
            "seconds": drive.seconds,
            "traces": [_trace(band(each.target(drive.samples[1:-1]), "low"), stride) for each in profiles.values()]
            + [_trace(runs[number].felt, stride) for runs in moving.values()],
        }
        for number, drive in enumerate(comparison.drives)
    ]
    targets = [{"label": f"target ({name})" if len(profiles) > 1 else "target", "colour": None} for name in profiles]
    content = {
        "channels": [
            {"name": name, "unit": unit, "factor": factor, "quantum": quantum}
            for (name, unit, factor), quantum in zip(CHANNEL_LABELS, _QUANTUM, strict=True)
        ],
        "period": stride * TICK,
        "series": targets + [{"label": each.label, "colour": colour[each]} for each in moving],
        "drives": drives,
        "pairs": [
            {
                "first": pair.first.label,
                "second": pair.second.label,
                "thresholds": pair.first.profile.thresholds,
                "drives": [[each._asdict() for each in channels] for channels in pair.drives],
            }
            for pair in comparison.pairs
        ],
        "frequencies": FREQUENCIES.tolist(),
        "responses": [
            {"label": each.label, "colour": colour[each], "channels": [channels.get(name) for name in CHANNELS]}
            for each, channels in comparison.responses.items()
        ],
    }
    return base64.b64encode(gzip.compress(json.dumps(content, separators=(",", ":")).encode(), 6, mtime=0)).decode()


def _trace(signal: Array, stride: int) -> Any:
    """For each channel, the steps from one point to the next in whole quanta, which compress well."""
    quanta = np.round(signal[::stride] * [factor for *_, factor in CHANNEL_LABELS] / _QUANTUM).astype(int)
    return np.diff(quanta, axis=0, prepend=0).T.tolist()
