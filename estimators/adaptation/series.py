"""The trials that a person met, and a group's mean of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array

from ...config.struct import Floats, Rows
from .sessions import expectations
from .tracker import MEASURES

VISUAL, PROPRIO, REACH = MEASURES


class Series(NamedTuple):
    """One person's trials, in the order in which they learnt from them."""

    trials: Rows
    numbers: Rows  # a repeat has the number of its trial
    unit: str  # of all lengths in `trials`: m or deg

    @property
    def measured(self) -> Floats:
        """The MEASURES, where they tell of a belief."""
        values = np.column_stack([self.trials[name] for name in MEASURES])
        values[self.trials["in_channel"] | self.trials["too_slow"], MEASURES.index(REACH)] = np.nan
        return values

    @property
    def measures(self) -> list[str]:
        columns = zip(MEASURES, self.measured.T, strict=True)
        return [name for name, values in columns if np.isfinite(values).any()]

    @property
    def sizes(self) -> Floats:
        """Of each trial's perturbation: the field's if there is one, or else the cursor's."""
        gains: Floats = self.trials["gain_n_s_m"]
        return gains if gains.any() else self.trials["cursor_shift_m"]

    def without(self, *measures: str) -> "Series":
        trials = self.trials.copy()
        for name in measures:
            trials[name] = np.nan
        return self._replace(trials=trials)


class GroupMean:
    """Each measure's mean on each trial, and the same mean of learners without noise.

    Each of those gets one participant's own trials, so schedules may differ.
    """

    def __init__(self, group: Sequence[Series]) -> None:
        self.numbers = np.unique(np.concatenate([series.numbers for series in group]))
        schedules: dict[str, tuple[int, Rows]] = {}
        sources, slots, values, size = [], [], [], 0
        for series in group:
            planned = series.without(*MEASURES).trials
            measured = series.measured
            key = repr(planned.tolist())
            start, _ = schedules.setdefault(key, (size, planned))
            size = max(size, start + measured.size)
            rows, columns = np.nonzero(np.isfinite(measured))
            sources.append(start + len(MEASURES) * rows + columns)
            slots.append(len(MEASURES) * self.numbers.searchsorted(series.numbers[rows]) + columns)
            values.append(measured[rows, columns])
        source, slot, value = np.hstack(sources), np.hstack(slots), np.hstack(values)
        self._starts = np.array([start for start, _ in schedules.values()]) // len(MEASURES)
        self._trials = np.concatenate([own for _, own in schedules.values()], dtype=planned.dtype)
        counts = np.bincount(slot, minlength=len(self.numbers) * len(MEASURES))
        self.has = counts > 0
        shares = 1 / counts[slot]
        self._averaging = coo_array((shares, (slot, source)), (len(counts), size)).tocsr()
        self.means: Floats = np.bincount(slot, value * shares, len(counts)).astype(float)

    def of_learners(self, model: str, learners: Rows) -> Floats:
        each = expectations(model, learners, self._trials, self._starts)
        return np.asarray((self._averaging @ each.reshape(len(learners), -1).T).T)

    def table(self, flat: Floats) -> Floats:
        """A row for each trial, and NaN where nobody was measured."""
        return np.where(self.has, flat, np.nan).reshape(-1, len(MEASURES))
