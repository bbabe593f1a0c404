"""The perception models, fitted to each person."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from operator import call

from ....config.errors import InputError
from ....config.perception import OBSERVERS, PRIORS, RECALIBRATIONS, STRATEGIES
from ....estimators.fitting.fit import Fit, Problem
from ....estimators.perception import judgements as kinds
from ....estimators.perception.curves import conditions, curve_problem
from ....estimators.perception.judgements import Judgements
from ....estimators.perception.pairs import ANSWERS, Pairs
from ....estimators.perception.probes import Probes
from ....estimators.perception.senses import USUAL_MOTOR_DEG
from ....estimators.perception.sittings import Sittings
from ..method import MIN_TRIALS, Method
from ..workers import Workers
from .curves import common_guess, fault_in, fit_curve
from .judgements import Judge

ABOUT_S = {"psychometric": 0.02, "fusion": 0.2}  # for one fit; the others take about a second
MIXED = 0.25  # of an exposure's pairs
NEEDS = {
    "psychometric": "choices: level with response, or with n_correct and n_total",
    "fusion": "judgements of two cues",
    **dict.fromkeys(STRATEGIES, "stimulus_1 and stimulus_2 with estimate_1, estimate_2 or same"),
    **dict.fromkeys(PRIORS, "judgements of pairs in the phases pre and post"),
    **dict.fromkeys(
        RECALIBRATIONS, "pairs in the phase exposure, and single cues in the phase post"
    ),
    "oddity": "delta_1 and delta_2 with response",
}


def possible_models(data: Judgements) -> list[str]:
    pairs, singles = data.of(kinds.PAIR), data.of(kinds.SINGLE)
    is_exposed = (pairs["phase"] == "exposure").any()
    judged = pairs[(pairs["phase"] != "exposure") & pairs[ANSWERS].notna().any(axis=1)]
    has = {
        "psychometric": len(data.of(kinds.LEVEL, *kinds.CHOICES)),
        "fusion": len(judged) or len(data.of(kinds.BOTH, kinds.ACROSS)),
        **dict.fromkeys(STRATEGIES, len(judged)),
        **dict.fromkeys(PRIORS, {"pre", "post"} <= {*judged["phase"]}),
        **dict.fromkeys(RECALIBRATIONS, is_exposed and (singles["phase"] == "post").any()),
        "oddity": len(data.of(kinds.ODDITY)),
    }
    return [model for model in OBSERVERS if has[model]]


def usual_models(judges: Sequence[Judge]) -> list[str]:
    """Those that everybody's data allow, and can tell apart."""
    each = [possible_models(judge.data) for judge in judges]
    data = judges[0].data
    idle: list[str] = []
    if (data.table["phase"] != "").any() or not data.of(kinds.PAIR)[ANSWERS[:2]].count().any():
        idle = [*STRATEGIES][1:] + (["fusion"] if (data.table["phase"] != "").any() else [])
    if models := [m for m in OBSERVERS if m not in idle and all(m in own for own in each)]:
        return models
    raise InputError(
        f"{judges[0].session.path}: no model suits everybody's data. Name one with --model."
    )


def fit_judges(
    judges: Sequence[Judge], models: Sequence[str], method: Method, workers: Workers
) -> list[Fit]:
    if method.is_squares:
        raise InputError("Least squares and --group-mean are for the adaptation models.")
    guess = (
        common_guess([judge.data for judge in judges], method) if "psychometric" in models else 0
    )
    tasks = [
        task for judge in judges for model in models for task in _jobs(judge, model, method, guess)
    ]
    method.require_among([p for problem, _ in tasks for p in problem.parameters])
    about_s = len(judges) * sum(ABOUT_S.get(model, 1.0) for model in models)
    return workers.each(call, [job for _, job in tasks], "Fitting", about_s)


def _jobs(
    judge: Judge, model: str, method: Method, guess: float
) -> Iterator[tuple[Problem, Callable[[], Fit]]]:
    """Any fault in the data is found here, before the work starts."""
    (session, *_), data = judge
    labels = {"participant": session.name, "group": session.group, "model": model}
    if model not in possible_models(data):
        raise session.error(f"has nothing for {model}, which needs {NEEDS[model]}.")
    if model == "psychometric":
        for name, counts in (curves := conditions(data)).items():
            problem = curve_problem(counts, guess)
            fault = fault_in(counts)
            if fault and len(curves) == 1 and problem.space(method.fix, method.free).free:
                raise session.error(f"{fault}.")
            yield problem, partial(fit_curve, counts, method, guess, name, labels)
        return
    problem = (modelled := _modelled(model, data)).problem()
    free = [parameter.name for parameter in problem.space(method.fix, method.free).free]
    if free == ["sigma_motor"] and not method.free and data.degree == 1:  # it is only to evaluate
        method = replace(method, fix={**method.fix, "sigma_motor": USUAL_MOTOR_DEG})
    if problem.space(method.fix, method.free).free:
        _require_enough(judge, model, problem)
    yield problem, partial(fit_model, modelled, method, labels)


def fit_model(
    modelled: Pairs | Sittings | Probes, method: Method, labels: Mapping[str, str]
) -> Fit:
    found = method.solve(modelled.problem())
    details = dict[str, object]()
    if found.converged and isinstance(modelled, Sittings):
        if skewed := modelled.by_paths(found.parameters):
            found = method.solve(skewed)
        details = (
            {"by_paths": bool(skewed), "shifts": modelled.shifts(found.parameters)}
            if found.converged
            else {}
        )
    elif (
        found.converged
        and isinstance(modelled, Pairs)
        and labels["model"] == "fusion"
        and len(modelled.senses.data.of(kinds.BOTH))
    ):
        details = {"optimality": modelled.optimality(found)}
    about = {Sittings: "recalibration", Pairs: "two cues", Probes: "oddity"}[type(modelled)]
    return replace(found, **labels, about=about, details=details)  # type: ignore[arg-type]


def _modelled(model: str, data: Judgements) -> Pairs | Sittings | Probes:
    if model == "oddity":
        return Probes(data)
    return Sittings(model, data) if model in RECALIBRATIONS else Pairs(model, data)


def _require_enough(judge: Judge, model: str, problem: Problem) -> None:
    session, data = judge.session, judge.data
    if problem.measurements < MIN_TRIALS:
        raise session.error(
            f"has too few trials for {model}: {problem.measurements}, and a fit needs {MIN_TRIALS}."
        )
    for name in ANSWERS[:2]:
        if data.table[name].count() > 2 and data.table[name].nunique() == 1:
            raise session.error(f"'{name}' is constant. If it was not measured, leave it empty.")
    if model in RECALIBRATIONS and (fault := next(_faults_of_sittings(data), None)):
        raise session.error(f"{fault}. Name each exposure and its tests in a column named sitting.")


def _faults_of_sittings(data: Judgements) -> Iterator[str]:
    exposed = data.of(kinds.PAIR).query("phase == 'exposure'")
    for name, own in exposed.groupby("sitting"):
        if own["rank"].nunique() > 1:
            yield f"the exposure '{name}' has several reliabilities"
        if MIXED < (own["stimulus_2"] > own["stimulus_1"]).mean() < 1 - MIXED and not data.is_ours:
            yield f"the exposure '{name}' goes both ways"
    for name in {*data.of(kinds.SINGLE).query("phase == 'post'")["sitting"]} - {
        *exposed["sitting"]
    }:
        yield f"the post phase '{name}' follows no exposure"
