"""Oddity as a problem to fit. One cue alone tells of its noise, and two of the prior."""

import numpy as np

from ..fitting.fit import Problem
from ..fitting.parameters import Parameter, Scale, Values
from .judgements import LAPSE, ODDITY, Judgements, share, tallied
from .oddity import Viewer, alone, rates
from .senses import row_by_row

SOFTNESS, DRAWS = 0.05, 4096
SURE = 1e-4  # the draws cannot tell a rarer error from none
USUAL_PRIOR_DEG = 20.0


class Probes:
    def __init__(self, data: Judgements) -> None:
        self._data = data
        self.counts = tallied(
            data.of(ODDITY), ["rank", "standard", "stimuli", "delta_1", "delta_2"]
        )

    def viewer(self, values: Values, rank: int, standard: float, stimuli: float) -> Viewer:
        sigmas = values.get("sigma_1", 1.0), values.get(self._data.named("sigma_2", rank), 1.0)
        prior = values.get("p_common", 1.0), values["sigma_prior"]
        return Viewer(*sigmas, *prior, values["beta"], np.nan_to_num(standard), int(stimuli))

    def problem(self) -> Problem:
        data, counts = self._data, self.counts
        ranks = np.unique(counts["rank"][counts["delta_2"].notna()])
        names = ["sigma_1"] if counts["delta_1"].count() else []
        names += [data.named("sigma_2", rank) for rank in ranks]
        has_pairs = counts[["delta_1", "delta_2"]].notna().all(axis=1).any()
        parameters = [share("p_common", 0.5)] if has_pairs else []
        parameters += [data.size(name, 4) for name in names]
        parameters += [
            data.size("sigma_prior", USUAL_PRIOR_DEG, USUAL_PRIOR_DEG * data.degree),
            Parameter("beta", 0.0, 0.02 / data.degree, Scale.LINEAR, held=0.0),
            LAPSE._replace(held=0.0),
        ]
        groups = [
            (key, own[["delta_1", "delta_2", "yes", "total"]].to_numpy().T)
            for key, own in counts.groupby(["rank", "standard", "stimuli"], dropna=False)
        ]

        def log_likelihood(values: Values) -> float:
            total = 0.0
            for key, (first, second, yes, asked) in groups:
                viewer = self.viewer(values, *key)  # type: ignore[arg-type]
                single = alone(viewer, np.nan_to_num(first), np.nan_to_num(second), SOFTNESS)
                chances = np.where(np.isnan(second), *single)
                both = np.isfinite(first + second)
                chances[both], _ = rates(viewer, first[both], second[both], SOFTNESS, DRAWS)
                lapse = values["lapse"]
                chances = lapse / viewer.stimuli + (1 - lapse) * chances.clip(SURE, 1 - SURE)
                total += yes @ np.log(chances) + (asked - yes) @ np.log1p(-chances)
            return total

        return Problem(
            parameters,
            row_by_row(parameters, log_likelihood),
            int(counts["total"].sum()),
            starts=2,
            start_spread=0.5,
        )
