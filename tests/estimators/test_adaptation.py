import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import joint_gaussian
from reachloop.config.adaptation import MODELS, Assumptions
from reachloop.estimators.adaptation import learner as learners
from reachloop.estimators.adaptation.bank import Bank
from reachloop.estimators.adaptation.learner import new_learner
from reachloop.estimators.adaptation.sessions import log_likelihoods, perform, predictions
from reachloop.estimators.adaptation.tracker import MEASURES, Observation
from reachloop.estimators.adaptation.traits import VARYING, people, scatter
from scipy.linalg import solve_discrete_are
from scipy.stats import multivariate_normal

NAN = np.nan
CARRIED = Assumptions()
KNOWN = Assumptions(bias_v_sd_m=0, bias_p_sd_m=0, bias_reach_sd_m=0, shift_sd_m_per_gain=0)
SIX_TRIALS = [  # the gain; then in mm the cursor's shift, the reach error and the two biases
    (0, 0, 2, -3, 5),
    (10, 0, -9, 4, NAN),
    (20, 0, -15, 6, -2),
    (30, 0, NAN, 1, 8),
    (30, 10, -17, NAN, NAN),
    (0, 0, 19, 7, 11),
]


HAITH = np.zeros(100, Observation.dtype)
HAITH["gain_n_s_m"] = np.clip(30 * (np.arange(1, 101) - 25) / 50, 0, 30)


def to_six_decimals(expected):
    return pytest.approx(expected, abs=5.1e-7)


def learn(learner, belief, seen_m, felt_m):
    learners.learn(learner, belief, seen_m, felt_m, np.zeros(3))
    return belief


def measured(trials, measures):
    trials = trials.copy()
    for name, values in zip(MEASURES, measures.T, strict=True):
        trials[name] = values
    return trials


def test_the_bayesian_gain():
    expected = np.array([[0.065119, -0.014957], [-0.036288, 0.082335], [0.164024, 0.045862]])
    assert new_learner("bayesian", CARRIED).kalman.gain == to_six_decimals(expected)


@given(st.floats(0, 0.99999), st.floats(1e-5, 0.01), st.floats(1e-3, 0.05))
def test_the_bayesian_gain_is_scipys_steady_state(a_v, drift_p_m, sigma_v_m):
    learner = new_learner(
        "bayesian", Assumptions(a_v=a_v, drift_p_m=drift_p_m, sigma_v_m=sigma_v_m)
    )
    senses, noise = learner.senses, np.diag([sigma_v_m, 0.01]) ** 2 + 0.005**2
    drift = np.diag([0.0006, drift_p_m, 0.002]) ** 2
    spread = solve_discrete_are(np.diag([a_v, 0.999, 0.99]), senses.T, drift, noise)
    expected = spread @ senses.T @ np.linalg.inv(senses @ spread @ senses.T + noise)
    assert learner.kalman.gain == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    ("model", "trial", "expected_mm"),
    [
        ("bayesian", 50, [-2.635391, -2.682773, -2.588640, -10.263661]),
        ("bayesian", 100, [-0.873992, -7.336292, -7.290142, -21.790999]),
        ("mle", 50, [-2.820821, 0, 0, -12.755540]),
        ("mle", 100, [-1.166359, 0, 0, -28.833978]),
    ],
)
def test_haith2008_without_noise(model, trial, expected_mm):
    (measures,), (beliefs,) = perform(model, people({}), HAITH[:trial])
    assert 1e3 * np.append(measures[-1, 2], beliefs[-1]) == to_six_decimals(expected_mm)


@pytest.mark.parametrize(
    ("model", "assumed", "log_likelihood", "means_mm", "sds_mm"),
    [
        (
            "bayesian",
            KNOWN,
            52.525797,
            [-1.848960, -2.599325, -8.405064],
            [0.717305, 1.606445, 1.914178],
        ),
        ("mle", KNOWN, 52.019558, [0.192921, -0.771682, -9.989167], [0.424629, 1.698515, 2.310820]),
        (
            "bayesian",
            CARRIED,
            46.516758,
            [-2.171618, -2.934188, -9.760255],
            [0.874372, 1.717407, 2.836735],
        ),
        (
            "mle",
            CARRIED,
            46.416500,
            [0.187463, -0.749851, -11.834294],
            [0.431832, 1.727329, 3.445295],
        ),
    ],
)
def test_the_tracker_on_six_trials(model, assumed, log_likelihood, means_mm, sds_mm):
    trials = [(gain, *np.divide(millimetres, 1e3), 0, 0, 0, 0) for gain, *millimetres in SIX_TRIALS]
    bank = Bank(model, assumed.model_copy(update={"scatter": 0}))
    bank.update(np.array(trials, Observation.dtype))
    assert bank.verdict.log_likelihood == to_six_decimals(log_likelihood)
    assert 1e3 * bank.verdict.belief_m == to_six_decimals(means_mm)
    assert 1e3 * bank.verdict.belief_sd_m == to_six_decimals(sds_mm)


def random_case(seed):
    """Any parameters, and every kind of trial."""
    rng, trials = np.random.default_rng(seed), np.zeros(9, Observation.dtype)
    scatter(person := people({}), 0.7 * rng.standard_normal((1, len(VARYING))))
    for name in ("bias_v_m", "bias_p_m", "bias_reach_m"):
        person[name] = rng.normal(0, 0.01)
    sights = rng.choice(["cursor", "cursor", "clamp", "none"], len(trials))
    trials["clamped"], trials["unseen"] = sights == "clamp", sights == "none"
    trials["in_channel"] = rng.random(len(trials)) < 0.2
    trials["gain_n_s_m"] = rng.uniform(0, 30, len(trials))
    trials["cursor_shift_m"] = rng.normal(0, 0.01, len(trials))
    return rng, person, trials


