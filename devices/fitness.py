"""Whether a rig's linkage can do what a protocol asks of it."""

import math

from ..config.check import ORDINARY_SPEED_M_S, hand_positions
from ..config.errors import InputError
from ..config.protocol import Protocol
from ..config.rig import Rig
from ..config.schema import Point
from ..estimators.line import Line
from .linkage import Geometry, Pose, dexterity, joint_torques_nm, joints_at, pose_at


def check_linkage(protocol: Protocol, rig: Rig, source: str) -> None:
    def pose(point_m: Point) -> Pose:
        return pose_at(Geometry.of(rig), *joints_at(rig.linkage, point_m))

    for place, point_m in [("the rig's dock_m", rig.linkage.dock_m), *hand_positions(protocol)]:
        there = pose(point_m)
        is_reached = math.dist(point_m, (there.x_m, there.y_m)) < 1e-6
        if not (is_reached and dexterity(there) >= rig.limits.min_dexterity):
            raise InputError(
                f"{source}: {place}: at {list(point_m)} the linkage of rig '{rig.name}' is near or "
                "past a singular pose. Move the point, or correct [linkage]."
            )
    line = Line.between(protocol.start_m, protocol.reach.target_m)
    gain_n_s_m = max(abs(block.gain_n_s_m) for block in protocol.blocks)
    push_n = gain_n_s_m * ORDINARY_SPEED_M_S
    for point_m in (protocol.start_m, protocol.reach.target_m):
        torques_nm = joint_torques_nm(pose(point_m), -push_n * line.ahead_y, push_n * line.ahead_x)
        if (needed_nm := max(map(abs, torques_nm))) > rig.limits.max_torque_nm:
            raise InputError(
                f"{source}: at an ordinary {ORDINARY_SPEED_M_S} m/s the field of {gain_n_s_m:g} "
                f"N·s/m takes {needed_nm:.1f} N·m at a joint, past the "
                f"{rig.limits.max_torque_nm:g} N·m of rig '{rig.name}'. Lower the gain."
            )
