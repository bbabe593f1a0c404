"""A protocol at trial level: its trials for a linear learner, without the robot or the arm."""

from typing import NamedTuple, Self

from ....config.protocol import Protocol
from ....config.schedule import schedule
from ....config.struct import Floats
from ....estimators.adaptation.series import PROPRIO, REACH, VISUAL, Series
from ....estimators.adaptation.tracker import MEASURES
from ....rt.live.trial_row import planned_columns
from ....rt.stream.messages import Message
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

    def with_measures(self, measured: Floats) -> Series:
        trials = self.series.trials.copy()
        for name, values in zip(MEASURES, measured.T, strict=True):
            trials[name] = values
        return self.series._replace(trials=trials)
