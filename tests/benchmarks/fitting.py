"""How quick the tracker and the fits are, beside other Kalman filters on the same model."""

import time

import numpy as np
from harness import reachloop
from oracle import matrices
from reachloop.config.adaptation import Assumptions, Traits
from reachloop.config.loader import load_protocol
from reachloop.estimators.adaptation.bank import Bank
from reachloop.estimators.adaptation.sessions import log_likelihoods
from reachloop.estimators.adaptation.traits import people
from reachloop.tools.analysis.adaptation.design import Design
from reachloop.tools.analysis.adaptation.fitting import fit_series
from reachloop.tools.analysis.adaptation.population import Crowd
from reachloop.tools.analysis.adaptation.power import power
from rows import beside, seconds

SEEN = np.array([[-1.0, 0, 0], [0, -1, 0], [-1, 0, -1]])  # the last biases, and the next error


def haith2008(count, crowd=None):
    design = Design.of(load_protocol("haith2008"), 1)
    _, measured = (crowd or Crowd()).perform(design, count, np.random.default_rng(1))
    return [design.with_measures(own) for own in measured]


class Plain:
    """The tracker as a textbook filter. Its matrices are worked out here, and are not timed.

    Each step sees the last trial's biases and this trial's error, all from one belief.
    """

    def __init__(self, sessions):
        t = dict(Traits())
        aim, senses, kept, (rates,) = matrices("bayesian", t, [False])
        self.transition = kept - rates @ (aim + senses)
        self.drift = rates @ np.diag([t["sigma_v_m"], t["sigma_p_m"]]) ** 2 @ rates.T
        self.noise = np.diag([t["pointing_v_m"], t["pointing_p_m"], t["sigma_y_m"]]) ** 2
        errors = sessions["reach_error_m"]
        biases = [
            np.roll(sessions[name], 1, axis=1) for name in ("visual_bias_m", "proprio_bias_m")
        ]
        unpushed = errors + t["shift_m_per_gain"] * sessions["gain_n_s_m"]
        self.seen, self.inputs = np.stack([*biases, unpushed], -1), errors[..., None] * rates.sum(1)


def beside_peers(_):
    """Each peer gets the same model as a three-state filter, with its matrices worked out
    beforehand, and must give our likelihood to nine digits (filterpy is only timed). Our
    likelihoods include finding the learner's steady state, and our update carries seven states.
    Medians, from Python, on one core.
    """
    import simdkalman
    from filterpy.kalman import KalmanFilter
    from statsmodels.tsa.statespace.kalman_filter import KalmanFilter as StateSpace

    crowd = Crowd.of(traits={"pointing_bias_sd_m": 0.0, "reach_bias_sd_m": 0.0})
    sessions = np.array([series.trials for series in haith2008(1000, crowd)])
    many = people({}, 1000)
    for name in ("visual_bias_m", "proprio_bias_m"):
        sessions[name][:, -1] = 0
    plain = Plain(sessions)
    for name in ("visual_bias_m", "proprio_bias_m"):
        sessions[name][:, -1] = np.nan
    # The peers' first step sees two biases of 0, which ours has not.
    expected = log_likelihoods("bayesian", many, sessions) - np.log(2 * np.pi * 0.010 * 0.012)

    theirs = KalmanFilter(3, 3)
    theirs.F = plain.transition
    theirs.Q = plain.drift
    theirs.H = SEEN
    theirs.R = plain.noise
    theirs.B = np.eye(3)
    seen, given = plain.seen[0, 50], plain.inputs[0, 50][:, None]
    bank, trial = Bank("bayesian", Assumptions(scatter=0.0)), sessions[0, 50:51]
    yield beside(
        "a tracker update, from Python",
        seconds(lambda: bank.update(trial), 1000),
        "filterpy",
        seconds(lambda: (theirs.update(seen), theirs.predict(given)), 1000),
        20,
    )

    model = StateSpace(
        3,
        3,
        design=SEEN,
        obs_cov=plain.noise,
        transition=plain.transition,
        selection=np.eye(3),
        state_cov=plain.drift,
        tolerance=0,
    )
    model.bind(plain.seen[0].copy())
    model["state_intercept"] = plain.inputs[0].T
    model.initialize_known(np.zeros(3), np.zeros((3, 3)))
    np.testing.assert_allclose(model.loglike(), expected[0], rtol=1e-9)
    person, session = many[:1], sessions[0]
    yield beside(
        "the likelihood of 100 trials",
        seconds(lambda: log_likelihoods("bayesian", person, session), 300),
        "statsmodels",
        seconds(model.loglike, 300),
        10,
    )

    driven = np.zeros_like(plain.inputs)  # simdkalman takes no inputs, so their effect is removed
    for t in range(99):
        driven[:, t + 1] = driven[:, t] @ plain.transition.T + plain.inputs[:, t]
    batch = simdkalman.KalmanFilter(plain.transition, plain.drift, SEEN, plain.noise)
    left = plain.seen - driven @ SEEN.T

    def scored():
        options = {"smoothed": False, "observations": False, "log_likelihood": True}
        return batch.compute(left, 0, np.zeros(3), np.zeros((3, 3)), **options).log_likelihood

    np.testing.assert_allclose(scored() - 150 * np.log(2 * np.pi), expected, rtol=1e-9)
    ours_s = seconds(lambda: log_likelihoods("bayesian", many, sessions))
    yield beside("1000 such likelihoods", ours_s, "simdkalman", seconds(scored), 10)


def fits_and_power(options):
    """Of `haith2008`, from Python, on one core but for `power`."""
    cohort, each_s = haith2008(21), []
    for series in cohort:
        began = time.perf_counter()
        assert fit_series("bayesian", [series]).converged
        each_s.append(time.perf_counter() - began)
    measured = f"{np.median(each_s[1:]):.3f} s; the slowest of 20, {max(each_s[1:]):.3f} s"
    yield "a `bayesian` fit of one participant", measured, "≤ 0.3 s", max(each_s[1:]) <= 0.3
    protocol = load_protocol("haith2008")
    call_s = seconds(lambda: power(protocol, [11], Crowd()))
    command_s = seconds(
        lambda: reachloop("power", "haith2008", "--participants", 11).check_returncode()
    )
    measured = f"{call_s:.2f} s from Python; {command_s:.2f} s as a command"
    yield "power of 1000 cohorts of 11", measured, "≤ 2 s", command_s <= 2
    person, trials = people({}), cohort[0].trials
    costs = [
        seconds(lambda n=n, t=t: log_likelihoods("bayesian", n, t)) / len(n) / len(t)
        for n, t in (
            (person.repeat(100), trials),
            (person.repeat(100), np.tile(trials, 100)),
            (person.repeat(10_000), trials),
        )
    ]
    measured = "{:.0f} ns; with 100× the trials {:.0f}; with 100× the people {:.0f}".format(
        *1e9 * np.array(costs)
    )
    yield "the likelihood's cost for each trial", measured, "linear", max(costs) < 1.3 * costs[0]
