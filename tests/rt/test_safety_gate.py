"""The safety module alone, run as Python: every branch is taken, and every check is needed."""

import ast
import copy
import math
from pathlib import Path
from types import SimpleNamespace

import coverage
import numpy as np
import pytest
from reachloop.config.loader import load_rig
from reachloop.devices.linkage import Pose
from reachloop.rt.servo import safety
from reachloop.rt.servo.records import Fault, Limit, Phase, Tick, Trouble
from reachloop.rt.servo.settings import Settings

SETTINGS = Settings.of(load_rig("emulator"))
POSE = Pose(0.0, 0.0, 0.4, 0.0, 0.0, 0.4)
SOURCE = Path(safety.__file__)
TURNS_PER_RAD = 8 / math.tau


def asking(force_n, phase=Phase.OUTWARD, **more):
    return {"fx_n": force_n, "phase": phase, **more}


def stop(fault):
    return {"phase": Phase.STOPPED, "fault": fault, "fx_n": 0}


def pause(trouble, force_n):
    return {"phase": Phase.PAUSED, "trouble": trouble, "fx_n": force_n, "fault": Fault.NONE}


def sent(force_n, limit=Limit.NONE):
    return {"fx_n": force_n, "limit": limit, "fault": Fault.NONE, "trouble": Trouble.NONE}


STILL = {"elbow.turns": 1.0}
# Each claim: what the guard starts with, the ticks that follow, and what the last one must give.
CLAIMS = {
    "an ordinary force passes": (10, [asking(10)], sent(10)),
    "force is off at first": (None, [asking(0.5)], sent(0.005, Limit.RAMP)),
    "no force needs no flag": (None, [asking(0)], sent(0)),
    "it has ramped in after 0.1 s": (None, 101 * [asking(10)], sent(10)),
    "40 N at most": (40, [asking(41)], sent(40, Limit.FORCE)),
    "15 N when moving the hand": (15, [asking(16, Phase.PASSIVE)], sent(15, Limit.FORCE)),
    "15 N when holding it": (15, [asking(16, Phase.HELD)], sent(15, Limit.FORCE)),
    "15 N in a calibration": (15, [asking(16, Phase.PUSH)], sent(15, Limit.FORCE)),
    "22 N·m at most": (30, [asking(30, pose=Pose(0, 0, 1, 0, 0, 1))], sent(22, Limit.TORQUE)),
    "a rise is slowed": (10, [asking(20)], sent(11, Limit.RATE)),
    "a fall is not": (30, [asking(2)], sent(2)),
    "a reversal starts from zero": (30, [asking(-30)], sent(-1, Limit.RATE)),
    "a release fades": (15, [asking(15, released=True)], pause(Trouble.RELEASED, 14)),
    "to nothing in 15 ms": (15, 15 * [asking(15, released=True)], pause(Trouble.RELEASED, 0)),
    "an ordered pause fades": (15, [asking(0, Phase.PAUSED)], pause(Trouble.NONE, 14)),
    "9 ms without a reading": (15, [asking(15), *8 * [asking(15, fresh=False)]], sent(15)),
    "11 ms": (15, [asking(15), *10 * [asking(15, fresh=False)]], {"trouble": Trouble.GAP}),
    "a gap with no force is no trouble": (0, 20 * [asking(0, Phase.FREE, fresh=False)], sent(0)),
    "resistance": (14, 102 * [asking(14, Phase.PASSIVE)], {"trouble": Trouble.RESISTED}),
    "a strong field is no resistance": (14, 102 * [asking(14)], sent(14)),
    "a halt": (10, [asking(10, halt=True)], stop(Fault.NONE)),
    "a fault latches": (10, [asking(10, emergency=True), asking(10)], stop(Fault.EMERGENCY_STOP)),
    "shoulder fault": (10, [asking(10) | {"shoulder.faulted": True}], stop(Fault.DRIVE)),
    "elbow fault": (10, [asking(10) | {"elbow.faulted": True}], stop(Fault.DRIVE)),
    "70 °C": (10, [asking(10) | {"elbow.temperature_c": 70}], sent(10)),
    "71 °C": (10, [asking(10) | {"shoulder.temperature_c": 71}], stop(Fault.HEAT)),
    "NaN": (10, [asking(math.nan)], stop(Fault.NOT_FINITE)),
    "lost": (0, 251 * [asking(0, Phase.FREE, fresh=False)], stop(Fault.READINGS_LOST)),
    "a step of 2 mm": (0, [asking(0), asking(0, pose=POSE._replace(x_m=0.002))], sent(0)),
    "of 3 mm": (0, [asking(0), asking(0, pose=POSE._replace(x_m=0.003))], stop(Fault.ENCODER_JUMP)),
    "an encoder at rest": (0, 40 * [asking(0) | STILL], sent(0)),
    "one that stops dead": (
        0,
        7 * [asking(0) | STILL | {"elbow.turns_s": 0.3}],
        stop(Fault.FROZEN_ENCODER),
    ),
    "one that stops slowly": (0, 40 * [asking(0) | STILL | {"elbow.turns_s": 0.1}], sent(0)),
    "one that torque does not move": (
        0,
        [asking(0) | {"shoulder.turns": 1.0, "shoulder.torque_nm": n / 100} for n in range(44)],
        stop(Fault.FROZEN_ENCODER),
    ),
    "one that has had no time to answer a sudden change": (
        0,
        [asking(0) | STILL | {"elbow.torque_nm": nm} for nm in 40 * [1] + 5 * [0]],
        sent(0),
    ),
    "one left behind": (
        0,
        [asking(0) | STILL | {"shoulder.turns": 1 + rad * TURNS_PER_RAD} for rad in (0, 0.09)],
        stop(Fault.FROZEN_ENCODER),
    ),
    "singular": (10, [asking(10, pose=Pose(0, 0, 0.4, 0, 0.4, 0.05))], stop(Fault.SINGULAR)),
    "too far right": (10, [asking(10, pose=POSE._replace(x_m=0.251))], stop(Fault.WORKSPACE)),
    "too near": (10, [asking(10, pose=POSE._replace(y_m=-0.101))], stop(Fault.WORKSPACE)),
    "2 m/s": (10, [asking(10, vy_m_s=2.0)], sent(10)),
    "faster": (10, [asking(10, vy_m_s=2.01)], stop(Fault.SPEED)),
    "unrecorded": (10, [asking(10, backlogged=True)], stop(Fault.UNRECORDED)),
}


