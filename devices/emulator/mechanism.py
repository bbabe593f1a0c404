"""The robot's moving parts, as the handle meets them."""

import math
from typing import NamedTuple, Self

from ...config.jit import jit
from ...config.rig import Rig
from ...config.struct import Struct
from ..linkage import Kind, kind_of
from .chain import Chain, Links, cross, dot, inertial_force_n, links_to

STICKING_RAD_S = 0.02  # dry friction builds up smoothly over this speed


class Mechanism(Struct):
    kind: Kind
    chain: Chain
    other: Chain  # the left half of a five-bar; each half then has half of the inertia
    handle_kg: float
    dry_friction_nm: float
    viscous_friction_nm_s: float

    @classmethod
    def of(cls, rig: Rig) -> Self:
        linkage, robot = rig.linkage, rig.emulator.robot
        share = 0.5 if linkage.second_base_m else 1.0
        links = {
            "first_m": linkage.shoulder_link_m,
            "second_m": linkage.elbow_link_m,
            "first_kg_m2": share * robot.shoulder_inertia_kg_m2,
            "second_kg_m2": share * robot.elbow_inertia_kg_m2,
        }
        other_base_m = complex(*linkage.second_base_m or linkage.base_m)
        return cls.new(
            kind=kind_of(linkage),
            chain=Chain.new(base_m=complex(*linkage.base_m), mirrored=linkage.mirrored, **links),
            other=Chain.new(base_m=other_base_m, mirrored=True, **links),
            **robot.model_dump(include={"handle_kg", "dry_friction_nm", "viscous_friction_nm_s"}),
        )


class Axle(NamedTuple):
    """A driven joint. It turns by dot(gradient, motion), and pushes with torque × gradient."""

    direction: complex
    gradient_rad_m: complex


class Stance(NamedTuple):
    links: Links
    other: Links
    shoulder: Axle
    elbow: Axle


@jit
def stance_at(mechanism: Mechanism, handle_m: complex) -> Stance:
    links = links_to(mechanism.chain, handle_m)
    per_m2 = 1 / cross(links.first, links.second)
    shoulder = Axle(links.first, links.second * per_m2)
    if mechanism.kind == Kind.FIVE_BAR:
        other = links_to(mechanism.other, handle_m)
        crank = Axle(other.first, other.second * (1 / cross(other.first, other.second)))
        return Stance(links, other, shoulder, crank)
    if mechanism.kind == Kind.SERIAL:
        elbow = Axle(links.second * links.first.conjugate(), -(links.first + links.second) * per_m2)
        return Stance(links, links, shoulder, elbow)
    return Stance(links, links, shoulder, Axle(links.second, -links.first * per_m2))


@jit
def resisting_n(
    mechanism: Mechanism, stance: Stance, velocity_m_s: complex, acceleration_m_s2: complex
) -> complex:
    """The force that a motion of the handle takes: inertia, and friction at the driven joints."""
    force_n = mechanism.handle_kg * acceleration_m_s2
    force_n += inertial_force_n(mechanism.chain, stance.links, velocity_m_s, acceleration_m_s2)
    if mechanism.kind == Kind.FIVE_BAR:
        force_n += inertial_force_n(mechanism.other, stance.other, velocity_m_s, acceleration_m_s2)
    force_n += _friction_n(mechanism, stance.shoulder, velocity_m_s)
    return force_n + _friction_n(mechanism, stance.elbow, velocity_m_s)


@jit
def _friction_n(mechanism: Mechanism, axle: Axle, velocity_m_s: complex) -> complex:
    rate_rad_s = dot(axle.gradient_rad_m, velocity_m_s)
    dry_nm_s = mechanism.dry_friction_nm / math.sqrt(rate_rad_s**2 + STICKING_RAD_S**2)
    return (dry_nm_s + mechanism.viscous_friction_nm_s) * rate_rad_s * axle.gradient_rad_m
