"""What is to be fitted, and what comes of it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ...config.struct import Floats
from ..lattice import normal_points
from .parameters import Parameter, Scale, Space, Values

OFF_FOLD = 0.3
PINNED = 0.5  # of the prior's SD: the most that is left of one that the data pin down


class Integral(NamedTuple):
    """For each row of parameters. The others have a column for each linear parameter."""

    log_likelihoods: Floats
    means: Floats
    variances: Floats


@dataclass(frozen=True)
class Problem:
    """One model of one set of data."""

    parameters: Sequence[Parameter]
    evaluate: Callable[[Floats], Floats]  # rows of parameters → log-likelihoods, or residuals
    measurements: int
    starts: int = 4
    relabel: Callable[[Values], Values] = dict  # where two sets of values mean the same
    # If the model can integrate its linear parameters out, under priors of the given SDs:
    integrate: Callable[[Floats, Floats], Integral] | None = None
    start_spread: float = 1.0  # in SDs of the priors
    first: Values = field(default_factory=dict)  # where these start, if that is known
    rough: Callable[[Floats], Floats] | None = None  # a quicker `evaluate`, to get near the peak

    def space(self, fixed: Mapping[str, float], freed: Sequence[str]) -> Space:
        held = {p.name: p.held for p in self.parameters if p.held is not None}
        held = {name: value for name, value in held.items() if name not in freed}
        return Space(self.parameters, held | dict(fixed))

    def starting_scores(self, space: Space) -> Floats:
        """Linear parameters start at their centres, and folded ones just off their fold."""
        varies = np.array(
            [p.scale != Scale.LINEAR and p.name not in self.first for p in space.free]
        )
        scores = space.scores(np.array([self.first.get(p.name, p.typical) for p in space.free]))
        scores = scores + self.start_spread * normal_points(self.starts, len(varies)) * varies
        folded = [p.scale == Scale.FOLDED for p in space.free]
        return np.asarray(np.where(folded, abs(scores).clip(OFF_FOLD), scores))

    def relabelled(self, space: Space, values: Floats) -> Floats | None:
        """The free values under their proper labels, if they have others and may be swapped."""
        named = space.named(values)
        proper = self.relabel(named)
        moved = {name for name in named if proper[name] != named[name]}
        if moved and moved <= {p.name for p in space.free}:
            return np.array([proper[p.name] for p in space.free])
        return None


@dataclass(frozen=True)
class Fit:
    """One that did not converge has its `failure`, and no figures."""

    participant: str = ""
    model: str = ""
    group: str = ""
    about: str = ""  # which of their data; only fits about the same can be compared
    parameters: Values = field(default_factory=dict)
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)  # 95%
    fixed: Sequence[str] = ()
    unpinned: Sequence[str] = ()
    log_likelihood: float | None = None  # without any prior
    free_parameters: int = 0
    measurements: int = 0
    failure: str | None = None
    details: dict[str, Any] = field(default_factory=dict)  # whatever else the model has to say

    @classmethod
    def at(cls, space: Space, values: Floats, left: Floats, **more: Any) -> "Fit":
        """`left` is each free parameter's SD, as a share of its prior's."""
        loose = [p for p, share in zip(space.free, left, strict=True) if share > PINNED]
        more.setdefault("free_parameters", len(space.free) - sum(p.may_idle for p in loose))
        return cls(
            parameters=space.named(values),
            fixed=[name for name in space.names if name in space.fixed],
            unpinned=[p.name for p in loose],
            **more,
        )

    @property
    def label(self) -> str:
        return ": ".join(filter(None, [self.participant, self.details.get("condition")]))

    @property
    def converged(self) -> bool:
        return self.failure is None

    @property
    def aic(self) -> float | None:
        return self._penalised(2.0)

    @property
    def bic(self) -> float | None:
        return self._penalised(math.log(max(self.measurements, 1)))

    def as_dict(self) -> dict[str, Any]:
        plain = {name: value for name, value in vars(self).items() if name != "details"}
        return (
            plain | {"converged": self.converged, "aic": self.aic, "bic": self.bic} | self.details
        )

    def _penalised(self, each: float) -> float | None:
        if self.log_likelihood is None:
            return None
        return each * self.free_parameters - 2 * self.log_likelihood
