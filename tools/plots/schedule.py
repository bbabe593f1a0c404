"""A protocol's schedule, forces and layout."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...config.errors import InputError
from ...config.files import writing
from ...config.protocol import Protocol
from ...config.rig import Rig
from ...config.schedule import Trial
from ...config.steps import Localisation
from .colours import BLUE, GREEN, ORANGE, PINK

FORMATS = ("png", "svg", "pdf")
SIZES = {
    "gain_n_s_m": "gain (N·s/m)",
    "damping_n_s_m": "damping (N·s/m)",
    "stiffness_n_m": "stiffness (N/m)",
    "rotation_deg": "rotation (°)",
    "cursor_shift_m": "cursor shift (m)",
    "clamp_deg": "clamp (°)",
}
MARKS = {("field", "channel"): ORANGE, ("feedback", "clamp"): GREEN, ("feedback", "none"): PINK}
MAX_NAMED_BLOCKS = 20


def plot_schedule(
    protocol: Protocol,
    rig: Rig,
    trials: Sequence[Trial],
    forces_n: Sequence[float],
    durations_s: Sequence[float],
    path: Path,
) -> None:
    if (kind := path.suffix[1:].lower()) not in FORMATS:
        raise InputError(f"--plot {path}: the name must end in .{', .'.join(FORMATS)}.")
    given = [trial.perturbation.describe() for trial in trials]
    sizes = {
        label: own
        for key, label in SIZES.items()
        if any(own := [0.0 if g["field"] == "channel" else g.get(key, 0.0) for g in given])
    } or {"perturbation": [0.0] * len(trials)}
    series = sizes | {"peak force (N)": forces_n, "time (min)": np.cumsum(durations_s) / 60}
    figure = Figure(figsize=(11, 1.2 + 1.5 * len(series)), layout="constrained")
    figure.suptitle(protocol.name, parse_math=False)
    grid = figure.add_gridspec(1, 2, width_ratios=(2.4, 1))
    left, right = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    panels = left.subplots(len(series), sharex=True)
    places = np.arange(1, len(trials) + 1)
    for axes, (label, values) in zip(panels, series.items(), strict=True):
        axes.plot(places, values, color=BLUE, drawstyle="steps-mid", linewidth=1.2)
        axes.set_ylabel(label)
        axes.spines[["top", "right"]].set_visible(False)
    panels[-1].set_xlabel(
        "trial" + (", counting practice" if any(t.number < 0 for t in trials) else "")
    )
    for (key, word), colour in MARKS.items():
        if marked := [place for place, g in enumerate(given, 1) if g[key] == word]:
            label = word.replace("none", "no cursor")
            panels[0].plot(marked, np.zeros(len(marked)), "|", color=colour, label=label)
    if panels[0].get_legend_handles_labels()[0]:
        left.legend(loc="outside lower center", ncols=3, frameon=False)
    _mark_blocks(panels, trials)
    _draw_layout(right.subplots(), protocol, rig, trials)
    with writing(f"--plot {path}"):
        figure.savefig(path, format=kind, dpi=110)


def _mark_blocks(panels: Sequence[Axes], trials: Sequence[Trial]) -> None:
    runs = [list(run) for _, run in itertools.groupby(trials, lambda trial: trial.block)]
    if len(runs) <= MAX_NAMED_BLOCKS:
        for axes, run in itertools.product(panels, runs[1::2]):
            axes.axvspan(run[0].place + 0.5, run[-1].place + 1.5, color="0.93", linewidth=0)
        names = panels[0].secondary_xaxis("top")
        middles = [(run[0].place + run[-1].place) / 2 + 1 for run in runs]
        names.set_xticks(middles, [run[0].block for run in runs], parse_math=False, rotation=20)
        names.tick_params(length=0)
        names.spines["top"].set_visible(False)


def _draw_layout(axes: Axes, protocol: Protocol, rig: Rig, trials: Sequence[Trial]) -> None:
    probes = [
        p for step in protocol.steps if isinstance(step, Localisation) for p in step.positions_m
    ]
    for label, points, marker, colour in (
        ("start", {trial.start_m for trial in trials}, "s", "black"),
        ("target", {trial.target_m for trial in trials}, "o", BLUE),
        ("localisation", set(probes), "+", ORANGE),
    ):
        if points:
            axes.plot(*zip(*points, strict=True), marker, color=colour, label=label)
    limits = rig.limits
    axes.set(xlim=(limits.min_x_m, limits.max_x_m), ylim=(limits.min_y_m, limits.max_y_m))
    axes.set(xlabel="x (m)", ylabel="y (m)", aspect="equal", title="workspace")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.25), ncols=3, frameon=False)
