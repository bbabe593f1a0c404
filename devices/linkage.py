"""Between the motors and the handle, for three kinds of linkage.

Angles are anticlockwise from +x. A parallelogram's are each link's own direction. A serial arm's
elbow angle is relative to its first link. A five-bar's are those of its two cranks: the "shoulder"
is the one at `base_m`, on the robot's own right.
"""

import cmath
import math
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from ..config.jit import jit
from ..config.rig import Linkage, Rig
from ..config.schema import Point
from ..config.struct import Struct


class Kind(IntEnum):
    PARALLELOGRAM = 0
    SERIAL = 1
    FIVE_BAR = 2


def kind_of(linkage: Linkage) -> Kind:
    return Kind[linkage.kind.upper().replace("-", "_")]


class Joint(Struct):
    zero_rad: float
    rad_per_turn: float
    nm_per_motor_nm: float


class Geometry(Struct):
    kind: Kind
    base_x_m: float
    base_y_m: float
    second_base_x_m: float
    second_base_y_m: float
    shoulder_link_m: float
    elbow_link_m: float
    shoulder: Joint
    elbow: Joint

    @classmethod
    def of(
        cls, rig: Rig, docked_turns: Point = (0.0, 0.0), directions: tuple[int, int] | None = None
    ) -> Self:
        """`docked_turns` is what the two motors read with the handle in the dock."""
        linkage, found = rig.linkage, rig.calibration
        geometry = cls.new(kind=kind_of(linkage))
        geometry.base_x_m, geometry.base_y_m = linkage.base_m
        geometry.second_base_x_m, geometry.second_base_y_m = linkage.second_base_m or (0.0, 0.0)
        geometry.shoulder_link_m = linkage.shoulder_link_m
        geometry.elbow_link_m = linkage.elbow_link_m
        for joint, docked_rad, turns, direction in zip(
            (geometry.shoulder, geometry.elbow),
            joints_at(linkage, linkage.dock_m),
            docked_turns,
            directions or (found.directions if found else (1, 1)),
            strict=True,
        ):
            reduction = direction * rig.drives.reduction
            joint.rad_per_turn = 2 * math.pi / reduction
            joint.zero_rad = docked_rad - joint.rad_per_turn * turns
            joint.nm_per_motor_nm = reduction * (found.force_scale if found else 1)
        return geometry


def joints_at(linkage: Linkage, point_m: Point) -> tuple[float, float]:
    """The joint angles that put the handle here."""

    def links_rad(base_m: Point, mirrored: bool) -> tuple[float, float]:
        span = complex(*point_m) - complex(*base_m)
        first_m, second_m = linkage.shoulder_link_m, linkage.elbow_link_m
        corner = math.acos((first_m**2 + abs(span) ** 2 - second_m**2) / (2 * first_m * abs(span)))
        first = cmath.phase(span) + (corner if mirrored else -corner)
        return first, cmath.phase(span - cmath.rect(first_m, first))

    first_rad, second_rad = links_rad(linkage.base_m, linkage.mirrored)
    if linkage.second_base_m:
        return first_rad, links_rad(linkage.second_base_m, mirrored=True)[0]
    return first_rad, second_rad - (first_rad if linkage.kind == "serial" else 0)


class Pose(NamedTuple):
    """Where the handle is, and the Jacobian: how far it moves per radian of each joint."""

    x_m: float
    y_m: float
    x_per_shoulder_m: float
    y_per_shoulder_m: float
    x_per_elbow_m: float
    y_per_elbow_m: float


@jit
def joint_rad(joint: Joint, motor_turns: float) -> float:
    return joint.zero_rad + joint.rad_per_turn * float(np.float64(motor_turns))


@jit
def pose_at(geometry: Geometry, shoulder_rad: float, elbow_rad: float) -> Pose:
    if geometry.kind == Kind.FIVE_BAR:
        return _five_bar_pose(geometry, shoulder_rad, elbow_rad)
    carried = 1.0 if geometry.kind == Kind.SERIAL else 0.0  # the second link, by the shoulder
    first_x, first_y = _link_m(geometry.shoulder_link_m, shoulder_rad)
    second_x, second_y = _link_m(geometry.elbow_link_m, elbow_rad + carried * shoulder_rad)
    x_m, y_m = geometry.base_x_m + first_x + second_x, geometry.base_y_m + first_y + second_y
    swung_x, swung_y = first_x + carried * second_x, first_y + carried * second_y
    return Pose(x_m, y_m, -swung_y, swung_x, -second_y, second_x)


@jit
def _five_bar_pose(geometry: Geometry, right_rad: float, left_rad: float) -> Pose:
    """The handle lies beyond the cranks' ends, at one outer link's length from each."""
    right_x, right_y = _link_m(geometry.shoulder_link_m, right_rad)
    left_x, left_y = _link_m(geometry.shoulder_link_m, left_rad)
    half_x = (geometry.base_x_m + right_x - geometry.second_base_x_m - left_x) / 2
    half_y = (geometry.base_y_m + right_y - geometry.second_base_y_m - left_y) / 2
    out = np.sqrt(geometry.elbow_link_m**2 / (half_x**2 + half_y**2) - 1)
    outer_right_x, outer_right_y = -half_x - out * half_y, -half_y + out * half_x
    outer_left_x, outer_left_y = half_x - out * half_y, half_y + out * half_x
    area_m2 = outer_right_x * outer_left_y - outer_right_y * outer_left_x
    by_right = (right_x * outer_right_y - right_y * outer_right_x) / area_m2
    by_left = (left_x * outer_left_y - left_y * outer_left_x) / area_m2
    return Pose(
        geometry.base_x_m + right_x + outer_right_x,
        geometry.base_y_m + right_y + outer_right_y,
        by_right * outer_left_y,
        -by_right * outer_left_x,
        -by_left * outer_right_y,
        by_left * outer_right_x,
    )


@jit
def _link_m(length_m: float, angle_rad: float) -> tuple[float, float]:
    return length_m * np.cos(angle_rad), length_m * np.sin(angle_rad)


@jit
def dexterity(pose: Pose) -> float:
    """1 where the joints move the handle alike in all directions, and 0 at a singular pose."""
    by_shoulder_m2 = pose.x_per_shoulder_m**2 + pose.y_per_shoulder_m**2
    by_elbow_m2 = pose.x_per_elbow_m**2 + pose.y_per_elbow_m**2
    return 2 * abs(_area_m2(pose)) / (by_shoulder_m2 + by_elbow_m2)


@jit
def _area_m2(pose: Pose) -> float:
    return pose.x_per_shoulder_m * pose.y_per_elbow_m - pose.y_per_shoulder_m * pose.x_per_elbow_m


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
    area_m2 = _area_m2(pose)
    return (
        (pose.y_per_elbow_m * shoulder_nm - pose.y_per_shoulder_m * elbow_nm) / area_m2,
        (pose.x_per_shoulder_m * elbow_nm - pose.x_per_elbow_m * shoulder_nm) / area_m2,
    )
