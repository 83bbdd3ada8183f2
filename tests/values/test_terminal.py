import sys

import pytest

import mmmlang as mmm
from mmmlang.values.display import width_of
from mmmlang.values.output.terminal import Terminal


@pytest.fixture
def printed(capsys, monkeypatch):
    def printed(value, **environment):
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        for name, text in ({"TERM": "xterm", "NO_COLOR": ""} | environment).items():
            monkeypatch.setenv(name, text)
        mmm.print(value)
        return capsys.readouterr().out

    return printed


def test_bars_are_in_proportion_and_fit_the_width(printed):
    lines = printed({"a": 0.5, "日本": 0.25, " ": 0.25}, COLUMNS="31", NO_COLOR="1").splitlines()
    assert lines == [
        "a     0.5000  " + "█" * 16,
        "日本  0.2500  " + "█" * 8,
        '" "   0.2500  ' + "█" * 8,
    ]


def test_a_wide_table_goes_on_below_and_loses_nothing(printed):
    table = mmm.table({f"column{i}": [100 + i, 200 + i] for i in range(9)})
    text = printed(table, COLUMNS="30", NO_COLOR="1")
    assert max(map(width_of, text.splitlines())) <= 30
    assert sorted(text.split()) == sorted(str(table).split())


@pytest.mark.parametrize("value", [mmm.table(n=[1]), mmm.parse("[a b] :{a=1}"), {1: 0.5, 2: 0.5}])
def test_no_color(printed, value):
    assert "\x1b[" in printed(value)
    assert "\x1b[" not in printed(value, NO_COLOR="1")


def test_data_cannot_send_commands_to_the_terminal():
    for value in ({"\x1b[2J": 0.5, "b": 0.5}, mmm.table(text=["\x1b[2J"])):
        assert "\x1b" not in Terminal().drawn(value)


def test_other_records_are_not_bars():
    assert Terminal().drawn({"a": 0.5, "b": 0.7}) == "{a: 0.5, b: 0.7}"
