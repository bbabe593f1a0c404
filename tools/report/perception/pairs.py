"""Judgements of pairs against their discrepancy, with what each model predicts."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from ....estimators.fitting.fit import Fit
from ....estimators.perception.pairs import ANSWERS, Pairs
from ...analysis.perception.judgements import Judge
from ...plots.colours import GREY, SERIES
from ..document import Picture, Section
from .axes import bins, panels, shown_unit

MAX_COLUMNS = 4


def sections(judges: Sequence[Judge], fits: Sequence[Fit], suffix: str) -> list[Section]:
    data = {judge.session.name: judge.data for judge in judges}
    tables = []
    for fit in fits:
        if fit.about == "two cues":
            rows = Pairs(fit.model, data[fit.participant]).predicted(fit.parameters)
            levels = rows["rank"].map(dict(enumerate(data[fit.participant].levels)))
            stage = (rows["phase"] + " " + rows["sitting"]).where(rows["phase"] != "", "")
            if len(rows):
                tables.append(
                    rows.assign(model=fit.model, panel=(levels + " " + stage).str.strip())
                )
    if not tables:
        return []
    caption = "The group's mean answers to pairs, and each model's, by reliability and phase."
    figure = _figure(judges[0], pd.concat(tables, ignore_index=True))
    return [Section("Pairs of cues", [Picture(f"pairs{suffix}", figure, caption)])]


def _figure(judge: Judge, rows: pd.DataFrame) -> Figure:
    factor, unit = shown_unit(judge.data)
    first, second = judge.data.cues
    labels = {
        "same": 'share of "same"',
        "estimate_1": f"error of {first}{unit}",
        "estimate_2": f"error of {second}{unit}",
    }
    for name, stimulus in zip(ANSWERS, ("stimulus_1", "stimulus_2"), strict=False):
        for column in (name, f"predicted_{name}"):
            rows[column] = factor * (rows[column] - rows[stimulus])
    rows["apart"] = factor * (rows["stimulus_2"] - rows["stimulus_1"])
    rows["bin"] = bins(rows["apart"])
    names = [*rows.sort_values("rank", kind="stable")["panel"].unique()][:MAX_COLUMNS]
    cells = [(answer, name) for answer in labels if rows[answer].count() for name in names]
    figure, places = panels(len(cells), len(names))
    for axes, (answer, name) in zip(places, cells, strict=True):
        own = rows[(rows["panel"] == name) & rows[answer].notna()]
        for at, (model, each) in enumerate(own.groupby("model", sort=False)):
            means = each.groupby("bin")[["apart", answer, f"predicted_{answer}"]].mean()
            if not at:
                axes.plot(
                    means["apart"],
                    means[answer],
                    "o",
                    color=GREY,
                    markersize=4,
                    label="measured",
                    zorder=3,
                )
            axes.plot(
                means["apart"],
                means[f"predicted_{answer}"],
                color=SERIES[at % len(SERIES)],
                label=model,
            )
        axes.set(xlabel=f"{second} − {first}{unit}", ylabel=labels[answer] * (name == names[0]))
        axes.set_title(name[:40], size="medium")
    figure.legend(*places[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure
