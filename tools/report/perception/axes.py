"""What the perception figures share."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ....estimators.perception.judgements import Judgements

MAX_POINTS = 11


def shown_unit(data: Judgements) -> tuple[float, str]:
    """The factor, and the end of a label. Another lab's unit is not known."""
    return (1e3, " (mm)") if data.is_ours else (1.0, "")


def panels(count: int, across: int = 4) -> tuple[Figure, list[Axes]]:
    columns = min(count, across)
    rows = math.ceil(count / across)
    figure = Figure(figsize=(max(2.7 * columns, 7 if count > 1 else 5), 0.6 + 2.3 * rows))
    return figure, [figure.add_subplot(rows, columns, at + 1) for at in range(count)]


def bins(values: pd.Series) -> pd.Series:
    """A key for each value: itself if there are few, and else which of equal spans it is in."""
    rounded = values.round(9)
    if rounded.nunique() <= MAX_POINTS:
        return rounded
    return pd.Series(np.round((values - values.min()) / np.ptp(values) * (MAX_POINTS - 1)))
