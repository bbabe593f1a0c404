"""A simulated observer, who senses a trial's intervals and then answers by one of the models."""

from typing import NamedTuple

import numpy as np

from ...config.perception import PRIORS, RECALIBRATIONS, STRATEGIES, Senses
from .causal import Belief, infer, next_prior
from .oddity import log_scores, posterior
from .psychometric import fused
from .recalibration import learning_of, steps

ODDITY_PRIOR_M = 0.052  # which the oddity model's fit holds


class State(NamedTuple):
    shift_1: float
    shift_2: float
    p_common: float


class Glimpse(NamedTuple):
    """From the mean of the prior. NaN is a cue that was not there."""

    x: float
    y: float


class Observer:
    """They learn from each pair that they point to, unless they were asked if it was one."""

    def __init__(self, model: str, senses: Senses, rng: np.random.Generator) -> None:
        self._model, self._senses, self._rng = model, senses, rng
        self.state = State(0.0, 0.0, senses.p_common)
        self.sitting = ""
        self._glimpses: list[Glimpse] = []
        self._sd_2, self._has_judged = senses.sigma_2_high, False

    def begin_trial(self, sitting: str) -> None:
        """What was learnt is gone by the next sitting."""
        if sitting != self.sitting:
            self.state = State(0.0, 0.0, self._senses.p_common)
            self.sitting = sitting
        self._glimpses, self._has_judged = [], False

    def sense(self, hand_m: float | None, cloud_m: float | None, reliability: str | None) -> None:
        own, x, y = self._senses, np.nan, np.nan
        if hand_m is not None:
            x = self._rng.normal(own.slope * hand_m + own.bias + self.state.shift_1, own.sigma_1)
        if cloud_m is not None:
            self._sd_2 = own.sigma_2(reliability or "high")
            y = self._rng.normal(cloud_m + self.state.shift_2, self._sd_2)
        self._glimpses.append(Glimpse(x - own.mean_prior, y - own.mean_prior))

    def choose(self, question: str) -> int:
        """Whether the second was to the right, or they were the same; or which was the odd one."""
        self._has_judged = True
        if self._rng.random() < self._senses.lapse:
            return int(self._rng.integers(len(self._glimpses) if question == "odd" else 2))
        if question == "same":
            return int(infer(self._belief(), *self._pair())[0] > 0.5)
        if question == "odd":
            return self._odd_one()
        first, second = map(self._place, self._glimpses)
        return int(second > first)

    def point(self, report: str, target_m: float = 0.0) -> float:
        own = self._senses
        aim_m = (
            target_m if report == "target" else own.mean_prior + self._estimate(report == "hand")
        )
        return float(self._rng.normal(aim_m, own.sigma_motor))

    def _estimate(self, is_hand: bool) -> float:
        belief = self._belief()
        x, y = self._pair()
        common, together, first, second = infer(belief, np.nan_to_num(x), np.nan_to_num(y))
        apart = first if is_hand else second
        if np.isnan(x + y):
            return apart
        if not self._has_judged:
            self._learn(belief, x, y, common)
        match STRATEGIES.get(self._model):
            case "selection":
                return together if common > 0.5 else apart
            case "matching":
                return together if self._rng.random() < common else apart
        return apart + common * (together - apart)

    def _learn(self, belief: Belief, x: float, y: float, common: float) -> None:
        shift_1, shift_2, p_common = self.state
        if self._model in PRIORS:
            self.state = State(shift_1, shift_2, next_prior(p_common, common, self._senses.alpha_p))
        elif self._model in RECALIBRATIONS:
            one, two = steps(learning_of(self._model, vars(self._senses), belief), x, y)
            self.state = State(shift_1 + one, shift_2 + two, p_common)

    def _belief(self) -> Belief:
        own = self._senses
        p_common = 1.0 if self._model == "fusion" else self.state.p_common
        return Belief(own.sigma_1**2, self._sd_2**2, own.sigma_prior**2, float(p_common))

    def _pair(self) -> Glimpse:
        return Glimpse(*np.fmax.reduce(self._glimpses).tolist())

    def _place(self, glimpse: Glimpse) -> float:
        sds = np.where(np.isnan(glimpse), np.inf, [self._senses.sigma_1, self._sd_2])
        return float(fused(np.nan_to_num(glimpse), sds)[0])

    def _odd_one(self) -> int:
        if np.isnan(self._glimpses).any() or self._model == "fusion":
            places = np.array([*map(self._place, self._glimpses)])
            return int(np.abs(places - places.mean()).argmax())
        own = self._senses
        ones, twos = (np.subtract(self._glimpses, [own.bias, 0.0]).T)[..., None].copy()
        noises = np.full(len(ones), own.sigma_1**2), self._sd_2**2
        return int(
            posterior(
                *log_scores(ones, twos, *noises, ODDITY_PRIOR_M**2, float(self.state.p_common))
            )[0].argmax()
        )
