"""The loop: wait, read, step, write, push. It runs no Python, and waits for nothing but time."""

from typing import NamedTuple, Self

from ...config.jit import entry, jit
from ...config.rig import Rig
from ...config.struct import Struct
from ...devices.interfaces import Clock, Robot
from ...devices.ring import Ring, mark_taken, peek, push, room, waiting
from ...devices.system import NS_PER_S, Doorbell
from .records import Command, Phase, Tick
from .settings import Settings
from .step import State, step

BACKLOG_S = 5  # for how long ticks may pile up before the servo stops
MAX_COMMANDS = 64
GRACE_PERIODS, LOOK_NS = 0.8, 40_000  # for how long, and how often, to look for a late reply
DOORBELL_HZ = 1000  # at most; faster loops hand over several ticks at a time


class Pace(Struct):
    rate_hz: int
    ticks_per_ring: int
    start_ns: int
    period: int  # the next one, counted from the start
    halt: bool  # set from Python


class Loop(NamedTuple):
    settings: Settings
    state: State
    pace: Pace
    tick: Tick
    commands: Ring  # the oldest is the one in force
    ticks: Ring
    doorbell: Doorbell

    @classmethod
    def new(cls, rig: Rig, doorbell: Doorbell) -> Self:
        pace = Pace.new(rate_hz=rig.rate_hz, ticks_per_ring=max(1, rig.rate_hz // DOORBELL_HZ))
        commands, ticks = Ring.new(Command, MAX_COMMANDS), Ring.new(Tick, BACKLOG_S * rig.rate_hz)
        commands.extend(commands.rows[:1])  # zeroed: command 0, free
        return cls(Settings.of(rig), State.new(), pace, Tick.new(), commands, ticks, doorbell)


@entry
def run(loop: Loop, clock: Clock, robot: Robot, ticks: int) -> None:
    """Run this many ticks, or until the phase changes. With -1, run until the servo stops."""
    tick = loop.tick
    while ticks != 0:
        phase_before = tick.phase
        if phase_before == Phase.STOPPED:
            return
        began_ns = _wait(loop.pace, clock, tick)
        _read(loop.pace, clock, robot, tick, began_ns)
        command = _command_in_force(loop.commands)
        tick.command, tick.trial = command.number, command.trial
        tick.halt, tick.backlogged = loop.pace.halt, room(loop.ticks) <= 1
        step(loop.state, tick, command, loop.settings, tick)
        if tick.phase == Phase.STOPPED:
            sent = robot.stop()
        else:
            sent = robot.write(tick.shoulder_sent_nm, tick.elbow_sent_nm)
        asked_s = (clock.now_ns() - loop.pace.start_ns) / NS_PER_S
        tick.missed += not (sent and tick.fresh)
        _hand_over(loop)
        tick.tick, tick.asked_s = tick.tick + 1, asked_s
        if ticks > 0:
            ticks = ticks - 1 if tick.phase == phase_before else 0


@entry
def switch_off(robot: Robot, tick: Tick) -> None:
    """Take any reply to the last call into `tick`, and send a stop, which asks for another."""
    robot.read(tick)
    robot.stop()


@jit
def _wait(pace: Pace, clock: Clock, tick: Tick) -> int:
    """Wait for the next period, and return when it began.

    Periods that have gone by are counted as missed, never made up in a burst.
    """
    deadline_ns = _begins_ns(pace, pace.period)
    tick.t_ns = clock.wait_until(deadline_ns)
    tick.late_us = (tick.t_ns - deadline_ns) / 1000
    tick.missed = (tick.t_ns - deadline_ns) * pace.rate_hz // NS_PER_S
    pace.period += tick.missed + 1
    return _begins_ns(pace, pace.period - 1)


@jit
def _begins_ns(pace: Pace, period: int) -> int:
    return pace.start_ns + period * NS_PER_S // pace.rate_hz


@jit
def _read(pace: Pace, clock: Clock, robot: Robot, tick: Tick, began_ns: int) -> None:
    """A reply that is only a little late is worth waiting for: a guess would be worse."""
    last_look_ns = began_ns + int(GRACE_PERIODS * NS_PER_S / pace.rate_hz) - LOOK_NS
    robot.read(tick)
    tick.overdue = not tick.fresh
    while not tick.fresh and tick.t_ns < last_look_ns:
        tick.t_ns = clock.sleep_until(tick.t_ns + LOOK_NS)
        robot.read(tick)
    tick.t_s = (tick.t_ns - pace.start_ns) / NS_PER_S


@jit
def _command_in_force(commands: Ring) -> Command:
    """One new command a tick, so that the recording shows each taking effect."""
    if waiting(commands.cursors) > 1:
        mark_taken(commands.cursors, 1)
    command: Command = peek(commands, 0)
    return command


@jit
def _hand_over(loop: Loop) -> None:
    push(loop.ticks, loop.tick)
    if loop.doorbell.link.fd >= 0 and loop.tick.tick % loop.pace.ticks_per_ring == 0:
        loop.doorbell.link.send(loop.doorbell.ring)
