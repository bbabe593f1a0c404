import pandas as pd
import pytest
from harness import simulate
from reachloop.config.errors import InputError
from reachloop.tools.export.csv_tables import export_csv

SAMPLES = (
    "tick t_s trial phase x_m y_m vx_m_s vy_m_s gain_n_s_m field_x_n field_y_n fx_n fy_n late_us"
)
TRIALS = """participant block trial attempt gain_n_s_m delivered_gain_n_s_m cursor_shift_m outcome
    limited reach_error_m visual_bias_m proprio_bias_m visual_bias_y_m proprio_bias_y_m
    r_v_m r_p_m r_y_m r_v_sd_m r_p_sd_m r_y_sd_m"""


def test_the_tables_hold_the_recording_to_the_last_bit(demo, tmp_path):
    paths = export_csv([demo.recording], tmp_path)
    samples, trials = (pd.read_csv(path, engine="pyarrow") for path in paths)
    for table, recorded, columns in (
        (samples, demo.samples(), SAMPLES),
        (trials, demo.table("trial"), TRIALS),
    ):
        for column in columns.split():
            assert table[column].tolist() == recorded[column].tolist()
        assert set(table.source) == {"simulated"}
    assert set(demo.table("trial")) - set(trials) == {"version", "session", "seq", "t_ns"}


@pytest.mark.parametrize("existing", ["samples.csv", "trials.csv"])
def test_nothing_is_overwritten_or_half_written(demo, tmp_path, existing):
    (tmp_path / existing).write_text("mine")
    with pytest.raises(InputError, match=f"{existing}: exists already"):
        export_csv([demo.recording], tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(existing, "mine")]


@pytest.mark.parametrize(
    ("typed", "cell"), [("007", "007"), ("=1+2", "'=1+2"), ('../a,"b"', '../a,"b"')]
)
def test_an_id_is_neither_a_path_nor_a_formula(tmp_path, typed, cell):
    result = simulate(tmp_path, trials=1, participant=typed)
    assert (result.path.parent, result.recording.session["participant"]) == (tmp_path, typed)
    _, trials = export_csv([result.recording], tmp_path)
    assert pd.read_csv(trials, dtype=str).participant[0] == cell
