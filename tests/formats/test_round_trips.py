"""Whatever `write` wrote, `read` gives back."""

import csv
import unicodedata

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mmmlang as mmm

TRAPS = [
    "", " ", "1", "007", "1.5", "1,200", "5%", "NA", "null", "true", "Total", "(kg)", "# a", "-",
    "#DIV/0!", "2024-01-01", "a", "a;b", "Oak, J", "a|b", '"', "=1", "'=1", "'", "sep=;", "\ufeffa",
    "a\r\nb", "_x0041_", "<r>a</r>", "q", "inf",
]  # fmt: skip
letters = st.text("ab1 é,;|\t\r\n\"'=<&.%-", max_size=4) | st.text(
    st.characters(codec="utf-8", min_codepoint=1), max_size=2
)
texts = st.sampled_from(TRAPS) | letters.map(lambda text: unicodedata.normalize("NFC", text))
fractions = st.floats(allow_nan=False, allow_infinity=False)
KINDS = [texts, st.integers(-(2**53), 2**53), fractions, st.booleans()]


@st.composite
def tables(draw, kinds, fewest):
    size = draw(st.integers(fewest, 4))
    names = draw(st.lists(texts, min_size=1, max_size=3, unique=True))
    cells = (st.none() | draw(st.sampled_from(kinds)) for _ in names)
    return {
        n: draw(st.lists(c, min_size=size, max_size=size))
        for n, c in zip(names, cells, strict=True)
    }


def with_flags_apart(columns):
    return [(name, [(c, isinstance(c, bool)) for c in cells]) for name, cells in columns.items()]


@pytest.mark.parametrize(
    "suffix", [".csv", ".tsv", ".csv.gz", ".xlsx", ".parquet", ".json", ".jsonl"]
)
@settings(max_examples=60, deadline=None)
@given(data=st.data())
def test_any_table(tmp_path_factory, suffix, data):
    kinds = KINDS if suffix == ".parquet" else [*KINDS, st.one_of(KINDS)]
    if "sv" in suffix:
        kinds = [*kinds, st.integers() | st.floats(allow_nan=False)]
    table = mmm.table(data.draw(tables(kinds, fewest=int("json" in suffix))))
    mmm.write(table, path := tmp_path_factory.getbasetemp() / f"any{suffix}")
    assert with_flags_apart(mmm.read(path).as_dict()) == with_flags_apart(table.as_dict())


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet"])
@pytest.mark.parametrize(
    "columns",
    [
        {"x": [1, None, None], "y": [4.5, None, None]},
        {"letter": list("a b")},
        {"pair": ["a;b", "c;d", "e;f"]},
        {"name": ["Oak, J", "Elm, K"]},
        {"a": ["x", "a"], "b": ["y", "b"]},
        {"zip": ["12345", "54321"], "2024": [0.1 + 0.2, 1e-300]},
        {"item": ["tea", "Total"], "note": ["", None]},
    ],
    ids=str,
)
def test_tables_that_a_reader_would_have_to_guess_at(tmp_path, columns, suffix):
    mmm.write(columns, path := tmp_path / f"a{suffix}")
    assert mmm.read(path).as_dict() == columns


def test_other_programs_see_an_ordinary_file(tmp_path):
    mmm.write({"zip": ["12345", " "], "n": [1, None]}, path := tmp_path / "a.csv")
    with path.open(newline="") as file:
        assert list(csv.reader(file)) == [["zip", "n"], ["12345", "1"], [" ", ""]]
    mmm.write(columns := {"page": ["=a", "b"], "n": [1.5, 2]}, path := tmp_path / "a.xlsx")
    assert pd.read_excel(path, engine="calamine").to_dict("list") == columns


def test_steps_between_separators(tmp_path):
    paths = [["Paid Search", "Direct"], ["Email"]]
    mmm.write(paths, path := tmp_path / "a.txt.gz", separator=" > ")
    assert mmm.read(path, separator=">") == mmm.read(path, separator=" > ") == paths
    with pytest.raises(mmm.MmmError, match="would not be read back"):
        mmm.write([["a>b"]], path, separator=">")
    with pytest.raises(mmm.MmmError, match="does not apply"):
        mmm.read(path, separator=">", by="letter")


@pytest.mark.parametrize(
    ("cells", "name"),
    [([1, "a"], "a.parquet"), ([1.5, True], "a.parquet"), ([2**60], "a.xlsx"), (["\0"], "a.csv")],
)
def test_what_would_not_read_back_is_refused(tmp_path, cells, name):
    with pytest.raises(mmm.MmmError, match="cannot hold"):
        mmm.write({"x": cells}, tmp_path / name)
    assert not list(tmp_path.iterdir())
