import json
import shutil

import numpy as np
import pandas as pd
import pytest
from harness import DATA, here, json_of, need, reaches, simulate
from reachloop.config.adaptation import Traits
from reachloop.estimators.fitting import climbing
from reachloop.tools.analysis.adaptation.series import read_people
from reachloop.tools.analysis.fits import fit
from reachloop.tools.analysis.method import Method
from reachloop.tools.analysis.reading import Dialect

RUTTLE = DATA / "ruttle2021-rotation-localisation"
ROTATION = "--column", "rotation_deg=perturbation_deg"
SIX_TRIALS = """trial,gain_n_s_m,cursor_shift_m,reach_error_m,visual_bias_m,proprio_bias_m
1,0,0,2,-3,5
2,10,0,-9,4,
3,20,0,-15,6,-2
4,30,0,NA,1,8
5,30,10,-17,,
6,0,0,19,7,11"""
DEFAULTS = {k: v for k, v in dict(Traits()).items() if k.count("_m") or k[:2] in ("a_", "et", "xi")}
del DEFAULTS["sigma_motor"]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    out = tmp_path_factory.mktemp("cohort")
    (path,) = json_of("simulate", "haith2008", "--participants", 1, "--seed", 1, "--out", out)[
        "files"
    ]
    return pd.read_csv(path)


def turned(table, ahead_deg, share):
    noise_deg, rotation_deg = 400 * table.reach_error_m, table.gain_n_s_m
    return pd.DataFrame(
        {"rotation_deg": rotation_deg, "hand_deg": ahead_deg + share * rotation_deg + noise_deg}
    )


def score(table, path, **dialect):
    """With nothing free, so that it is quick."""
    table.to_csv(path, index=False)
    (only,) = fit(path, "bayesian", Method(fix=DEFAULTS), Dialect(**dialect)).fits
    return only.log_likelihood


def test_with_every_parameter_fixed_it_gives_the_check_values(tmp_path):
    (path := tmp_path / "six.csv").write_text(SIX_TRIALS)
    fixes = [f"--fix={name}={value}" for name, value in DEFAULTS.items()]
    fits = json_of("fit", path, "--length-unit", "mm", *fixes)["fits"]
    assert [(f["participant"], f["model"]) for f in fits] == [("six", "bayesian"), ("six", "mle")]
    assert [f["log_likelihood"] for f in fits] == pytest.approx([52.525797, 52.019558], abs=1e-6)
    assert [len(f["parameters"]) for f in fits] == [15, 12]
    assert fits[0]["aic"] == fits[0]["bic"] == -2 * fits[0]["log_likelihood"]


def test_least_squares_reaches_the_reference_optima_of_ruttle_et_al():
    need(RUTTLE.exists(), f"the data set {RUTTLE}")
    options = "--model", "single-rate", "--model", "two-rate", *ROTATION
    expected = [
        (0.99766, 0.02897, 30.07354),
        (0.99874, 0.02923, 0.65700, 0.23884, 4.07137),
        (0.99996, 0.04358, 45.46776),
        (1.00000, 0.05957, 0.60885, 0.39724, 7.74690),
        (0.83845, 0.74256, 45.35674),
        (1.00000, 0.06164, 0.75764, 0.35054, 6.60769),
    ]
    for way in (("group_mean.csv", "--method=least-squares"), ("trials.csv", "--group-mean")):
        fits = json_of("fit", RUTTLE / way[0], way[1], *options)["fits"]
        for found, (*values, mse) in zip(fits, expected, strict=True):
            assert found["mse"] == pytest.approx(mse, abs=1e-5)
            assert [*found["parameters"].values()] == pytest.approx([*values, 0], abs=1e-4)


