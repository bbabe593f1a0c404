import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness import DATA, here, json_of, need
from observers import ACERBI, two_cue_table
from reachloop.tools.analysis.fits import fit
from reachloop.tools.analysis.method import Method
from reachloop.tools.analysis.reading import Dialect
from scipy.stats import norm

PSIGNIFIT, VISVEST = DATA / "psignifit-2afc" / "data.csv", DATA / "acerbi2018-visvest"
LEVELS = pd.DataFrame(
    {"level": np.arange(1.0, 7), "n_correct": [9, 11, 13, 17, 19, 20], "n_total": 20}
)
PAIRS = two_cue_table(np.random.default_rng(1), 2)

EXPOSED = pd.concat(
    [PAIRS.assign(phase="exposure"), PAIRS[["stimulus_1", "estimate_1"]].assign(phase="post")],
    ignore_index=True,
)


def fitted(table, folder, *models, **method):
    table.to_csv(folder / "t.csv", index=False)
    return fit(folder / "t.csv", models, Method(**method)).fits


def simulated(folder, protocol, *options):
    (path,) = json_of(
        "simulate", protocol, "--participants", 1, "--seed", 1, "--out", folder, *options
    )["files"]
    return path, json.loads(Path(path).with_suffix(".truth.jsonl").read_text())


def test_psignifits_data_give_its_threshold_and_width():
    need(PSIGNIFIT.exists(), f"the data set {PSIGNIFIT}")
    for options, (threshold, width, nll) in (
        (["--fix", "lapse=0.02"], (0.00459350, 0.00447789, 567.65841)),  # its λ is half our lapse
        ([], (0.00464782, 0.00465907, 565.95517)),
    ):
        (found,) = json_of("fit", PSIGNIFIT, *options)["fits"]
        values = found["parameters"]
        assert (values["threshold"], 3.289707 * values["sigma"]) == pytest.approx(
            (threshold, width), rel=0.005
        )
        assert (values["guess"], -found["log_likelihood"]) == pytest.approx((0.5, nll), abs=0.002)
    low, high = found["intervals"]["threshold"]  # theirs allows for overdispersion, and is skewed
    assert high - low == pytest.approx(0.004932 - 0.004251, rel=0.15)


def test_acerbis_people_get_the_reference_fits(tmp_path):
    need(VISVEST.exists(), f"the data set {VISVEST}")
    pd.read_csv(VISVEST / "trials.csv").query("participant in (1, 9)").to_csv(
        path := tmp_path / "t.csv", index=False
    )
    results = fit(
        path, ["psychometric", "causal-inference"], Method(without_priors=True), Dialect(ACERBI)
    )
    assert "task 'bisensory'" in results.notes[-1]
    for model, name in (("psychometric", "psychometric"), ("causal-inference", "causal")):
        reference = pd.read_csv(VISVEST / f"reference_{name}_fits.csv").query(
            "participant in (1, 9)"
        )
        ours = [found for found in results.fits if found.model == model]
        assert [found.measurements for found in ours] == reference.n.tolist()
        assert (
            max(-found.log_likelihood - nll for found, nll in zip(ours, reference.nll, strict=True))
            < 0.02
        )
    assert ours[0].parameters["p_common"] == pytest.approx(0.4006, abs=0.005)
    assert ours[0].log_likelihood == pytest.approx(-593.333, abs=0.005)


def test_counts_and_single_trials_give_one_fit_and_the_rate_of_guessing_is_found(tmp_path):
    trials = LEVELS.loc[LEVELS.index.repeat(20)].assign(
        response=lambda t: (np.tile(range(20), 6) < t.n_correct) + 0
    )
    (counted,), (listed,) = (
        fitted(t, tmp_path, fix={"guess": 0.5}) for t in (LEVELS, trials[["level", "response"]])
    )
    assert counted.parameters == listed.parameters
    (sides,) = fitted(LEVELS.assign(n_correct=[0, 2, 7, 13, 18, 20]), tmp_path)
    assert (sides.parameters["guess"], sides.details["pse"]) == (0, pytest.approx(3.5, abs=0.01))
    assert sides.details["jnd"] == pytest.approx(norm.ppf(0.75) * sides.parameters["sigma"])


