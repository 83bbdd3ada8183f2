"""`events` names its fields, so a style is pinned and constrained by them."""

import pytest

import mmmlang as mmm

TUNE = """use music
tune = {pitch: ["g4", "b4", "d5", "b4"] * 2, duration: [2, 1] * 4, meter: "3/4", key: "g major"}
"""


@pytest.mark.parametrize(
    "data",
    [
        "events(tune)",
        "[events(tune, bars=true)]",
        "events(tune) * 2",
        "concat(events(tune), events(tune))",
        "events(tune) + events(tune)",
        'to_key([events(tune), events(tune)], "g major")',
    ],
)
def test_a_style_is_pinned_by_pitch(data):
    code = f'x = chain() |> fit({data}) |> sample(3, pin={{pitch: {{-1: "d5"}}}})'
    assert mmm.run(TUNE + code)["x"][-1][:2] == ("d5", 2)
