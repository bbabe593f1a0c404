"""How well the loop has kept time, in memory that does not grow."""

import numpy as np

from ...config.struct import Rows
from ..servo.records import TICK_COLUMNS
from ..stream.messages import Message

PERCENTILES = {"p50": 0.5, "p99": 0.99, "p999": 0.999}
BINS_US = np.append(0, np.geomspace(0.1, 1e7, 800))  # each about 2% wide


class Timing:
    def __init__(self) -> None:
        self._unsorted: list[bytes] = []
        self._counts = np.zeros(len(BINS_US) + 1, np.int64)
        self._missed, self._latest_us = 0, 0.0

    def add(self, ticks: Rows) -> None:
        self._unsorted.append(ticks.tobytes())

    def report(self) -> Message:
        """Over the whole session so far. A percentile is rounded up to the edge of its bin."""
        ticks = np.frombuffer(b"".join(self._unsorted), TICK_COLUMNS)
        self._unsorted = []
        bins = np.searchsorted(BINS_US, ticks["late_us"])
        self._counts += np.bincount(bins, minlength=len(self._counts))
        self._missed += int(ticks["missed"].sum())
        self._latest_us = max(self._latest_us, float(ticks["late_us"].max(initial=0)))
        up_to = self._counts.cumsum()
        places = up_to.searchsorted([share * up_to[-1] for share in PERCENTILES.values()])
        edges_us = np.minimum(BINS_US.take(places, mode="clip"), self._latest_us)
        late_us = zip((*PERCENTILES, "max"), (*edges_us.tolist(), self._latest_us), strict=True)
        return {
            "ticks": int(up_to[-1]),
            "missed_ticks": self._missed,
            "late_us": {name: round(value_us, 2) for name, value_us in late_us},
        }
