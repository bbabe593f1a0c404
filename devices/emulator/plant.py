"""The emulated robot and arm, moved on through time."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...config.jit import entry, jit
from ...config.rig import Rig
from ...config.struct import Struct
from ..ring import Ring, mark_taken, peek, waiting
from .body import Body, acceleration_m_s2
from .chain import dot, hand_force_n, joint_rates, links_to
from .drive import Drive, joint_torque_nm, sense
from .motion import MINIMUM_JERK, Effort, Stroke, between, motion_at, strokes

MAX_STEP_S = 0.0005
TREMOR_STEP_S, TREMOR_STEPS = 0.04, 2**14  # noise up to about 12 Hz, which repeats after 11 min


class Progress(Struct):
    t_s: float
    # The hand's furthest point from `origin_m`, which a person knows of their own reach.
    origin_m: complex
    furthest_m: complex


class Plant(NamedTuple):
    progress: Progress
    body: Body
    shoulder: Drive
    elbow: Drive
    plan: Ring  # of strokes; the oldest is the one under way
    tremor_n: NDArray[np.complex128]

    @classmethod
    def new(
        cls, rig: Rig, at_m: complex, t_s: float, rng: np.random.Generator, max_strokes: int = 256
    ) -> Self:
        tremor_n = rng.normal(0, rig.emulator.person.tremor_n, 2 * TREMOR_STEPS).view(np.complex128)
        scales = rig.emulator.person.impedance_scale
        plant = cls(
            Progress.new(t_s=t_s),
            Body.of(rig, at_m, rng.uniform(min(scales), max(scales))),
            Drive.of(rig, rig.drives.shoulder_id),
            Drive.of(rig, rig.drives.elbow_id),
            Ring.new(Stroke, max_strokes),
            tremor_n,
        )
        plant.plan.extend(strokes(t_s, 1.0, between(MINIMUM_JERK, at_m, at_m), Effort.ACTIVE))
        return plant


@entry
def advance(plant: Plant, until_s: float) -> None:
    span_s = until_s - plant.progress.t_s
    steps = math.ceil(span_s / MAX_STEP_S - 1e-3)
    for _ in range(steps):
        _step(plant, span_s / steps)
    links = links_to(plant.body.linkage, plant.body.position_m)
    shoulder_rad_s, elbow_rad_s = joint_rates(links, plant.body.velocity_m_s)
    sense(plant.shoulder, links.first, shoulder_rad_s)
    sense(plant.elbow, links.second, elbow_rad_s)


@jit
def _step(plant: Plant, dt_s: float) -> None:
    body, progress, t_s = plant.body, plant.progress, plant.progress.t_s
    shoulder_nm = joint_torque_nm(plant.shoulder, t_s, dt_s)
    elbow_nm = joint_torque_nm(plant.elbow, t_s, dt_s)
    progress.t_s += dt_s
    stroke = _stroke_at(plant.plan, progress.t_s)
    if stroke.effort == Effort.CARRIED:
        body.position_m, body.velocity_m_s, _ = motion_at(stroke, progress.t_s)
    else:
        force_n = hand_force_n(links_to(body.linkage, body.position_m), shoulder_nm, elbow_nm)
        force_n += _tremor_n(plant, t_s)
        gained_m_s = dt_s * acceleration_m_s2(body, force_n, stroke, motion_at(stroke, t_s))
        body.position_m += dt_s * (body.velocity_m_s + 0.5 * gained_m_s)
        body.velocity_m_s += gained_m_s
    now, before = body.position_m - progress.origin_m, progress.furthest_m - progress.origin_m
    if dot(now, now) > dot(before, before):
        progress.furthest_m = body.position_m


@jit
def _stroke_at(plan: Ring, t_s: float) -> Stroke:
    while waiting(plan.cursors) > 1 and peek(plan, 1).start_s <= t_s:
        mark_taken(plan.cursors, 1)
    stroke: Stroke = peek(plan, 0)
    return stroke


@jit
def _tremor_n(plant: Plant, t_s: float) -> complex:
    steps = t_s / TREMOR_STEP_S
    step = int(steps)
    before, after = plant.tremor_n[step % TREMOR_STEPS], plant.tremor_n[(step + 1) % TREMOR_STEPS]
    return complex(before + (steps - step) * (after - before))
