"""Trial by trial: the group's means with each model's fit, and the comparison of the models."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ....config.struct import Floats
from ....estimators.adaptation.models import person
from ....estimators.adaptation.series import PROPRIO, REACH, VISUAL, GroupMean
from ....estimators.adaptation.tracker import MEASURES
from ....estimators.fitting.fit import Fit
from ...analysis import tables
from ...analysis.adaptation.fitting import fit_people, measured_trials, unfitted
from ...analysis.adaptation.series import Person
from ...analysis.method import MIN_TRIALS, Method
from ...analysis.workers import Workers
from ...plots.colours import GREY, SERIES
from ...words import MODEL_NAMES, UNIT_WORDS, UNITS
from .. import comparing
from ..document import Part, Picture, Section
from .biases import label

PANELS = (REACH, VISUAL, PROPRIO)


def curves(
    people: Sequence[Person], models: Sequence[str], workers: Workers, suffix: str
) -> tuple[Section, dict[str, dict[str, float]]]:
    """Also the share of each measure's variance over trials that each model explains."""
    mean = GroupMean([each.series for each in people])
    unit = people[0].series.unit
    is_enough = measured_trials(people) >= MIN_TRIALS
    fits = fit_people(people, models, Method(group_mean=True), workers) if is_enough else []
    means = mean.table(mean.means)
    lines = {
        fit.model: mean.table(mean.of_learners(fit.model, person(fit.parameters, unit))[0])
        for fit in fits
        if fit.converged
    }
    for line in lines.values():
        line[:, [*map(MEASURES.index, unfitted(models))]] = np.nan
    explained = {model: _explained(means, line) for model, line in lines.items()}
    measures = [m for m in PANELS if np.isfinite(means[:, MEASURES.index(m)]).any()]
    rows = [
        [
            fit.model,
            *(
                f"{explained[fit.model][m]:z.2f}" if m in explained[fit.model] else ""
                for m in measures
            ),
        ]
        if fit.converged
        else [fit.model, tables.FAILED]
        for fit in fits
    ]
    whose = "The group's mean" if len(people) > 1 else "The measures"
    caption = f"{whose} on each trial" + (", with each model's least-squares fit" if lines else "")
    header = ("model", *(label(measure, unit) for measure in measures))
    parts: list[Part] = []
    if measures:
        figure = _figure(mean, measures, lines, unit)
        parts.append(Picture(f"trial-by-trial{suffix}", figure, f"{caption}."))
    if rows:
        parts.append(tables.Table("Variance over trials that each fit explains (R²)", header, rows))
    return Section("Trial by trial", [*parts, *_wall_forces(people, suffix)]), explained


def comparison(
    people: Sequence[Person], models: Sequence[str], workers: Workers
) -> tuple[Section, list[Fit]]:
    """A session that is too short to fit still gets the rest of its report."""
    short = [each.session.name for each in people if measured_trials([each]) < MIN_TRIALS]
    told = (
        [f"Not fitted, for too few trials (under {MIN_TRIALS}): {', '.join(short)}."]
        if short
        else []
    )
    if not (people := [each for each in people if each.session.name not in short]):
        return Section("Models", told, told), []
    fits = fit_people(people, models, Method(), workers)
    method = (
        "Each participant's trials were fitted by the exact likelihood, with weak priors. The "
        "prediction error is the RMS of each measure given all before it, in "
        f"{'metres' if people[0].series.unit == 'm' else 'degrees'}."
    )
    section = comparing.section(fits, method, any(series.sizes.any() for _, series in people))
    return section._replace(findings=[*section.findings, *told]), fits


def _explained(means: Floats, line: Floats) -> dict[str, float]:
    shares = {}
    for measure, values, fitted in zip(MEASURES, means.T, line.T, strict=True):
        has = np.isfinite(values - fitted)
        if has.sum() > 1 and np.ptp(values[has]):
            shares[measure] = float(1 - np.mean((values - fitted)[has] ** 2) / values[has].var())
    return shares


def _figure(
    mean: GroupMean, measures: Sequence[str], lines: dict[str, Floats], unit: str
) -> Figure:
    figure = Figure(figsize=(9.6, 3.1))
    factor, _ = UNITS[unit]
    panels = figure.subplots(1, max(len(measures), 1), squeeze=False)[0]
    for axes, measure in zip(panels, measures, strict=False):
        at = MEASURES.index(measure)
        has = np.isfinite(means := factor * mean.table(mean.means)[:, at])
        axes.plot(mean.numbers[has], means[has], ".", color=GREY, markersize=4, label="measured")
        for (model, line), colour in zip(lines.items(), SERIES, strict=False):
            name = MODEL_NAMES.get(model, model)
            axes.plot(
                mean.numbers[has], factor * line[has, at], color=colour, linewidth=1.8, label=name
            )
        axes.set(title=label(measure, unit), xlabel="trial", ylabel=UNIT_WORDS[unit])
        axes.locator_params("x", integer=True)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    return figure


def _wall_forces(people: Sequence[Person], suffix: str) -> list[Picture]:
    trials, indices = (
        np.concatenate([each.session.column(name) for each in people])
        for name in ("trial", "adaptation_index")
    )
    if not (has := np.isfinite(indices) & (trials > 0)).any():
        return []
    numbers, places, counts = np.unique(trials[has], return_inverse=True, return_counts=True)
    axes = (figure := Figure(figsize=(6, 2.6))).subplots()
    axes.plot(numbers, np.bincount(places, indices[has]) / counts, ".", color=GREY)
    axes.set(xlabel="trial", ylabel="adaptation index")
    caption = "The mean adaptation index on channel trials. The models are not fitted to it."
    return [Picture(f"adaptation-index{suffix}", figure, caption)]
