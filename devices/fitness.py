"""Whether a rig, with its linkage, can do what a protocol asks of it."""

import math
from functools import cache

from ..config.check import ORDINARY_SPEED_M_S, check_protocol, check_screen, hand_positions, loads
from ..config.conditions import settings
from ..config.errors import InputError
from ..config.protocol import Protocol
from ..config.rig import Rig
from ..config.schema import Point
from .linkage import Geometry, Pose, dexterity, joint_torques_nm, joints_at, pose_at


def check_fitness(protocol: Protocol, rig: Rig, source: str, is_shown: bool = False) -> None:
    """All that `check`, `run`, `replay` and `simulate` ask of the two."""
    check_protocol(protocol, rig, source)
    if is_shown:
        check_screen(protocol, rig, source)
    _check_linkage(protocol, rig, source)


def _check_linkage(protocol: Protocol, rig: Rig, source: str) -> None:
    geometry = Geometry.of(rig)

    @cache
    def pose(point_m: Point) -> Pose:
        return pose_at(geometry, *joints_at(rig.linkage, point_m))

    for place, point_m in [("the rig's dock_m", rig.linkage.dock_m), *hand_positions(protocol)]:
        there = pose(point_m)
        is_reached = math.dist(point_m, (there.x_m, there.y_m)) < 1e-6
        if not (is_reached and dexterity(there) >= rig.limits.min_dexterity):
            raise InputError(
                f"{source}: {place}: at {list(point_m)} the linkage of rig '{rig.name}' is near or "
                "past a singular pose. Move the point, or correct [linkage]."
            )
    for each, place in settings(protocol).items():
        for point_m, force_n in loads(each, ORDINARY_SPEED_M_S):
            torques_nm = joint_torques_nm(pose(point_m), force_n.real, force_n.imag)
            if (needed_nm := max(map(abs, torques_nm))) > rig.limits.max_torque_nm:
                raise InputError(
                    f"{source}: {place}: on a brisk reach, at {ORDINARY_SPEED_M_S} m/s, the field "
                    f"takes {needed_nm:.1f} N·m at a joint, past the "
                    f"{rig.limits.max_torque_nm:g} N·m of rig '{rig.name}'. Weaken it."
                )
