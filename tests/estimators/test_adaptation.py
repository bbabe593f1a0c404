import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reachloop.config.adaptation import Assumptions
from reachloop.estimators.adaptation.learner import LEARNERS, bayesian, learn
from reachloop.estimators.adaptation.tracker import Observation, new_tracker, update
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


def to_six_decimals(expected):
    return pytest.approx(expected, abs=5.1e-7)


def test_the_bayesian_gain():
    expected = np.array([[0.065119, -0.014957], [-0.036288, 0.082335], [0.164024, 0.045862]])
    assert bayesian(CARRIED).gain == to_six_decimals(expected)


@given(st.floats(0, 0.99999), st.floats(1e-5, 0.01), st.floats(1e-3, 0.05))
def test_the_bayesian_gain_is_scipys_steady_state(a_v, drift_p_m, sigma_v_m):
    learner = bayesian(Assumptions(a_v=a_v, drift_p_m=drift_p_m, sigma_v_m=sigma_v_m))
    senses, noise = learner.senses, np.diag([sigma_v_m, 0.01]) ** 2 + 0.005**2
    drift = np.diag([0.0006, drift_p_m, 0.002]) ** 2
    spread = solve_discrete_are(np.diag([a_v, 0.999, 0.99]), senses.T, drift, noise)
    expected = spread @ senses.T @ np.linalg.inv(senses @ spread @ senses.T + noise)
    assert learner.gain == pytest.approx(expected, abs=1e-7)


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
    learner, belief = LEARNERS[model](CARRIED), np.zeros(3)
    for gain in np.clip(30 * (np.arange(1, trial + 1) - 25) / 50, 0, 30):
        error_m = learner.aim @ belief - 0.001 * gain
        belief = learn(learner, belief, error_m, error_m)
    assert 1e3 * np.append(error_m, belief) == to_six_decimals(expected_mm)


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
    tracker = new_tracker(assumed)
    for gain, *millimetres in SIX_TRIALS:
        trial = Observation(float(gain), *(value / 1e3 for value in millimetres))
        update(tracker, LEARNERS[model](assumed), trial)
    assert tracker.log_likelihood == to_six_decimals(log_likelihood)
    assert 1e3 * tracker.estimate[:3] == to_six_decimals(means_mm)
    assert 1e3 * np.sqrt(tracker.covariance.diagonal()[:3]) == to_six_decimals(sds_mm)


@settings(max_examples=25)
@given(st.sampled_from(["bayesian", "mle"]), st.integers(0, 1000))
def test_the_likelihood_is_that_of_the_joint_gaussian(model, seed):
    """All measures are linear in the participant's noises, so their joint density is known."""
    rng, learner, trials = np.random.default_rng(seed), LEARNERS[model](CARRIED), 8
    gains, shifts_m = rng.uniform(0, 30, trials), rng.normal(0, 0.01, trials)
    sights = rng.choice(["cursor", "cursor", "clamp", "none"], trials)

    def measures(draws):
        bias_v, bias_p, bias_reach, shift = draws[:4] * [0.03, 0.03, 0.01, 0.001] + [0, 0, 0, 0.001]
        noises = draws[4:].reshape(trials, 5) * [0.005, 0.005, 0.01, 0.01, 0.012]
        learner, belief, rows = LEARNERS[model](CARRIED), np.zeros(3), []
        for gain, cursor, sight, (motor, seen, felt, at_v, at_p) in zip(
            gains, shifts_m, sights, noises, strict=True
        ):
            hand = learner.aim @ belief - shift * gain + motor
            shown = {"cursor": hand + cursor + seen, "clamp": cursor + seen, "none": None}[sight]
            belief = learn(learner, belief, shown, hand + felt)
            rows += [hand + bias_reach, bias_v - belief[0] + at_v, bias_p - belief[1] + at_p]
        return np.array(rows)

    size = 4 + 5 * trials
    mean = measures(np.zeros(size))
    loadings = np.array([measures(unit) - mean for unit in np.eye(size)]).T
    values, present = measures(rng.normal(size=size)), rng.random(3 * trials) < 0.75
    tracker = new_tracker(CARRIED)
    for sight, *trial in zip(
        sights, gains, shifts_m, *np.where(present, values, NAN).reshape(-1, 3).T, strict=True
    ):
        update(
            tracker,
            learner,
            Observation(*trial, False, bool(sight == "clamp"), bool(sight == "none")),
        )
    joint = multivariate_normal(mean[present], loadings[present] @ loadings[present].T)
    assert tracker.log_likelihood == pytest.approx(joint.logpdf(values[present]), abs=1e-8)


@settings(max_examples=25)
@given(st.lists(st.booleans(), min_size=1, max_size=30))
def test_without_a_cursor_the_bayesian_learner_is_a_kalman_filter_on_the_felt_row(sights):
    learner, belief, expected = bayesian(CARRIED), np.zeros(3), np.zeros(3)
    kept, drift = np.diag([0.999, 0.999, 0.99]), np.diag([0.0006, 0.001, 0.002]) ** 2
    senses, noise = np.array([[1, 0, 1], [0, 1, 1]]), np.diag([0.005, 0.01]) ** 2 + 0.005**2
    spread = solve_discrete_are(kept, senses.T, drift, noise)
    for sees in sights:
        rows = slice(0 if sees else 1, 2)
        h, sensed = senses[rows], np.array([0.02, -0.01])[rows] + expected[0] + expected[2]
        gain = spread @ h.T @ np.linalg.inv(h @ spread @ h.T + noise[rows, rows])
        expected = kept @ (expected + gain @ (sensed - h @ expected))
        spread = kept @ (spread - gain @ h @ spread) @ kept + drift
        belief = learn(learner, belief, 0.02 if sees else None, -0.01)
    assert belief == pytest.approx(expected, abs=1e-9)


def test_without_a_cursor_the_mle_learner_trains_its_movement_on_the_felt_error():
    belief = learn(LEARNERS["mle"](CARRIED), np.zeros(3), None, 0.01)
    assert belief == pytest.approx([0, 0, 0.99 * 0.25 * 0.01])


def test_the_predictions_are_the_noise_free_learners_own_measures():
    tracker, belief = new_tracker(KNOWN), np.zeros(3)
    for gain in (0.0, 10.0, 30.0, 30.0):
        error_m = bayesian(KNOWN).aim @ belief - 0.001 * gain
        belief = learn(bayesian(KNOWN), belief, error_m, error_m)
        measures_m = [-belief[0], -belief[1], error_m]
        update(tracker, bayesian(KNOWN), Observation(gain, 0.0, error_m, *measures_m[:2]))
        assert tracker.predicted_m == pytest.approx(measures_m, abs=1e-12)