def holds(module, claim):
    sent_n, ticks, expected = claim
    guard = safety.Guard.new() if sent_n is None else safety.Guard.new(authority=1, sent_x_n=sent_n)
    for number, values in enumerate(ticks):
        tick = Tick.new(t_s=(number + 1) / 1000, asked_s=number / 1000, fresh=True)
        tick.shoulder.turns = tick.elbow.turns = 2 + number / 10_000  # alive, unless a claim says
        for name, value in values.items():
            motor, _, field = name.rpartition(".")
            if name != "pose":
                setattr(getattr(tick, motor) if motor else tick, field, value)
        module.protect(guard, tick, values.get("pose", POSE), tick, SETTINGS)
    return all(tick[name] == pytest.approx(value) for name, value in expected.items())


@pytest.mark.parametrize("name", CLAIMS)
def test_claim(name):
    assert holds(safety, CLAIMS[name])


def functions_of(tree):
    """Only the functions, undecorated, with the module's other names around them."""
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    for function in functions:
        function.decorator_list = []
    names = dict(vars(safety))
    exec(compile(ast.fix_missing_locations(ast.Module(functions, [])), SOURCE, "exec"), names)
    return SimpleNamespace(**names)


def test_every_branch_is_taken():
    measuring = coverage.Coverage(
        data_file=None, branch=True, include=[str(SOURCE.resolve())], config_file=False
    )
    with measuring.collect():
        assert all(holds(safety, claim) for claim in CLAIMS.values())
    tree = ast.parse(SOURCE.read_text())
    bodies = [function.body for function in tree.body if isinstance(function, ast.FunctionDef)]
    inside = {line for body in bodies for line in range(body[0].lineno, body[-1].end_lineno + 1)}
    _, statements, _, missing, _ = measuring.analysis2(str(SOURCE))
    branches = measuring.branch_stats(str(SOURCE))
    assert len(inside & set(statements)) > 60 and not inside & set(missing)
    assert len(branches) > 15 and all(exits == taken for exits, taken in branches.values())


def mutants():
    """The module with one condition made false, one alternative dropped, or one call left out."""
    tree = ast.parse(SOURCE.read_text())
    for place, node in enumerate(ast.walk(tree)):
        changes = []
        if isinstance(node, ast.If | ast.IfExp):
            changes.append(lambda n: setattr(n, "test", ast.Constant(False)))
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            changes.append(lambda n: setattr(n, "value", ast.Constant(None)))
        if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or):
            for at in range(len(node.values)):
                changes.append(lambda n, at=at: n.values.__setitem__(at, ast.Constant(False)))
        for number, change in enumerate(changes):
            mutant = copy.deepcopy(tree)
            change(list(ast.walk(mutant))[place])
            yield f"line {node.lineno}, change {number}", functions_of(mutant)


def test_disabling_any_one_check_fails_a_claim():
    quickest_first = sorted(CLAIMS.values(), key=lambda claim: len(claim[1]))
    with np.errstate(all="ignore"):
        survives = {name: all(holds(m, claim) for claim in quickest_first) for name, m in mutants()}
    assert len(survives) > 40
    assert [name for name, survived in survives.items() if survived] == []
