"""Recalibration against reliability: what was measured, and what each model makes of it."""

from collections.abc import Sequence

import pandas as pd

from ....estimators.fitting.fit import Fit
from ...analysis.perception.judgements import Judge
from ...plots.colours import GREY, SERIES
from ..document import Picture, Section
from .axes import panels, shown_unit


def sections(judges: Sequence[Judge], fits: Sequence[Fit], suffix: str) -> list[Section]:
    rows = pd.DataFrame(
        {"model": fit.model, "participant": fit.participant} | shift
        for fit in fits
        for shift in fit.details.get("shifts", ())
    )
    if rows.empty:
        return []
    data = judges[0].data
    factor, unit = shown_unit(data)
    figure, places = panels(2)
    figure.set_size_inches(8, 3.6)
    levels = [*dict.fromkeys(level for judge in judges for level in judge.data.levels)]
    each = factor * rows.drop(columns="sitting").set_index(
        ["model", "reliability", "participant"]
    ).astype(float)
    each = each.groupby(level=["model", "reliability", "participant"], sort=False).mean()
    for cue, (axes, name) in enumerate(zip(places, data.cues, strict=True), 1):
        for at, model in enumerate(rows["model"].unique()):
            people = each.loc[model].groupby(level="reliability")
            means, errors = people.mean().reindex(levels), people.sem().reindex(levels)
            if not at:
                axes.errorbar(
                    levels,
                    means[f"measured_{cue}"],
                    errors[f"measured_{cue}"],
                    fmt="o",
                    color=GREY,
                    label="measured",
                    zorder=3,
                )
            axes.plot(
                levels,
                means[f"predicted_{cue}"],
                ".-",
                color=SERIES[at],
                label=model.removeprefix("recalibration-"),
            )
        axes.set(title=name, xlabel=f"reliability of {data.cues[1]}")
    places[1].sharey(places[0])
    places[0].set_ylabel(f"shift towards the other cue{unit}")
    figure.legend(*places[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    caption = "The mean shift over the exposure, with its standard error between participants."
    return [Section("Recalibration", [Picture(f"recalibration{suffix}", figure, caption)])]
