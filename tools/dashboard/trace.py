"""The hand's samples, thinned to what a plot can show."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

TRACE_HZ = 100
COLUMNS = ("tick", "t_s", "trial", "phase", "x_m", "y_m", "vx_m_s", "vy_m_s", "fx_n", "fy_n")


def trace(samples: Mapping[str, Sequence[Any]], rate_hz: int) -> np.ndarray:
    """Rows of seconds, trial, whether it is in a reach, x and y in mm, speed and force."""
    kept = np.asarray(samples["tick"]) % max(rate_hz // TRACE_HZ, 1) == 0
    own = {name: np.asarray(samples[name])[kept] for name in COLUMNS}
    rows = np.column_stack(
        [
            own["t_s"],
            own["trial"],
            np.isin(own["phase"], ("outward", "return")),
            1000 * own["x_m"],
            1000 * own["y_m"],
            np.hypot(own["vx_m_s"], own["vy_m_s"]),
            np.hypot(own["fx_n"], own["fy_n"]),
        ]
    )
    return np.asarray(rows[np.isfinite(rows).all(axis=1)].round(3))
