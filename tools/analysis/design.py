"""A protocol at trial level: its trials for a linear learner, without the robot or the arm."""

from typing import NamedTuple, Self

import numpy as np

from ...config.adaptation import Population
from ...config.errors import InputError
from ...config.protocol import Protocol
from ...config.schedule import schedule
from ...config.struct import Floats, Rows
from ...estimators.adaptation.models import PROPRIO, REACH, VISUAL, Series
from ...estimators.adaptation.sessions import perform
from ...estimators.adaptation.tracker import MEASURES
from ...rt.live.trial_row import planned_columns
from ...rt.stream.messages import Message
from .population import Crowd, converted
from .series import series_of, unit_of

STEPS = {"reach": REACH, "localise_target": VISUAL, "localise_hand": PROPRIO}


class Design(NamedTuple):
    """Nobody fails a trial, and no block ends early."""

    rows: list[Message]  # without practice
    series: Series
    measures: list[str]

    @classmethod
    def of(cls, protocol: Protocol, seed: int) -> Self:
        rows: list[Message] = [
            {"block": trial.block, "trial": trial.number, "catch": int(trial.is_catch)}
            | planned_columns(trial.perturbation, trial.start_m, trial.target_m)
            for trial in schedule(protocol, seed)
        ]
        measures = [STEPS[step.kind] for step in protocol.steps]
        series = series_of(rows, unit_of(rows) if measures == [REACH] else "m")
        return cls([row for row in rows if row["trial"] > 0], series, measures)

    def perform(self, crowd: Crowd, count: int, rng: np.random.Generator) -> tuple[Rows, Floats]:
        """Their traits, and each one's MEASURES on each trial of the series, in its unit."""
        if self.series.trials["gain_n_s_m"].any() and any(
            "shift_m_per_gain" not in p for p in crowd.pilots
        ):
            raise InputError(
                "--pilot: it met no field, so says nothing of one. Set shift_m_per_gain."
            )
        drawn = converted(crowd.draw(count, rng), self.series.unit)
        measured, _ = perform(crowd.learner, drawn, self.series.trials, rng)
        for at, name in enumerate(MEASURES):
            if name not in self.measures:
                measured[..., at] = np.nan
            elif name != REACH:
                measured[..., at] += _drift_m(crowd.population, measured.shape[:2], rng)
        measured[:, self.series.numbers < 0] = np.nan
        measured[:, self.series.trials["in_channel"], MEASURES.index(REACH)] = np.nan
        return drawn, measured

    def with_measures(self, measured: Floats) -> Series:
        trials = self.series.trials.copy()
        for name, values in zip(MEASURES, measured.T, strict=True):
            trials[name] = values
        return self.series._replace(trials=trials)


def _drift_m(given: Population, shape: tuple[int, ...], rng: np.random.Generator) -> Floats | float:
    if not (given.pointing_walk_m or given.pointing_trend_m):
        return 0.0
    return rng.normal(given.pointing_trend_m, given.pointing_walk_m, shape).cumsum(axis=1)
