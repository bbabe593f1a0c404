"""What all models of two cues share: the senses' parameters, and the judgements of single cues."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...config.struct import Floats
from ..fitting.fit import Problem
from ..fitting.likelihood import most_probable
from ..fitting.parameters import Parameter, Scale, Values
from .judgements import (
    ACROSS,
    BOTH,
    CHOICES,
    LAPSE,
    PAIR,
    POINTING,
    SIDE_1,
    SIDE_2,
    SINGLE,
    Judgements,
    answers_in,
    tallied,
)
from .psychometric import choices_log_likelihoods, fused

USUAL_MOTOR_DEG = 1.85  # the mean of Hong, Badde & Landy (2021)
MOTOR_LOG_SD = 1.0
FLAT_PRIOR_DEG = 100.0


class Sensing(NamedTuple):
    """SDs of cue 2 have one value for each reliability."""

    alone_1: float
    alone_2: Floats
    paired_1: float
    paired_2: Floats
    slope: float
    bias: float
    mean: float
    prior_variance: float
    motor: float
    offset: float  # of all pointing without feedback
    lapse: float
    stray: float  # the share of estimates that could be anywhere

    def felt(self, stimuli_1: Floats) -> Floats:
        """From the mean of the prior."""
        return self.slope * stimuli_1 + self.bias - self.mean


class Senses:
    """In a study with phases a cue's noise in a pair is its own parameter.

    Its noise alone is then measured first, from its own task, and held. So may the motor noise be.
    """

    def __init__(self, data: Judgements, holds_motor: bool = True) -> None:
        self._has_phases = bool((data.table["phase"] != "").any())
        self._measured = _measure(data) if self._has_phases else {}
        if not holds_motor:
            self._measured.pop("sigma_motor", None)
        rest = data.of(ACROSS, SINGLE, PAIR, *([POINTING] if not holds_motor else []))
        self.data = data.only(rest) if self._has_phases else data
        choices = tallied(
            self.data.of(*CHOICES), ["kind", "rank", "stimulus_1", "stimulus_2", "standard"]
        )
        self._choices = {name: choices[name].to_numpy(copy=True) for name in choices}
        self._is = {kind: (choices["kind"] == kind).to_numpy() for kind in CHOICES}
        self.singles = Singles(self.data.of(SINGLE))
        pointing = self.data.of(POINTING)
        self._misses = (pointing["estimate_2"] - pointing["stimulus_2"]).to_numpy()
        places = self.data.table[["stimulus_1", "stimulus_2", "estimate_1", "estimate_2"]]
        self.stray_density = 1 / max(places.max().max() - places.min().min(), data.degree)

    def parameters(self) -> list[Parameter]:
        data, table = self.data, self.data.table
        own = self._noises(
            "sigma", data.of(PAIR) if self._has_phases else table[table["kind"] != POINTING]
        )
        if self._has_phases:
            own += self._noises("alone", data.of(ACROSS, SINGLE))
        places = data.of(ACROSS)["stimulus_1"]
        has_pointed = data.is_ours and len(data.of(SINGLE, PAIR))
        for parameter, is_free in (
            (Parameter("bias", 0.0, 10 * data.degree, Scale.LINEAR), len(places) or has_pointed),
            (Parameter("slope", 1.0, 0.3, Scale.LOG), places.std() > data.degree),
        ):
            own.append(parameter if is_free else parameter._replace(held=parameter.typical))
        if has_pointed:
            own.append(Parameter("offset", 0.0, 10 * data.degree, Scale.LINEAR))
        estimates = data.of(SINGLE, PAIR)[["estimate_1", "estimate_2"]].count().sum()
        if len(data.of(SINGLE, PAIR)):
            flat = FLAT_PRIOR_DEG * data.degree if self._has_phases else None
            middle = Parameter(
                "mean_prior", centre := self._centre(), 30 * data.degree, Scale.LINEAR
            )
            own.append(middle if estimates and not flat else middle._replace(held=centre))
            own.append(data.size("sigma_prior", 25, flat))
        if estimates or len(self._misses):
            motor = data.size("sigma_motor", USUAL_MOTOR_DEG, self._measured.get("sigma_motor"))
            own.append(motor._replace(spread=MOTOR_LOG_SD))
        has_choices = table["total"].count() or table["same"].count()
        return [*own, LAPSE, *([LAPSE._replace(name="stray")] if estimates and has_choices else [])]

    def first_guess(self) -> Values:
        """A search that starts with the wrong bias takes every discrepancy for another."""
        singles = self.data.of(SINGLE).query("phase != 'post'")
        across = self.data.of(ACROSS)
        first, second = ((singles[f"estimate_{n}"] - singles[f"stimulus_{n}"]).mean() for n in "12")
        if np.isfinite(first + second):
            return {"bias": first - second, "offset": second}
        return {"bias": (across["stimulus_2"] - across["stimulus_1"]).mean()} if len(across) else {}

    def _centre(self) -> float:
        """Of the stimuli, if they do not lie about 0."""
        places = self.data.of(SINGLE, PAIR)[["stimulus_1", "stimulus_2"]].to_numpy()
        middle = float(np.nanmedian(places))
        return middle if abs(middle) > np.nanstd(places) else 0.0

    def _noises(self, stem: str, rows: pd.DataFrame) -> list[Parameter]:
        ranks = np.unique(rows["rank"][rows["stimulus_2"].notna()])
        names = [f"{stem}_1"] if rows["stimulus_1"].count() else []
        names += [self.data.named(f"{stem}_2", rank) for rank in ranks]
        return [self.data.size(name, 4, self._measured.get(name)) for name in names]

    def read(self, values: Values) -> Sensing:
        def second(stem: str) -> Floats:
            ranks = range(len(self.data.levels))
            return np.array([values.get(self.data.named(f"{stem}_2", r), np.nan) for r in ranks])

        slope = values.get("slope", 1.0)
        first = values.get("sigma_1", np.nan)
        lapse = values["lapse"]
        return Sensing(
            slope * values.get("alone_1", np.nan) if self._has_phases else first,
            second("alone" if self._has_phases else "sigma"),
            first,
            second("sigma"),
            slope,
            values.get("bias", 0.0),
            values.get("mean_prior", 0.0),
            values.get("sigma_prior", 1.0) ** 2,
            values.get("sigma_motor", 1.0),
            values.get("offset", 0.0),
            lapse,
            values.get("stray", lapse),
        )

    def of_choices(self, given: Sensing, together: tuple[Floats, Floats] | None = None) -> float:
        """The log-likelihood of the discriminations and of the pointing practice.

        `together` is cue 2's weight and the SD of both, for each reliability, if not the best.
        """
        own = self._choices
        ranks = self._choices["rank"]
        misses = -np.sum((self._misses / given.motor) ** 2 + np.log(2 * np.pi * given.motor**2)) / 2
        if not len(ranks):
            return float(misses)
        has_standard = np.isfinite(own["standard"])
        standard = own["standard"]
        first = np.where(
            has_standard,
            given.slope * (own["stimulus_1"] - standard),
            given.slope * own["stimulus_1"] + given.bias,
        )
        second = own["stimulus_2"] - np.nan_to_num(standard)
        intervals = np.sqrt(1.0 + has_standard)
        weight, sd = (each[ranks] for each in together or best_fusion(given))
        apart = own["stimulus_2"] - given.slope * own["stimulus_1"] - given.bias
        z = np.select(
            [self._is[SIDE_1], self._is[SIDE_2], self._is[BOTH]],
            [
                first / given.alone_1 / intervals,
                second / given.alone_2[ranks] / intervals,
                (first + weight * (second - first)) / sd / intervals,
            ],
            apart / np.hypot(given.alone_1, given.alone_2[ranks]),
        )
        lapse = np.array([given.lapse])
        return float(
            misses + choices_log_likelihoods(z[None], own["yes"], own["total"], lapse, 0 * lapse)[0]
        )


class Singles:
    """Estimates of one cue alone."""

    def __init__(self, rows: pd.DataFrame) -> None:
        self.is_first = rows["stimulus_1"].notna().to_numpy()
        self.phases, self.sittings, self._ranks = (
            rows[n].to_numpy() for n in ("phase", "sitting", "rank")
        )
        self._stimuli = rows["stimulus_1"].fillna(rows["stimulus_2"]).to_numpy()
        self._estimates = np.where(self.is_first, rows["estimate_1"], rows["estimate_2"])

    def misses(self, given: Sensing) -> tuple[Floats, Floats, Floats]:
        """Each one's residual with no shift, its variance, and how much of a shift it shows."""
        variances = np.where(self.is_first, given.alone_1, given.alone_2[self._ranks]) ** 2
        kept = given.prior_variance / (variances + given.prior_variance)
        sensed = np.where(self.is_first, given.felt(self._stimuli), self._stimuli - given.mean)
        return (
            self._estimates - given.offset - given.mean - kept * sensed,
            kept**2 * variances + given.motor**2,
            kept,
        )

    def log_densities(self, given: Sensing) -> Floats:
        residuals, variances, _ = self.misses(given)
        return np.asarray(-(residuals**2 / variances + np.log(2 * np.pi * variances)) / 2)


