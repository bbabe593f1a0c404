"""What goes into the servo and what comes out. Recordings store these codes: only ever append."""

from enum import IntEnum
from typing import TYPE_CHECKING

from ...config.fields import FIELD_KEYS
from ...config.struct import Byte, Float32, Int32, Struct, flatten
from ...devices.reading import Reading
from ...estimators.line import Line


class Order(IntEnum):
    FREE = 0
    REACH = 1
    MOVE = 2  # to the target, and hold there
    PAUSE = 3
    PUSH = 4  # with a steady force, for calibration
    EASE = 5  # the last force down to zero


class Phase(IntEnum):
    FREE = 0
    HOLD = 1  # until the hand has been still at the start for long enough, or starts too soon
    OUTWARD = 2  # from the go cue until the hand has travelled and turned back
    RETURN = 3  # until the hand is still at the start again
    PASSIVE = 4
    HELD = 5  # by the robot, at the end of a passive move
    STOPPED = 6
    PAUSED = 7  # until the next command
    PUSH = 8
    EASING = 9


class Limit(IntEnum):
    NONE = 0
    FORCE = 1
    TORQUE = 2
    RATE = 3
    RAMP = 4  # fading in after a start or a pause, or out into one


class Trouble(IntEnum):
    NONE = 0
    GAP = 1
    RELEASED = 2
    RESISTED = 3


class Fault(IntEnum):
    NONE = 0
    NOT_FINITE = 1
    SPEED = 2
    WORKSPACE = 3
    READINGS_LOST = 4
    DRIVE = 5
    UNRECORDED = 6
    EMERGENCY_STOP = 7
    HEAT = 8
    SINGULAR = 9
    ENCODER_JUMP = 10
    FROZEN_ENCODER = 11


class FieldNumbers(Struct):
    """Every key of every kind of field, so that this can stand in for any of them."""

    __annotations__ = dict.fromkeys(FIELD_KEYS, float)
    if TYPE_CHECKING:
        gain_n_s_m: float
        on_return: float


class Command(Struct):
    number: int
    trial: int
    order: Order
    target_x_m: float
    target_y_m: float
    move_s: float
    push_x_n: float
    # The rest is for a reach.
    line: Line
    law: Byte  # the field's place in `FIELDS`; 0 is none
    field: FieldNumbers
    hold_s: float
    hold_radius_m: float
    hold_speed_m_s: float
    min_travel_m: float
    turnaround_m: float


class Input(Reading):
    """All that a step depends on, besides its command."""

    t_s: float
    asked_s: float  # when the reading was asked for, which is about when it was taken
    overdue: bool  # the reading was not there on time
    halt: bool  # the session asks the servo to stop
    backlogged: bool  # the session has stopped taking ticks


class Output(Struct):
    x_m: float  # as measured, at `asked_s`
    y_m: float
    vx_m_s: float  # as predicted for the moment at which this tick's force acts
    vy_m_s: float
    gain_n_s_m: float
    field_x_n: float  # the perturbation asked for
    field_y_n: float
    fx_n: float  # all that was sent, after safety
    fy_n: float
    delivered_x_n: Float32  # from the torques that the motors report
    delivered_y_n: Float32
    shoulder_sent_nm: Float32
    elbow_sent_nm: Float32
    phase: Phase
    limit: Limit
    trouble: Trouble
    fault: Fault


class Tick(Input, Output):
    tick: int
    t_ns: int
    trial: Int32
    command: Int32  # the number of the one in force
    late_us: Float32
    missed: Int32  # periods, since the last tick, with no force from a fresh reading


COMMAND_COLUMNS = flatten(Command.dtype)
TICK_COLUMNS = flatten(Tick.dtype)
WORDS = {
    column: [member.name.lower() for member in codes]
    for column, codes in (
        ("phase", Phase),
        ("limit", Limit),
        ("trouble", Trouble),
        ("fault", Fault),
    )
}
