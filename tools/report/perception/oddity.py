"""Oddity: the surfaces of success and their contours, for structure inference and its rivals."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ....estimators.fitting.fit import Fit
from ....estimators.perception.judgements import Judgements
from ....estimators.perception.oddity import THRESHOLD, Viewer, rates, rules, thresholds
from ....estimators.perception.probes import Probes
from ...analysis.perception.judgements import Judge
from ...analysis.tables import Table, number
from ..document import Picture, Section
from .axes import panels, shown_unit

POINTS, SHOWN_SDS, SOUGHT_SDS = 41, 5.0, 20.0


def sections(judges: Sequence[Judge], fits: Sequence[Fit], suffix: str) -> list[Section]:
    own = [fit for fit in fits if fit.model == "oddity" and "p_common" in fit.parameters]
    if not own:
        return []
    fit = sorted(own, key=lambda each: each.parameters["p_common"])[len(own) // 2]
    data = next(judge.data for judge in judges if judge.session.name == fit.participant)
    probes = Probes(data)
    first = probes.counts.dropna(subset=["delta_1", "delta_2"]).iloc[0]
    viewer = probes.viewer(fit.parameters, int(first["rank"]), first["standard"], first["stimuli"])
    whose = f"{fit.participant}" + (", whose p_common is the median," if len(own) > 1 else "")
    told = (
        f"{whose} has p_common {viewer.p_common:.3f}, given a prior SD of {viewer.sigma_prior:g}."
    )
    caption = "How often each rule finds the probe (66% in white), and the cues are called fused."
    picture = Picture(f"oddity{suffix}", _surfaces(viewer, data), caption)
    return [Section("Oddity", [told, picture, _thresholds(viewer, data)], [told])]


def _surfaces(viewer: Viewer, data: Judgements) -> Figure:
    factor, unit = shown_unit(data)
    sd_1 = viewer.sds_1(np.zeros(1))[0]
    steps = np.linspace(-SHOWN_SDS, SHOWN_SDS, POINTS) * max(sd_1, viewer.sigma_2)
    first, second = np.meshgrid(steps, steps)
    surfaces = {name: rule(first, second) for name, rule in rules(viewer).items()}
    surfaces["reported as fused"] = rates(viewer, first, second)[1]
    figure, places = panels(len(surfaces), 3)
    figure.set_size_inches(9, 5.8)
    for axes, (name, surface) in zip(places, surfaces.items(), strict=True):
        shades = axes.contourf(
            factor * first, factor * second, surface.clip(0, 1), np.linspace(0, 1, 11)
        )
        if name in rules(viewer) and surface.min() < THRESHOLD < surface.max():
            axes.contour(factor * first, factor * second, surface, [THRESHOLD], colors="white")
        axes.set(
            title=name,
            aspect="equal",
            xlabel=f"Δ {data.cues[0]}{unit}",
            ylabel=f"Δ {data.cues[1]}{unit}",
        )
    figure.colorbar(shades, ax=places, label="share of trials", shrink=0.6)
    return figure


def _thresholds(viewer: Viewer, data: Judgements) -> Table:
    factor, unit = shown_unit(data)
    sd_1 = viewer.sds_1(np.zeros(1))[0]
    directions = np.array([[1, 1], [1, -((viewer.sigma_2 / sd_1) ** 2)]])
    rows = [
        [
            name,
            *(
                number(factor * t, 3) if t < np.inf else "none"
                for t in thresholds(rule, directions, SOUGHT_SDS * sd_1)
            ),
        ]
        for name, rule in rules(viewer).items()
    ]
    header = ("rule", "both cues alike", "on the metamer line")
    return Table(f"66% thresholds, as Δ {data.cues[0]}{unit}", header, rows)
