"""Fusion, causal inference and the flexible prior, as problems to fit.

They are one observer, whose prior for a common cause is 1, or one number, or one for each phase.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ...config.perception import PRIORS, STRATEGIES
from ...config.struct import Floats
from ..fitting.fit import Fit, Problem
from ..fitting.likelihood import most_probable
from ..fitting.parameters import Parameter, Scale, Values
from . import causal, estimates
from .judgements import BOTH, CHOICES, PAIR, POINTING, SINGLE, Judgements, answers_in, share
from .senses import Senses, Sensing, best_fusion, row_by_row

ROUGH = 3.0  # times the spacing of the nodes, while the search is far from its end
ANSWERS = ["estimate_1", "estimate_2", "same"]


class Pairs:
    def __init__(self, model: str, data: Judgements) -> None:
        rows = data.of(*CHOICES, POINTING, SINGLE, PAIR)
        rows = rows[
            (rows["phase"] != "exposure")
            & ((rows["kind"] != PAIR) | rows[ANSWERS].notna().any(axis=1))
        ]
        self.senses = Senses(data.only(rows), holds_motor=False)
        self._strategy = estimates.STRATEGIES.index(STRATEGIES.get(model, "averaging"))
        pairs = self.senses.data.of(PAIR)
        pairs = pairs.assign(
            prior=[
                _prior_name(model, *own)
                for own in zip(pairs["phase"], pairs["sitting"], strict=True)
            ]
        )
        keys = ["prior", "rank", "stimulus_1", "stimulus_2"]
        self._pairs = pairs
        counted = pairs.groupby([*keys, *ANSWERS], dropna=False).size().reset_index(name="count")
        self.stimuli = counted.drop_duplicates(keys)[keys]
        self._own = {name: self.stimuli[name].to_numpy() for name in keys}
        starts = np.append(self.stimuli.index.to_numpy(int), len(counted))
        estimate_1, estimate_2, same, counts = (
            counted[name].to_numpy(float, copy=True) for name in (*ANSWERS, "count")
        )
        self._answers = estimates.Answers(estimate_1, estimate_2, same, counts, starts)
        self._priors, self._prior_places = np.unique(
            self._own["prior"].astype(str), return_inverse=True
        )

    def problem(self) -> Problem:
        parameters = self.senses.parameters() + [
            share(str(name), 0.5) for name in self._priors if name
        ]
        has_estimates = np.isfinite([self._answers.estimate_1, self._answers.estimate_2]).any()
        exact, rough = (
            row_by_row(parameters, partial(self.log_likelihood, coarseness=c)) for c in (1.0, ROUGH)
        )
        problem = Problem(
            parameters, exact, answers_in(self.senses.data.table), first=self.senses.first_guess()
        )
        if has_estimates:
            return replace(problem, starts=2, start_spread=0.4, rough=rough)
        return replace(problem, starts=6, start_spread=0.6)

    def log_likelihood(
        self, values: Values, coarseness: float = 1.0, together: tuple[Floats, Floats] | None = None
    ) -> float:
        senses = self.senses
        given = self.senses.read(values)
        total = senses.of_choices(given, together)
        if len(senses.singles.is_first):
            usual = np.log1p(-given.stray) + senses.singles.log_densities(given)
            total += np.logaddexp(usual, np.log(given.stray * senses.stray_density)).sum()
        if len(self.stimuli):
            slips = given.lapse, given.stray, senses.stray_density
            answers = self._answers._replace(
                estimate_1=self._answers.estimate_1 - given.mean - given.offset,
                estimate_2=self._answers.estimate_2 - given.mean - given.offset,
            )
            total += estimates.pairs_log_likelihood(
                self._strategy,
                *self._sensed(values, given),
                answers,
                given.motor,
                *slips,
                coarseness,
            )
        return total

    def predicted(self, values: Values) -> pd.DataFrame:
        """Each trial of a pair, with the chance of "same" and the mean of each estimate."""
        given, rows = self.senses.read(values), []
        for belief, (first, second) in zip(*self._sensed(values, given), strict=True):
            same = causal.chance_of_same(causal.Belief(*belief), first, second)
            means = estimates.mean_estimates(self._strategy, causal.Belief(*belief), first, second)
            rows.append(
                (
                    *np.add(means, given.mean + given.offset),
                    given.lapse / 2 + (1 - given.lapse) * same,
                )
            )
        names = [f"predicted_{name}" for name in ANSWERS]
        columns = dict(zip(names, np.reshape(rows, (-1, len(names))).T, strict=True))
        return self._pairs.merge(self.stimuli.assign(**columns))

    def _sensed(self, values: Values, given: Sensing) -> tuple[Floats, Floats]:
        own = self._own
        beliefs = np.empty((len(self.stimuli), len(causal.Belief._fields)))
        priors = np.array([values.get(name, 1.0) for name in self._priors])[self._prior_places]
        beliefs.T[:] = np.broadcast_arrays(
            given.paired_1**2, given.paired_2[own["rank"]] ** 2, given.prior_variance, priors
        )
        return beliefs, np.column_stack(
            [given.felt(own["stimulus_1"]), own["stimulus_2"] - given.mean]
        )

    def optimality(self, fit: Fit) -> dict[str, Any]:
        """A likelihood-ratio test against two cues together having any weight and any noise."""
        data = self.senses.data
        problem = self.problem()
        rows = data.of(BOTH)
        free = list[Parameter]()
        for rank, own in rows.groupby("rank"):
            free.append(data.size(data.named("sigma_both", rank), 4))  # type: ignore[arg-type]
            if (own["stimulus_2"] - own["stimulus_1"]).abs().max() > 1e-6 * data.degree:
                free.append(Parameter(data.named("weight_2", rank), 0.5, 1.0, Scale.LINEAR))  # type: ignore[arg-type]

        def together(values: Values) -> tuple[Floats, Floats]:
            weights, sds = (
                np.array(
                    [values.get(data.named(stem, rank), best) for rank, best in enumerate(bests)]
                )
                for stem, bests in zip(
                    ("weight_2", "sigma_both"), best_fusion(self.senses.read(values)), strict=True
                )
            )
            return weights, sds

        parameters = [*problem.parameters, *free]
        evaluate = row_by_row(
            parameters, lambda values: self.log_likelihood(values, 1.0, together(values))
        )
        wider = replace(problem, parameters=parameters, evaluate=evaluate, rough=None, starts=2)
        found = most_probable(
            wider,
            wider.space({name: fit.parameters[name] for name in fit.fixed}, [*fit.parameters]),
        )
        if found.log_likelihood is None or fit.log_likelihood is None:
            return {"failure": found.failure}
        ratio = max(2 * (found.log_likelihood - fit.log_likelihood), 0.0)
        weights, sds = best_fusion(self.senses.read(found.parameters))
        best = {
            data.named(stem, rank): float(value)
            for stem, own in (("sigma_both", sds), ("weight_2", weights))
            for rank, value in enumerate(own)
        }
        return {
            "chi_square": ratio,
            "df": len(free),
            "p": float(chdtrc(len(free), ratio)),
            "measured": {p.name: found.parameters[p.name] for p in free},
            "optimal": {p.name: best[p.name] for p in free},
        }


def _prior_name(model: str, phase: str, sitting: str) -> str:
    if model not in PRIORS:
        return "" if model == "fusion" else "p_common"
    is_shared = phase != "post" and model == "common-cause-prior"
    return "p_common_pre" if is_shared else f"p_common_{phase or 'pre'}_{sitting}".rstrip("_")
