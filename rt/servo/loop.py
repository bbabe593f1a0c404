"""The loop: wait, read, step, write, push. It runs no Python, and waits for nothing but time."""

from typing import NamedTuple, Self

from ...config.jit import entry, jit
from ...config.rig import Rig
from ...devices.interfaces import Clock, Robot
from ...devices.ring import Ring, mark_taken, peek, push, room, waiting
from ...devices.system import NS_PER_S, Doorbell
from .pace import Pace, next_reading
from .records import Command, Phase, Tick
from .settings import Settings
from .step import State, step

BACKLOG_S = 5  # for how long ticks may pile up before the servo stops
MAX_COMMANDS = 64
SENDING_NS = 100_000  # any longer is a stall, which nearly always comes after the bytes have left
DOORBELL_HZ = 1000  # at most; faster loops hand over several ticks at a time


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
        pace = Pace.new(rate_hz=rig.rate_hz)
        commands = Ring.new(Command, MAX_COMMANDS)
        ticks = Ring.new(Tick, BACKLOG_S * rig.rate_hz)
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
        next_reading(loop.pace, clock, robot, tick)
        command = _command_in_force(loop.commands)
        tick.command, tick.trial = command.number, command.trial
        tick.halt = loop.pace.halt
        tick.backlogged = room(loop.ticks) <= 1
        step(loop.state, tick, command, loop.settings, tick)
        has_faded = tick.phase == Phase.PAUSED and tick.fx_n == 0 and tick.fy_n == 0
        sending_ns = clock.now_ns()
        if tick.phase == Phase.STOPPED or has_faded:
            sent = robot.stop()
        else:
            sent = robot.write(tick.shoulder_sent_nm, tick.elbow_sent_nm)
        asked_ns = min(clock.now_ns(), sending_ns + SENDING_NS)
        tick.missed += not (sent and tick.fresh)
        _hand_over(loop)
        tick.tick = tick.tick + 1
        tick.asked_s = (asked_ns - loop.pace.start_ns) / NS_PER_S
        if ticks > 0:
            ticks = ticks - 1 if tick.phase == phase_before else 0


@entry
def idle(robot: Robot, tick: Tick, reset: bool) -> None:
    """Take any reply to the last call into `tick`, and ask for another with the motors off."""
    robot.read(tick)
    if reset:
        robot.reset()
    else:
        robot.stop()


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
    ticks_per_ring = max(1, loop.pace.rate_hz // DOORBELL_HZ)
    if loop.doorbell.link.fd >= 0 and loop.tick.tick % ticks_per_ring == 0:
        loop.doorbell.link.send(loop.doorbell.ring)
