"""Against published check values, and against plain sampling."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from observers import respond
from reachloop.config.perception import RECALIBRATIONS, Senses
from reachloop.estimators.perception import causal, estimates, oddity, recalibration
from reachloop.estimators.perception.causal import Belief
from reachloop.estimators.perception.estimates import STRATEGIES
from reachloop.estimators.perception.numerics import quick_exp, sobol_normals
from reachloop.estimators.perception.observer import Observer
from reachloop.estimators.perception.oddity import Viewer
from reachloop.estimators.perception.psychometric import JND_SDS, chance_of_yes, fused
from scipy.special import logsumexp
from scipy.stats import norm

NAN = np.nan
USUAL = Belief(16.0, 4.0, 225.0, 0.6)
PAIRS = np.tile([-7.5, -2.5, 2.5], 40)


def close(expected):
    return pytest.approx(expected, rel=1e-5, abs=1e-9)


def density(strategy, stimuli, first=NAN, second=NAN, same=NAN, belief=USUAL, lapse=0.0):
    answers = estimates.Answers(*np.array([[first], [second], [same], [1.0]]), np.array([0, 1]))
    given = np.array([belief]), np.array([stimuli], float), answers, 1.85, lapse, 0.0, 0.0, 1.0
    return np.exp(estimates.pairs_log_likelihood(STRATEGIES.index(strategy), *given))


@given(st.floats(-25, 0))
def test_the_quick_exponential(x):
    assert quick_exp(x) == pytest.approx(np.exp(x), rel=2e-12)


def test_fusion_and_the_bimodal_psychometric_function():
    assert fused(np.array([55, 60]), [3, 4]) == close((56.8, 2.4))
    assert fused(np.array([0, 10]), [1, 4]) == close((0.588235, 0.970143))
    assert fused(np.array([1, 2, 6]), [1, 2, 3]) == close((1.59184, 0.857143))
    sd = np.hypot(4, 1)
    assert close(2.78099) == JND_SDS * sd
    chances = [chance_of_yes((seen - 9.25) / sd, 0.04, 0.0) for seen in (0, 5, 12)]
    assert chances == close([0.0319364, 0.165270, 0.737701])


@pytest.mark.parametrize(
    ("x", "y", "expected", "next_prior"),
    [
        (0.0, 0.0, (-6.05085, -7.29714, 0.839127, 0, 0), 0.611956),
        (-3.0, 4.0, (-7.29067, -7.35074, 0.614328, 0.494654, 3.09060), 0.600716),
        (10.0, -2.0, (-9.65120, -7.51334, 0.150281, 7.99233, -1.61048), 0.577514),
    ],
)
def test_the_inference_from_two_measurements(x, y, expected, next_prior):
    common = causal.infer(USUAL, x, y)[0]
    assert (*causal.log_evidence(USUAL, x, y), common, *causal.averaged(USUAL, x, y)) == close(
        expected
    )
    assert causal.next_prior(0.6, common, 0.05) == close(next_prior)


@pytest.mark.parametrize(
    ("stimuli", "estimate", "expected"),
    [
        ((0, 0), 1, (0.132179, 0.136043, 0.126767, 0.939167)),
        ((-5, 5), 0, (0.0771255, 0.0383168, 0.0472159, 0.350125)),
        ((-10, 10), -8, (0.0884528, 0.0909270, 0.0902917, 0.00434757)),
    ],
)
def test_the_response_densities(stimuli, estimate, expected):
    densities = [density(strategy, stimuli, estimate) for strategy in STRATEGIES]
    assert [*densities, density("averaging", stimuli, same=1)] == close(expected)


def test_two_answers_on_one_trial_share_their_measurements():
    assert density("averaging", (-5, 5), 0, same=1) == close(0.0441208)
    assert density("averaging", (-5, 5), 0, same=0) == close(0.0771255 - 0.0441208)
    with_lapses = density("averaging", (-5, 5), 0, same=1, lapse=0.1)
    assert with_lapses == close(0.9 * 0.0441208 + 0.1 * 0.0771255 / 2)
    assert causal.chance_of_same(Belief(16.0, 36.0, 400.0, 0.4), 5.0, 15.0) == pytest.approx(
        0.470, abs=5e-4
    )


@settings(max_examples=20)
@given(st.sampled_from(STRATEGIES), st.integers(0, 1000))
def test_any_answers_have_the_density_that_sampling_gives(strategy, seed):
    rng = np.random.default_rng(seed)
    sds = rng.uniform([1, 1, 5], [8, 8, 30])
    p_common = rng.uniform(0.03, 0.97)
    stimuli = rng.normal(0, 5, 2)
    *estimates, same = respond(rng, *np.full((100_000, 2), stimuli).T, strategy, sds, p_common)
    answers = np.where(
        rng.permutation([1, rng.integers(2), rng.integers(2)]),
        [*(e[0] for e in estimates), same[0]],
        NAN,
    )
    each = np.nanprod(
        [norm.pdf(a, own, 1.85) for a, own in zip(answers, estimates, strict=False)], axis=0
    )
    each *= np.isnan(answers[2]) | (same == answers[2])
    found = density(strategy, stimuli, *answers, belief=Belief(*sds**2, p_common))
    assert found == pytest.approx(
        each.mean(), abs=4 * each.std() / len(each) ** 0.5 + 1e-4 * each.mean()
    )


@given(
    st.sampled_from(STRATEGIES),
    st.sampled_from([0.0, 1e-9, 0.5, 1.0]),
    st.sampled_from([0, 30, 1e6]),
    st.sampled_from([1e-3, 4, 1e3]),
    st.sampled_from([NAN, 0, 1]),
)
@settings(max_examples=40)
def test_extremes_give_a_finite_likelihood(strategy, p_common, apart, sd, same):
    belief = Belief(sd**2, 4.0, 225.0, p_common)
    assert 0 < density(strategy, (0, apart), -apart, same=same, belief=belief) < 1
    assert 0 <= causal.chance_of_same(belief, 0.0, float(apart)) <= 1


def shifts(model, sd_2=4.0, sd_1=6.0, apart=5):
    rates = {"alpha": 0.01, "alpha_1": 0.01, "alpha_2": 0.001}
    learning = recalibration.learning_of(model, rates, Belief(sd_1**2, sd_2**2, 1e4, 0.5))
    return learning, recalibration.moments(learning, PAIRS, PAIRS + apart)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (RECALIBRATIONS[0], (2.42522, -1.07788, 0.337663, 0.150072, -18.5825, 3.40842, 0.700620)),
        (RECALIBRATIONS[1], (3.34005, -0.334005, 0.470060, 0.0470060, -18.4573, 3.34005, 3.34005)),
        (
            RECALIBRATIONS[2],
            (2.18550, -0.0973329, 0.302508, 0.0134479, -18.5035, 2.85173, 0.671461),
        ),
        (RECALIBRATIONS[3], (1.98007, -0.881391, 0.279529, 0.124186, -18.6046, 2.82706, 0.529528)),
    ],
)
def test_the_recalibration_check_values_by_moments_and_by_paths(model, expected):
    (learning, found), variances = shifts(model), np.array([[16.0], [9.0]])
    kept = 1e4 / (variances + 1e4)
    misses = np.array([[-4, 1, 4, 11], [-8, -2, 2, 7]]) - kept * [-7.5, -2.5, 2.5, 7.5]
    noise = kept**2 * variances + 1.85**2
    evidence = recalibration.Evidence(
        *(kept * misses / noise).sum(axis=1), *(4 * kept**2 / noise)[:, 0]
    )
    unshifted = norm.logpdf(misses, 0, noise**0.5).sum()
    log_likelihood = unshifted + recalibration.gain_over(evidence, found)
    others = [shifts(model, sd_2)[1].mean_1 for sd_2 in (1.0, 12.0)]
    assert (*found[:2], *np.sqrt(found[2:4]), log_likelihood, *others) == close(expected)
    ends = recalibration.paths(learning, PAIRS, PAIRS + 5, sobol_normals(240, 4096))
    by_paths = logsumexp(recalibration.gain_at(evidence, *ends), b=1 / 4096)
    assert unshifted + by_paths == pytest.approx(log_likelihood, abs=0.005)


def test_causal_recalibration_can_peak_at_a_middling_reliability():
    found = [shifts("recalibration-causal", sd_2, 2.0, 10)[1].mean_1 for sd_2 in (1.0, 3.0, 8.0)]
    assert found == close([0.466864, 1.21439, 0.397150])


@pytest.mark.parametrize(
    ("apart", "sd_1", "expected"), [(0, 4, 0.8748), (20, 4, 0.1154), (20, 12, 0.6028)]
)
def test_exposure_moves_the_prior_and_noise_reverses_the_incongruent_effect(apart, sd_1, expected):
    senses = Senses(sigma_1=sd_1 / 1e3, sigma_2_high=0.002, sigma_prior=0.1, bias=0.0)
    observer, priors = Observer("common-cause-prior", senses, np.random.default_rng(1)), []
    for person in range(25):
        for side in [0.5e-3, -0.5e-3] * 80:
            observer.begin_trial(f"sitting {person}")
            observer.sense(-side * apart, side * apart, "high")
            observer.point("hand")
        priors.append(observer.state.p_common)
    assert np.mean(priors) == pytest.approx(expected, abs=4 * np.std(priors) / 5 + 4e-4)


@pytest.mark.parametrize(
    ("felt", "seen", "p_common", "expected"),
    [
        ([54, 56, 62], [55.5, 54, 61], 0.935, (-17.2643, 0.913255, 0.985296)),
        ([54, 56, 67], [55.5, 54, 52], 0.935, (-21.3246, 0.682020, 0.463996)),
        ([54, 56, 67], [55.5, 54, 52], 0.99, (-22.3619, 0.421302, 0.856276)),
        ([54, 56, 53, 67], [55.5, 54, 55, 52], 0.935, (-25.5482, 0.592706, 0.532031)),
    ],
)
def test_the_oddity_posterior(felt, seen, p_common, expected):
    ones, twos = np.array([felt, seen], float)[..., None] - 55
    scores = oddity.log_scores(ones, twos, np.full(len(felt), 16.0), 4.0, 400.0, p_common)
    odd, fusion = oddity.posterior(*scores)
    assert (np.logaddexp(*scores)[-1, 0], odd[-1, 0], fusion[0]) == close(expected)


def test_the_rates_of_success_in_oddity():
    viewer, deltas = Viewer(4, 2, 0.935), np.array([[5.0, 8, 16], [5, -2, -4]])
    rules, sampled = oddity.rules(viewer), {"abs": 0.005}
    success, fusing = oddity.rates(viewer, *deltas)
    assert success == pytest.approx([0.7456, 0.5694, 0.9611], **sampled)
    assert fusing == pytest.approx([0.9969, 0.8580, 0.1290], **sampled)
    surer, _ = oddity.rates(viewer._replace(p_common=0.99), *deltas)
    assert surer == pytest.approx([0.7470, 0.4569, 0.9037], **sampled)
    assert rules["triangle rule"](*deltas) == pytest.approx([0.7094, 0.6092, 0.9153], **sampled)
    assert rules["mandatory fusion"](*deltas) == close([0.749618, 1 / 3, 1 / 3])
    assert oddity.alone(viewer, *deltas)[1] == close([0.699339, 0.418047, 0.604807])
    assert oddity.triangle_success([0, 1, 2, 2.28586]) == close([1 / 3, 0.418047, 0.604807, 0.66])
    slanted, _ = oddity.rates(Viewer(12, 6, 0.99, beta=0.02), 15, 15)
    assert slanted == pytest.approx(0.7323, **sampled)
    for stimuli in (3, 4, 6):
        for rule in oddity.rules(viewer._replace(stimuli=stimuli)).values():
            assert rule(np.zeros(1), np.zeros(1)) == pytest.approx(1 / stimuli, abs=0.007)
    assert oddity.rates(viewer, [1e6, 1e6], [1e6, -1e6])[0].tolist() == [1, 1]


def test_only_mandatory_fusion_has_no_threshold_on_the_metamer_line():
    def found(rule="structure inference", **changes):
        rules = oddity.rules(Viewer(4, 2, 0.935)._replace(**changes))
        return oddity.thresholds(rules[rule], np.array([[1, 1], [1, -0.25]]), 40).tolist()

    assert found() == pytest.approx([4.13, 9.44], abs=0.06)
    assert found("mandatory fusion") == pytest.approx([4.08906, np.inf], abs=1e-4)
    assert found("single cue") == pytest.approx([4.57171, 9.14343], abs=1e-4)
    others = found("triangle rule"), found(p_common=0.99), found(sigma_prior=100), found(p_common=1)
    assert [metamer for _, metamer in others] == pytest.approx(
        [9.00, 11.60, 11.06, np.inf], abs=0.06
    )
