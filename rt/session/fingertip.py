"""Where the left fingertip is, going only by fresh samples."""

import math
from collections import deque
from statistics import fmean

from ...config.rig import Tracker
from ...config.schema import Point
from ...devices.fastrak import RATE_HZ

FRESH_S = 0.05  # a tracker that is silent for longer has lost the fingertip
MAX_STILL_S = 60


class Fingertip:
    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker
        self._samples: deque[tuple[float, Point]] = deque(maxlen=MAX_STILL_S * RATE_HZ + 1)

    def add(self, points_m: list[Point], t_s: float) -> list[float]:
        """Records carry no time, so they are dated back from their arrival. Returns the dates."""
        times_s = [t_s - age / RATE_HZ for age in reversed(range(len(points_m)))]
        self._samples.extend(zip(times_s, points_m, strict=True))
        return times_s

    def is_silent(self, t_s: float) -> bool:
        return t_s - (self._samples[-1][0] if self._samples else 0.0) > FRESH_S

    def is_home(self, t_s: float, share: float = 1.0) -> bool:
        is_seen = bool(self._samples) and not self.is_silent(t_s)
        return is_seen and self._is_at_home(self._samples[-1][1], share)

    def is_away(self) -> bool:
        return bool(self._samples) and not self._is_at_home(self._samples[-1][1])

    def resting_m(self, t_s: float, still_s: float, radius_m: float) -> Point | None:
        """Its mean position, if for this long it has been seen to rest away from home."""
        window: list[Point] = []
        later_s = t_s
        for sampled_s, point_m in reversed(self._samples):
            window.append(point_m)
            moved = math.dist(point_m, window[0]) > radius_m
            if moved or later_s - sampled_s > FRESH_S or self._is_at_home(point_m):
                break
            if self._samples[-1][0] - sampled_s >= still_s:
                return fmean(x for x, _ in window), fmean(y for _, y in window)
            later_s = sampled_s
        return None

    def _is_at_home(self, point_m: Point, share: float = 1.0) -> bool:
        return math.dist(point_m, self._tracker.home_m) <= share * self._tracker.home_radius_m
