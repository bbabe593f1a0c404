"""The page's plots, empty. Its script finds them and their data by name."""

from typing import Any

from bokeh.embed import components
from bokeh.models import (
    ColorBar,
    ColumnDataSource,
    DataRange1d,
    LinearAxis,
    LinearColorMapper,
    Range1d,
    Span,
)
from bokeh.palettes import Viridis256
from bokeh.plotting import figure
from bokeh.transform import factor_cmap

from ...rt.live.names import BELIEFS, MODELS, PERCEIVED, PREDICTED
from ..plots.colours import BLUE, GREEN, ORANGE
from .board import JUDGED, PLAIN

INK, MUTED, GRID, SCHEDULE = "#1c2733", "#5b6875", "#edf0f3", "#e6ebf0"
LOOKS = {"bayesian": (BLUE, "solid"), "mle": (ORANGE, "dashed")}  # apart even in grey
SHADES = {"hand": INK, "high": BLUE, "medium": GREEN, "low": ORANGE}
FONT = "system-ui, sans-serif"


def plots() -> tuple[str, dict[str, str]]:
    """The script that draws them, and a placeholder for each."""
    columns = ["trial", "evidence", *PREDICTED, *PLAIN, "shade", *JUDGED]
    columns += [name + end for name in PERCEIVED for end in ("", "_low", "_high")]
    for model in MODELS:
        columns += [f"{model}_{measure}" for measure in PREDICTED]
        columns += [f"{model}_{name}{end}" for name in BELIEFS for end in ("", "_low", "_high")]
    learning = _source("learning", *columns)
    schedule = _source("schedule", "trial", "size")
    traces = _source("traces", "t_s", "speed", "force")
    trials = Range1d(0, 1, name="trials")
    sizes = Range1d(0, 1, name="sizes")
    seconds = Range1d(0, 1, name="seconds")
    made = {
        "path": _path(),
        "speed": _trace(traces, "speed", "speed (m/s)", seconds, 0.5),
        "force": _trace(traces, "force", "force (N)", seconds, 5),
        "evidence": _evidence(learning, trials),
        **{
            measure: _measure(learning, schedule, measure, trials, sizes)
            for measure in (*PREDICTED, *PLAIN)
        },
        **{name: _belief(learning, name, trials) for name in BELIEFS},
        **{name: _judged(learning, name, trials) for name in (*JUDGED, *PERCEIVED)},
    }
    script, places = components(made, wrap_script=False)
    return script, dict(places)


def _source(name: str, *columns: str) -> Any:
    return ColumnDataSource({column: [] for column in columns}, name=name)


def _figure(x_label: str, y_label: str, **more: Any) -> Any:
    plot: Any = figure(sizing_mode="stretch_both", toolbar_location=None, tools="", **more)
    plot.xaxis.axis_label, plot.yaxis.axis_label = x_label, y_label
    plot.outline_line_color, plot.grid.grid_line_color = None, GRID
    for axis in plot.axis:
        _style(axis)
    return plot


def _style(axis: Any) -> Any:
    axis.update(axis_line_color=None, minor_tick_line_color=None, major_tick_line_color=None)
    axis.update(**_lettering("axis_label", "major_label"))
    axis.axis_label_standoff, axis.major_label_standoff, axis.ticker.desired_num_ticks = 2, 0, 4
    return axis


def _lettering(*texts: str) -> dict[str, str]:
    look = {"color": MUTED, "font": FONT, "font_size": "11px", "font_style": "normal"}
    return {f"{text}_text_{key}": value for text in texts for key, value in look.items()}


def _by_trial(y_label: str, trials: Range1d, y_range: Any, right_px: int = 44) -> Any:
    plot = _figure(
        "trial",
        y_label,
        x_range=trials,
        y_range=y_range,
        min_border_left=46,
        min_border_right=right_px,
    )
    plot.xaxis.ticker.min_interval = 1
    plot.add_layout(Span(location=0, dimension="width", line_color="#b8c1ca", level="underlay"))
    return plot


