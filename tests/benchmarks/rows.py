"""What a benchmark gives, and how it times a call."""

import timeit
from typing import NamedTuple

import numpy as np


class Row(NamedTuple):
    what: str
    measured: str
    target: str = ""
    met: bool = True


def seconds(work, number=1, repeat=15):
    """The median, after one call that is not timed."""
    work()
    return np.median(timeit.repeat(work, number=number, repeat=repeat)) / number


def beside(what, ours_s, peer, theirs_s, times):
    measured = f"{duration(ours_s)}; {peer} {duration(theirs_s)} ({theirs_s / ours_s:.0f}×)"
    return Row(what, measured, f"≥ {times}×", theirs_s >= times * ours_s)


def duration(took_s):
    unit, size = ("µs", 1e6) if took_s < 1e-3 else ("ms", 1e3) if took_s < 0.1 else ("s", 1)
    return f"{took_s * size:.{2 if took_s * size < 10 else 3}g} {unit}"