def test_a_group_shares_one_rate_of_guessing_and_is_reported_without_trial_numbers(tmp_path):
    rng, levels = np.random.default_rng(1), np.tile(np.arange(1.0, 10), 4)
    table = pd.DataFrame({"participant": np.repeat([*"abcd"], 9), "level": levels, "n_total": 40})
    table["n_correct"] = rng.binomial(40, 0.25 + 0.75 * norm.cdf(levels, 5, 1))
    table.to_csv(path := tmp_path / "t.csv", index=False)
    for found in json_of("report", path, "--out", tmp_path / "r.html")["groups"][0]["fits"]:
        assert (found["parameters"]["guess"], found["pse"]) == (0.25, pytest.approx(5, abs=0.5))
    table.to_csv(tmp_path / "copy.csv", index=False)
    assert "the same session" in here("fit", tmp_path).stderr


@pytest.mark.parametrize("strategy", ["averaging", "selection", "matching"])
def test_the_strategy_and_the_parameters_of_a_sampled_observer_come_back(tmp_path, strategy):
    table = two_cue_table(np.random.default_rng(2), 30, strategy=strategy).drop(columns="same")
    _, *fits = fitted(table, tmp_path)
    best = min(fits, key=lambda found: found.aic)
    assert best.model == f"causal-inference-{strategy}".removesuffix("-averaging")
    for name, truth in {"sigma_1": 4, "sigma_2": 2, "p_common": 0.6}.items():
        assert best.parameters[name] == pytest.approx(truth, rel=0.2)


def test_the_same_data_give_the_same_fit_in_any_order_and_in_any_unit(tmp_path):
    table, free = two_cue_table(np.random.default_rng(3), 8), {"free": ["sigma_motor"]}
    first, shuffled, small = (
        fitted(t, tmp_path, "causal-inference", **free)[0]
        for t in (
            table,
            table.sample(frac=1, random_state=1),
            table * [0.001, 0.001, 0.001, 0.001, 1],
        )
    )
    assert first.parameters == shuffled.parameters
    for columns in (table.columns, ["stimulus_1", "stimulus_2", "same"]):
        (near,), (far,) = (
            fitted(t[columns], tmp_path, "causal-inference")
            for t in (table, table * [10, 10, 10, 10, 1] + [500, 500, 500, 500, 0])
        )
        assert far.parameters["p_common"] == pytest.approx(near.parameters["p_common"], abs=0.03)
    assert 1000 * small.parameters["sigma_1"] == pytest.approx(
        first.parameters["sigma_1"], rel=0.01
    )


def test_bimodal_choices_have_the_check_values_likelihood(tmp_path):
    table = pd.DataFrame({"stimulus_1": 7.5, "stimulus_2": [0, 5, 12], "response": 1})
    fixed = {"slope": 1.1, "bias": 1, "sigma_1": 4, "sigma_2": 1, "lapse": 0.04}
    (found,) = fitted(table, tmp_path, "fusion", fix=fixed)
    assert found.log_likelihood == pytest.approx(
        np.log([0.0319364, 0.165270, 0.737701]).sum(), 1e-5
    )


def test_the_bias_line_comes_back_and_fusion_is_optimal_unless_a_cue_is_ignored(tmp_path):
    path, truth = simulated(tmp_path, "discrimination", "--set", "slope=1.2", "--set", "scatter=0")
    (found,) = fit(path, "fusion").fits
    for name in ("slope", "bias", "sigma_1", "sigma_2_low", "sigma_motor"):
        assert found.intervals[name][0] < truth[name] < found.intervals[name][1]
    assert found.details["optimality"]["p"] > 0.05
    table = pd.read_csv(path)
    seen = (
        table.stimulus_2_m + np.random.default_rng(1).normal(0, 0.003, len(table))
        > table.standard_m
    )
    (found,) = fitted(
        table.assign(response=table.response.mask(table.task == "both", seen + 0)),
        tmp_path,
        "fusion",
    )
    assert found.details["optimality"]["p"] < 0.001


def test_a_prior_that_learns_beats_the_fixed_one(tmp_path):
    path, _ = simulated(tmp_path, "common-cause")
    flexible, fixed = fit(path, ["common-cause-prior", "causal-inference"]).fits
    values = flexible.parameters
    assert flexible.aic < fixed.aic - 20 and flexible.free_parameters == fixed.free_parameters + 2
    assert (
        values["p_common_post_incongruent"]
        < values["p_common_pre"]
        < values["p_common_post_congruent"]
    )