def _path() -> Any:
    plot = _figure("x (mm)", "y (mm)", match_aspect=True, name="path")
    frame = plot.scatter("x", "y", source=_source("frame", "x", "y"), alpha=0)
    plot.x_range.renderers = plot.y_range.renderers = [frame]
    colours = LinearColorMapper(palette=Viridis256[:225], low=0, high=1, name="colours")
    earlier = _source("paths", "path_x", "path_y", "size")
    colour = {"field": "size", "transform": colours}
    plot.multi_line("path_x", "path_y", source=earlier, color=colour, alpha=0.55, line_width=1.2)
    plot.scatter("x", "y", source=_source("marks", "x", "y"), size=16, fill_alpha=0, color=MUTED)
    current = _source("current", "x", "y")
    plot.line("x", "y", source=current, color="white", line_width=6)
    plot.line("x", "y", source=current, color=INK, line_width=2.5)
    plot.scatter("x", "y", source=_source("hand", "x", "y"), size=11, color=INK, line_color="white")
    bar: Any = ColorBar(
        color_mapper=colours, height=6, padding=2, name="size_bar", bar_line_color=None
    )
    bar.update(**_lettering("title", "major_label"))
    plot.add_layout(bar, "below")
    return plot


def _trace(source: Any, column: str, label: str, seconds: Range1d, least: float) -> Any:
    y_range = Range1d(0, least, name=column)
    plot = _figure("time (s)", label, x_range=seconds, y_range=y_range, min_border_left=44)
    plot.line("t_s", column, source=source, color=INK, line_width=1.5)
    return plot


def _measure(source: Any, schedule: Any, measure: str, trials: Range1d, sizes: Range1d) -> Any:
    plot = _by_trial(PLAIN.get(measure, "mm"), trials, DataRange1d())
    plot.extra_y_ranges = {"size": sizes}
    plot.add_layout(_style(LinearAxis(y_range_name="size", tags=["size"])), "right")
    behind = {"y_range_name": "size", "level": "image", "color": SCHEDULE}
    plot.vbar("trial", 1, "size", source=schedule, **behind)
    drawn = [
        plot.scatter(
            "trial", measure, source=source, size=4.5, color=INK, alpha=0.5, line_color=None
        )
    ]
    for model, (colour, dash) in LOOKS.items() if measure in PREDICTED else ():
        look = {"color": colour, "line_dash": dash, "line_width": 1.8}
        drawn.append(plot.line("trial", f"{model}_{measure}", source=source, **look))
    plot.y_range.renderers = drawn
    return plot


def _belief(source: Any, name: str, trials: Range1d) -> Any:
    plot = _by_trial("mm", trials, DataRange1d())
    for model, (colour, dash) in LOOKS.items():
        own = f"{model}_{name}"
        plot.varea("trial", f"{own}_low", f"{own}_high", source=source, color=colour, alpha=0.16)
        plot.line("trial", own, source=source, color=colour, line_dash=dash, line_width=2)
    return plot


def _judged(source: Any, name: str, trials: Range1d) -> Any:
    """Points, and no line, since the conditions take turns."""
    y_range = Range1d(0, 1) if name == "p_common" else DataRange1d()
    plot = _by_trial("probability" if name == "p_common" else "mm", trials, y_range, 14)
    colour = factor_cmap("shade", [*SHADES.values()], [*SHADES])
    if name in PERCEIVED:
        plot.segment(
            "trial", f"{name}_low", "trial", f"{name}_high", source=source, color=colour, alpha=0.12
        )
    plot.scatter("trial", name, source=source, size=4, color=colour, line_color=None)
    return plot


def _evidence(source: Any, trials: Range1d) -> Any:
    plot = _by_trial("log ratio (nats)", trials, Range1d(-1, 1, name="evidence"), 14)
    plot.varea("trial", 0, "evidence", source=source, color=INK, alpha=0.07)
    plot.line("trial", "evidence", source=source, color=INK, line_width=2)
    return plot
