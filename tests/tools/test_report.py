from pathlib import Path

import pandas as pd
import pytest
from harness import here, json_of
from scipy import stats

HOSTILE = "<img src=x onerror=alert(1)> $\\frac$"


def cohort(out, protocol="haith2008", *options):
    files = json_of("simulate", protocol, "--out", out, *options)["files"]
    return pd.concat(map(pd.read_csv, files))


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Seven people of whom one shifts far more, and a control group."""
    folder = tmp_path_factory.mktemp("report")
    field = cohort(folder / "a", "haith2008", "--seed", 1, "--participants", 7)
    field.loc[(field.participant == "sim03") & (field.trial > 75), "proprio_bias_m"] += 0.06
    control = cohort(folder / "b", "haith2008-control", "--seed", 2, "--participants", 3)
    control["participant"] += "c"
    return pd.concat([field.replace({"sim03": HOSTILE}), control])


@pytest.fixture(scope="module")
def summary(table, tmp_path_factory):
    table.to_csv(path := tmp_path_factory.mktemp("report") / "all.csv", index=False)
    return json_of("report", path, "--model", "single-rate", "--out", path.with_name("r.html"))


def test_the_statistics_are_scipys_on_everyone_and_then_without_the_outlier(table, summary):
    field, control = summary["groups"]
    assert (field["excluded"], control["group"]) == ([HOSTILE], "haith2008-control")
    for key, rows in (
        ("tests", table[table.protocol == "haith2008"]),
        (
            "tests_after_exclusion",
            table[(table.protocol == "haith2008") & (table.participant != HOSTILE)],
        ),
    ):
        assert len(field[key]) == 5
        for test in field[key]:
            means = rows.pivot_table(test["measure"], "participant", "block")
            assert (test["t"], test["p"]) == pytest.approx(
                stats.ttest_rel(means.adapted, means.baseline)
            )
        assert field[key][0]["p_one_tailed"] == pytest.approx(field[key][0]["p"] / 2)


def test_the_control_is_subtracted_by_welchs_test(table, summary):
    means = table.pivot_table("visual_bias_m", ["protocol", "participant"], "block")
    shifts = means.adapted - means.baseline
    ((visual, *_),) = summary["between_groups"].values()
    expected = stats.ttest_ind(shifts["haith2008"], shifts["haith2008-control"], equal_var=False)
    assert (visual["t"], visual["p"]) == pytest.approx(expected)


def test_a_bare_table_is_compared_by_its_perturbation_and_dropouts_are_named(table, tmp_path):
    lasts = table.participant.map({"sim01": 8, "sim02": 77}).fillna(100)
    rows = table[(table.protocol == "haith2008") & (table.trial <= lasts)]
    rows[["participant", "trial", "gain_n_s_m", "reach_error_m"]].to_csv(
        tmp_path / "t.csv", index=False
    )
    summary = json_of(
        "report", tmp_path / "t.csv", "--model", "single-rate", "--out", tmp_path / "r.html"
    )
    (group,) = summary["groups"]
    assert (group["before"], group["after"], group["tests"][0]["n"]) == ("1-25", "76-100", 5)
    assert "Left out, for too few trials there: sim01, sim02." in summary["findings"]
    assert len(group["fits"]) == 6


def test_both_models_fit_the_reaches_and_only_the_bayesian_one_the_biases(tmp_path):
    cohort(
        tmp_path, "haith2008", "--seed", 1, "--participants", 5, "--set", "shift_m_per_gain=0.002"
    )
    explained = json_of("report", tmp_path, "--out", tmp_path / "r.html")["groups"][0]["explained"]
    assert explained["mle"]["reach_error_m"] > 0.3
    assert explained["mle"]["reach_error_m"] == pytest.approx(
        explained["bayesian"]["reach_error_m"], abs=0.05
    )
    for measure in ("visual_bias_m", "proprio_bias_m"):
        assert explained["bayesian"][measure] > 0.2
        assert explained["mle"][measure] == pytest.approx(0, abs=1e-4)


def test_the_page_stands_alone_and_shows_names_as_text(summary, browser):
    page, asked = browser.new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(url := Path(summary["report"]).as_uri())
    assert [each for each in asked if not each.startswith("data:")] == [url]
    widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
    assert len(widths) == len(summary["figures"]) / 2 == 4 and min(widths) > 300
    text = page.inner_text("body")
    assert f"lateral shift: {HOSTILE}." in text and "SIMULATED" in text
    assert "haith2008 minus haith2008-control" in text
    starts = {Path(path).read_bytes()[:5] for path in summary["figures"]}
    assert starts == {b"<?xml", b"%PDF-"}


def test_a_session_too_short_to_fit_gets_its_paths_forces_and_methods(demo, tmp_path):
    summary = json_of("report", demo.path, "--out", out := tmp_path / "new" / "r.html")
    assert {Path(path).stem for path in summary["figures"]} == {"biases", "trial-by-trial", "paths"}
    page = out.read_text()
    for words in (
        "too few trials",
        "virtual time",
        "Force fidelity",
        "1000 Hz",
        "30 N·s/m, to the left",
    ):
        assert words in page
    assert "t-test" not in page


def test_a_simulated_cohort_goes_through_the_emulator_to_its_report(tmp_path):
    json_of("simulate", "demo", "--emulator", "--participants", 2, "--seed", 1, "--out", tmp_path)
    (group,) = json_of("report", *tmp_path.iterdir(), "--out", tmp_path / "r.html")["groups"]
    assert (sorted(group["participants"]), group["tail"]) == (["sim01", "sim02"], "right")
    assert {test["n"] for test in group["tests"]} == {2}


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ("--before basline", "Did you mean 'baseline'"),
        ("--out a.csv", "ends in .html"),
        ("b.csv", "would count twice"),
    ],
)
def test_bad_input_is_named(table, tmp_path, options, told):
    for name, who in (("a.csv", "sim01"), ("b.csv", "sim02")):
        rows = table.query(f"participant == {who!r}").assign(participant="P1", source="measured")
        rows.to_csv(tmp_path / name, index=False)
    done = here("report", "a.csv", *options.split(), cwd=tmp_path)
    assert done.returncode == 2 and told in done.stderr
