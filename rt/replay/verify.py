"""Compute a recording's forces and beliefs again from its readings, and compare."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...config.rig import Rig
from ...config.struct import Rows, flatten
from ..live.fold import Fold, GapError, Results
from ..recording.provenance import provenance
from ..recording.reader import Recording
from ..servo.records import COMMAND_COLUMNS, TICK_COLUMNS, Command, Input, Output, Tick
from ..servo.settings import Settings
from ..servo.step import State, step_through
from ..stream.messages import Message, ResultKey, result_key

INPUTS, OUTPUTS = (flatten(kind.dtype).names or () for kind in (Input, Output))
BATCH_TICKS = 5_000
TOLERANCE = 1e-6  # of a value's unit, or of the value if that is more
TOPICS = ("event", "command", "trial", "belief")


@dataclass
class Verdict:
    ticks: int = 0
    trials: int = 0
    tolerance: float = 0.0  # which is bit for bit
    difference: str | None = None  # the first one


class DifferenceError(Exception):
    pass


def verify(parts: Sequence[Recording]) -> Verdict:
    verdict = Verdict()
    carried = list[Message]()
    if any(p.session.get(key) != here for key, here in provenance().items() for p in parts):
        verdict.tolerance = TOLERANCE
    try:
        for number, part in enumerate(parts, 1):
            if not _are_same(part.session["trials"], carried, verdict.tolerance):
                raise DifferenceError(f"part {number}: does not start from the trials before it")
            ticks_before = verdict.ticks
            carried = carried + _verify_part(part, verdict)
            resumed = parts[-1].session["earlier_parts"][number - 1 :]
            if resumed and resumed[0]["ticks"] != verdict.ticks - ticks_before:
                raise DifferenceError(f"part {number}: has changed since it was resumed")
    except (DifferenceError, GapError) as error:
        verdict.difference = str(error)
    return verdict


def _verify_part(recording: Recording, verdict: Verdict) -> list[Message]:
    """Returns its trials, as a part that resumed it would have found them."""
    forces = Forces(recording, verdict.tolerance)
    fold = Fold(recording.session)
    results = Results()
    unmatched = dict[ResultKey, Message]()
    t_ns = 0
    for topic, message in recording.batched(*TOPICS):
        results += (new := fold.feed(topic, message))
        unmatched |= {result_key(result): result for _, result in new}
        t_ns = message["t_ns"]
        if topic == "command":
            forces.add_command(message)
        elif topic == "kinematics":
            forces.add_ticks(message["rows"])
            verdict.ticks += len(message["rows"])
        elif topic in ("trial", "belief"):
            forces.compare()  # a force that differs is the cause of a result that does
            _compare_result(message, unmatched.pop(result_key(message), None), verdict.tolerance)
            verdict.trials += topic == "trial" and message["trial"] > 0
    forces.compare()
    if recording.whole and unmatched:
        raise DifferenceError(f"trial {min(key[0] for key in unmatched)}: results are missing")
    return [result for topic, result in results + fold.abandon(t_ns) if topic == "trial"]


def _are_same(recorded: list[Message], computed: list[Message], tolerance: float) -> bool:
    for row, again in zip(recorded, computed, strict=False):
        _compare_result(row, again, tolerance)
    return len(recorded) == len(computed)


class Forces:
    """The servo's step, run over recorded readings with the recorded commands."""

    def __init__(self, recording: Recording, tolerance: float) -> None:
        self._tolerance = tolerance
        rig = Rig.model_validate(recording.session["rig"])
        self._settings = Settings.of(rig, recording.session["docked_turns"])
        self._state = State.new()
        self._commands = {0: Command.new()}
        self._columns = recording.columns
        self._batch = bytearray()

    def add_command(self, message: Message) -> None:
        values = tuple(message.get(name, 0) for name in COMMAND_COLUMNS.names or ())
        flat = np.array([values], COMMAND_COLUMNS)
        self._commands[message["number"]] = flat.view(Command.dtype)[0]

    def add_ticks(self, ticks: Rows) -> None:
        self._batch += ticks.tobytes()
        if len(self._batch) >= BATCH_TICKS * self._columns.itemsize:
            self.compare()

    def compare(self) -> None:
        recorded: Rows = np.frombuffer(self._batch, self._columns)
        self._batch = bytearray()
        computed = self._compute(recorded)
        differs = np.array(
            [_differ(computed[name], recorded[name], self._tolerance) for name in OUTPUTS]
        )
        if differs.any():
            row, column = np.argwhere(differs.T)[0]
            name, tick = OUTPUTS[column], recorded[row]
            raise DifferenceError(
                f"tick {tick['tick']} (trial {tick['trial']}): {name} was recorded as "
                f"{tick[name].item()!r}, and is now {computed[name][row].item()!r}"
            )

    def _compute(self, recorded: Rows) -> Rows:
        computed: Rows = np.zeros(len(recorded), TICK_COLUMNS)
        for name in INPUTS:
            computed[name] = recorded[name]
        starts = np.flatnonzero(np.diff(recorded["command"], prepend=-1))
        for start, ticks in zip(
            starts, np.split(computed.view(Tick.dtype), starts)[1:], strict=True
        ):
            if (number := int(recorded["command"][start])) not in self._commands:
                raise DifferenceError(f"tick {recorded['tick'][start]}: its command is missing")
            step_through(self._state, ticks, self._commands[number], self._settings)
        return computed


def _differ(computed: Rows, recorded: Rows, tolerance: float) -> Rows:
    differs: Rows = computed.view(f"u{computed.itemsize}") != recorded.view(f"u{recorded.itemsize}")
    if tolerance and differs.any():
        return ~np.isclose(computed, recorded, tolerance, tolerance, equal_nan=True)
    return differs


def _compare_result(recorded: Message, computed: Message | None, tolerance: float) -> None:
    place = f"trial {recorded['trial']}" + (
        f" ({recorded['model']})" if "model" in recorded else ""
    )
    if computed is None:
        raise DifferenceError(f"{place}: has results, but no end")
    for name, value in computed.items():
        if name not in recorded or repr(recorded[name]) == repr(value):
            continue
        are_numbers = isinstance(value, float) and isinstance(recorded[name], float)
        if not are_numbers or _differ(np.array([value]), np.array([recorded[name]]), tolerance):
            raise DifferenceError(
                f"{place}: {name} was recorded as {recorded[name]!r}, and is now {value!r}"
            )
