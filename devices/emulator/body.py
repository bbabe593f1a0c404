"""The handle, with the robot's linkage on one side of it and a two-joint right arm on the other."""

import cmath
import math
from collections.abc import Iterable
from typing import Self

from ...config.check import MARGIN_M
from ...config.errors import InputError
from ...config.jit import jit
from ...config.rig import Rig, reach_range_m
from ...config.schema import Point
from ...config.struct import Struct
from .chain import Chain, Links, cross, hand_force_n, inertial_force_n, joint_rates, links_to
from .mechanism import Mechanism, Stance, resisting_n, stance_at
from .motion import Effort, Motion, Stroke

# The arm of Shadmehr & Mussa-Ivaldi (1994). Impedance is for shoulder and relative elbow angles.
UPPER_ARM_M, FOREARM_M = 0.33, 0.34
ARM_INERTIA = {"first_kg_m2": 0.2321, "second_kg_m2": 0.0737, "coupling_kg_m2": 0.0953}
SHOULDER_NM_RAD, CROSSED_NM_RAD, ELBOW_NM_RAD = 15.0, 6.0, 16.0
DAMPING_S = 0.15  # viscosity over stiffness
RELAXED_SHARE = 0.2  # of the resting viscosity; a relaxed arm has no stiffness
# The mouse's spring is capped, so that no flick can pass the speed limit.
PULL_N_M, PULL_N_S_M, MAX_PULL_N = 700.0, 35.0, 28.0
FENCE_N_M = 6000.0  # a cushion at the workspace's margin, which the handle has only with the mouse


class Body(Struct):
    position_m: complex
    velocity_m_s: complex
    mechanism: Mechanism
    arm: Chain
    impedance_scale: float
    let_go: bool  # the arm is off the handle
    near_left_m: complex  # the corners of the fence
    far_right_m: complex

    @classmethod
    def of(cls, rig: Rig, position_m: complex, impedance_scale: float) -> Self:
        shoulder_m = complex(*rig.emulator.person.shoulder_m)
        arm = Chain.new(base_m=shoulder_m, first_m=UPPER_ARM_M, second_m=FOREARM_M, **ARM_INERTIA)
        parts = {"mechanism": Mechanism.of(rig), "arm": arm}
        edges = rig.limits
        margin_m = MARGIN_M * (1 + 1j)
        fence = {
            "near_left_m": complex(edges.min_x_m, edges.min_y_m) + margin_m,
            "far_right_m": complex(edges.max_x_m, edges.max_y_m) - margin_m,
        }
        return cls.new(position_m=position_m, impedance_scale=impedance_scale, **parts, **fence)


def require_within_reach(rig: Rig, positions: Iterable[tuple[str, Point]]) -> None:
    near_m, far_m = reach_range_m(UPPER_ARM_M, FOREARM_M)
    for place, point in positions:
        if not near_m <= math.dist(point, rig.emulator.person.shoulder_m) <= far_m:
            raise InputError(
                f"The protocol's {place}, {list(point)}, is out of the emulated arm's reach. Move "
                f"it, or emulator.person.shoulder_m in rig '{rig.name}'."
            )


@jit
def acceleration_m_s2(
    body: Body, stance: Stance, force_n: complex, stroke: Stroke, planned: Motion
) -> complex:
    """What the muscles, and this other force on the handle, do to it."""
    arm = links_to(body.arm, body.position_m)
    is_held = not (body.let_go or stroke.effort == Effort.PULLED)
    net_n = force_n - _needed_n(body, stance, arm, is_held, body.velocity_m_s, 0j)
    if is_held:
        net_n += _muscle_force_n(body, arm, stroke, planned)
    elif not body.let_go:
        net_n += _pull_n(body, planned)
    mass_x = _needed_n(body, stance, arm, is_held, 0j, 1 + 0j)
    mass_y = _needed_n(body, stance, arm, is_held, 0j, 1j)
    return complex(cross(net_n, mass_y), cross(mass_x, net_n)) * (1 / cross(mass_x, mass_y))


@jit
def _needed_n(
    body: Body,
    stance: Stance,
    arm: Links,
    is_held: bool,
    velocity_m_s: complex,
    acceleration: complex,
) -> complex:
    """The force that a motion of the robot and the arm takes."""
    force_n = resisting_n(body.mechanism, stance, velocity_m_s, acceleration)
    if is_held:
        force_n += inertial_force_n(body.arm, arm, velocity_m_s, acceleration)
    return force_n


@jit
def _pull_n(body: Body, planned: Motion) -> complex:
    spring_n = PULL_N_M * (_fenced_m(body, planned.position_m) - body.position_m)
    spring_n *= MAX_PULL_N / max(abs(spring_n), MAX_PULL_N)
    fence_n = FENCE_N_M * (_fenced_m(body, body.position_m) - body.position_m)
    return spring_n + fence_n - PULL_N_S_M * body.velocity_m_s


@jit
def _fenced_m(body: Body, point_m: complex) -> complex:
    x_m = min(max(point_m.real, body.near_left_m.real), body.far_right_m.real)
    return complex(x_m, min(max(point_m.imag, body.near_left_m.imag), body.far_right_m.imag))


@jit
def _muscle_force_n(body: Body, arm: Links, stroke: Stroke, planned: Motion) -> complex:
    """A practised person's feed-forward force, and the arm's pull back towards the plan."""
    upper_rad_s, fore_rad_s = joint_rates(arm, body.velocity_m_s)
    if stroke.effort == Effort.RELAXED:
        return RELAXED_SHARE * DAMPING_S * _spring_n(arm, -upper_rad_s, -fore_rad_s)
    meant = links_to(body.arm, planned.position_m)
    stance = stance_at(body.mechanism, planned.position_m)
    meant_upper_rad_s, meant_fore_rad_s = joint_rates(meant, planned.velocity_m_s)
    upper_rad = _angle_rad(arm.first, meant.first) + DAMPING_S * (meant_upper_rad_s - upper_rad_s)
    fore_rad = _angle_rad(arm.second, meant.second) + DAMPING_S * (meant_fore_rad_s - fore_rad_s)
    forward_m_s = max((planned.velocity_m_s * stroke.ahead.conjugate()).real, 0.0)
    return (
        _needed_n(body, stance, meant, True, planned.velocity_m_s, planned.acceleration_m_s2)
        - 1j * stroke.ahead * stroke.expected_gain_n_s_m * forward_m_s
        + body.impedance_scale * _spring_n(arm, upper_rad, fore_rad)
    )


@jit
def _spring_n(arm: Links, upper_rad: float, fore_rad: float) -> complex:
    """The resting arm's pull towards a pose in which its links are turned by these angles."""
    elbow_rad = fore_rad - upper_rad
    shoulder_nm = SHOULDER_NM_RAD * upper_rad + CROSSED_NM_RAD * elbow_rad
    elbow_nm = CROSSED_NM_RAD * upper_rad + ELBOW_NM_RAD * elbow_rad
    return hand_force_n(arm, shoulder_nm - elbow_nm, elbow_nm)


@jit
def _angle_rad(link: complex, other: complex) -> float:
    return cmath.phase(other * link.conjugate())
