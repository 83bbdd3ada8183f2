"""Sorting, grouping and merging, against plain Python and pandas."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mmmlang as mmm

KEYS = [
    st.integers(-3, 3),
    st.integers(-(2**63), 2**63 - 1),
    st.integers(),
    st.floats(allow_nan=False),
    st.integers(0, 3) | st.floats(0, 3),
    st.booleans(),
    st.text("abé", max_size=2),
]


@given(st.data(), st.sampled_from(KEYS), st.sampled_from(KEYS), st.booleans(), st.booleans())
def test_sorting_by_two_columns(data, first, second, down, second_down):
    rows = data.draw(st.lists(st.tuples(first | st.none(), second | st.none())))
    expected = list(range(len(rows)))
    for place, reverse in ((1, second_down), (0, down)):
        present = [row for row in expected if rows[row][place] is not None]
        present.sort(key=lambda row, place=place: rows[row][place], reverse=reverse)
        expected = present + [row for row in expected if rows[row][place] is None]
    t = mmm.table(a=[a for a, _ in rows], b=[b for _, b in rows], row=range(len(rows)))
    assert mmm.sort(t, ["a", "b"], reverse=[down, second_down]).row == expected


@given(st.data(), st.sampled_from(KEYS))
def test_grouping_by_two_columns(data, keys):
    rows = data.draw(st.lists(st.tuples(keys, st.sampled_from("xy"))))
    expected = {}
    for row, key in enumerate(rows):
        expected.setdefault(key, []).append(row)
    t = mmm.table(a=[a for a, _ in rows], b=[b for _, b in rows], row=range(len(rows)))
    groups = mmm.group(t, ["a", "b"])
    assert list(zip(groups.a, groups.b, groups.row, strict=True)) == [
        (*key, own) for key, own in expected.items()
    ]


@pytest.fixture(scope="module")
def log():
    rng, size = np.random.default_rng(1), 20_000
    seconds = pd.to_timedelta(rng.permutation(size) * 3, "s")
    return pd.DataFrame(
        {
            "user": [f"u{user}" for user in rng.integers(5000, size=size)],
            "at": (pd.Timestamp("2024-03-31") + seconds).tz_localize("UTC").tz_convert("CET"),
            "page": rng.choice(["home", "item", "cart"], size),
            "load": rng.random(size),
        }
    )


CONTAINERS = {
    "pandas": lambda log: log,
    "categories": lambda log: log.astype({"page": "category", "user": "category"}),
    "objects": lambda log: log.astype(object),
    "text": lambda log: log.astype({"at": str}),
    "polars": pl.from_pandas,
    "polars categories": lambda log: pl.from_pandas(log).cast({"page": pl.Categorical}),
    "arrow": lambda log: pa.Table.from_batches(pa.table(log).to_batches(3000)),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_visits_are_those_that_pandas_finds(log, container):
    ordered = log.sort_values(["user", "at"])
    visit = (~(ordered.groupby("user")["at"].diff() <= pd.Timedelta("90min"))).cumsum()
    expected = ordered.groupby(["user", visit.rename("visit")]).page.agg(list)
    found = mmm.group(CONTAINERS[container](log), "user", gap="1h30m", time="at")
    pairs = zip(expected.index.get_level_values(0), expected, strict=True)
    assert sorted(zip(found.user, found.page, strict=True)) == sorted(pairs)
    fitted = [mmm.chain(1).fit(data).transitions for data in (found.page, list(expected))]
    assert np.array_equal(*fitted)


def test_a_frame_comes_back_as_it_went_in(log):
    indexed = log.set_index("user")
    pd.testing.assert_frame_equal(mmm.table(indexed).to_pandas(), indexed)


def test_groups_are_read_as_a_list_of_their_tables_would_be(log):
    groups = mmm.group(log[:300].assign(other=log.load**2), "page")[["load", "other"]]
    model = mmm.hmm(2, "normal").fit(groups, seed=1, iterations=2, restarts=1)
    assert model.columns == ["load", "other"]
    assert model.score(groups) == pytest.approx(sum(model.score(each) for each in groups))
    assert mmm.steps(groups) == [mmm.steps(each) for each in groups]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"gap": "30m"}, 'time="column"'),
        ({"gap": 30, "time": "day"}, "give a unit"),
        ({"gap": "soon", "time": "day"}, "length of time"),
        ({"gap": "30m", "time": "page"}, "must hold dates"),
        ({"gap": "30m", "time": "ms"}, "gap=1800000"),
        ({"time": "part"}, "empty in row 2"),
    ],
)
def test_mistakes_in_visits(options, said):
    t = {"u": [1, 1], "day": ["2024-01-01"] * 2, "page": ["a", "b"], "part": [1, None]}
    with pytest.raises(mmm.MmmError, match=said):
        mmm.group(t | {"ms": [1_700_000_000_000] * 2}, "u", **options)


def test_a_gap_in_numbers():
    t = {"at": [0, 1800, 3601], "page": ["a", "b", "c"]}
    for gap in ("30m", 1800):
        assert mmm.group(t, gap=gap, time="at").page == [["a", "b"], ["c"]]


PAIRS = st.lists(st.tuples(st.integers(0, 3) | st.none(), st.sampled_from("ab")), max_size=8)


@given(PAIRS, PAIRS, st.sampled_from(["all", "matched"]))
def test_merging_gives_each_matching_pair(left, right, keep):
    expected = []
    for i, key in enumerate(left):
        matches = [j for j, other in enumerate(right) if other == key and None not in key]
        expected += [(i, j) for j in matches or [None] * (keep == "all")]
    tables = [
        mmm.table(a=[a for a, _ in rows], b=[b for _, b in rows], row=range(len(rows)))
        for rows in (left, right)
    ]
    merged = mmm.merge(*tables, ["a", "b"], keep=keep)
    assert list(zip(merged.row, merged.row_2, strict=True)) == expected


def test_merging_dates_and_mismatched_keys():
    days = mmm.table(day=np.array(["2024-03-15", "2024-03-16"], "M8[D]"))
    assert mmm.merge(days, {"day": ["16 Mar 2024"], "rain": [True]}).rain == [None, True]
    with pytest.raises(mmm.MmmError, match="numbers in one table and text"):
        mmm.merge({"id": [1]}, {"id": ["1"]}, "id")


def test_rows_as_sequences():
    t = mmm.table(a=["x", "", "x", None], b=["y", "y", "", None], c=[1, None, None, None])
    assert mmm.sequences(t) == [["x", "y", 1], ["", "y"], ["x"], []]


def test_a_log_is_fitted_without_pandas_or_numba():
    program = """import sys, pyarrow.csv, io, mmmlang as mmm
rows = "".join(f"u{i % 7000},2024-01-01 00:00:{i % 60:02},p{i % 3}\\n" for i in range(20000))
kinds = pyarrow.csv.ConvertOptions(column_types={"at": "string"})
log = pyarrow.csv.read_csv(io.BytesIO(f"user,at,page\\n{rows}".encode()), convert_options=kinds)
mmm.chain(1).fit(mmm.group(mmm.sort(log, "at"), "user").page)
assert not {"pandas", "numba"} & sys.modules.keys()"""
    subprocess.run([sys.executable, "-c", program], check=True)
