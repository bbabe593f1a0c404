"""How the simulated participant plans a reach, and what they know of their own arm."""

import numpy as np

from ...config.rig import Rig
from ...config.struct import Rows
from . import motion
from .motion import Effort
from .plant import Plant, advance

PROBE_GAIN_N_S_M, REHEARSED_SHARE = 3.0, 1.1


class Rehearsal:
    """Reaches on a copy of the plant, without tremor."""

    def __init__(self, rig: Rig, plant: Plant) -> None:
        self._peak_speed_m_s = rig.emulator.person.peak_speed_m_s
        self._copy = Plant.new(rig, 0j, 0.0, np.random.default_rng(0))
        self._copy.tremor_n[:] = 0
        self._copy.body.impedance_scale = plant.body.impedance_scale
        advance(self._copy, 0.0)  # the first call is the slow one

    def out_s(self, start_m: complex, target_m: complex) -> float:
        return motion.TO_TURNAROUND_PEAK * abs(target_m - start_m) / self._peak_speed_m_s

    def shift_m_per_gain(self, start_m: complex, target_m: complex) -> float:
        """How far a unit of gain moves this arm."""
        right_m = self._error_m(start_m, target_m, PROBE_GAIN_N_S_M)
        left_m = self._error_m(start_m, target_m, -PROBE_GAIN_N_S_M)
        return (right_m - left_m) / (2 * PROBE_GAIN_N_S_M)

    def _error_m(self, start_m: complex, target_m: complex, gain_n_s_m: float) -> float:
        """In real time the drives go unanswered meanwhile, so it stops just past the turnaround."""
        copy, now_s = self._copy, self._copy.progress.t_s
        out_s = self.out_s(start_m, target_m)
        ahead = direction(start_m, target_m)
        copy.body.position_m, copy.body.velocity_m_s = start_m, 0j
        copy.progress.origin_m = copy.progress.furthest_m = start_m
        copy.plan.extend(out_and_back(now_s, out_s, start_m, target_m, ahead, gain_n_s_m))
        advance(copy, now_s + REHEARSED_SHARE * out_s)
        return offset_m(copy.progress.furthest_m, start_m, target_m)


def out_and_back(
    t_s: float, out_s: float, start_m: complex, aim_m: complex, ahead: complex, gain_n_s_m: float
) -> Rows:
    out_m = motion.between(motion.TO_TURNAROUND, start_m, aim_m)
    back_m = motion.between(motion.FROM_TURNAROUND, aim_m, start_m)
    rows = motion.strokes([t_s, t_s + out_s], out_s, [out_m, back_m], Effort.ACTIVE)
    rows["ahead"] = ahead
    rows["expected_gain_n_s_m"] = (gain_n_s_m, 0)
    return rows


def offset_m(point_m: complex, start_m: complex, target_m: complex) -> float:
    """How far to the right of the line."""
    return -float(((point_m - start_m) / direction(start_m, target_m)).imag)


def direction(start_m: complex, target_m: complex) -> complex:
    return (target_m - start_m) / abs(target_m - start_m)
