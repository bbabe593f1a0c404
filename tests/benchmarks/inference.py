"""Whether the fits, the live bands and the report find the truth. These take minutes."""

import json
from functools import partial

import numpy as np
from harness import DATA, reachloop
from reachloop.config.adaptation import Assumptions
from reachloop.config.loader import load_protocol
from reachloop.estimators.adaptation.bank import Bank
from reachloop.estimators.adaptation.models import LEARNING
from reachloop.estimators.adaptation.sessions import perform
from reachloop.tools.analysis.adaptation.design import Design
from reachloop.tools.analysis.adaptation.population import Crowd
from reachloop.tools.analysis.adaptation.power import power
from reachloop.tools.analysis.fits import fit
from reachloop.tools.analysis.method import Method
from reachloop.tools.analysis.reading import Dialect
from reachloop.tools.analysis.recovery import recovery
from reachloop.tools.analysis.workers import ALL_CORES

BOTH, PEOPLE = ("bayesian", "mle"), 500
SEED = 10_000
TYPICAL = {"scatter": 0.0, "reach_bias_sd_m": 0.0, "pointing_bias_sd_m": 0.0}


def _json(*arguments):
    (done := reachloop(*arguments, "--json")).check_returncode()
    return json.loads(done.stdout)


def the_finding(options):
    """`simulate haith2008 --emulator --seed 1`, and its `report`."""
    for learner in BOTH:
        out = options.out / learner
        _json(
            "simulate", "haith2008", "--emulator", "--learner", learner, "--seed", 1, "--out", out
        )
        (group,) = _json("report", out, "--out", out / "report.html")["groups"]
        tests, shifts = group["tests"][:4], learner == "bayesian"
        measured = ", ".join(f"{1e3 * test['shift']:+.1f} mm (p {test['p']:.2g})" for test in tests)
        met = [test["p"] < 0.05 for test in tests] == [shifts, shifts, False, False]
        what = f"11 emulated `{learner}` learners: visual and proprioceptive shift in x, then y"
        yield what, measured, "x only" if shifts else "none", met


def recovered(_):
    """`haith2008` at trial level, with each person fitted by `bayesian` and `mle`. One person's
    data often cannot tell the two apart, so which is right is a question for a group.
    """
    protocol = load_protocol("haith2008")
    for own in recovery(protocol, [Crowd.of(model, TYPICAL) for model in BOTH], PEOPLE, SEED):
        aic, bic = own.wins_by_aic[own.model] / PEOPLE, own.wins_by_bic[own.model] / PEOPLE
        what = f"the true model wins, {PEOPLE} `{own.model}` learners at the defaults"
        yield what, f"{aic:.1%} by AIC; {bic:.1%} by BIC", "≥ 90% by AIC", aic >= 0.9
        yield _coverage(own, "at the defaults")
    for own in recovery(
        protocol, [Crowd.of(model, {"scatter": 0.5}) for model in BOTH], PEOPLE, SEED
    ):
        yield (
            f"the same, `{own.model}` with a scatter of 0.5",
            f"{own.wins_by_aic[own.model] / PEOPLE:.1%} by AIC",
            "",
            True,
        )
        yield _coverage(own, "with a scatter of 0.5")


def _coverage(own, whose):
    shares = {name: each.covered for name, each in own.parameters.items()}
    pinned = np.mean([each.covered for each in own.parameters.values() if each.pinned > 0.5])
    worst = min(shares, key=shares.get)
    measured = (
        f"{pinned:.1%} where pinned down, {np.mean([*shares.values()]):.1%} of all; the least, "
        f"`{worst}`, {shares[worst]:.1%}; {own.not_converged} did not converge"
    )
    return (
        f"95% intervals that hold the truth, `{own.model}` {whose}",
        measured,
        "92–98%",
        0.92 <= pinned <= 0.98,
    )


