import math

import mmmlang as mmm


def test_skipped_steps_stay_possible_in_a_factorial_hmm():
    data = {"u": "c" + "ab" * 8, "v": "z" + "xy" * 8}
    model = mmm.factorial(states=2).fit(data, skip=1, seed=1)
    assert model.score(data, skip=1) > -math.inf


def test_known_left_right_states_keep_the_order_that_they_come_in():
    model = mmm.hmm(topology="left-right").fit("aab", states=["start", "start", "end"], smooth=0)
    assert model.states == ["start", "end"]
    assert model.transitions.tolist() == [[0.5, 0.5], [0, 1]]