def test_all_four_models_fit_a_real_persons_reaches_and_localisations(tmp_path):
    need(RUTTLE.exists(), f"the data set {RUTTLE}")
    rows = pd.read_csv(RUTTLE / "trials.csv").query("participant == 'active_p1'")
    rows.to_csv(path := tmp_path / "one.csv", index=False)
    models = [f"--model={name}" for name in ("bayesian", "mle", "single-rate", "two-rate")]
    fits = json_of("fit", path, *models, *ROTATION, "--out", tmp_path / "fits.csv")["fits"]
    assert {f["measurements"] for f in fits} == {
        rows[["hand_deg", "localisation_deg"]].count().sum()
    }
    assert max(f["aic"] for f in fits[:2]) < min(f["aic"] for f in fits[2:])
    # To a state-space model the localisations are a constant plus noise.
    assert fits[2]["parameters"]["bias_p_deg"] == pytest.approx(rows.localisation_deg.mean(), 0.01)
    assert pd.read_csv(tmp_path / "fits.csv").aic.tolist() == pytest.approx(
        [f["aic"] for f in fits]
    )


def test_a_recording_and_its_export_give_one_fit_and_count_once(tmp_path):
    field = {"kind": "outward", "gain_n_s_m": 20}
    protocol = reaches(
        {"trials": 1, "practice": True},
        {"trials": 12, "field": field, "catch": {"every": 4, "field": "channel"}},
        {"trials": 2, "feedback": "none"},
        {"trials": 2, "feedback": "clamp", "clamp_deg": 5},
    )
    path = simulate(tmp_path, protocol, learner="two-rate").path
    tables = tmp_path / "tables"
    assert here("export", path, "--out", tables).returncode == 0
    first, second = (fit(each, "two-rate").fits[0] for each in (path, tables))
    assert first.measurements == second.measurements == 16 - 3
    assert first.parameters == pytest.approx(second.parameters)
    assert first.group == second.group == "test"
    for twice in (path, shutil.copy(path, tmp_path / "copy.mcap"), tables / "trials.csv"):
        done = here("fit", path, twice)
        assert done.returncode == 2 and "the same session" in done.stderr


def test_a_table_as_people_save_it_gives_the_same_likelihood(table, tmp_path):
    path = tmp_path / "t.csv"
    clean = score(table, path)
    needed = table[["gain_n_s_m", "reach_error_m", "visual_bias_m", "proprio_bias_m"]]
    in_cm = needed * [1, 100, 100, 100]
    assert score(needed, path) == score(table.sample(frac=1, random_state=1), path) == clean
    assert score(table.assign(trial=table.trial - 1).rename(columns=str.upper), path) == clean
    assert score(in_cm, path, length_unit="cm") == pytest.approx(clean)
    renamed = table.rename(columns={"reach_error_m": "Miss (m)"})
    assert score(renamed, path, columns={"reach_error_m": "miss m"}) == clean


def test_other_labs_habits_are_understood_and_unread_columns_are_named(table, tmp_path):
    theirs = turned(table, 0, -0.8)
    theirs.assign(hand_deg=theirs.hand_deg % 360, Subject="P7", RT=1).to_csv(
        tmp_path / "a.csv", index=False
    )
    theirs[:-1].assign(hand_deg=lambda t: t.hand_deg[::-1].to_numpy() / 9).to_csv(
        tmp_path / "trials.csv", index=False
    )
    (session, series), _ = read_people(tmp_path)
    assert (session.name, session.notes) == (
        "P7",
        [f"{tmp_path}/a.csv: these columns are not read: rt."],
    )
    assert series.trials["reach_error_m"] == pytest.approx(theirs.hand_deg.to_numpy())


def test_a_row_that_was_removed_is_still_exposure(table, tmp_path):
    blanked, gone = table.copy(), [30, 31, 80]
    blanked.loc[gone, ["reach_error_m", "visual_bias_m", "proprio_bias_m"]] = np.nan
    assert score(table.drop(gone), tmp_path / "a.csv") == pytest.approx(
        score(blanked, tmp_path / "b.csv")
    )


def test_groups_that_were_pushed_opposite_ways_are_not_averaged(table, tmp_path):
    measures = ["gain_n_s_m", "reach_error_m", "visual_bias_m", "proprio_bias_m"]
    mirrored = table.assign(participant="other", **-table[measures])
    pd.concat([table, mirrored]).to_csv(tmp_path / "t.csv", index=False)
    groups = [person.session.group for person in read_people(tmp_path / "t.csv")]
    assert groups == ["haith2008, pushed left", "haith2008, pushed right"]