@settings(max_examples=60)
@given(st.sampled_from(MODELS), st.integers(0, 10_000), st.booleans())
def test_the_likelihood_is_that_of_the_joint_gaussian(model, seed, carries_constants):
    rng, person, trials = random_case(seed)
    traits = dict(zip(person.dtype.names, person[0].tolist(), strict=True))
    mean, loadings = joint_gaussian(model, traits, trials, carries_constants)
    values = mean + loadings @ rng.normal(size=loadings.shape[1])
    present = (rng.random(len(values)) < 0.75) & loadings.any(axis=1)
    trials = measured(trials, np.where(present, values, NAN).reshape(-1, 3))
    if carries_constants:
        bank = Bank(model, CARRIED, person)
        bank.update(trials)
        found = bank.verdict.log_likelihood
    else:
        (found,) = log_likelihoods(model, person, trials)
    joint = multivariate_normal(mean[present], loadings[present] @ loadings[present].T)
    assert found == pytest.approx(joint.logpdf(values[present]), abs=1e-6)


@pytest.mark.parametrize("model", MODELS)
def test_simulated_people_follow_the_joint_gaussian(model):
    rng, person, trials = random_case(3)
    traits = dict(zip(person.dtype.names, person[0].tolist(), strict=True))
    mean, loadings = joint_gaussian(model, traits, trials, False)
    varies = loadings.any(axis=1)
    values = perform(model, person.repeat(20_000), trials, rng)[0].reshape(20_000, -1)
    root = np.linalg.cholesky(loadings[varies] @ loadings[varies].T)
    white = np.linalg.solve(root, (values - mean)[:, varies].T)
    assert white.mean(axis=1) == pytest.approx(0, abs=0.03)
    assert np.cov(white) == pytest.approx(np.eye(varies.sum()), abs=0.04)


def test_a_batch_scores_each_person_as_alone():
    scatter(many := people({}, 7), np.random.default_rng(1).normal(0, 0.5, (7, len(VARYING))))
    measures, _ = perform("bayesian", many, HAITH, np.random.default_rng(2))
    sessions = np.array([measured(HAITH, own) for own in measures])
    alone = [log_likelihoods("bayesian", many[[at]], sessions[at])[0] for at in range(7)]
    assert log_likelihoods("bayesian", many, sessions).tolist() == alone


@pytest.mark.parametrize("model", ["bayesian", "mle"])
def test_the_live_bands_cover_people_who_are_not_average_better_than_one_tracker(model):
    rng, covered = np.random.default_rng(1), {0.0: [], 0.5: []}
    scatter(many := people({}, 30), rng.normal(0, 0.5, (30, len(VARYING))))
    for measures, beliefs in zip(*perform(model, many, HAITH, rng), strict=True):
        for spread, hits in covered.items():
            verdict = (bank := Bank(model, Assumptions(scatter=spread))).verdict
            for trial, belief in zip(measured(HAITH, measures)[:, None], beliefs, strict=True):
                bank.update(trial)
                hits.append(abs(verdict.belief_m - belief) <= 1.96 * verdict.belief_sd_m)
    assert np.mean(covered[0.5]) >= max(0.9, np.mean(covered[0.0]))


@settings(max_examples=25)
@given(st.lists(st.booleans(), min_size=1, max_size=30))
def test_without_a_cursor_the_bayesian_learner_is_a_kalman_filter_on_the_felt_row(sights):
    learner, belief, expected = new_learner("bayesian", CARRIED), np.zeros(3), np.zeros(3)
    kept, drift = np.diag([0.999, 0.999, 0.99]), np.diag([0.0006, 0.001, 0.002]) ** 2
    senses, noise = np.array([[1, 0, 1], [0, 1, 1]]), np.diag([0.005, 0.01]) ** 2 + 0.005**2
    spread = solve_discrete_are(kept, senses.T, drift, noise)
    for sees in sights:
        rows = slice(0 if sees else 1, 2)
        h, sensed = senses[rows], np.array([0.02, -0.01])[rows] + expected[0] + expected[2]
        gain = spread @ h.T @ np.linalg.inv(h @ spread @ h.T + noise[rows, rows])
        expected = kept @ (expected + gain @ (sensed - h @ expected))
        spread = kept @ (spread - gain @ h @ spread) @ kept + drift
        belief = learn(learner, belief, 0.02 if sees else NAN, -0.01)
    assert belief == pytest.approx(expected, abs=1e-9)


def test_without_a_cursor_the_mle_learner_trains_its_movement_on_the_felt_error():
    belief = learn(new_learner("mle", CARRIED), np.zeros(3), NAN, 0.01)
    assert belief == pytest.approx([0, 0, 0.99 * 0.25 * 0.01])


@pytest.mark.parametrize("model", MODELS)
def test_the_predictions_are_the_noise_free_learners_own_measures(model):
    (measures,), _ = perform(model, people({}), HAITH)
    predicted = predictions(model, people({})[0], measured(HAITH, measures))
    assert predicted == pytest.approx(measures, abs=1e-12)
