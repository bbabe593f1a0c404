"""Results as rows of text, which the terminal and the report both show."""

from collections.abc import Sequence
from typing import NamedTuple

from ...estimators.fitting.comparison import Comparison
from ...estimators.fitting.fit import Fit

FAILED = "DID NOT CONVERGE"
UNPINNED = "?"
GUESSING = "Check that guess is your task's chance of a 1 with no signal; --fix guess=… sets it."
LEGEND = f"{UNPINNED} marks a parameter that the data do not pin down."


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""


def number(value: float | None, digits: int = 4) -> str:
    return "" if value is None else f"{value:.{digits}g}"


def parameter_table(fit: Fit) -> Table:
    group = f" ({fit.group})" if fit.group not in ("", fit.participant) else ""
    title = f"{fit.label}{group}: {fit.model}"
    if not fit.converged:
        return Table(title, (), (), f"{FAILED}: {fit.failure}.")
    rows = [
        (
            name,
            number(value, 5),
            "fixed" if name in fit.fixed else " to ".join(map(number, fit.intervals.get(name, ()))),
            ("not pinned down" if name in fit.unpinned else ""),
        )
        for name, value in fit.parameters.items()
    ]
    scores = f"log-likelihood {fit.log_likelihood:.6f}, AIC {fit.aic:.1f}, BIC {fit.bic:.1f}"
    if "mse" in fit.details:
        scores += f", MSE {fit.details['mse']:.7g} {fit.details['unit']}²"
    return Table(
        title, ("parameter", "value", ("95% interval" if fit.intervals else ""), ""), rows, scores
    )


def estimate_table(model: str, fits: Sequence[Fit]) -> Table:
    """A column for each parameter that was fitted."""
    own = [fit for fit in fits if fit.model == model]
    names = [*dict.fromkeys(n for fit in own for n in fit.parameters if n not in fit.fixed)]
    rows = [
        [
            fit.participant,
            *(number(fit.parameters.get(n), 3) + UNPINNED * (n in fit.unpinned) for n in names),
        ]
        if fit.converged
        else [fit.participant, FAILED]
        for fit in own
    ]
    return Table(f"Estimates: {model}", ("participant", *names), rows, LEGEND)


def score_table(fits: Sequence[Fit], comparisons: Sequence[Comparison]) -> Table:
    best = {
        (c.group, c.about, who): model
        for c in comparisons
        if len(c.standings) > 1
        for who, model in c.best.items()
    }
    error = "mse" if any("mse" in fit.details for fit in fits) else "prediction_error"
    has_error = any(error in fit.details for fit in fits)
    rows = [
        (
            *(fit.participant, fit.model),
            *(f"{value:.1f}" for value in (fit.log_likelihood, fit.aic, fit.bic)),
            number(fit.details.get(error)),
            ("best" if best.get((fit.group, fit.about, fit.participant)) == fit.model else ""),
        )
        if fit.converged
        else (fit.participant, fit.model, FAILED)
        for fit in fits
    ]
    header = (
        "participant",
        "model",
        "log-likelihood",
        "AIC",
        "BIC",
        error.replace("_", " ") if has_error else "",
        "",
    )
    return Table("Each participant", header, rows)


def standing_table(comparison: Comparison) -> Table:
    standings = comparison.standings
    rows = [
        (
            each.model,
            f"{each.log_likelihood:.1f}",
            f"{each.aic - standings[0].aic:.1f}",
            f"{each.bic - min(other.bic for other in standings):.1f}",
            number(each.prediction_error),
            str(each.wins_by_aic),
            str(each.wins_by_bic),
        )
        for each in standings
    ]
    error = "prediction error" if any(each.prediction_error for each in standings) else ""
    header = ("model", "log-likelihood", "ΔAIC", "ΔBIC", error, "AIC wins", "BIC wins")
    title = f"Summed over {len(comparison.best)}"
    if comparison.group:
        title += f" in {comparison.group}"
    if comparison.about:
        title += f": {comparison.about}"
    left_out = f"Left out, as a fit did not converge: {', '.join(comparison.left_out)}."
    return Table(title, header, rows, left_out if comparison.left_out else "")


def curve_table(fits: Sequence[Fit]) -> Table:
    def cells(fit: Fit) -> list[str]:
        ends = fit.intervals.get("threshold", ()), fit.details["jnd_interval"]
        pse_ends, jnd_ends = (" to ".join(number(end, 3) for end in own) for own in ends)
        pse, jnd = (
            number(fit.details[key]) + UNPINNED * (name in fit.unpinned)
            for key, name in (("pse", "threshold"), ("jnd", "sigma"))
        )
        return [
            pse,
            pse_ends,
            jnd,
            jnd_ends,
            *(f"{fit.parameters[n]:.3f}" for n in ("lapse", "guess")),
        ]

    rows = [
        [fit.label, str(fit.measurements), *cells(fit)]
        if fit.converged
        else [fit.label, "", f"{FAILED}: {fit.failure}"]
        for fit in fits
    ]
    header = ("", "trials", "PSE", "95% interval", "JND", "95% interval", "lapse", "guess")
    return Table("Psychometric functions, in the data's unit", header, rows, f"{LEGEND} {GUESSING}")


def optimality_table(fits: Sequence[Fit]) -> Table:
    rows = []
    for fit in fits:
        test = fit.details["optimality"]
        verdict = [
            fit.participant,
            f"{test['chi_square']:.1f}",
            str(test["df"]),
            number(test["p"], 2),
        ]
        for name, value in test["measured"].items():
            rows.append([*verdict, name, number(value, 3), number(test["optimal"][name], 3)])
            verdict = [""] * len(verdict)
    note = "A likelihood-ratio test. A small p says that both cues together are not used optimally."
    return Table(
        "Optimal fusion", ("participant", "χ²", "df", "p", "", "measured", "optimal"), rows, note
    )
