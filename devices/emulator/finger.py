"""The simulated participant's left fingertip."""

import cmath
import math

REACTION_S = 0.2
MOVE_S = 0.6
WAVER_M, WAVER_HZ = 0.01, 1.5


class Finger:
    def __init__(self, at_m: complex) -> None:
        self._from_m = self._to_m = at_m
        self._start_s, self._wavers = 0.0, False

    def position_m(self, t_s: float) -> complex:
        share = min(max((t_s - self._start_s) / MOVE_S, 0.0), 1.0)
        eased = share**3 * (10 - 15 * share + 6 * share**2)
        waver_m = cmath.rect(WAVER_M, math.tau * WAVER_HZ * t_s) if self._wavers else 0.0
        return self._from_m + eased * (self._to_m + waver_m - self._from_m)

    def move(self, to_m: complex, t_s: float, wavers: bool = False) -> None:
        if to_m != self._to_m:
            self._from_m = self.position_m(t_s)
            self._to_m = complex(to_m)
            self._start_s = t_s + REACTION_S
            self._wavers = wavers
