"""The compiled step, fed with a hand that moves exactly as a test says."""

import numpy as np
import pandas as pd
from reachloop.config.fields import Outward
from reachloop.config.loader import load_rig
from reachloop.estimators.line import Line
from reachloop.rt.servo.forces import field_order
from reachloop.rt.servo.records import TICK_COLUMNS, WORDS, Command, Order, Tick
from reachloop.rt.servo.settings import Settings
from reachloop.rt.servo.step import State, step_through

BASE_M, SHOULDER_M, ELBOW_M, REDUCTION = 0.72j, 0.4064, 0.51435, 8


def glide(from_m, to_m, seconds):
    """Minimum jerk at 1 kHz. Positions are x + iy."""
    share = np.arange(round(1000 * seconds)) / (1000 * seconds)
    return from_m + (to_m - from_m) * (10 * share**3 - 15 * share**4 + 6 * share**5) + 0j


def rest(at_m, seconds):
    return glide(at_m, at_m, seconds)


def readings(*pieces_m):
    """What ideal drives would report, by the law of cosines."""
    span_m = np.concatenate(pieces_m) - BASE_M
    length_m, towards = np.abs(span_m), np.angle(span_m)
    ticks = np.zeros(len(span_m), TICK_COLUMNS)
    links = ("shoulder", SHOULDER_M, ELBOW_M, -1), ("elbow", ELBOW_M, SHOULDER_M, 1)
    for joint, own_m, other_m, side in links:
        corner = np.arccos((own_m**2 + length_m**2 - other_m**2) / (2 * own_m * length_m))
        turns = (towards + side * corner) * REDUCTION / (2 * np.pi)
        ticks[f"{joint}_turns"], ticks[f"{joint}_turns_s"] = turns, 1000 * np.gradient(turns)
    ticks["asked_s"] = np.arange(len(ticks)) / 1000
    ticks["t_s"], ticks["fresh"] = ticks["asked_s"] + 0.001, True
    return ticks


def reach(gain_n_s_m=30.0, target_m=(0.0, 0.15), field=None):
    return Command.new(
        number=1,
        order=Order.REACH,
        line=Line.between((0.0, 0.0), target_m),
        **field_order(field or Outward.model_construct(gain_n_s_m=gain_n_s_m)),
        hold_s=0.5,
        hold_radius_m=0.005,
        hold_speed_m_s=0.01,
        min_travel_m=0.05,
        turnaround_m=0.003,
    )


def move(to_m, **more):
    target = {"target_x_m": to_m.real, "target_y_m": to_m.imag}
    return Command.new(number=2, order=Order.MOVE, move_s=1.2, **target, **more)


def play(ticks, command, rig=None, state=None):
    docked = readings(rest(-0.05j, 0.002))[0]
    docked_turns = float(docked["shoulder_turns"]), float(docked["elbow_turns"])
    settings = Settings.of(rig or load_rig("emulator"), docked_turns)
    step_through(State.new() if state is None else state, ticks.view(Tick.dtype), command, settings)
    table = pd.DataFrame(ticks)
    for column, words in WORDS.items():
        table[column] = np.array(words)[table[column]]
    return table.assign(force_n=np.hypot(table.fx_n, table.fy_n))
