"""Before against after: the figure, and the tests."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ....config.struct import Floats
from ....estimators.adaptation.series import REACH
from ....estimators.statistics import TTest, paired, welch
from ...analysis.adaptation.shifts import LATERAL, SIGNS, Shifts
from ...analysis.adaptation.tidying import AHEAD
from ...analysis.tables import Table
from ...plots.colours import BLUE, GREY, ORANGE
from ...words import UNIT_WORDS, UNITS, in_words, sized
from ..document import Part, Picture, Section

HEADER = ("measure", "n", "shift", "95% interval", "t", "df", "d", "p, two-sided")


def label(measure: str, unit: str) -> str:
    if unit == "deg":
        return "hand direction" if measure == REACH else "hand localisation"
    return f"{in_words(measure)} along {'y' if measure in AHEAD.values() else 'x'}"


def tests(shifts: Shifts, without: Sequence[str] = ()) -> list[dict[str, Any]]:
    """One for each measure that varies between at least two people."""
    sign = SIGNS[shifts.analysis.tail]
    found = []
    for measure in shifts.before:
        if _varies(values := shifts.of(measure, without)):
            test = paired(values)
            is_tailed = sign and measure in LATERAL
            one_tailed = {"p_one_tailed": float(test.p(sign)) if is_tailed else None}
            found.append({"measure": measure, "n": len(values)} | _figures(test) | one_tailed)
    return found


def section(shifts: Shifts, unit: str, suffix: str, is_tail_planned: bool) -> Section:
    analysis, title = shifts.analysis, "Before and after"
    if not shifts.before:
        told = f"Nobody has measures in both '{analysis.before}' and '{analysis.after}'."
        return Section(title, [told], [told])
    axes = (
        "Anticlockwise is positive."
        if unit == "deg"
        else "x is to the right of the reach and y along it. A bias is fingertip minus truth."
    )
    caption = "Each participant's mean before and after" + (
        ", and the group's mean with its standard error" if len(shifts.names) > 1 else ""
    )
    parts: list[Part] = [
        f"A shift is the mean in '{analysis.after}' minus that in '{analysis.before}'. {axes}",
        Picture(f"biases{suffix}", _figure(shifts, unit), f"{caption}."),
    ]
    findings = [f"Shifts from '{analysis.before}' to '{analysis.after}':"]
    short = (
        [f"Left out, for too few trials there: {', '.join(shifts.incomplete)}."]
        if shifts.incomplete
        else []
    )
    if not (everyone := tests(shifts)):
        findings += [
            f"{label(m, unit).capitalize()}: {sized(shifts.of(m).mean(), unit)}."
            for m in shifts.before
        ]
        return Section(
            title, [*parts, _each(shifts, unit), "A test needs a group."], findings + short
        )
    parts.append(
        Table(
            "Everyone: paired t-tests",
            HEADER,
            [_cells(t, unit) for t in everyone],
            "d is the mean shift over its SD.",
        )
    )
    if any(measure in LATERAL for measure in shifts.before):
        parts.append(_chapters_table(shifts, unit, is_tail_planned))
    return Section(
        title,
        [*parts, _each(shifts, unit)],
        findings + [_finding(test, unit) for test in everyone] + short,
    )


def differences(groups: dict[str, Shifts]) -> dict[str, list[dict[str, Any]]]:
    """The first group against each of the others, such as a field against its control."""
    (name, first), *others = groups.items()
    return {
        f"{name} minus {other_name}": [
            {"measure": measure, "n": len(a) + len(b)} | _figures(welch(a, b))
            for measure in first.before
            if measure in other.before
            and _varies(a := first.of(measure))
            and _varies(b := other.of(measure))
        ]
        for other_name, other in others
    }


def between(groups: dict[str, Shifts], unit: str) -> Section:
    note = "Welch's t-tests of the shifts. Drift that both groups share cancels here."
    found = {title: own for title, own in differences(groups).items() if own}
    tables = [
        Table(title, HEADER, [_cells(t, unit) for t in own], note) for title, own in found.items()
    ]
    findings = [f"{title}: {_finding(test, unit)}" for title, own in found.items() for test in own]
    return Section(
        "Between the groups", tables or ["A test needs two people in each group."], findings
    )


def _chapters_table(shifts: Shifts, unit: str, is_tail_planned: bool) -> Table:
    outliers, tail = shifts.outliers, shifts.analysis.tail
    rows = [
        [*_cells(test, unit), *([_p(test["p_one_tailed"])] if tail else [])]
        for test in tests(shifts, outliers)
    ]
    note = f"Left out, as over 2 SD from a mean lateral shift: {', '.join(outliers) or 'nobody'}. "
    if tail:
        named = "in the protocol" if is_tail_planned else "for this report, not beforehand"
        note += f"The tail was named {named}."
    else:
        note += "The protocol names no tail, so there is no one-tailed test."
    header = (*HEADER, *([f"p, one-tailed ({tail})"] if tail else []))
    return Table("With the exclusion of Haith et al. (2008)", header, rows, note)


def _each(shifts: Shifts, unit: str) -> Table:
    columns = [shifts.after[measure] - shifts.before[measure] for measure in shifts.before]
    rows = [
        [name, *(sized(value, unit) if np.isfinite(value) else "" for value in values)]
        for name, *values in zip(shifts.names, *columns, strict=True)
    ]
    header = ("participant", *(label(measure, unit) for measure in shifts.before))
    return Table("Each participant's shifts", header, rows)


def _varies(values: Floats) -> bool:
    return len(values) > 1 and bool(np.ptp(values))


def _figures(test: TTest) -> dict[str, float]:
    figures = {"shift": test.mean, "margin": test.margin, "t": test.t, "df": test.df}
    return {k: float(v) for k, v in (figures | {"d": test.effect_size, "p": test.p()}).items()}


def _cells(test: dict[str, Any], unit: str) -> list[str]:
    ends = (sized(test["shift"] + side * test["margin"], unit) for side in (-1, 1))
    return [
        *(
            label(test["measure"], unit),
            str(test["n"]),
            sized(test["shift"], unit),
            " to ".join(ends),
        ),
        *(f"{test['t']:.2f}", f"{round(test['df'], 1):g}", f"{test['d']:.2f}", _p(test["p"])),
    ]


def _finding(test: dict[str, Any], unit: str) -> str:
    what, _, shift, interval, t, df, d, p = _cells(test, unit)
    p = p if p.startswith("<") else f"= {p}"
    return f"{what.capitalize()}: {shift} ({interval}), t({df}) = {t}, two-sided p {p}, d = {d}."


def _p(value: float | None) -> str:
    return "" if value is None else "< 0.0001" if value < 1e-4 else f"{value:.4f}"


def _figure(shifts: Shifts, unit: str) -> Figure:
    measures = [measure for measure in shifts.before if measure != REACH] or [REACH]
    figure = Figure(figsize=(0.8 + 2.2 * len(measures), 3))
    factor, _ = UNITS[unit]
    outliers = np.isin(shifts.names, shifts.outliers)
    for axes, measure in zip(
        figure.subplots(1, len(measures), squeeze=False, sharey=True)[0], measures, strict=True
    ):
        means = factor * np.array([shifts.before[measure], shifts.after[measure]])
        has_both = np.isfinite(means).all(axis=0)
        for who, colour in ((~outliers, GREY), (outliers, ORANGE)):
            axes.plot(means[:, who & has_both], ".-", color=colour, linewidth=0.7, alpha=0.6)
        if has_both.sum() > 1 and np.ptp(means[:, has_both], axis=1).all():
            group = paired(means[:, has_both])
            axes.errorbar(
                [0, 1], group.mean, group.error, fmt="o-", color=BLUE, linewidth=2.2, zorder=3
            )
        axes.set(title=label(measure, unit), xlim=(-0.3, 1.3))
        axes.set_xticks([0, 1], ["before", "after"])
    figure.axes[0].set_ylabel(UNIT_WORDS[unit])
    if outliers.any():
        figure.axes[0].plot([], ".-", color=ORANGE, label="over 2 SD from the mean shift")
        figure.legend(loc="outside upper right")
    return figure
