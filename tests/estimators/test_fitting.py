"""The fitter on problems whose answers are known, and the statistics against SciPy's."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reachloop.estimators.fitting.comparison import compare
from reachloop.estimators.fitting.fit import Fit, Problem
from reachloop.estimators.fitting.likelihood import most_probable
from reachloop.estimators.fitting.parameters import Parameter, Scale
from reachloop.estimators.fitting.squares import fewest_squares
from reachloop.estimators.statistics import outlying, paired, welch
from scipy import stats

LINE = [Parameter(name, 0.0, 2.0, Scale.LINEAR) for name in ("level", "slope", "idle")]


def solved(search, problem, **fixed):
    return search(problem, problem.space(fixed, ()))


@settings(max_examples=20)
@given(st.integers(0, 1000))
def test_a_regression_gets_its_exact_posterior_and_its_least_squares(seed):
    rng = np.random.default_rng(seed)
    design = np.column_stack([np.ones(30), rng.normal(1, 1, 30), np.zeros(30)])
    values = design @ rng.normal(0, 2, 3) + rng.normal(size=30)
    problem = Problem(LINE, lambda rows: stats.norm.logpdf(values, rows @ design.T).sum(axis=1), 30)
    fit = solved(most_probable, problem)
    covariance = np.linalg.inv(design.T @ design + np.eye(3) / 4)
    mean, margin = covariance @ design.T @ values, 1.959964 * np.sqrt(covariance.diagonal())
    assert [*fit.parameters.values()] == pytest.approx(mean, abs=2e-3)
    assert (
        pytest.approx(np.array([mean - margin, mean + margin]), abs=2e-3)
        == np.array([*fit.intervals.values()]).T
    )
    assert fit.unpinned == ["idle"]
    assert fit.log_likelihood == pytest.approx(
        stats.norm.logpdf(values, design @ mean).sum(), abs=1e-2
    )
    assert (fit.aic, fit.bic) == (
        6 - 2 * fit.log_likelihood,
        3 * np.log(30) - 2 * fit.log_likelihood,
    )
    fit = solved(fewest_squares, Problem(LINE, lambda rows: rows @ design.T - values, 30))
    best, (squares,), *_ = np.linalg.lstsq(design[:, :2], values)
    assert [*fit.parameters.values()][:2] == pytest.approx(best, abs=1e-3)
    assert (fit.details["mse"], fit.unpinned) == (pytest.approx(squares / 30), ["idle"])


def test_the_higher_of_two_peaks_is_found():
    def two_peaks(rows):
        at = np.log(rows[:, 0])
        return np.logaddexp(-20 * (at - 0.1) ** 2, 5 - 20 * (at + 1.2) ** 2)

    fit = solved(most_probable, Problem([Parameter("size", 1.0, 1.0, Scale.LOG)], two_peaks, 9, 8))
    assert np.log(fit.parameters["size"]) == pytest.approx(-1.2 * 40 / 41, abs=1e-3)


@pytest.mark.parametrize(
    "log_likelihoods", [lambda rows: 1e3 * rows[:, 0], lambda rows: np.full(len(rows), np.nan)]
)
def test_a_fit_with_no_peak_has_no_figures_and_wins_nothing(log_likelihoods):
    failed = solved(most_probable, Problem(LINE[:1], log_likelihoods, 9))
    shown = failed.as_dict()
    assert not shown["converged"] and shown["failure"] and not shown["parameters"]
    assert shown["log_likelihood"] is shown["aic"] is shown["bic"] is None
    fits = [
        failed,
        Fit(log_likelihood=-9.0),
        Fit("b", log_likelihood=1.0),
        Fit("b", "other", log_likelihood=2.0),
    ]
    (comparison,) = compare(fits)
    assert (comparison.left_out, comparison.best) == ([""], {"b": "other"})
    assert [standing.log_likelihood for standing in comparison.standings] == [2, 1]


@given(st.integers(0, 1000), st.integers(2, 30))
def test_the_t_tests_are_scipys(seed, count):
    before, after = np.random.default_rng(seed).normal(0.3, 1, (2, count))
    ours, theirs = paired(after - before), stats.ttest_rel(after, before)
    assert (ours.t, ours.p()) == pytest.approx(theirs)
    assert ours.mean + ours.margin == pytest.approx(theirs.confidence_interval().high)
    assert ours.effect_size == pytest.approx(theirs.statistic / count**0.5)
    for sign, tail in ((1, "greater"), (-1, "less")):
        assert ours.p(sign) == pytest.approx(
            stats.ttest_rel(after, before, alternative=tail).pvalue
        )
    ours = welch(after, other := np.append(3 * before, 1))
    assert (ours.t, ours.p()) == pytest.approx(stats.ttest_ind(after, other, equal_var=False))


def test_an_outlier_is_over_two_sample_sds_away():
    assert outlying(np.array([0, 0, 0, 0, 0, 1, np.nan])).tolist() == [0, 0, 0, 0, 0, 1, 0]
    assert not outlying(np.array([0, 0, 0, 0, 1.0])).any()
