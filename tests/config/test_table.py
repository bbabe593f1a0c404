import pytest
from hypothesis import given
from hypothesis import strategies as st
from reachloop.config.errors import InputError
from reachloop.config.table import read_table

CLEAN = "trial,t_s,x_m\n1,0.005,-0.25\n2,0.5,1e-3\n"


def read(tmp_path, text, encoding="utf-8", **theirs):
    path = tmp_path / "table.csv"
    path.write_bytes(text.encode(encoding))
    table = read_table(path, ["trial", "t_s", "x_m"], theirs)
    return table.text("trial"), table.numbers("t_s").tolist(), table.numbers("x_m").tolist()


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   ").replace("\n", "  \n"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("-0", "−0"),
        CLEAN.upper(),
        "Reaches, day 1\n\n" + CLEAN.replace("\n2", "\n,,\n\n# a note\n2") + "\n\n",
        CLEAN.replace("t_s,x_m", "t (s),X [m]"),
        CLEAN.replace("\n2", "\ntrial,t_s,x_m\n2"),
        'x_m,note,trial,t_s\n"-0,25","a, b",1,"0,005"\n1e-3,,2,"0,5"',
    ],
)
def test_a_table_as_people_save_it_gives_the_same_values(tmp_path, saved):
    assert read(tmp_path, saved) == (["1", "2"], [0.005, 0.5], [-0.25, 0.001])


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("", "is empty"),
        ("trial,t_s,x_m\n", "no rows"),
        (CLEAN.replace("x_m", "x_cm"), "has no column x_m"),
        (CLEAN.replace("x_m", "x_m,X_M"), "two columns are named 'x_m'"),
        (CLEAN.replace("0.5,", "fast,"), "line 3: 't_s' is 'fast'"),
        (CLEAN.replace("0.5,", "inf,"), "line 3: 't_s' is 'inf'"),
        (CLEAN.replace("0.5,", ","), "line 3: 't_s' is empty"),
        (CLEAN.replace("0.5,", "0,5,"), "line 3: has 4 cells"),
        (CLEAN + "3,0.\n", "line 4: has 2 cells"),
        ("trial;t_s;x_m\n1;1,250;0\n", "decimals or thousands"),
        ("trial;t_s;x_m\n1;1.250,5;0\n", "decimals or thousands"),
    ],
)
def test_anything_doubtful_is_named(tmp_path, saved, message):
    with pytest.raises(InputError, match=f"table.csv: .*{message}"):
        read(tmp_path, saved)


def test_another_encoding_is_named(tmp_path):
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read(tmp_path, CLEAN, "utf-16")


def test_columns_may_have_other_names(tmp_path):
    assert read(tmp_path, CLEAN.replace("x_m", "Px"), x_m="px") == read(tmp_path, CLEAN)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(201_000_000)
    with pytest.raises(InputError, match="past the limit of 200 MB"):
        read_table(tmp_path / "huge.csv", ["trial"])


@given(st.text(alphabet='01.,; \t\n"-e#x', max_size=40))
def test_any_rows_give_values_or_a_message(tmp_path, rows):
    try:
        trials, t_s, x_m = read(tmp_path, "trial,t_s,x_m\n" + rows)
    except InputError as error:
        assert "table.csv" in str(error)
    else:
        assert len(trials) == len(t_s) == len(x_m) > 0