def best_fusion(given: Sensing) -> tuple[Floats, Floats]:
    """Cue 2's weight, and the SD of both."""
    sds = np.array(np.broadcast_arrays(given.alone_1, given.alone_2))
    return fused(np.array([[0.0], [1.0]]), sds)


def row_by_row(
    parameters: Sequence[Parameter], one: Callable[[Values], float]
) -> Callable[[Floats], Floats]:
    names = [parameter.name for parameter in parameters]

    def evaluate(rows: Floats) -> Floats:
        with np.errstate(all="ignore"):  # the search treats what is not finite as impossible
            return np.array([one(dict(zip(names, row, strict=True))) for row in rows])

    return evaluate


def _measure(data: Judgements) -> Values:
    rows = data.of(SIDE_1, SIDE_2, POINTING).assign(phase="")
    if rows.empty:
        return {}
    senses = Senses(data.only(rows))
    parameters = senses.parameters()
    evaluate = row_by_row(parameters, lambda values: senses.of_choices(senses.read(values)))
    problem = Problem(parameters, evaluate, answers_in(rows), starts=2, start_spread=0.5)
    found = most_probable(problem, problem.space({}, ())).parameters
    return {
        name.replace("sigma_1", "alone_1").replace("sigma_2", "alone_2"): v
        for name, v in found.items()
    }
