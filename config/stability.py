"""Whether a spring and a damper can be rendered on a rig without ringing up."""

import math
from functools import cache

from numpy.polynomial import Polynomial

from .rig import Rig

GAIN_MARGIN = 1.5
MAX_GROWTH_PER_S = 0.1  # a spring with no damper neither rings up nor dies down


def is_stable(rig: Rig, stiffness_n_m: float, damping_n_s_m: float, quick: bool = True) -> bool:
    control = rig.control
    delay_s = 1.5 / rig.rate_hz + rig.drives.delay_s
    bandwidth_hz = control.spring_bandwidth_hz if quick else control.velocity_bandwidth_hz
    return _is_stable((delay_s, bandwidth_hz, control.lightest_kg), stiffness_n_m, damping_n_s_m)


@cache
def _is_stable(
    loop: tuple[float, float, float], stiffness_n_m: float, damping_n_s_m: float
) -> bool:
    """With no hand on the handle and no friction, which is the worst case, and with a margin.

    The loop is taken as continuous: the velocity filter at its steady state, predicting over the
    delay, and that delay as a second-order Padé term.
    """
    delay_s, bandwidth_hz, mass_kg = loop
    w = 2 * math.pi * bandwidth_hz
    s = Polynomial([0, 1])
    poles = s**3 + 2 * w * s**2 + 2 * w**2 * s + w**3
    position = poles - s**3
    velocity = (2 * w**2 * s + w**3) * s
    acceleration = w**3 * s**2
    force = stiffness_n_m * (position + delay_s * velocity + delay_s**2 / 2 * acceleration)
    force += damping_n_s_m * (velocity + delay_s * acceleration)
    lag, lead = (1 + sign * delay_s * s / 2 + (delay_s * s) ** 2 / 12 for sign in (1, -1))
    inertia = mass_kg * s**2 * poles * lag
    closed = (inertia + gain * force * lead for gain in (1, GAIN_MARGIN))
    return all(polynomial.roots().real.max() < MAX_GROWTH_PER_S for polynomial in closed)