def test_recalibration_by_reliability_is_told_from_a_fixed_ratio_and_drawn(tmp_path):
    path, truth = simulated(tmp_path, "recalibration", "--learner", "recalibration-reliability")
    models = "--model", "recalibration-reliability", "--model", "recalibration-fixed-ratio"
    summary = json_of("report", path, *models, "--out", tmp_path / "r.html")
    true, other = summary["groups"][0]["fits"]
    assert true["aic"] < other["aic"] - 10 and len(true["intervals"]) + 1 == len(other["intervals"])
    assert true["parameters"]["alpha"] == pytest.approx(truth["alpha"], rel=0.25)
    (split := tmp_path / "split").mkdir()
    table = pd.read_csv(path).assign(source="measured")
    for is_post, rows in table.groupby(table.phase == "post"):
        rows.to_csv(split / f"{is_post}.csv", index=False)
    assert fit(split, true["model"]).fits[0].aic == pytest.approx(true["aic"], abs=0.01)
    assert "recalibration" in {Path(figure).stem for figure in summary["figures"]}


def test_a_fixed_ratio_is_not_charged_for_the_noises_that_it_ignores(tmp_path):
    path, _ = simulated(tmp_path, "recalibration", "--learner", "recalibration-fixed-ratio")
    true, other = fit(path, ["recalibration-fixed-ratio", "recalibration-reliability"]).fits
    assert true.aic < other.aic and true.free_parameters == len(true.intervals) - 4


def test_oddity_gives_its_prior_back_and_its_surfaces(tmp_path):
    path, _ = simulated(tmp_path, "oddity", "--set", "p_common=0.935", "--set", "scatter=0")
    summary = json_of("report", path, "--out", tmp_path / "r.html")
    (found,) = summary["groups"][0]["fits"]
    low, high = found["intervals"]["p_common"]
    assert (found["free_parameters"], found["unpinned"]) == (3, []) and low < 0.935 < high
    assert {Path(figure).stem for figure in summary["figures"]} == {"oddity"}


@pytest.mark.parametrize(
    ("table", "model"),
    [
        (LEVELS.assign(n_correct=[0, 0, 0, 20, 20, 20]), "psychometric"),
        (PAIRS[["stimulus_1", "stimulus_2"]].assign(same=1), "causal-inference"),
        (PAIRS.assign(stimulus_2=PAIRS.stimulus_2.mask(PAIRS.index == 0, 1e5)), "causal-inference"),
        (pd.DataFrame({"delta_1": [9, 30] * 6, "delta_2": -9, "response": 1}), "oddity"),
    ],
)
def test_perfect_or_extreme_data_give_no_nan(tmp_path, table, model):
    table.to_csv(tmp_path / "t.csv", index=False)
    done = here("fit", tmp_path / "t.csv", "--model", model, "--fix", "lapse=0", "--json")
    (found,) = json.loads(done.stdout, parse_constant=pytest.fail)["fits"]
    assert found["failure"] or found["log_likelihood"] <= 0


@pytest.mark.parametrize(
    ("table", "options", "told"),
    [
        (LEVELS.assign(n_correct=20), "", "the response is constant"),
        (LEVELS.assign(n_correct=[9, 21, 1, 1, 1, 1]), "", "line 3: n_correct must be"),
        (LEVELS.drop(columns="n_total"), "", "go together"),
        (LEVELS.drop(columns="level"), "", "has no judgements"),
        (LEVELS, "--model oddity", "needs delta_1"),
        (LEVELS, "--model psychometric --model mle", "Fit them apart"),
        (LEVELS, "--method least-squares", "for the adaptation models"),
        (PAIRS.assign(same=PAIRS.same + 1), "", "'same' must be 0 or 1"),
        (PAIRS[:2], "", "too few trials"),
        (PAIRS.assign(estimate_1=3), "", "'estimate_1' is constant"),
        (PAIRS.assign(reliability=["high", None] * 25), "", "'reliability' must name"),
        (PAIRS.assign(reliability=[1, 2] * 25), "--fix sigma_2=1", "Did you mean 'sigma_2_1'"),
        (LEVELS.assign(n_correct=[20, 18, 13, 7, 2, 0]), "", "fall as the level rises"),
        (
            EXPOSED.assign(sitting=EXPOSED.phase, stimulus_2=EXPOSED.stimulus_2 + 30),
            "",
            "'post' follows no exposure",
        ),
        (EXPOSED, "", "goes both ways"),
        (PAIRS, "t.csv", "the same session"),
    ],
)
def test_bad_input_is_named(tmp_path, table, options, told):
    table.to_csv(tmp_path / "t.csv", index=False)
    done = here("fit", "t.csv", *options.split(), cwd=tmp_path)
    assert done.returncode == 2 and told in done.stderr
