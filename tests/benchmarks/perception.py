"""The perception models: beside their peers, on real data, and whether they find the truth."""

import time
import warnings

import numpy as np
import pandas as pd
from harness import DATA
from observers import ACERBI, two_cue_table
from reachloop.config.loader import load_protocol
from reachloop.config.perception import RECALIBRATIONS, STRATEGIES
from reachloop.estimators.perception import oddity
from reachloop.tools.analysis.cohorts import people_for, simulate
from reachloop.tools.analysis.fits import fit
from reachloop.tools.analysis.method import Method
from reachloop.tools.analysis.reading import Dialect
from reachloop.tools.analysis.recovery import recovery
from reachloop.tools.analysis.workers import Workers
from rows import beside, seconds

ONE_CORE, PEOPLE = Workers(1), 20


def beside_peers(options):
    """Each call is timed from Python, on one core, with the table read from its file. The
    psychometric data are psignifit's own, from **a real person**; psignifit computes a full
    posterior on a grid, with overdispersion, where we find a peak and its curvature. Our
    threshold's interval is a little narrower than its. Its λ is half our `lapse`, since we count
    the lapses that are guessed right too. bcitoolbox has `n_sim=2000`. The recalibration models
    are, in order: reliability, fixed ratio, causal, and single-rate causal.
    """
    import psignifit

    path = DATA / "psignifit-2afc" / "data.csv"
    counts = pd.read_csv(path).to_numpy()
    ours_s = seconds(lambda: fit(path, "psychometric", workers=ONE_CORE))
    with warnings.catch_warnings(action="ignore"):
        theirs_s = seconds(lambda: psignifit.psignifit(counts, experiment_type="2AFC"), repeat=3)
    yield beside("a psychometric fit with intervals", ours_s, "psignifit", theirs_s, 10)
    for repeats in (10, 40):
        yield _causal(options.out / "two-cues.csv", repeats)

    (path,) = simulate(
        protocol := load_protocol("recalibration"), 1, options.out, people_for(protocol), 1
    )
    each_s = [
        seconds(lambda m=model: fit(path, m, workers=ONE_CORE), repeat=1)
        for model in RECALIBRATIONS
    ]
    measured = ", ".join(f"{own_s:.1f}" for own_s in each_s) + " s"
    yield "the four recalibration models, 2464 trials", measured, "≤ 10 s each", max(each_s) <= 10

    viewer, deltas = oddity.Viewer(4, 2, 0.935), np.meshgrid(*[np.linspace(-20, 20, 41)] * 2)
    ours_s = seconds(lambda: oddity.rates(viewer, *deltas), repeat=3)
    error = np.abs(
        np.subtract(*(oddity.rates(viewer, *deltas, draws=n)[0] for n in (oddity.DRAWS, 2**20)))
    ).max()
    measured = f"{ours_s:.2f} s; at most {error:.4f} from 64 times the draws"
    yield "a 41×41 oddity surface", measured, "≤ 1 s, 0.005", ours_s <= 1 and error <= 0.005


def _causal(path, repeats):
    """Both fit the same five parameters, and are told the motor noise."""
    import bcitoolbox

    (table := two_cue_table(np.random.default_rng(repeats), repeats).drop(columns="same")).to_csv(
        path, index=False
    )
    ours_own = Method(fix={"lapse": 0.0, "sigma_motor": 1.85})
    ours_s = seconds(lambda: fit(path, "causal-inference", ours_own, workers=ONE_CORE), repeat=3)
    (ours,) = fit(path, "causal-inference", ours_own).fits
    columns = {
        key: {"a": f"{stem}_1", "v": f"{stem}_2"}
        for key, stem in (("stimulus", "stimulus"), ("response", "estimate"))
    }
    data = bcitoolbox.read_data(str(path), **columns)
    model = bcitoolbox.Model.from_data(data)
    model.set_strategy("averaging")
    for modality in "av":
        model.fix(f"sigma_motor_{modality}", 1.85)
    began = time.perf_counter()
    theirs = model.fit(data, n_sim=2000)
    theirs_s = time.perf_counter() - began
    names = {"sigma_1": "sigma_a", "sigma_2": "sigma_v", "mean_prior": "mu_prior"}
    values = {
        name: theirs.values.get(names.get(name, name), value)
        for name, value in ours.parameters.items()
    }
    (exact,) = fit(path, "causal-inference", Method(fix=values)).fits
    measured = (
        f"{ours_s:.2f} s; bcitoolbox {theirs_s:.1f} s ({theirs_s / ours_s:.0f}×). Log-likelihood "
        f"{ours.log_likelihood:.1f}; {exact.log_likelihood:.1f} at its estimates, "
        f"and {theirs.log_likelihood:.1f} by its own reckoning"
    )
    met = theirs_s >= 20 * ours_s and ours.log_likelihood >= exact.log_likelihood
    return f"a causal-inference fit of {len(table)} trials", measured, "≥ 20×, no worse", met


def real_people(_):
    """**Real people**: the single-cue and unity trials of the 11 of Acerbi et al. (2018). The
    target is that of independent fits, which bound `sigma_prior` at 200° where ours do not; our fit
    without priors may be 0.5 above it. The paper's `p_common` of 0.56 comes from richer models,
    whose noise grows with eccentricity. We have no model of its left-or-right trials with both
    cues, and leave them out.
    """
    folder, dialect = DATA / "acerbi2018-visvest", Dialect(ACERBI)
    for name, fixed in (
        ("reference_causal_fits", {}),
        ("reference_causal_fits_prior20", {"sigma_prior": 20}),
    ):
        reference, cells = pd.read_csv(folder / f"{name}.csv"), []
        for without_priors in (True, False):
            fits = fit(
                folder / "trials.csv",
                "causal-inference",
                Method(fix=fixed, without_priors=without_priors),
                dialect,
            ).fits
            nll = -np.array([f.log_likelihood for f in fits])
            priors = [f.parameters["p_common"] for f in fits]
            cells.append((nll.sum(), (nll - reference.nll).max(), np.mean(priors)))
        measured = "; ".join(
            f"{words} {total:.2f} (worst person {worst:+.2f}), `p_common` {mean:.3f}"
            for words, (total, worst, mean) in zip(
                ("without priors", "by default"), cells, strict=True
            )
        )
        what = f"Acerbi et al., −log-likelihood, `sigma_prior` {fixed.get('sigma_prior', 'free')}"
        yield what, measured, f"{reference.nll.sum():.2f}", cells[0][0] <= reference.nll.sum() + 0.5


def recovered(_):
    """At trial level. Wins are by AIC, in the order of the protocol's rows."""
    for name, models in (
        ("discrimination", ["fusion"]),
        ("two-cues", [*STRATEGIES]),
        ("recalibration", RECALIBRATIONS),
        ("common-cause", ["common-cause-prior", "causal-inference"]),
        ("oddity", ["oddity"]),
    ):
        protocol = load_protocol(name)
        for own in recovery(protocol, [people_for(protocol, model) for model in models], PEOPLE):
            wins = " / ".join(str(own.wins_by_aic.get(model, 0)) for model in models)
            covered = np.mean([each.covered for each in own.parameters.values()])
            loose = ", ".join(f"`{n}`" for n, each in own.parameters.items() if each.pinned < 0.5)
            measured = (
                f"wins {wins}; {covered:.0%} in their intervals; not pinned down: {loose or 'none'}"
            )
            yield (
                f"`{name}`, {PEOPLE} `{own.model}` observers",
                measured,
                "all converge",
                not own.not_converged,
            )
