"""A queue of records from one thread to one other, with no lock and no allocation."""

from typing import Any, NamedTuple, Self

import numpy as np
from numba import types
from numba.extending import intrinsic, overload

from ..config.jit import OPTIONS, entry, jit
from ..config.struct import Rows, Struct


class Counter(Struct):
    value: int


def _load(counter: Counter) -> int:
    """Read with acquire ordering: whatever was written before this value is visible after."""
    return counter.value


def _store(counter: Counter, value: int) -> None:
    """Write with release ordering."""
    counter.value = value


@intrinsic  # type: ignore[untyped-decorator]
def _load_acquire(_: Any, counter: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        pointer = builder.bitcast(arguments[0], context.get_value_type(types.int64).as_pointer())
        return builder.load_atomic(pointer, "acquire", 8)

    return types.int64(counter), emit


@intrinsic  # type: ignore[untyped-decorator]
def _store_release(_: Any, counter: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        pointer = builder.bitcast(arguments[0], context.get_value_type(types.int64).as_pointer())
        builder.store_atomic(arguments[1], pointer, "release", 8)
        return context.get_dummy_value()

    return types.none(counter, types.int64), emit


overload(_load, OPTIONS)(lambda counter: lambda counter: _load_acquire(counter))
overload(_store, OPTIONS)(
    lambda counter, value: lambda counter, value: _store_release(counter, value)
)


class Cursors(Struct):
    written: Counter
    taken: Counter


@entry
def waiting(cursors: Cursors) -> int:
    return _load(cursors.written) - _load(cursors.taken)


@entry
def mark_written(cursors: Cursors, count: int) -> None:
    _store(cursors.written, cursors.written.value + count)


@entry
def mark_taken(cursors: Cursors, count: int) -> None:
    _store(cursors.taken, cursors.taken.value + count)


class Ring(NamedTuple):
    """Python uses `extend` and `drain`; compiled code uses the functions below."""

    cursors: Cursors
    rows: Rows

    @classmethod
    def new(cls, kind: type[Struct], capacity: int) -> Self:
        rows = np.empty(capacity, kind.dtype)
        rows.view(np.uint8).fill(0)  # touch every page now, not in the loop
        return cls(Cursors.new(), rows)

    def extend(self, rows: Rows) -> None:
        if waiting(self.cursors) + len(rows) > len(self.rows):
            raise OverflowError("The ring's reader has stopped reading")
        self.rows[(self.cursors.written.value + np.arange(len(rows))) % len(self.rows)] = rows
        mark_written(self.cursors, len(rows))

    def drain(self) -> bytes:
        count, capacity = waiting(self.cursors), len(self.rows)
        first = int(self.cursors.taken.value) % capacity
        taken = self.rows[first : first + count].tobytes()
        if first + count > capacity:
            taken += self.rows[: first + count - capacity].tobytes()
        mark_taken(self.cursors, count)
        return taken


@jit
def room(ring: Ring) -> int:
    return len(ring.rows) - waiting(ring.cursors)


@jit
def push(ring: Ring, row: Struct) -> None:
    """The caller makes sure that there is room."""
    ring.rows[ring.cursors.written.value % len(ring.rows)] = row
    mark_written(ring.cursors, 1)


@jit
def peek(ring: Ring, place: int) -> Any:
    """The row that is `place` after the oldest. It is the caller's until it is marked taken."""
    return ring.rows[(ring.cursors.taken.value + place) % len(ring.rows)]
