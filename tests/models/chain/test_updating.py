"""`update` gives the chain that one fit to all the data would."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mmmlang as mmm

WORDS = st.lists(st.text("abcd", max_size=6).map(list), min_size=1, max_size=4)


@given(
    WORDS, st.integers(0, 3), st.sampled_from([None, "."]), st.sampled_from([0, 0.5, "kneser-ney"])
)
def test_it_is_one_fit_to_everything(more, order, end, smooth):
    first, model = [list("bdbbd"), list("db")], mmm.chain(order, end)
    updated = model.fit(first, smooth=smooth, final=[]).update(mmm.sequences(more))
    assert updated == model.fit(first + more, smooth=smooth, final=[])


def test_journeys_keep_their_start_and_their_final_symbols():
    first, more = [list("abz"), list("bz")], [list("caz"), list("cz")]
    updated = mmm.chain(2).fit(first).update(more, weights=[2, 1])
    assert updated == mmm.chain(2).fit(first + more, weights=[1, 1, 2, 1])
    with pytest.raises(mmm.MmmError, match="'z' is left at step 2"):
        updated.update("za")


def test_a_chain_that_was_read_keeps_its_names_and_patterns():
    model = mmm.parse("lo{c4} hi{g4} :{lo=1} *:{lo=1|hi=2}")
    updated = model.update(["c4", "hi", "g4"])
    assert updated.symbols == ["c4", "g4", "hi"] and mmm.parse(str(updated)) == updated
    assert updated.next(["hi"]) == pytest.approx({"c4": 0.2, "g4": 0.6, "hi": 0.2})
    assert model.symbols == ["c4", "g4"]


def test_only_a_chain_keeps_counts():
    with pytest.raises(mmm.MmmError, match="only a chain keeps its counts"):
        mmm.mixed(2).fit("abaab").update("ab")
