"""Between the motors and the handle of a parallelogram linkage.

Both joint angles are absolute: each link's own direction, anticlockwise from +x.
"""

import math
from typing import NamedTuple, Self

from ..config.jit import jit
from ..config.rig import Rig
from ..config.struct import Struct


class Geometry(Struct):
    base_x_m: float
    base_y_m: float
    shoulder_link_m: float
    elbow_link_m: float
    reduction: float

    @classmethod
    def of(cls, rig: Rig) -> Self:
        return cls.new(
            base_x_m=rig.linkage.base_m[0],
            base_y_m=rig.linkage.base_m[1],
            shoulder_link_m=rig.linkage.shoulder_link_m,
            elbow_link_m=rig.linkage.elbow_link_m,
            reduction=rig.drives.reduction,
        )


class Pose(NamedTuple):
    """Where the handle is, and the Jacobian: how far it moves per radian of each joint."""

    x_m: float
    y_m: float
    x_per_shoulder_m: float
    y_per_shoulder_m: float
    x_per_elbow_m: float
    y_per_elbow_m: float


@jit
def joint_rad(geometry: Geometry, motor_turns: float) -> float:
    return 2 * math.pi * motor_turns / geometry.reduction


@jit
def pose_at(geometry: Geometry, shoulder_rad: float, elbow_rad: float) -> Pose:
    first_x_m = geometry.shoulder_link_m * math.cos(shoulder_rad)
    first_y_m = geometry.shoulder_link_m * math.sin(shoulder_rad)
    second_x_m = geometry.elbow_link_m * math.cos(elbow_rad)
    second_y_m = geometry.elbow_link_m * math.sin(elbow_rad)
    x_m = geometry.base_x_m + first_x_m + second_x_m
    y_m = geometry.base_y_m + first_y_m + second_y_m
    return Pose(x_m, y_m, -first_y_m, first_x_m, -second_y_m, second_x_m)


@jit
def handle_velocity_m_s(
    pose: Pose, shoulder_rad_s: float, elbow_rad_s: float
) -> tuple[float, float]:
    return (
        pose.x_per_shoulder_m * shoulder_rad_s + pose.x_per_elbow_m * elbow_rad_s,
        pose.y_per_shoulder_m * shoulder_rad_s + pose.y_per_elbow_m * elbow_rad_s,
    )


@jit
def joint_torques_nm(pose: Pose, x_n: float, y_n: float) -> tuple[float, float]:
    return (
        pose.x_per_shoulder_m * x_n + pose.y_per_shoulder_m * y_n,
        pose.x_per_elbow_m * x_n + pose.y_per_elbow_m * y_n,
    )


@jit
def handle_force_n(pose: Pose, shoulder_nm: float, elbow_nm: float) -> tuple[float, float]:
    area_m2 = (
        pose.x_per_shoulder_m * pose.y_per_elbow_m - pose.y_per_shoulder_m * pose.x_per_elbow_m
    )
    return (
        (pose.y_per_elbow_m * shoulder_nm - pose.y_per_shoulder_m * elbow_nm) / area_m2,
        (pose.x_per_shoulder_m * elbow_nm - pose.x_per_elbow_m * shoulder_nm) / area_m2,
    )
