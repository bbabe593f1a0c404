"""The recalibration models as problems to fit. Each sitting starts with no shift."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp

from ...config.struct import Floats, Rows
from ..fitting.fit import Problem
from ..fitting.parameters import Values
from .causal import Belief
from .judgements import (
    ACROSS,
    PAIR,
    POINTING,
    SIDE_1,
    SIDE_2,
    SINGLE,
    Judgements,
    answers_in,
    share,
)
from .numerics import sobol_normals
from .recalibration import (
    CAUSAL,
    FIXED_RATIO,
    RULES,
    TWO_RATES,
    Evidence,
    Learning,
    gain_at,
    gain_over,
    learning_of,
    moments,
    paths,
)
from .senses import Senses, Sensing, row_by_row

PATHS = 4096
SKEWED = 0.1  # in one sitting's log-likelihood, between the moments and the paths


class Sitting(NamedTuple):
    name: str
    rank: int
    stimuli_1: Floats
    stimuli_2: Floats
    is_pre: Rows  # among the estimates of single cues
    is_post: Rows


class Sittings:
    def __init__(self, model: str, data: Judgements) -> None:
        table, pairs = data.table, data.of(PAIR)
        exposed = pairs[pairs["phase"] == "exposure"]
        used = table["kind"].isin([SIDE_1, SIDE_2, POINTING, ACROSS]) | table.index.isin(
            exposed.index
        )
        used |= (table["kind"] == SINGLE) & table["phase"].isin(["pre", "post"])
        self.senses = Senses(data.only(table[used]))
        self._model = model
        singles = self.senses.singles
        self._sittings = [
            Sitting(
                str(name),
                int(own["rank"].iloc[0]),
                own["stimulus_1"].to_numpy(),
                own["stimulus_2"].to_numpy(),
                (singles.sittings == name) & (singles.phases == "pre"),
                (singles.sittings == name) & (singles.phases == "post"),
            )
            for name, own in exposed.groupby("sitting", sort=False)
        ]

    def problem(self) -> Problem:
        rates = (
            [("alpha_1", 0.01), ("alpha_2", 0.003)]
            if self._model in TWO_RATES
            else [("alpha", 0.01)]
        )
        parameters = [p for p in self.senses.parameters() if p.name != "stray"]
        if (
            RULES[self._model] == FIXED_RATIO
        ):  # charged for noises that it has no use for, it never wins
            parameters = [
                p._replace(may_idle=p.name.startswith(("sigma_1", "sigma_2"))) for p in parameters
            ]
        if RULES[self._model] == CAUSAL:
            parameters.append(share("p_common", 0.5))
        parameters += [share(*rate) for rate in rates]
        evaluate = row_by_row(parameters, self._log_likelihood)
        return Problem(
            parameters,
            evaluate,
            answers_in(self.senses.data.of(ACROSS, SINGLE)),
            starts=6,
            first=self.senses.first_guess(),
            start_spread=0.4,
        )

    def by_paths(self, values: Values) -> Problem | None:
        """If the shifts are far from normal at these values: a problem that assumes no shape."""
        if RULES[self._model] != CAUSAL:
            return None
        draws = sobol_normals(2 * max(len(each.stimuli_1) for each in self._sittings), PATHS)
        given = self.senses.read(values)
        if (
            np.abs(self._gains(values, given, draws) - self._gains(values, given, None)).max()
            <= SKEWED
        ):
            return None
        problem = self.problem()
        exact, rough = (
            partial(self._log_likelihood, draws=d) for d in (draws, draws[:, : PATHS // 8].copy())
        )
        return replace(
            problem,
            evaluate=row_by_row(problem.parameters, exact),
            rough=row_by_row(problem.parameters, rough),
            first=values,
            starts=1,
        )

    def shifts(self, values: Values) -> list[dict[str, Any]]:
        """Of each sitting and cue, towards the other cue: as measured, and as predicted."""
        given = self.senses.read(values)
        singles = self.senses.singles
        found = []
        residuals, _, kept = singles.misses(given)
        for sitting in self._sittings:
            learning, first, second = self._exposure(sitting, values, given)
            predicted = moments(learning, first, second)
            way = np.sign(np.mean(second - first))
            row = {"sitting": sitting.name, "reliability": self.senses.data.levels[sitting.rank]}
            for cue, own, sign, mean in (
                (1, singles.is_first, way, predicted.mean_1),
                (2, ~singles.is_first, -way, predicted.mean_2),
            ):
                pre, post = (
                    (residuals / kept)[own & phase] for phase in (sitting.is_pre, sitting.is_post)
                )
                measured = (
                    float(sign * (post.mean() - pre.mean())) if len(pre) and len(post) else None
                )
                row |= {f"measured_{cue}": measured, f"predicted_{cue}": float(sign * mean)}  # type: ignore[dict-item]
            found.append(row)
        return found

    def _log_likelihood(self, values: Values, draws: Floats | None = None) -> float:
        given = self.senses.read(values)
        unshifted = self.senses.of_choices(given) + self.senses.singles.log_densities(given).sum()
        return float(unshifted + self._gains(values, given, draws).sum())

    def _gains(self, values: Values, given: Sensing, draws: Floats | None) -> Floats:
        """What each sitting's shifts add to the log-likelihood of its last estimates."""
        residuals, variances, kept = self.senses.singles.misses(given)
        scores = kept * residuals / variances
        precisions = kept**2 / variances
        gains = []
        for sitting in self._sittings:
            cues = [
                sitting.is_post & (self.senses.singles.is_first == first) for first in (True, False)
            ]
            evidence = Evidence(*(each[own].sum() for each in (scores, precisions) for own in cues))
            exposure = self._exposure(sitting, values, given)
            if draws is None:
                gains.append(gain_over(evidence, moments(*exposure)))
            else:
                gains.append(
                    logsumexp(gain_at(evidence, *paths(*exposure, draws)), b=1 / draws.shape[1])
                )
        return np.array(gains)

    def _exposure(
        self, sitting: Sitting, values: Values, given: Sensing
    ) -> tuple[Learning, Floats, Floats]:
        variances = given.paired_1**2, given.paired_2[sitting.rank] ** 2, given.prior_variance
        belief = Belief(*variances, values.get("p_common", 0.5))
        return (
            learning_of(self._model, values, belief),
            given.felt(sitting.stimuli_1),
            sitting.stimuli_2 - given.mean,
        )