def drift(_):
    """`mle` learners, whose senses do not shift, are given a drift in pointing. 100 are fitted
    singly, and 1000 cohorts are tested, with the field and in `haith2008-control`.
    """
    field, control = load_protocol("haith2008"), load_protocol("haith2008-control")
    for words, traits in (
        ("a random walk of 0.5 mm a trial", {"pointing_walk_m": 0.0005}),
        ("a random walk of 1 mm a trial", {"pointing_walk_m": 0.001}),
        ("a shared trend of 0.05 mm a trial", {"pointing_trend_m": 0.00005}),
        ("a shared trend of 0.1 mm a trial", {"pointing_trend_m": 0.0001}),
    ):
        crowds = [Crowd.of(model, TYPICAL | traits) for model in BOTH]
        _, own = recovery(field, crowds, 100)
        shown = [
            power(protocol, [11], crowds[1]).shares[11]["both"] for protocol in (field, control)
        ]
        measured = (
            f"`bayesian` wins for {own.wins_by_aic['bayesian']}% singly; both senses shift in "
            f"{shown[0]:.1%} of cohorts of 11, and in {shown[1]:.1%} of their controls"
        )
        yield f"`mle` learners whose pointing has {words}", measured, "", True


def live_bands(_):
    """`haith2008` at trial level. The single tracker has the default constants."""
    for model in BOTH:
        work = partial(_covered, model)
        bank, single = np.mean(
            ALL_CORES.each(work, range(PEOPLE), "Tracking", PEOPLE * 0.05), axis=0
        )
        measured = "visual {:.1%}, proprioceptive {:.1%}, motor {:.1%}".format(*bank)
        measured += "; one tracker {:.0%}, {:.0%}, {:.0%}".format(*single)
        what = (
            f"true beliefs inside the live bands, {PEOPLE} `{model}` learners with a scatter of 0.5"
        )
        yield what, measured, "≥ 90%", min(bank) >= 0.9


def _covered(model, seed):
    design, rng = Design.of(load_protocol("haith2008"), seed), np.random.default_rng(seed)
    person = Crowd.of(model, {"scatter": 0.5}).draw(1, rng)
    (measures,), (beliefs,) = perform(model, person, design.series.trials, rng)
    banks, hits = [Bank(model, Assumptions(scatter=spread)) for spread in (0.5, 0.0)], []
    for trial, belief in zip(design.with_measures(measures).trials[:, None], beliefs, strict=True):
        for bank in banks:
            bank.update(trial)
        hits.append(
            [abs(b.verdict.belief_m - belief) <= 1.96 * b.verdict.belief_sd_m for b in banks]
        )
    return np.mean(hits, axis=0)


def real_people(_):
    """**Real people**: three groups of 32 under a 30° rotation, from Ruttle, 't Hart & Henriques
    (2021), with no outlier removed. The active and passive groups localised their hand after each
    reach, which the state-space models cannot follow at all. ΔAIC is summed over people, wins are
    by AIC, the error is one step ahead, and the MSE (deg²) is of least squares on the group's
    means, over reaches and localisations. The Bayesian least squares has many minima, so its MSE
    may not be the least. On the reaches alone, a test holds all six state-space optima to
    independently computed ones.
    """
    path = DATA / "ruttle2021-rotation-localisation" / "trials.csv"
    dialect = Dialect({"rotation_deg": "perturbation_deg"})
    results, means = (
        fit(path, [*LEARNING], way, dialect) for way in (Method(), Method(group_mean=True))
    )
    for comparison in results.comparisons:
        mses = {f.model: f.details["mse"] for f in means.fits if f.group == comparison.group}
        for own in comparison.standings:
            measured = (
                f"ΔAIC {own.aic - comparison.standings[0].aic:.0f}; wins {own.wins_by_aic} (by BIC "
                f"{own.wins_by_bic}); error {own.prediction_error:.2f}°; MSE {mses[own.model]:.2f}"
            )
            what = f"{comparison.group}: `{own.model}`"
            yield what, measured, "all converge", not comparison.left_out
