"""A model's parameters, with their priors."""

from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from ...config.struct import Floats

Values = dict[str, float]


class Scale(Enum):
    """On which the prior is normal."""

    LINEAR = auto()
    LOG = auto()
    LOGIT = auto()
    FOLDED = auto()  # a share that is often 0: the square of a sine, with its prior about 0


FORTH: dict[Scale, Callable[[Floats], Floats]] = {
    Scale.LOG: np.log,
    Scale.LOGIT: logit,
    Scale.FOLDED: lambda share: np.arcsin(np.sqrt(share)),
}
BACK: dict[Scale, Callable[[Floats], Floats]] = {
    Scale.LOG: np.exp,
    Scale.LOGIT: expit,
    Scale.FOLDED: lambda angle: np.sin(angle) ** 2,
}


class Parameter(NamedTuple):
    name: str
    typical: float  # the prior's median
    spread: float  # its SD, on its scale
    scale: Scale
    held: float | None = None  # its value, if it is fitted only on request
    below: float = np.inf  # what the model cannot take, though the scale can
    may_idle: bool = False  # often it does nothing, so AIC counts it only where it is pinned down

    def allows(self, value: float) -> bool:
        least = -np.inf if self.scale == Scale.LINEAR else 0.0
        most = 1.0 if self.scale in (Scale.LOGIT, Scale.FOLDED) else np.inf
        return bool(np.isfinite(value) and least <= value <= most and value < self.below)


class Space:
    """The free parameters as scores: each is so many SDs of its prior from the median."""

    def __init__(self, parameters: Sequence[Parameter], fixed: Mapping[str, float]) -> None:
        self.names = [p.name for p in parameters]
        self.fixed = dict(fixed)
        self.free = [p for p in parameters if p.name not in fixed]
        self.places = [self.names.index(p.name) for p in self.free]
        self._row = np.array([fixed.get(p.name, p.typical) for p in parameters], float)
        self._on = {s: np.flatnonzero([p.scale == s for p in self.free]) for s in BACK}
        self._spreads = np.array([p.spread for p in self.free])
        self._centres = self._convert(FORTH, self._row[self.places])

    def values(self, scores: Floats) -> Floats:
        """Of the free parameters."""
        return self._convert(BACK, self._centres + self._spreads * scores)

    def scores(self, values: Floats) -> Floats:
        return np.asarray((self._convert(FORTH, values.copy()) - self._centres) / self._spreads)

    def interval(self, scores: Floats, margins: Floats) -> tuple[Floats, Floats]:
        lows = scores - margins
        highs = scores + margins
        folded = self._on[Scale.FOLDED]
        lows[folded] = (abs(scores) - margins)[folded].clip(0)
        highs[folded] = np.minimum(abs(scores) + margins, np.pi / 2 / self._spreads)[folded]
        return self.values(lows), self.values(highs)

    def completed(self, values: Floats) -> Floats:
        """Rows of all the parameters, from rows of the free ones."""
        rows = self._row[None].repeat(len(values), axis=0)
        rows[:, self.places] = values
        return rows

    def rows(self, scores: Floats) -> Floats:
        return self.completed(self.values(scores))

    def named(self, values: Floats) -> Values:
        return dict(zip(self.names, self.completed(values[None])[0].tolist(), strict=True))

    def _convert(self, ways: dict[Scale, Callable[[Floats], Floats]], numbers: Floats) -> Floats:
        for scale, way in ways.items():
            numbers[..., self._on[scale]] = way(numbers[..., self._on[scale]])
        return numbers
