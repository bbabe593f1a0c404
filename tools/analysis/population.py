"""Who is simulated: people about typical traits, or about those of a pilot."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from ...config.adaptation import LEARNERS, MODELS, Population
from ...config.errors import InputError, suggestion
from ...config.files import read_text
from ...config.loader import validate
from ...config.struct import Rows
from ...estimators.adaptation.models import M_PER_UNIT, in_unit, is_length
from ...estimators.adaptation.traits import NAMES, VARYING, people, scatter

MAX_PILOT_BYTES = 50_000_000


@dataclass(frozen=True)
class Crowd:
    learner: str = "bayesian"
    population: Population = field(default_factory=Population)
    pilots: Sequence[Mapping[str, float]] = ()  # each person is drawn about one of these

    @classmethod
    def of(
        cls, learner: str | None = None, traits: Mapping[str, float] = {}, pilot: Path | None = None
    ) -> Self:
        """`traits` outrank a pilot's, which is a file that `fit --json` wrote."""
        if learner not in (None, *LEARNERS):
            raise InputError(
                f"--learner {learner}: {suggestion(learner or '', LEARNERS, 'learners')}"
            )
        population = validate(Population, dict(traits), "--set")
        learner, pilots = _read_pilot(pilot, learner) if pilot else (learner or "bayesian", [])
        return cls(learner, population, [each | dict(traits) for each in pilots])

    def draw(self, count: int, rng: np.random.Generator) -> Rows:
        """In metres."""
        given = self.population
        centres = [people(dict(given) | dict(pilot)) for pilot in self.pilots or [{}]]
        drawn: Rows = np.concatenate(centres)[rng.integers(len(centres), size=count)]
        scatter(drawn, given.scatter * rng.standard_normal((count, len(VARYING))))
        drawn["shift_m_per_gain"] *= rng.lognormal(0, given.scatter, count)
        for name in ("bias_v_m", "bias_p_m"):
            drawn[name] += rng.normal(0, given.pointing_bias_sd_m, count)
        drawn["bias_reach_m"] += rng.normal(0, given.reach_bias_sd_m, count)
        return drawn


def converted(drawn: Rows, unit: str) -> Rows:
    """From metres."""
    own = drawn.copy()
    for name in filter(is_length, NAMES):
        own[name] /= M_PER_UNIT[unit]
    return own


def _read_pilot(path: Path, learner: str | None) -> tuple[str, list[dict[str, float]]]:
    """By default the learner is the model that does best by AIC. Biases are drawn afresh."""
    try:
        fits = json.loads(read_text(path, MAX_PILOT_BYTES))["fits"]
        fits = [fit for fit in fits if fit["converged"] and fit["model"] in MODELS]
        aics: dict[str, list[float]] = {}
        for fit in fits:
            aics.setdefault(fit["model"], []).append(fit["aic"])
        learner = learner or min(aics, key=lambda model: np.mean(aics[model]), default="any model")
        pilots = [
            {
                name: fit["parameters"][own] * (M_PER_UNIT[fit["unit"]] if is_length(name) else 1)
                for name in (*VARYING, "shift_m_per_gain")
                if (own := in_unit(name, fit["unit"])) in fit["parameters"]
            }
            for fit in fits
            if fit["model"] == learner
        ]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(
            f"--pilot {path}: is not what `fit --json` prints. Make it with: reachloop fit FILE... "
            "--model bayesian --model mle --json > pilot.json"
        ) from error
    if not pilots:
        raise InputError(f"--pilot {path}: holds no converged fit of {learner}.")
    if any("mse" in fit for fit in fits):
        raise InputError(f"--pilot {path}: least squares says nothing of noise. Fit by likelihood.")
    for pilot in pilots:
        validate(Population, pilot, f"--pilot {path}")
    return learner, pilots
