"""Psychometric functions, the bias line, and the test of optimal fusion."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ....estimators.fitting.fit import Fit
from ....estimators.perception.curves import conditions
from ....estimators.perception.judgements import ACROSS
from ....estimators.perception.psychometric import chance_of_yes
from ...analysis.perception.judgements import Judge
from ...analysis.tables import curve_table, optimality_table
from ...plots.colours import BLUE, GREY
from ..document import Part, Picture, Section
from .axes import bins, panels, shown_unit

MAX_PANELS = 20


def sections(judges: Sequence[Judge], fits: Sequence[Fit], suffix: str) -> list[Section]:
    found = []
    if curves := [fit for fit in fits if fit.model == "psychometric"]:
        caption = (
            "Everybody's answers together, and each one's function. A larger dot has more trials."
        )
        picture = Picture(f"psychometric{suffix}", _curves(judges, curves), caption)
        findings = [
            f"{fit.label}: PSE {fit.details['pse']:.4g}, JND {fit.details['jnd']:.4g}."
            for fit in curves * (len(curves) <= len(judges) <= 3)
            if fit.converged
        ]
        found.append(Section("Psychometric functions", [picture, curve_table(curves)], findings))
    parts: list[Part] = []
    if lines := {fit.participant: fit for fit in fits[::-1] if "bias" in fit.intervals}:
        caption = (
            "Where cue 2 must be to match cue 1, less cue 1's own place: each one's bias line."
        )
        parts.append(Picture(f"bias-line{suffix}", _bias_lines(judges, lines), caption))
    tested = [fit for fit in fits if "p" in fit.details.get("optimality", ())]
    if tested:
        parts.append(optimality_table(tested))
    rejected = sum(fit.details["optimality"]["p"] < 0.05 for fit in tested)
    findings = (
        [f"Optimal fusion is rejected, at p < 0.05, for {rejected} of {len(tested)}."]
        if tested
        else []
    )
    return found + ([Section("Between the senses", parts, findings)] if parts else [])


def _curves(judges: Sequence[Judge], fits: Sequence[Fit]) -> Figure:
    factor, unit = shown_unit(judges[0].data)
    counts = dict[str, list[pd.DataFrame]]()
    for judge in judges:
        for name, table in conditions(judge.data).items():
            counts.setdefault(name, []).append(table)
    figure, places = panels(min(len(counts), MAX_PANELS))
    for axes, (name, tables) in zip(places, counts.items(), strict=False):
        rows = pd.concat(tables, ignore_index=True)
        sums = rows.assign(level=rows["level"] * rows["total"]).groupby(bins(rows["level"])).sum()
        sizes = 8 + 50 * sums["total"] / sums["total"].max()
        axes.scatter(
            factor * sums["level"] / sums["total"],
            sums["yes"] / sums["total"],
            sizes,
            GREY,
            zorder=3,
        )
        levels = np.linspace(rows["level"].min(), rows["level"].max(), 100)
        for own in (f.parameters for f in fits if f.converged and f.details["condition"] == name):
            z = (levels - own["threshold"]) / own["sigma"]
            chances = [chance_of_yes(each, own["lapse"], own["guess"]) for each in z]
            axes.plot(factor * levels, chances, color=BLUE, linewidth=1, alpha=0.7)
        axes.set(ylim=(-0.05, 1.05), xlabel=f"level{unit}")
        axes.set_title(name[:45], size="medium")
    places[0].set_ylabel("share of 1s")
    return figure


def _bias_lines(judges: Sequence[Judge], fits: dict[str, Fit]) -> Figure:
    figure, (axes,) = panels(1)
    factor, unit = shown_unit(judges[0].data)
    first, _ = judges[0].data.cues
    for judge in judges:
        if judge.session.name in fits:
            values = fits[judge.session.name].parameters
            tested = judge.data.of(ACROSS)["stimulus_1"]
            ends = np.array([tested.min(), tested.max()])
            biases = (values.get("slope", 1.0) - 1) * ends + values["bias"]
            axes.plot(factor * ends, factor * biases, ".-", color=BLUE, linewidth=1)
    axes.axhline(0, color=GREY, linewidth=0.6)
    axes.set(xlabel=f"{first}{unit}", ylabel=f"bias{unit}")
    return figure
