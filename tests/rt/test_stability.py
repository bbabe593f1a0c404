"""Stiff forces in closed loop, at the example rig's encoder step and delay."""

import numpy as np
import pytest
from bench_rig import InVirtualTime
from harness import changed
from reachloop.config.faults import Injection, Kind
from reachloop.config.fields import Channel, Spring, Viscous
from reachloop.config.loader import load_rig
from reachloop.config.stability import is_stable
from reachloop.devices.emulator.motion import Effort
from reachloop.rt.servo.records import Phase
from reachloop.rt.servo.servo import Servo
from reachloop.rt.session.arming import turns_now
from scripted import move, reach

# Without a handle switch, so that a released handle is driven too.
EXAMPLE = changed(load_rig("example").emulated(), switches={"handle_pin": 0})
ARMS = {"stiff": (10, Effort.ACTIVE), "limp": (1, Effort.RELAXED), "absent": (1, Effort.RELAXED)}


def knocked(arm, command, rig=EXAMPLE):
    """The ticks of the 2 s after a knock, which comes once the command has settled."""
    scale, effort = ARMS[arm]
    rig = changed(rig, emulator={"person": {"impedance_scale": (scale, scale), "tremor_n": 0}})
    bench = InVirtualTime(rig, fault=Injection(Kind.RELEASE, 0) if arm == "absent" else Injection())
    servo = Servo(rig, bench.clock, bench.robot, real_time=False)
    docked_turns = turns_now(bench.robot)
    bench.move_hand(0j, effort)
    servo.start(docked_turns)
    servo.send(command)
    for _ in range(16):
        servo.take_turn()
    servo.drain()
    bench.plant.body.velocity_m_s += 0.05
    for _ in range(20):
        servo.take_turn()
    return servo.drain()


def walls(stiffness_n_m=4000, damping_n_s_m=30):
    return reach(field=Channel(stiffness_n_m=stiffness_n_m, damping_n_s_m=damping_n_s_m))


def has_settled(ticks, axes=("x_m", "y_m")):
    """Hunting between neighbouring encoder counts is all that may be left of the knock."""
    return all(np.ptp(ticks[axis][-500:]) < 1e-4 for axis in axes)


@pytest.mark.parametrize("arm", ARMS)
def test_the_passive_move_and_hold_are_stable(arm):
    ticks = knocked(arm, move(0.003j if arm == "stiff" else 0.05 + 0.1j))
    assert set(ticks["phase"]) == {Phase.HELD} and has_settled(ticks)


@pytest.mark.parametrize("arm", ARMS)
def test_stiff_walls_are_stable(arm):
    ticks = knocked(arm, walls())
    assert set(ticks["phase"]) == {Phase.OUTWARD} and np.abs(ticks["fx_n"]).max() > 1
    assert has_settled(ticks, ["x_m"])


@pytest.mark.parametrize("damping_n_s_m", [5, 15, 30, 60, 100])
def test_whatever_walls_are_allowed_are_stable_on_a_bare_frictionless_handle(damping_n_s_m):
    bare = changed(EXAMPLE, emulator={"robot": {"dry_friction_nm": 0, "viscous_friction_nm_s": 0}})
    allowed = [k for k in range(250, 30_000, 250) if is_stable(bare, k, damping_n_s_m)]
    if allowed:
        ticks = knocked("absent", walls(max(allowed), damping_n_s_m), bare)
        assert set(ticks["phase"]) == {Phase.OUTWARD} and has_settled(ticks, ["x_m"])
    ticks = knocked("absent", walls(5 * max(allowed, default=8000), damping_n_s_m), bare)
    assert not has_settled(ticks, ["x_m"]) or ticks["phase"][-1] == Phase.STOPPED


@pytest.mark.parametrize(("kind", "key"), [(Viscous, "damping_n_s_m"), (Spring, "stiffness_n_m")])
def test_the_strongest_drag_and_spring_that_are_allowed_do_not_ring_up(kind, key):
    bare = changed(EXAMPLE, emulator={"robot": {"dry_friction_nm": 0, "viscous_friction_nm_s": 0}})
    nothing = {"stiffness_n_m": 0, "damping_n_s_m": 0, "quick": kind.is_stiff}
    most = max(size for size in range(10, 2000, 10) if is_stable(bare, **nothing | {key: size}))
    ticks = knocked("absent", reach(field=kind(**{key: most})), bare)
    assert most >= 40 and np.ptp(ticks["x_m"][-500:]) <= 1.15 * np.ptp(ticks["x_m"][:500])