@pytest.mark.parametrize(
    ("spoil", "options", "told"),
    [
        (lambda t: t[:9], "", "too few trials: 9"),
        (lambda t: t[["trial", "gain_n_s_m"]], "", "columns reach_error_m"),
        (lambda t: t[["trial", "reach_error_m"]], "", "columns gain_n_s_m"),
        (lambda t: t.drop(columns="reach_error_m"), "--model two-rate", "no 'reach_error_m'"),
        (
            lambda t: t.astype(str).replace({"trial": {"7": "seven"}}),
            "",
            "line 8: 'trial' is 'seven'",
        ),
        (lambda t: t.assign(visual_bias_m=0.01), "", "'visual_bias_m' is constant"),
        (lambda t: t.assign(reach_error_m=1e3 * t.reach_error_m), "", "--length-unit"),
        (lambda t: t.assign(trial=t.trial % 50 + 1), "", "trial 1 is on line"),
        (lambda t: t.assign(trial=t.trial + 100 * (t.trial > 50)), "", "151 follows trial 50"),
        (lambda t: t.assign(gain_n_s_m=t.gain_n_s_m.mask(t.trial == 3)), "", "line 4"),
        (lambda t: t.assign(feedback="curser"), "", "Did you mean 'cursor'"),
        (lambda t: pd.concat([t, t.assign(participant="b")]), "", "the same session"),
        (lambda t: pd.concat([t, t[50:].assign(source="measured")]), "", "Analyse them apart"),
        (
            lambda t: t.drop(columns="feedback").assign(clamp_deg=15),
            "",
            "needs a column named feedback",
        ),
        (lambda t: t.rename(columns={"reach_error_m": "hand_deg"}), "", "others in degrees"),
        (lambda t: turned(t, 90, -0.8), "", "relative to the target"),
        (lambda t: turned(t, 0, 0.8), "", "change the sign"),
        (lambda t: pd.concat([t, t[1:].round(4).assign(participant="b")]), "", "the same session"),
        (lambda t: pd.concat([t, t[:1].assign(participant="Total")]), "", "line 102: 'Total'"),
        (lambda t: t, "--model baysian", "Did you mean 'bayesian'"),
        (lambda t: t, "--model two-rate --fix rate=0.1", "Did you mean 'rate_slow'"),
        (lambda t: t, "--fix a_v=1", "out of range"),
        (lambda t: t, "--fix xi=fast", "must be a number"),
        (lambda t: t, "--column trial=nr", "has no column nr"),
    ],
)
def test_bad_input_is_named(table, tmp_path, spoil, options, told):
    spoil(table).to_csv(path := tmp_path / "t.csv", index=False)
    done = here("fit", path, *options.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert told in done.stderr


@pytest.mark.parametrize("command", ["fit", "report"])
def test_real_and_simulated_data_are_not_mixed(table, demo, tmp_path, command):
    table.drop(columns="source").to_csv(path := tmp_path / "theirs.csv", index=False)
    done = here(command, path, demo.path, cwd=tmp_path)
    assert (
        done.returncode == 2 and "counts as real" in done.stderr and "is simulated" in done.stderr
    )


def test_a_fit_that_did_not_converge_says_so_everywhere(table, tmp_path, monkeypatch):
    monkeypatch.setattr(climbing, "MAX_STEPS", 1)
    monkeypatch.setattr(climbing, "MAX_ROUNDS", 1)
    table.to_csv(path := tmp_path / "t.csv", index=False)
    printed, as_json = here("fit", path), here("fit", path, "--json")
    assert printed.returncode == as_json.returncode == 1
    assert "DID NOT CONVERGE" in printed.stdout and "best" not in printed.stdout
    assert {(f["converged"], f["aic"]) for f in json.loads(as_json.stdout)["fits"]} == {
        (False, None)
    }
    assert here("report", path, cwd=tmp_path).returncode == 0
    assert "DID NOT CONVERGE" in (tmp_path / "report.html").read_text()
