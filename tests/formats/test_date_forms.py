"""Dates in the forms that exports have, against Python's own calendar."""

import time
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mmmlang as mmm

FORMS = {
    "%Y-%m-%d %H:%M:%S": None,
    "%Y-%m-%dT%H:%M:%S.000Z": None,
    "%Y-%m-%d %H:%M:%S+00:00": None,
    "%Y%m%dT%H%M%S": None,
    "%d%b%Y:%H:%M:%S": None,
    "%d-%b-%Y %I:%M:%S %p": None,
    "%a %b %d %H:%M:%S %Y": None,
    "%a %b %d %H:%M:%S +0000 %Y": None,
    "%A, %B %d, %Y at %H:%M:%S": None,
    "%Y年%m月%d日 %H:%M:%S": None,
    "%d/%m/%Y %H:%M:%S": "dmy",
    "%m.%d.%Y %H:%M:%S": "mdy",
}


@given(st.lists(st.datetimes(datetime(1900, 1, 1)), min_size=1), st.sampled_from(list(FORMS)))
def test_dates_are_read_exactly(moments, form):
    found = mmm.dates([moment.strftime(form) for moment in moments], FORMS[form])
    assert (np.asarray(found) == np.array(moments, "M8[s]")).all()


@pytest.mark.parametrize("form", FORMS)
def test_a_long_column_from_arrow_is_sorted_by_time(form):
    seconds = np.random.default_rng(1).permutation(6000) * 9001
    texts = [(datetime(2023, 1, 1) + timedelta(seconds=int(s))).strftime(form) for s in seconds]
    when = pa.chunked_array([texts[:100], [None, *texts[100:]]])
    table = mmm.table(when=when, seconds=np.insert(seconds, 100, 10**9))
    assert mmm.sort(table, "when").seconds == sorted(table.seconds)
    assert mmm.sort(table[::-1][:5000], "when").seconds == sorted(table.seconds[::-1][:5000])


@pytest.mark.parametrize(
    "ordered",
    [
        ["Nov-23", "Dec-23", "Jan-24", "Feb-24"],
        ["13/1/70", "13/1/75", "13/1/80"],
        ["13/1/48", "13/1/52", "13/1/68", "13/1/69", "13/1/99", "13/1/01"],
        ["9.3.24", "10.3.24", "21.3.24", "1.4.24"],
        ["99-12-30", "00-01-15", "45-01-01"],
        ["Wed Oct 10 13:55:36 2001", "Fri Nov  9 13:55:36 2001"],
        ["10/Oct/2000:13:55:36 -0700", "09/Nov/2000:13:55:36 -0700"],
        ["Oct  9 13:55:36", "Oct 10 01:00:00", "Nov  1 00:00:00"],
        ["Mar 5", "Mar 15", "Apr 10"],
        ["5-Mar", "15-Mar", "1-Apr"],
        ["9/2023", "10/2023", "1/2024"],
        ["2023-9", "2023-10"],
        ["Q4 2023", "Q1 2024"],
        ["Jan", "Feb", "Mar", "Apr"],
        ["2024-11-03 01:30 EDT", "2024-11-03 01:10 EST"],
        ["2024-01-01 9:00 IST", "2024-01-01 10:00 IST"],
        ["9am", "12 pm", "1 PM"],
        ["2023-24", "2024-25"],
        ["0.10.11", "0.9.10"],
        ["march 1st 2024", "2nd of April 2024"],
    ],
)
@pytest.mark.parametrize("zone", ["UTC", "EST5EDT"])
def test_the_order_is_the_same_on_any_machine(ordered, zone, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        found = mmm.sort(ordered[::-1])
    time.tzset()
    assert found == ordered


@pytest.mark.parametrize(
    ("texts", "said"),
    [
        (["15 März 2024", "2 Mai 2024"], "looks like a date"),
        (["1 janv. 2024", "2 févr. 2023"], "looks like a date"),
        (["Week 10 2024", "Week 9 2024"], "looks like a date"),
        (["15/03/2024 um 9 Uhr", "16/02/2024 um 9 Uhr"], "looks like a date"),
        (["Dec 31 23:59:00", "Jan  1 00:01:00"], "no year"),
        (["Mar 23", "Feb 24"], "day or a year"),
        (["24-03-15", "23-04-16"], "ymd"),
        (["2024-01-01 10:00 IST", "2024-01-01 10:00 UTC"], "time zone"),
        (["2024-01-01 10:00", "10:00"], "a date"),
    ],
)
def test_what_looks_like_dates_is_never_silently_sorted_by_letters(texts, said):
    with pytest.raises(mmm.MmmError, match=said):
        mmm.sort(texts)
    assert mmm.sort(texts, dates="text") == sorted(texts)


def test_comparing_with_a_date_goes_by_time():
    t = mmm.table(day=["31/1/2024", "1/2/2024", None, "10/2/2024"])
    assert (t.day >= "2024-02-01") == [False, True, False, True]
    assert (t.day < "2/2/2024") == [True, True, False, False]
    assert (t.day == datetime(2024, 2, 1).date()) == [False, True, False, False]
    assert (t.day >= "2024") == [True, True, False, True]
    assert (t.day - "2024-01-31") / 86400 == [0, 1, None, 10]
    assert [t.day.extreme(greatest) for greatest in (False, True)] == ["31/1/2024", "10/2/2024"]
    assert mmm.run('x = "9 Jan 2024" < "10 Jan 2024"')["x"] is True
    with pytest.raises(mmm.MmmError, match="holds dates"):
        t[t.day > "soon"]


def test_the_hint_for_an_unclear_comparison_works():
    t = mmm.table(day=["01/02/2024", "02/01/2024"])
    with pytest.raises(mmm.MmmError, match=r'dates\(x, "dmy"\)'):
        t[t.day >= "2024-02-01"]
    assert t[mmm.dates(t.day, "dmy") >= "2024-02-01"].day == ["01/02/2024"]


def test_a_date_without_a_zone_is_in_the_zone_of_the_column():
    t = mmm.table(at=["2024-01-31T23:30-05:00", "2024-02-01T00:30+09:00"])
    assert (t.at >= "2024-02-01") == [False, True]
    assert (t.at >= "2024-02-01T00:00Z") == [True, False]
