"""Who is simulated: people about typical traits, or about those of a pilot."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from ....config.adaptation import MODELS, Population
from ....config.errors import InputError
from ....config.files import read_text
from ....config.loader import validate
from ....config.protocol import Protocol
from ....config.rig import Rig
from ....config.struct import Floats, Rows
from ....estimators.adaptation.models import M_PER_UNIT, in_unit, is_length
from ....estimators.adaptation.series import REACH
from ....estimators.adaptation.sessions import perform
from ....estimators.adaptation.tracker import CONSTANTS, MEASURES
from ....estimators.adaptation.traits import NAMES, VARYING, people, scatter
from ....estimators.fitting.fit import Fit
from ....estimators.fitting.parameters import Values
from .design import Design
from .tidying import AHEAD, IN_DEGREES

if TYPE_CHECKING:
    import pandas as pd

EMULATORS_OWN = (*CONSTANTS, "pointing_walk_m", "pointing_trend_m")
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

    def perform(self, design: Design, count: int, rng: np.random.Generator) -> tuple[Rows, Floats]:
        """Their traits, and each one's MEASURES on each trial of the series, in its unit."""
        if design.series.trials["gain_n_s_m"].any() and any(
            "shift_m_per_gain" not in p for p in self.pilots
        ):
            raise InputError(
                "--pilot: it met no field, so says nothing of one. Set shift_m_per_gain."
            )
        drawn = converted(self.draw(count, rng), design.series.unit)
        measured, _ = perform(self.learner, drawn, design.series.trials, rng)
        for at, name in enumerate(MEASURES):
            if name not in design.measures:
                measured[..., at] = np.nan
            elif name != REACH:
                measured[..., at] += _drift_m(self.population, measured.shape[:2], rng)
        measured[:, design.series.numbers < 0] = np.nan
        measured[:, design.series.trials["in_channel"], MEASURES.index(REACH)] = np.nan
        return drawn, measured

    def table(self, protocol: Protocol, seed: int) -> tuple["pd.DataFrame", Values]:
        import pandas as pd

        design = Design.of(protocol, seed)
        rng = np.random.default_rng(seed)
        (person,), (measured,) = self.perform(design, 1, rng)
        unit = design.series.unit
        table = pd.DataFrame(design.rows)
        for name, values in zip(MEASURES, measured[design.series.numbers > 0].T, strict=True):
            if name in design.measures:
                table[IN_DEGREES[name] if unit == "deg" else name] = values
        for name, sd_m in zip(AHEAD, (person.pointing_v_m, person.pointing_p_m), strict=True):
            if name in design.measures:
                bias_m = rng.normal(0, self.population.pointing_bias_sd_m)
                table[AHEAD[name]] = rng.normal(bias_m, sd_m, len(table))
        return table, _named(person, unit)

    def embodied(self, rig: Rig, seed: int) -> Rig:
        for name in EMULATORS_OWN:
            if name in self.population.model_fields_set:
                raise InputError(f"--set {name}: is only for tables. The emulator has its own.")
        (drawn,) = self.draw(1, np.random.default_rng(seed))
        spreads = {"pointing_bias_sd_m", "reach_bias_sd_m"}
        traits = {name: float(drawn[name]) for name in VARYING}
        return rig.with_traits(
            "person", **traits, **self.population.model_dump(include=spreads, exclude_unset=True)
        )

    def recover(
        self, protocol: Protocol, models: Sequence[str], seed: int
    ) -> tuple[Values, list[Fit]]:
        from .fitting import fit_series

        design = Design.of(protocol, seed)
        (person,), (measured,) = self.perform(design, 1, np.random.default_rng(seed))
        series = design.with_measures(measured)
        fits = [fit_series(model, [series], participant=str(seed)) for model in models]
        return _named(person, series.unit), fits


def _named(person: Rows, unit: str) -> Values:
    return {in_unit(name, unit): float(person[name]) for name in NAMES}


def _drift_m(given: Population, shape: tuple[int, ...], rng: np.random.Generator) -> Floats | float:
    if not (given.pointing_walk_m or given.pointing_trend_m):
        return 0.0
    return rng.normal(given.pointing_trend_m, given.pointing_walk_m, shape).cumsum(axis=1)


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
