"""The emulated robot and arm, moved on through time."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...config.faults import Injection, Kind
from ...config.jit import entry, jit
from ...config.rig import Rig
from ...config.struct import Struct
from ..moteus import registers as reg
from ..moteus.driver import pin_mask
from ..ring import Ring, mark_taken, peek, waiting
from .body import Body, acceleration_m_s2
from .chain import dot
from .drive import Drive, joint_torque_nm, sense
from .mechanism import stance_at
from .mishap import Mishap, happening
from .motion import MINIMUM_JERK, Effort, Stroke, between, motion_at, strokes

MAX_STEP_S = 0.0005
TREMOR_STEP_S, TREMOR_STEPS = 0.04, 2**14  # noise up to about 12 Hz, which repeats after 11 min
JUMP_TURNS, GATE_DRIVER_FAULT = 0.05, 33
NO_FAULT = Injection()


class Progress(Struct):
    t_s: float
    # The hand's furthest point from `origin_m`, which a person knows of their own reach.
    origin_m: complex
    furthest_m: complex


class Wiring(Struct):
    handle_mask: int
    emergency_mask: int


class Plant(NamedTuple):
    progress: Progress
    body: Body
    shoulder: Drive
    elbow: Drive
    wiring: Wiring
    mishap: Mishap
    plan: Ring  # of strokes; the oldest is the one under way
    tremor_n: NDArray[np.complex128]

    @classmethod
    def new(
        cls,
        rig: Rig,
        at_m: complex,
        t_s: float,
        rng: np.random.Generator,
        max_strokes: int = 256,
        fault: Injection = NO_FAULT,
    ) -> Self:
        """The handle is held at `at_m`, as in the dock, until the first stroke."""
        person, pins = rig.emulator.person, rig.switches
        shoulder_direction, elbow_direction = rig.emulator.robot.directions
        plant = cls(
            Progress.new(t_s=t_s),
            Body.of(
                rig, at_m, rng.uniform(min(person.impedance_scale), max(person.impedance_scale))
            ),
            Drive.of(rig, rig.drives.shoulder_id, shoulder_direction, rng),
            Drive.of(rig, rig.drives.elbow_id, elbow_direction, rng),
            Wiring.new(
                handle_mask=pin_mask(pins.handle_pin), emergency_mask=pin_mask(pins.emergency_pin)
            ),
            Mishap.of(fault),
            Ring.new(Stroke, max_strokes),
            rng.normal(0, person.tremor_n, 2 * TREMOR_STEPS).view(np.complex128),
        )
        plant.shoulder.powered_up_s = plant.elbow.powered_up_s = t_s
        plant.plan.extend(strokes(t_s, 1.0, between(MINIMUM_JERK, at_m, at_m), Effort.CARRIED))
        return plant


@entry
def advance(plant: Plant, until_s: float) -> None:
    span_s = until_s - plant.progress.t_s
    steps = math.ceil(span_s / MAX_STEP_S - 1e-3)
    for _ in range(steps):
        _step(plant, span_s / steps)
    fault = happening(plant.mishap, until_s)
    _suffer(plant, fault)
    velocity_m_s = plant.body.velocity_m_s
    _, _, shoulder, elbow = stance_at(plant.body.mechanism, plant.body.position_m)
    slip_turns = JUMP_TURNS if fault == Kind.ENCODER_JUMP else 0.0
    sense(plant.shoulder, shoulder.direction, dot(shoulder.gradient_rad_m, velocity_m_s), 0.0)
    sense(plant.elbow, elbow.direction, dot(elbow.gradient_rad_m, velocity_m_s), slip_turns)


@jit
def _suffer(plant: Plant, fault: int) -> None:
    plant.body.let_go = fault == Kind.RELEASE
    plant.elbow.frozen = fault == Kind.FROZEN_ENCODER
    plant.shoulder.unpowered = plant.elbow.unpowered = fault == Kind.EMERGENCY_STOP
    if fault == Kind.MOTOR_FAULT:
        plant.elbow.state[reg.MODE] = reg.MODE_FAULT
        plant.elbow.state[reg.FAULT] = GATE_DRIVER_FAULT
    handle = 0 if plant.body.let_go else plant.wiring.handle_mask
    emergency = 0 if plant.shoulder.unpowered else plant.wiring.emergency_mask
    plant.shoulder.state[reg.AUX1_INPUTS] = handle | emergency


@jit
def _step(plant: Plant, dt_s: float) -> None:
    body = plant.body
    progress = plant.progress
    t_s = plant.progress.t_s
    shoulder_nm = joint_torque_nm(plant.shoulder, t_s, dt_s)
    elbow_nm = joint_torque_nm(plant.elbow, t_s, dt_s)
    progress.t_s += dt_s
    stroke = _stroke_at(plant.plan, progress.t_s)
    if stroke.effort == Effort.CARRIED:
        body.position_m, body.velocity_m_s, _ = motion_at(stroke, progress.t_s)
    else:
        stance = stance_at(body.mechanism, body.position_m)
        force_n = (
            shoulder_nm * stance.shoulder.gradient_rad_m + elbow_nm * stance.elbow.gradient_rad_m
        )
        if not body.let_go:
            force_n += _tremor_n(plant, t_s)
        gained_m_s = dt_s * acceleration_m_s2(body, stance, force_n, stroke, motion_at(stroke, t_s))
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
    before = plant.tremor_n[step % TREMOR_STEPS]
    after = plant.tremor_n[(step + 1) % TREMOR_STEPS]
    return complex(before + (steps - step) * (after - before))
