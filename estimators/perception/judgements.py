"""One person's judgements, whatever the task and the lab, as the models take them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..fitting.parameters import Parameter, Scale

# The kinds of row. The first five have `yes` of `total` answers.
LEVEL = "level"  # any psychometric trial
SIDE_1, SIDE_2 = "side 1", "side 2"  # was this one cue right of the standard, or of the middle?
BOTH = "both"  # were the two cues, together, right of the standard?
ACROSS = "across"  # was cue 2 right of cue 1?
POINTING, SINGLE, PAIR = "pointing", "single", "pair"  # with estimates; a pair may have `same`
ODDITY = "oddity"  # `yes` of `total` were correct
CHOICES = (SIDE_1, SIDE_2, BOTH, ACROSS)
LOG_SD, LOGIT_SD = 1.5, 2.0
LAPSE = Parameter("lapse", 0.0, 0.3, Scale.FOLDED)


class Judgements(NamedTuple):
    table: pd.DataFrame  # `rank` is the place of a row's reliability in `levels`
    levels: list[str]  # one empty name, if cue 2 has only one
    degree: float  # the size in these data of what would be a degree in the published tasks
    is_ours: bool = False  # in metres, between the hand and a cloud

    @property
    def cues(self) -> tuple[str, str]:
        return ("hand", "cloud") if self.is_ours else ("cue 1", "cue 2")

    def of(self, *kinds: str) -> pd.DataFrame:
        return self.table[self.table["kind"].isin(kinds)]

    def only(self, rows: pd.DataFrame) -> "Judgements":
        return self._replace(table=rows)

    def named(self, stem: str, rank: int) -> str:
        return f"{stem}_{self.levels[rank]}".rstrip("_")

    def size(self, name: str, degrees: float, held: float | None = None) -> Parameter:
        return Parameter(name, degrees * self.degree, LOG_SD, Scale.LOG, held)


def share(name: str, typical: float) -> Parameter:
    return Parameter(name, typical, LOGIT_SD, Scale.LOGIT)


def tallied(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """One row for each stimulus."""
    return rows.groupby(keys, dropna=False, as_index=False)[["yes", "total"]].sum()


def answers_in(rows: pd.DataFrame) -> int:
    estimates = rows[["estimate_1", "estimate_2", "same"]].count().sum()
    return int(estimates + np.nansum(rows["total"]))
